"""The commands. Each hands its parameters, by name, to the verb of the same job."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import glotfit
from glotfit.cli import parameters as p
from glotfit.cli import printing

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"glotfit {glotfit.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find, fine-tune and ship the best pretrained encoder for your language."""


def _given(call: typer.Context) -> dict[str, Any]:
    unset: tuple[Any, ...] = (None, (), [])
    return {
        name: value
        for name, value in call.params.items()
        if value not in unset and name != "as_json"
    }


@app.command()
def compare(
    call: typer.Context,
    data: p.Data,
    out: Annotated[str, Option(help="Gets model, results.json and report.html.", metavar="DIR")],
    encoders: Annotated[
        str | None, Option(help="Catalogue names, hub ids or folders.", metavar="A,B")
    ] = None,
    baselines: Annotated[
        str | None, Option(help="Baselines beside the usual two.", metavar="A,B")
    ] = None,
    language: p.Language = None,
    budget: Annotated[
        str | None, Option(help="The time to spend, as in 20m.", metavar="TIME")
    ] = None,
    seeds: Annotated[int, Option(help="Train each encoder with so many seeds.", metavar="N")] = 1,
    dev: p.Dev = None,
    test: p.Test = None,
    task: p.Task = None,
    text: p.Text = None,
    label: p.Label = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    polarity: p.Polarity = False,
    also: p.Also = None,
    label_map: p.LabelMap = None,
    drop_unlabelled: p.DropUnlabelled = False,
    drop: p.Drop = None,
    drop_copies: p.DropCopies = False,
    train_size: p.TrainSize = None,
    recipe: p.Recipe = "default",
    epochs: p.Epochs = None,
    learning_rate: p.LearningRate = None,
    batch_size: p.BatchSize = None,
    max_length: p.MaxLength = None,
    context: p.Context = None,
    segmenter: p.Segmenter = None,
    seed: p.Seed = 0,
    metric: p.Metric = None,
    ray: p.Ray = None,
) -> None:
    """Compare baselines and encoders, and keep the best."""
    printing.comparison(glotfit.compare(**_given(call)), out)


@app.command()
def train(
    call: typer.Context,
    data: p.Data,
    out: Annotated[str, Option(help="The model folder to write.", metavar="MODEL")],
    encoder: Annotated[
        str | None,
        Option(help="A catalogue name, hub id or folder. [default: xlm-r]", metavar="NAME"),
    ] = None,
    baseline: Annotated[
        str | None, Option(help="svm, fasttext, crf, bilstm or udpipe.", metavar="NAME")
    ] = None,
    dev: p.Dev = None,
    test: p.Test = None,
    task: p.Task = None,
    text: p.Text = None,
    label: p.Label = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    polarity: p.Polarity = False,
    also: p.Also = None,
    label_map: p.LabelMap = None,
    drop_unlabelled: p.DropUnlabelled = False,
    drop: p.Drop = None,
    drop_copies: p.DropCopies = False,
    train_size: p.TrainSize = None,
    recipe: p.Recipe = "default",
    epochs: p.Epochs = None,
    learning_rate: p.LearningRate = None,
    batch_size: p.BatchSize = None,
    max_length: p.MaxLength = None,
    context: p.Context = None,
    segmenter: p.Segmenter = None,
    seed: p.Seed = 0,
    metric: p.Metric = None,
    features: Annotated[
        str | None, Option(help="Give NER pos, morph or both.", metavar="A,B")
    ] = None,
    feature_mode: Annotated[
        str | None, Option(help="pre or post, the default.", metavar="NAME")
    ] = None,
    feature_source: Annotated[
        str | None,
        Option(help="columns, the default; vabamorf; or a tagger's folder.", metavar="NAME"),
    ] = None,
    vectors: Annotated[
        str | None, Option(help="Pretrained vectors for fastText.", metavar="FILE")
    ] = None,
    autotune_seconds: Annotated[int, Option(help="For fastText's search.", metavar="N")] = 60,
) -> None:
    """Train one model."""
    printing.trained(glotfit.train(**_given(call)).manifest, out)


@app.command()
def predict(
    call: typer.Context,
    model: p.ModelFolder,
    source: Annotated[
        str, Argument(help="A file, or - for lines on standard input.", metavar="INPUT")
    ],
    out: Annotated[
        str | None, Option(help="Write this file, in the format of its ending.", metavar="FILE")
    ] = None,
    text: p.Text = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
) -> None:
    """Label new text."""
    glotfit.predict(**_given(call))


