"""JSON Lines and JSON arrays."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glotfit.data.files import numbered_lines, read_lines
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, from_records
from glotfit.errors import GlotfitError


class _Decimal(float):
    """A number that remembers its spelling, so that the label 1.10 is not 1.1."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def _decimal(spelling: str) -> float:
    number = _Decimal(spelling)
    number.spelling = spelling
    return number


_DECODER = json.JSONDecoder(parse_float=_decimal)


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    lines = (row for row in numbered_lines(path, options.encoding) if row[1].strip())
    first = next(
        (line.strip() for _, line in numbered_lines(path, options.encoding) if line.strip()), ""
    )
    values: Iterator[tuple[int, Any]]
    if first.startswith("[") or first == "{":
        whole = _parse("".join(read_lines(path, options.encoding)), path, 1)
        if isinstance(whole, dict):
            lists = [value for value in whole.values() if isinstance(value, list)]
            whole = lists[0] if len(lists) == 1 and "text" not in whole else [whole]
        values = enumerate(whole, 1)
    else:
        values = ((number, _parse(line, path, number)) for number, line in lines)
    return from_records(str(path), ((n, _record(value, f"{path}:{n}")) for n, value in values))


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise GlotfitError(
            f"{path}, line {line}, is not valid JSON ({getattr(error, 'msg', error)}). "
            "Give one object on each line, or one array of objects."
        ) from None


def _record(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise GlotfitError(f'{place} is not an object such as {{"text": "...", "label": "..."}}.')
    if isinstance(value.get("data"), dict) and isinstance(value.get("annotations"), list):
        return _label_studio_task(value)
    return value


def _label_studio_task(task: dict[str, Any]) -> dict[str, Any]:
    kept = [note for note in task["annotations"] if not note.get("was_cancelled")]
    values = [result.get("value", {}) for note in kept[-1:] for result in note.get("result", [])]
    choices = [choice for value in values for choice in value.get("choices", [])]
    return {**task["data"], "label": choices or [value for value in values if "start" in value]}
