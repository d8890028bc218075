"""Arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def _option(text: str, metavar: str | None = None, *names: str) -> Any:
    return Option(*names, help=text, metavar=metavar, show_default=False)


Data = Annotated[str, Argument(help="A labelled file, or a folder with train, dev and test.")]
ModelFolder = Annotated[str, Argument(help="A model folder.")]

Dev = Annotated[str | None, _option("The dev split. By default it is cut from train.", "FILE")]
Test = Annotated[str | None, _option("The test split. By default it is cut from train.", "FILE")]
Task = Annotated[str | None, _option("classify, multilabel, tag or ner.", "NAME")]
Text = Annotated[str | None, _option("The text column, by name or number.", "COLUMN")]
Label = Annotated[str | None, _option("The label column, or several as a,b.", "COLUMN")]
Sheet = Annotated[str | None, _option("The sheet of a workbook.", "NAME")]
Encoding = Annotated[str | None, _option("If the text is not UTF-8, as in cp1257.", "NAME")]
Polarity = Annotated[bool, _option("Keep each aspect's sentiment.", None, "--polarity")]

Also = Annotated[list[str] | None, _option("More training data. Repeatable.", "DATA")]
LabelMap = Annotated[
    list[str] | None, _option("Rename an --also label. Repeatable.", "THEIRS=OURS", "--map")
]
DropUnlabelled = Annotated[
    bool, _option("Leave out --also rows with no label.", None, "--drop-unlabelled")
]
Drop = Annotated[
    str | None, _option("Leave out these labels, or rows given as COLUMN=VALUE.", "A,B")
]
DropCopies = Annotated[bool, _option("Keep only a text's first copy.", None, "--drop-copies")]
TrainSize = Annotated[
    int | None, _option("Use only so many of DATA's training rows; 0 is zero-shot.", "N")
]

Recipe = Annotated[
    str,
    Option(
        help="default, full, vietnamese-paper, vietnamese-paper-unfrozen or estonian-paper.",
        metavar="NAME",
    ),
]
Epochs = Annotated[int | None, _option("By default fitted to the corpus.", "N")]
LearningRate = Annotated[float | None, _option("By default fitted to the encoder.", "RATE")]
BatchSize = Annotated[int | None, _option("Examples in a step.", "N")]
MaxLength = Annotated[int | None, _option("Subwords in a window. Longer texts take several.", "N")]
Context = Annotated[
    bool | None, _option("Join a document's sentences up to the window.", None, "--context")
]
Segmenter = Annotated[
    str | None, _option("underthesea or vncorenlp, for an encoder that needs one.", "NAME")
]
Seed = Annotated[int, Option(help="The same seed gives the same model.", metavar="N")]
Metric = Annotated[str | None, _option("The metric that is the score, as in macro_f1.", "NAME")]
Strict = Annotated[bool, _option("Count only well-formed entities.", None, "--strict")]
Json = Annotated[bool, _option("Print one JSON object.", None, "--json")]
Ray = Annotated[str | None, _option("Run the trials on this Ray cluster.", "ADDRESS")]
Language = Annotated[str | None, _option("A language code, as in vi or et.", "CODE")]