@app.command()
def evaluate(
    call: typer.Context,
    model: p.ModelFolder,
    data: p.Data,
    task: p.Task = None,
    text: p.Text = None,
    label: p.Label = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    metric: p.Metric = None,
    strict: p.Strict = False,
    gold_features: Annotated[
        bool, Option("--gold-features", help="Take NER's features from the file.")
    ] = False,
    as_json: p.Json = False,
) -> None:
    """Score a model on labelled data."""
    (printing.as_json if as_json else printing.scores)(glotfit.evaluate(**_given(call)))


@app.command()
def score(
    call: typer.Context,
    gold: p.Data,
    predicted: Annotated[str, Argument(help="Any system's answers for the same records.")],
    task: p.Task = None,
    text: p.Text = None,
    label: p.Label = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    polarity: p.Polarity = False,
    metric: p.Metric = None,
    strict: p.Strict = False,
    as_json: p.Json = False,
) -> None:
    """Score any system's output."""
    (printing.as_json if as_json else printing.scores)(glotfit.score(**_given(call)))


@app.command()
def inspect(
    call: typer.Context,
    data: p.Data,
    encoder: Annotated[
        str | None, Option(help="Also show how its tokenizer fits.", metavar="NAME")
    ] = None,
    suspects: Annotated[
        str | None, Option(help="Write the likeliest mislabelled rows here.", metavar="FILE")
    ] = None,
    dev: p.Dev = None,
    test: p.Test = None,
    task: p.Task = None,
    text: p.Text = None,
    label: p.Label = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    polarity: p.Polarity = False,
    as_json: p.Json = False,
) -> None:
    """Show what was read, and what is wrong with it."""
    (printing.as_json if as_json else printing.inspection)(glotfit.inspect(**_given(call)))


@app.command()
def encoders(language: p.Language = None) -> None:
    """List the catalogue's encoders."""
    from glotfit.encoders import catalogue

    printing.encoders(
        catalogue.for_language(language) if language else list(catalogue.catalogue().values())
    )


@app.command()
def study(
    call: typer.Context,
    file: Annotated[str, Argument(help="A study file, in TOML.")],
    out: Annotated[
        str | None, Option(help="Gets the tables and report.html.", metavar="DIR")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the trials, and run none.")] = False,
    only: Annotated[
        list[str] | None,
        Option(
            help="Run only cells whose table/row/column matches. Repeatable.", metavar="PATTERN"
        ),
    ] = None,
    data_dir: Annotated[
        str | None,
        Option(help="Where the corpora are. By default, beside the file.", metavar="DIR"),
    ] = None,
    ray: p.Ray = None,
) -> None:
    """Run a grid of experiments, to tables."""
    (printing.plan if dry_run else printing.study)(glotfit.run_study(**_given(call)))


@app.command()
def shrink(
    call: typer.Context,
    model: p.ModelFolder,
    data: Annotated[str, Argument(help="The data that the model was trained on.")],
    out: Annotated[str, Option(help="The model folder to write.", metavar="MODEL")],
    max_loss: Annotated[
        float, Option(help="Points of the score that may be lost.", metavar="POINTS")
    ] = 1.0,
    unlabelled: Annotated[
        str | None, Option(help="More text to learn from.", metavar="FILE")
    ] = None,
    student: Annotated[
        str | None,
        Option(
            help="The encoder to distil into: minilm, or for tagging and NER the model's own.",
            metavar="NAME",
        ),
    ] = None,
    dev: p.Dev = None,
    test: p.Test = None,
    sheet: p.Sheet = None,
    encoding: p.Encoding = None,
    seed: p.Seed = 0,
) -> None:
    """Make a smaller, faster model."""
    printing.shrinking(glotfit.shrink(**_given(call)), out)


@app.command()
def serve(
    model: p.ModelFolder,
    host: Annotated[
        str, Option(help="Other machines can connect only if this is changed.")
    ] = "127.0.0.1",
    port: int = 8000,
    token: Annotated[
        str | None, Option(help="Require this bearer token.", envvar="GLOTFIT_TOKEN")
    ] = None,
) -> None:
    """Serve a model over HTTP, with a page to try it."""
    from glotfit.serve.app import serve as run

    run(glotfit.load(model), host, port, token)
