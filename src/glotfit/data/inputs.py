"""Records to predict on, read as a stream. They need no labels, and keep their other columns."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glotfit.console import log
from glotfit.data import annotated_rows
from glotfit.data.columns import text_column
from glotfit.data.example import WORD_TASKS, Example
from glotfit.data.files import check_text, decode_lines, read_lines
from glotfit.data.findings import Findings
from glotfit.data.formats import conllu, frames, word_columns
from glotfit.data.options import ReadOptions
from glotfit.data.reading import TABLE_READERS, find_format
from glotfit.data.table import Table, as_text
from glotfit.errors import GlotfitError


@dataclass(slots=True)
class Record:
    example: Example
    columns: Mapping[str, Any]
    sentence: conllu.Sentence | word_columns.Sentence | None = None


def stdin_records(options: ReadOptions) -> Iterator[Record]:
    # Unbuffered, so that a reading thread holds no lock when the program ends.
    stream = open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
    return _of_lines(decode_lines(stream, "standard input", options.encoding), "standard input")


def file_records(path: Path, options: ReadOptions) -> Iterator[Record]:
    if path.is_dir():
        raise GlotfitError(f"{path} is a folder. Name the file to label.")
    kind = find_format(path, options, labelled=False) if path.is_file() else "lines"
    if kind == "lines":
        yield from _of_lines(read_lines(path, options.encoding), str(path))
    elif kind in ("conllu", "columns"):
        reader = conllu.sentences if kind == "conllu" else word_columns.sentences
        for sentence in reader(path, options.encoding):
            yield Record(sentence.example, {"text": sentence.example.text}, sentence)
    else:
        findings = Findings()
        yield from _of_table(TABLE_READERS[kind](path, options, findings), options, announce=True)
        findings.warn()


def python_records(data: Any, options: ReadOptions) -> Iterator[Record]:
    if isinstance(data, Path):
        return file_records(data, options)
    if isinstance(data, str):
        data = [data]
    elif isinstance(data, list | tuple):
        data = [{"words": list(item)} if isinstance(item, list | tuple) else item for item in data]
    return _of_table(frames.read(data, "input"), options, announce=False)


def _of_lines(lines: Iterable[str], source: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        text = check_text(line.rstrip("\r\n"), f"{source}:{number}")
        yield Record(Example(text, source=source, line=number), {"text": text})


def _of_table(table: Table, options: ReadOptions, announce: bool) -> Iterator[Record]:
    if not table.sample:
        return
    words = None if options.text else annotated_rows.words_column(table)
    text = table.find("text")
    if words is None or (text is not None and options.known_task not in WORD_TASKS):
        words, text = None, text_column(table, options)
        if announce:
            log.info(f"Read {table.source}: text in column {table.columns[text]!r}.")
    document = annotated_rows.document_column(table)
    for line, cells in table.rows():
        place, content = f"{table.source}:{line}", None if text is None else cells[text]
        if words is not None and cells[words] is not None:
            example = annotated_rows.of_words(cells[words], content, table.source, line)
        elif isinstance(content, list | dict):
            raise GlotfitError(
                f"{place}: the text must be a string, not a {type(content).__name__}."
            )
        else:
            example = Example(check_text(as_text(content), place), source=table.source, line=line)
        if document is not None:
            example.document = as_text(cells[document])
        yield Record(example, dict(zip(table.columns, cells, strict=False)))
