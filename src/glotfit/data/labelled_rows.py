"""A table's rows as examples for the two classification tasks."""

from collections.abc import Sequence
from typing import Any

from glotfit.console import log
from glotfit.data import cells as label_cells
from glotfit.data.columns import flag, has_text, label_columns, text_column
from glotfit.data.example import Example
from glotfit.data.files import check_text
from glotfit.data.findings import Findings
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.table import Row, Table, as_text, fold
from glotfit.errors import GlotfitError


def read(table: Table, options: ReadOptions, findings: Findings) -> tuple[list[Example], Layout]:
    answers_only = options.predicted and (len(table.columns) == 1 or not has_text(table))
    text = None if answers_only else text_column(table, options)
    columns = label_columns(table, text, options)
    rows = list(table.rows())
    for column, _, value in (rule.partition("=") for rule in options.drop_rows):
        index = table.require(column, "--drop")
        kept = [row for row in rows if fold(as_text(row[1][index])) != fold(value)]
        log.info(
            f"{table.source}: dropped {len(rows) - len(kept)} rows whose {column} is {value!r}."
        )
        rows = kept
    if len(columns) > 1:
        task, separator = options.known_task or "multilabel", ""
        labels = [_flagged(table, columns, row) for row in rows]
    else:
        cells = [row[columns[0]] for _, row in rows]
        places = [line for line, _ in rows]
        task, separator, labels = _parse(cells, table.source, places, options, findings)

    examples = []
    for (line, row), names in zip(rows, labels, strict=True):
        place = f"{table.source}:{line}"
        content = "" if text is None else check_text(as_text(row[text]), place)
        unique = tuple(dict.fromkeys(names))
        if len(unique) < len(names):
            findings.add("repeated_label", place)
        if task == "classify" and len(unique) > 1:
            raise GlotfitError(f"{place} has several labels. Use --task multilabel, or keep one.")
        examples.append(Example(content, unique, source=table.source, line=line))
    text_name = "" if text is None else table.columns[text]
    label_names = tuple(table.columns[index] for index in columns)
    return examples, Layout(task, text_name, label_names, separator, options.keeps_polarity)


def _flagged(table: Table, columns: list[int], row: Row) -> list[str]:
    line, cells = row
    for index in columns:
        if flag(cells[index]) is None:
            raise GlotfitError(
                f"{table.source}:{line}: column {table.columns[index]!r} holds {cells[index]!r}. "
                "Where the labels are several columns, each cell must be 0 or 1."
            )
    return [table.columns[index] for index in columns if flag(cells[index])]


def _parse(
    cells: list[Any], source: str, lines: Sequence[int], options: ReadOptions, findings: Findings
) -> tuple[str, str, list[list[str]]]:
    """The task, the separator and each cell's labels. Each distinct cell is parsed once."""
    keys = [
        tuple(map(as_text, cell)) if isinstance(cell, list) else as_text(cell) for cell in cells
    ]
    lists = {key: label_cells.listed(key, options.keeps_polarity) for key in set(keys)}
    plain = [str(key) for key, found in lists.items() if found is None]
    task = options.known_task
    separator = options.like.separator if options.like else ""
    if task != "classify":
        separator = label_cells.find_separator(plain, options.task == "multilabel", separator)
    parsed = {
        key: label_cells.split(str(key), separator) if found is None else list(filter(None, found))
        for key, found in lists.items()
    }
    # A lone label keeps its stray spaces, so that merging it with its twin is reported.
    parsed |= {key: [key] for key in plain if parsed[key] == [key.strip()]}
    if task is None:
        several = any(len(labels) > 1 for labels in parsed.values())
        task = "multilabel" if several or len(plain) < len(lists) else "classify"
        marked = {key for key in plain if any(mark in key for mark in label_cells.SEPARATORS)}
        for key, line in zip(keys, lines, strict=True):
            if key in marked:
                kind = "split_cells" if len(parsed[key]) > 1 else "whole_cells"
                findings.add(kind, f"{source}:{line}", str(key))
    return task, separator if task == "multilabel" else "", [parsed[key] for key in keys]
