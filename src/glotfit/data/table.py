"""Rows with named columns, whichever format they came from."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median
from typing import Any

from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.errors import GlotfitError

Row = tuple[int, list[Any]]  # the line it starts on, and its cells
SAMPLE_ROWS = 2000
TEXT_NAMES = ("text", "sentence", "review", "comment", "content", "body", "message", "tweet")
LABEL_NAMES = ("label", "labels")
LABEL_LIKE_NAMES = (
    *LABEL_NAMES,
    *("category", "categories", "class", "sentiment", "topic", "target", "aspect", "aspects"),
    *("intent", "rubric", "polarity", "emotion", "tags"),
)
ANSWER_NAMES = ("prediction", "predicted", "pred", "predicted_label", *LABEL_NAMES)


@dataclass
class Table:
    source: str
    columns: list[str]
    sample: list[Row]
    rest: Iterator[Row]

    def rows(self) -> Iterator[Row]:
        return chain(self.sample, self.rest)

    def values(self, column: int) -> list[Any]:
        return [cells[column] for _, cells in self.sample]

    def find(self, name: str) -> int | None:
        if name in self.columns:
            return self.columns.index(name)
        folded = [fold(column) for column in self.columns]
        return folded.index(fold(name)) if fold(name) in folded else None

    def first_of(self, names: Iterable[str]) -> int | None:
        return next((index for name in names if (index := self.find(name)) is not None), None)

    def require(self, name: str, option: str) -> int:
        """The column of that name, or at that position counting from 1."""
        if (index := self.find(name)) is not None:
            return index
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise GlotfitError(
            f"{self.source} has no column {name!r} for {option}. "
            f"Its columns are: {', '.join(self.columns)}."
        )


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def as_text(cell: Any) -> str:
    """A cell as its author sees it: a workbook's 1.0 is 1, and a missing value is empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def from_records(source: str, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    """Rows as mappings. A key that first shows in a later row adds a column then."""
    columns: list[str] = []
    known: set[str] = set()

    def rows() -> Iterator[Row]:
        for line, record in records:
            if not known.issuperset(record):
                columns.extend(key for key in record if key not in known)
                known.update(record)
            yield line, [record.get(column) for column in columns]

    rest = rows()
    sample = list(islice(rest, SAMPLE_ROWS))
    for _, cells in sample:
        cells.extend([None] * (len(columns) - len(cells)))
    return Table(source, columns, sample, rest)


def from_grid(source: str, grid: Iterable[Row], options: ReadOptions, findings: Findings) -> Table:
    """Rows as a spreadsheet has them: perhaps a title, perhaps a header, then the data."""
    # A lone empty cell is an empty text; a row of them is spacing.
    rest = (row for row in grid if _filled(row[1]) or row[1] == [""])
    head = list(islice(rest, SAMPLE_ROWS))
    if not head:
        return Table(source, [], [], rest)
    names = {
        fold(name)
        for name in (*TEXT_NAMES, *LABEL_LIKE_NAMES, *ANSWER_NAMES, *_given_names(options))
    }
    start, has_header = _locate_header([cells for _, cells in head], names)
    for line, cells in head[:start]:
        findings.add("skipped_rows", f"{source}:{line}", " ".join(map(as_text, cells)).strip())
    header = head[start][1] if has_header else None
    body = head[start + has_header :]
    width = len(header) if header else _commonest(len(cells) for _, cells in body)
    columns: list[str] = []
    for position, cell in enumerate(header or [""] * width, 1):
        name = as_text(cell).strip() or str(position)
        columns.append(f"{name} ({position})" if name in columns else name)

    def checked(rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if len(cells) != width:
                if _filled(cells[width:]):
                    raise GlotfitError(
                        f"{source}, line {line}, has {len(cells)} cells where the table has "
                        f"{width} columns. Put a cell that holds the separator in double quotes."
                    )
                cells = (cells + [""] * width)[:width]
            if cells == header and width > 1:
                findings.add("skipped_rows", f"{source}:{line}", "the header again")
            else:
                yield line, cells

    return Table(source, columns, list(checked(body)), checked(rest))


def _given_names(options: ReadOptions) -> list[str]:
    names = [options.text or "", *(options.label or "").split(",")]
    if options.like:
        names += [options.like.text, *options.like.labels]
    return [name for name in names if name and not name.isdecimal()]


def _filled(cells: list[Any]) -> int:
    return sum(1 for cell in cells if cell is not None and str(cell).strip())


def _commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def _locate_header(rows: list[list[Any]], names: set[str]) -> tuple[int, bool]:
    """Where the table starts, and whether that row names the columns."""
    usual = _commonest(map(_filled, rows))
    named = [
        start
        for start, row in enumerate(rows[: _title_rows(rows, usual) + 1])
        if any(known := [cell if _is_name(cell, names) else None for cell in row])
        and not _recurs(known, [other for other in rows[start + 1 :] if other != row])
    ]
    for start in named:  # a title may hold such a word too, but has fewer cells
        if _filled(rows[start]) >= usual - (not as_text(rows[start][0]).strip()):
            return start, True
    if named and (named[0] == 0 or _filled(rows[named[0]]) > 1):
        return named[0], True
    if usual == 1:  # in a lone column, a short first text can't be told from a name
        return 0, False
    start = next(index for index, row in enumerate(rows) if _filled(row) >= usual)
    if _looks_like_header(rows[start], rows[start + 1 :]):
        return start, True
    if start and _filled(rows[start - 1]) > 1 and _looks_like_header(rows[start - 1], rows[start:]):
        return start - 1, True
    # With no header, a short first row is data that lacks a label, or a title; both have none.
    return 0, False


def _title_rows(rows: list[list[Any]], usual: int) -> int:
    """How many rows may lie above a header. Below a full row, "comment" is only a short text."""
    first_full = next(index for index, row in enumerate(rows) if _filled(row) >= usual)
    # Notes such as "Exported by:, Mari" fill a table of two columns.
    return next(
        (
            index
            for index, row in enumerate(rows[:10])
            if index >= first_full and not as_text(row[0]).endswith(":")
        ),
        first_full,
    )


def _is_name(cell: Any, names: set[str]) -> bool:
    """One of the names, or a compound of one, as review_text is."""
    name = fold(as_text(cell))
    return name in names or (" " not in name and not names.isdisjoint(name.split("_")))


def _columns(first: list[Any], below: list[list[Any]]) -> Iterator[tuple[str, list[str]]]:
    below = [row for row in below if row != first]
    for index, cell in enumerate(first):
        values = [as_text(row[index]).strip() for row in below if index < len(row)]
        if values := list(filter(None, values)):
            yield as_text(cell).strip(), values


def _recurs(first: list[Any], below: list[list[Any]]) -> bool:
    """Whether a cell is one of the few values that its column repeats."""
    return any(
        len(set(values)) <= len(values) / 2 and fold(cell) in set(map(fold, values))
        for cell, values in _columns(first, below)
    )


def _looks_like_header(first: list[Any], below: list[list[Any]]) -> bool:
    texts = [as_text(cell).strip() for cell in first]
    if _recurs(first, below) or any(
        len(text.split()) > 5 or re.search(r"^[\d.,-]+$|[.!]$", text) for text in texts
    ):
        return False
    return any(
        (len(values) >= 4 and len(set(values)) <= len(values) / 2)
        or all(value.isdecimal() for value in values)
        or (len(cell.split()) <= 2 and 3 * len(cell) < median(map(len, values)))
        for cell, values in _columns(first, below)
    )
