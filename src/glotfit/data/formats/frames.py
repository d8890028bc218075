"""Data that is already in Python: lists, pandas and polars frames, and `datasets.Dataset`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from glotfit.data.table import Table, from_records
from glotfit.errors import GlotfitError


def read(data: Any, name: str) -> Table:
    records: Iterable[Any]
    if hasattr(data, "features"):
        records = with_class_names(data, data.features.to_dict())
    elif hasattr(data, "to_dicts"):
        records = data.to_dicts()
    elif hasattr(data, "iloc"):
        plain = data.astype(object).where(data.notna(), None)
        records = plain.to_dict("records") if data.ndim == 2 else plain
    elif isinstance(data, Mapping):
        records = (dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True))
    elif isinstance(data, Iterable):
        records = data
    else:
        raise GlotfitError(f"Give a path, a list or a data frame, not {type(data).__name__}.")
    return from_records(name, enumerate(map(_record, records), 1))


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _record(item: Any) -> dict[str, Any]:
    if isinstance(item, Mapping):
        return {str(key): _plain(value) for key, value in item.items()}
    if isinstance(item, tuple | list) and len(item) == 2:
        content, answer = map(_plain, item)
        words = isinstance(content, list)
        return {"words": content, "tags": answer} if words else {"text": content, "label": answer}
    return {"text": item}


def with_class_names(
    records: Iterable[dict[str, Any]], features: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Turn the numbers that `datasets` stores for a ClassLabel back into names."""
    names = {
        column: dict(enumerate(inner["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and "names" in (inner := feature.get("feature", feature))
    }
    for record in records:
        for column, named in names.items():
            cell = record[column]
            record[column] = (
                list(map(named.get, cell)) if isinstance(cell, list) else named.get(cell)
            )
        yield record
