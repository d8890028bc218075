"""Sorting a verb's keyword options into the types that own them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from glotfit.data.corpus import is_path
from glotfit.data.mixing import parse_mapping
from glotfit.data.preparing import DataSpec
from glotfit.errors import GlotfitError

_DEFAULTS = {"recipe": "default", "seed": "0", "seeds": "1"}


def take(kind: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the given options that are fields of a dataclass."""
    taken = {field.name: options.pop(field.name, None) for field in fields(kind)}
    return {name: value for name, value in taken.items() if value is not None}


def names(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [value] if is_path(value) else list(value or ())


def data_spec(data: Any, options: dict[str, Any]) -> DataSpec:
    given = take(DataSpec, options)
    also = given.get("also", ())
    one_source = not isinstance(also, Sequence) or isinstance(also, str)
    if one_source or any(isinstance(row, tuple) or "text" in _keys(row) for row in also[:1]):
        given["also"] = [also]
    if isinstance(given.get("label_map"), list | tuple):
        given["label_map"] = parse_mapping(given["label_map"])
    if isinstance(given.get("label"), list | tuple):
        given["label"] = ",".join(given["label"])
    given["drop"] = names(given.get("drop"))
    return DataSpec(data, **given)


def _keys(row: Any) -> Any:
    return row if isinstance(row, dict) else ()


def seconds(budget: str | float) -> float:
    """A number of seconds, or a time such as 90s, 20m or 1h30m."""
    units = {"s": 1, "m": 60, "h": 3600}
    part = r"(\d+(?:\.\d+)?)\s*(s|m|h)(?:ec|in)?\s*"
    if isinstance(budget, str) and re.fullmatch(f"(?:{part})+", budget.lower()):
        budget = sum(float(count) * units[unit] for count, unit in re.findall(part, budget.lower()))
    if isinstance(budget, str) or not budget > 0:
        raise GlotfitError(f"--budget {budget} is not a time. Give one such as 90s, 20m or 2h.")
    return float(budget)


def command_line(verb: str, data: Any, out: Any, options: dict[str, Any]) -> str:
    """The command that repeats a call."""

    def word(value: Any) -> str:
        return str(value) if is_path(value) or isinstance(value, int | float) else "DATA"

    words = ["glotfit", verb, word(data), "--out", word(out)]
    for name, value in options.items():
        flag = "--map" if name == "label_map" else f"--{name.replace('_', '-')}"
        if value is None or value is False or _DEFAULTS.get(name) == str(value):
            continue
        if name == "label_map" and isinstance(value, dict):
            value = [f"{theirs}={ours}" for theirs, ours in value.items()]
        if value is True:
            words.append(flag)
        elif name in ("also", "label_map", "only") and isinstance(value, list | tuple):
            words += [part for item in value for part in (flag, word(item))]
        elif name == "budget" and not isinstance(value, str):
            words += [flag, f"{value}s"]
        else:
            listed = isinstance(value, list | tuple) and all(map(is_path, value))
            words += [flag, ",".join(map(str, value)) if listed else word(value)]
    return shlex.join(words)


def whole_number(name: str, value: int, least: int) -> int:
    if not isinstance(value, int) or not least <= value < 2**31:
        raise GlotfitError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return value
