"""The UIT and VLSP review format: `#1`, the text, then `{CATEGORY, polarity}, ...`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glotfit.data.cells import aspects
from glotfit.data.files import numbered_lines
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, from_records
from glotfit.errors import GlotfitError

NUMBER = re.compile(r"#\d+\s*")


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    return from_records(str(path), _records(path, options))


def _records(path: Path, options: ReadOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    start, number = 0, ""
    lines: list[str] = []
    for position, line in numbered_lines(path, options.encoding):
        # Right after a record's number, even "#2" is its text.
        if NUMBER.fullmatch(line) and (lines or not start):
            if start:
                yield start, _record(number, lines, f"{path}:{start}", options)
            start, number, lines = position, line.strip()[1:], []
        elif start:
            lines.append(line)
    if start:
        yield start, _record(number, lines, f"{path}:{start}", options)


def _record(number: str, lines: list[str], place: str, options: ReadOptions) -> dict[str, Any]:
    lines = [line for line in lines if line.strip()]
    labels = aspects(lines[-1], options.keeps_polarity) if lines else None
    if labels is None and len(lines) > 1 and lines[-1].lstrip().startswith("{"):
        raise GlotfitError(
            f"{place}: can't read the record's labels, {lines[-1][:80]!r}. "
            "Write them as {FOOD#QUALITY, positive}, {SERVICE#GENERAL, negative}."
        )
    return {
        "id": number,
        "text": "\n".join(lines[:-1] if labels else lines),
        "labels": labels or [],
    }
