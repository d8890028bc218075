"""What a label cell means: one label, a list, a delimited cell, or aspects in braces."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from glotfit.data.table import as_text

SEPARATORS = ("|", ";", ",", "\n")
POLARITY_MARK = ":"
_BRACES = re.compile(r"\{([^{}]*)\}")
_ASPECT_CELL = re.compile(r"(\s*\{[^{}]+\}[\s,;]*)+")
_POLARITY = re.compile(r"(.+?)\s*(?:,\s*(\w+)|#\s*(positive|negative|neutral|conflict))", re.I)


def aspect(category: str, polarity: str | None, keep_polarity: bool) -> str:
    return (
        f"{category}{POLARITY_MARK}{polarity.lower()}" if keep_polarity and polarity else category
    )


def aspects(cell: str, keep_polarity: bool) -> list[str] | None:
    """Read `{FOOD#QUALITY, positive}` and `{CAMERA#Positive};{OTHERS};`; None for other cells."""
    if not _ASPECT_CELL.fullmatch(cell):
        return None
    labels = []
    for inside in map(str.strip, _BRACES.findall(cell)):
        match = _POLARITY.fullmatch(inside)
        labels.append(aspect(match[1], match[2] or match[3], keep_polarity) if match else inside)
    return labels


def listed(cell: Any, keep_polarity: bool) -> list[str] | None:
    """The labels of a cell that is plainly a list; None for other cells."""
    if isinstance(cell, str):
        cell = cell.strip()
        if cell.startswith("{"):
            return aspects(cell, keep_polarity)
        if cell.startswith("[") and cell.endswith("]"):  # how data frames save a list
            with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
                cell = ast.literal_eval(re.sub(r"'\s+'", "','", cell))
    return [as_text(item) for item in cell] if isinstance(cell, list | tuple) else None


def find_separator(cells: Iterable[str], forced: bool) -> str:
    """The marks that join labels. Unless `forced`, the parts must also turn up in other cells."""
    distinct = set(cells)
    marks = ""
    for mark in SEPARATORS:
        if any(mark in cell for cell in distinct):
            parts = [set(split(cell, marks + mark)) for cell in distinct]
            uses = Counter(part for cell in parts for part in cell)
            new = {part for cell in distinct if mark in cell for part in split(cell, marks + mark)}
            recurring = sum(uses[part] > 1 for part in new)
            if (forced and not marks) or 2 * recurring >= len(new):
                marks += mark
    return marks


def split(cell: str, marks: str) -> list[str]:
    parts = re.split(f"[{re.escape(marks)}]", cell) if marks else [cell]
    return [part.strip() for part in parts if part.strip()]
