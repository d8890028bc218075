"""Telling a file's format, and reading its labelled examples."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

from glotfit.data import annotated_rows, labelled_rows, schemes
from glotfit.data.example import TEXT_TASKS, WORD_TASKS, Example
from glotfit.data.files import ending, numbered_lines
from glotfit.data.findings import Findings
from glotfit.data.formats import (
    conllu,
    delimited,
    fasttext_lines,
    frames,
    json_rows,
    parquet,
    reviews,
    semeval,
    word_columns,
    workbook,
)
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.table import TEXT_NAMES, Table, fold
from glotfit.errors import GlotfitError

TABLE_READERS: dict[str, Callable[[Path, ReadOptions, Findings], Table]] = {
    "delimited": delimited.read,
    "json": json_rows.read,
    "workbook": workbook.read,
    "parquet": parquet.read,
    "semeval": semeval.read,
    "reviews": reviews.read,
    "fasttext": fasttext_lines.read,
}
_BY_ENDING = {
    ".csv": "delimited",
    ".parquet": "parquet",
    ".xml": "semeval",
    ".conllu": "conllu",
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
}
COLUMN_ENDINGS = (".conll", ".cnll", ".iob", ".iob2", ".bio")
DATA_ENDINGS = (*_BY_ENDING, *COLUMN_ENDINGS, ".tsv", ".tab", ".txt")


def find_format(path: Path, options: ReadOptions, labelled: bool = True) -> str:
    """By its ending where that is telling, else by the first lines."""
    if ending(path) in _BY_ENDING:
        return _BY_ENDING[ending(path)]
    head = [line for _, line in islice(numbered_lines(path, options.encoding), 300)]
    filled = [line for line in head if line.strip()]
    if not filled:
        return "lines"
    words = [line for line in filled if not line.startswith("#")]
    if words and all(line.count("\t") >= 9 and line[0].isdigit() for line in words[:5]):
        return "conllu"
    if ending(path) in COLUMN_ENDINGS:
        return "columns"
    if reviews.NUMBER.fullmatch(filled[0]) and (labelled or any(x[0] == "{" for x in filled)):
        return "reviews"
    if fasttext_lines.LABEL.search(filled[0]):
        return "fasttext"
    if options.known_task not in TEXT_TASKS and _has_word_columns(head, options, labelled):
        return "columns"
    if ending(path) in (".tsv", ".tab"):
        return "delimited"
    if labelled:
        return "json" if filled[0].lstrip().startswith('{"') else "delimited"
    return "delimited" if options.text else "lines"


def _has_word_columns(head: list[str], options: ReadOptions, labelled: bool) -> bool:
    lines = [line for line in head if line.strip() and not word_columns.is_document_mark(line)]
    rows = [word_columns.split_line(line, tabs=True) for line in lines]
    if not rows or any(fold(cell) in TEXT_NAMES for cell in rows[0] if "\t" in lines[0]):
        return False
    if 2 * sum(len(row) > 1 for row in rows) < len(rows):
        return False
    tags = [row[-1] for row in rows]
    # Plain lines can end in something like a tag, as "E-post" is.
    plausible = labelled or "O" in tags or "\t" in lines[0]
    if plausible and (schemes.look_like_entities(tags) or set(tags) == {"O"}):
        return True
    if labelled and options.known_task in WORD_TASKS:
        return True
    regular = sum(len(row) == len(rows[0]) for row in rows) > 0.9 * len(rows)
    short = all(mean(len(row[end].split()) for row in rows) < 1.7 for end in (0, -1))
    has_sentences = any(not line.strip() for line in head[1:])
    tag_like = plausible or (len(rows) > 10 and all(map(str.isupper, tags)))
    return regular and short and has_sentences and tag_like


def read_examples(
    data: Any, options: ReadOptions, findings: Findings, name: str = "data"
) -> tuple[list[Example], Layout]:
    """Read one file, or one list or frame."""
    if isinstance(data, Path):
        name, kind = str(data), find_format(data, options)
        if kind in ("conllu", "columns"):
            return _read_words(data, kind, options, findings)
        table = TABLE_READERS[kind](data, options, findings) if kind != "lines" else None
    else:
        table = frames.read(data, name)
    if table is None or not table.sample:
        raise GlotfitError(f"{name} is empty: it holds no examples.")
    if annotated_rows.fits(table, options):
        return annotated_rows.read(table, options, findings)
    if options.known_task in WORD_TASKS:
        raise GlotfitError(
            f"{name} holds no words with tags and no spans, which the task "
            f"{options.known_task} needs. Give CoNLL-U, a column file or JSON Lines."
        )
    return labelled_rows.read(table, options, findings)


def _read_words(
    path: Path, kind: str, options: ReadOptions, findings: Findings
) -> tuple[list[Example], Layout]:
    if options.known_task in TEXT_TASKS:
        raise GlotfitError(f"{path} holds words with tags, which can't serve {options.known_task}.")
    reader = conllu.sentences if kind == "conllu" else word_columns.sentences
    examples = [one.example for one in reader(path, options.encoding) if one.example.words]
    if not examples:
        raise GlotfitError(f"{path} is empty: it holds no sentences.")
    if kind == "columns":
        default = tuple(examples[0].tags)[-1:]
        if options.predicted and options.like and default == ("tag",):
            default = options.like.labels  # the answers are the last columns
            for example in examples:
                answers = list(example.tags.values())[-len(default) :]
                example.tags = dict(zip(default, answers, strict=False))
        numbered = {str(int(name) + 1) for name in examples[0].tags if name.isdecimal()} or {"2"}
        last = max(numbered, key=int)
        if options.label and default == ("tag",):  # the last column answers to its number too
            names = ["tag" if name == last else name for name in options.label.split(",")]
            options = replace(options, label=",".join(names))
        elif options.like and not options.predicted and not options.label:
            same = set(options.like.labels) <= set(examples[0].tags)
            default = options.like.labels if same else default
    else:
        default = _conllu_targets(examples, options)
    return examples, annotated_rows.choose_tags(examples, str(path), options, findings, default)


def _conllu_targets(examples: list[Example], options: ReadOptions) -> tuple[str, ...]:
    if options.known_task != "tag":
        remembered = options.like.labels if options.like else ()
        for key in (*remembered, *conllu.ENTITY_KEYS):
            if schemes.look_like_entities(t for one in examples for t in one.tags.get(key, ())):
                return (key,)
    if options.known_task == "ner":
        if options.like or options.label:
            return ("NE",)  # one document of a corpus may name nothing
        raise GlotfitError(f"{examples[0].source} has no entities in MISC, such as NE=B-Per.")
    filled = tuple(
        name
        for name in conllu.USUAL_COLUMNS
        if any(tag != "_" for example in examples for tag in example.tags[name])
    )
    if not filled and not options.label and not options.like:
        raise GlotfitError(f"{examples[0].source} has words but no UPOS, XPOS or FEATS.")
    return filled
