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


def find_separator(cells: Iterable[str], forced: bool, known: str = "") -> str:
    """The marks that join labels. A bar always does; another if its parts also turn up apart."""
    marks, parts = known, {part for cell in cells for part in split(cell, known)}
    for mark in SEPARATORS:
        if joined := [part for part in parts if mark in part]:
            uses = Counter(piece for part in parts for piece in set(split(part, mark)))
            pieces = {piece for part in joined for piece in split(part, mark)}
            recurring = sum(uses[piece] > 1 for piece in pieces)
            if mark == "|" or (forced and not marks) or 2 * recurring >= len(pieces):
                marks, parts = marks + mark, set(uses)
    return marks


def split(cell: str, marks: str) -> list[str]:
    parts = re.split(f"[{re.escape(marks)}]", cell) if marks else [cell]
    return [part.strip() for part in parts if part.strip()]
