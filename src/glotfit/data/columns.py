"""Finding a table's text column and its label columns."""

import re
from collections import Counter
from typing import Any

from glotfit.data.options import ReadOptions
from glotfit.data.table import (
    ANSWER_NAMES,
    LABEL_LIKE_NAMES,
    LABEL_NAMES,
    TEXT_NAMES,
    Table,
    as_text,
    fold,
)
from glotfit.errors import GlotfitError

_FLAGS = {"1": True, "1.0": True, "true": True, "yes": True, "x": True} | dict.fromkeys(
    ("0", "0.0", "false", "no", ""), False
)
_BOOKKEEPING = re.compile(r"(.*[_ ])?(id|idx|index|date|time|timestamp|url|split)|unnamed.*")


def flag(cell: Any) -> bool | None:
    """The truth of a 0/1 cell, or None for any other value."""
    return _FLAGS.get(as_text(cell).strip().lower())


def _prose(table: Table, column: int) -> int:
    """Letters in distinct values, so that long labels and dates don't outweigh short texts."""
    values = {value for value in table.values(column) if isinstance(value, str)}
    weight = sum(sum(map(str.isalpha, value[:200])) + value.count(" ") for value in values)
    name = fold(table.columns[column])
    if name in LABEL_LIKE_NAMES or name in ANSWER_NAMES or _BOOKKEEPING.fullmatch(name):
        return min(weight, 1)
    return weight * 10 + 2 if name in TEXT_NAMES else weight * 2


def has_text(table: Table) -> bool:
    return any(_prose(table, column) > 1 for column in range(len(table.columns)))


def text_column(table: Table, options: ReadOptions) -> int:
    if options.text:
        return table.require(options.text, "--text")
    remembered = [options.like.text] if options.like and not options.like.text.isdecimal() else []
    if (index := table.first_of([*remembered, "text"])) is not None:
        return index
    best = max(range(len(table.columns)), key=lambda column: _prose(table, column))
    if _prose(table, best) <= 1 < len(table.columns):
        raise GlotfitError(
            f"{table.source} has no column of text among: {', '.join(table.columns)}. "
            "Name it with --text."
        )
    return best


def label_columns(table: Table, text: int | None, options: ReadOptions) -> list[int]:
    """One column of labels, or several of 0/1."""
    if options.predicted and (index := table.first_of(ANSWER_NAMES)) is not None:
        return [index]
    if options.label:
        whole = table.find(options.label) is not None
        names = [options.label] if whole else options.label.split(",")
        chosen = [table.require(name.strip(), "--label") for name in names]
        if text in chosen:
            raise GlotfitError(f"{table.source}: --label names the text column. Give --text too.")
        return chosen
    if options.like and options.like.labels:
        found = [table.find(name) for name in options.like.labels]
        if None not in found and text not in found:
            return [index for index in found if index is not None]
    return _guess(table, [index for index in range(len(table.columns)) if index != text])


def _guess(table: Table, others: list[int]) -> list[int]:
    others = [index for index in others if any(map(as_text, table.values(index)))]
    names = {index: fold(table.columns[index]) for index in others}
    named = [index for index in others if names[index] in LABEL_LIKE_NAMES]
    if len(named) == 1 and names[named[0]] in LABEL_NAMES:
        return named
    others = [index for index in others if not _BOOKKEEPING.fullmatch(names[index])]
    possible = [index for index in others if index in named or _repeats(table.values(index))]
    flags = [index for index in others if None not in map(flag, table.values(index))]
    if len(flags) > 1 and set(flags) >= set(possible):
        return flags
    if len(choices := possible or others) == 1:
        return choices
    if possible:
        listed = ", ".join(repr(table.columns[index]) for index in possible)
        raise GlotfitError(
            f"{table.source}: more than one column could be the label: {listed}. "
            "Name it with --label (or several 0/1 columns, as --label a,b)."
        )
    raise GlotfitError(
        f"{table.source} has no column that looks like labels among: "
        f"{', '.join(table.columns)}. Add one, or name it with --label."
    )


def _repeats(cells: list[Any]) -> bool:
    """Labels come from a small set, and vary; ids and notes don't."""
    if any(isinstance(cell, dict) for cell in cells):
        return False
    values = [value for cell in cells if (value := as_text(cell).strip())]
    if all(re.match(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}", value) for value in values):
        return False
    parts = Counter(part.strip() for value in values for part in re.split("[|;,]", value))
    return 1 < len(parts) <= parts.total() / 2
