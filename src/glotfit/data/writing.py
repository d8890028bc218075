"""Writing rows to a file, in the format of its ending. Users' text stays text."""

import csv
import datetime
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from itertools import batched, chain, islice
from pathlib import Path
from typing import IO, Any

from glotfit.data.files import ending
from glotfit.errors import GlotfitError
from glotfit.folders import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_PARQUET_ROWS = 10_000


def json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"


def open_text(scratch: Path, path: Path) -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="")


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    """The file appears whole, or not at all."""
    kind = ending(path)
    with replacing(path) as scratch:
        if kind == ".xlsx":
            _write_workbook(scratch, _grid(rows))
        elif kind == ".parquet":
            _write_parquet(scratch, iter(rows))
        else:
            with open_text(scratch, path) as file:
                _write_lines(file, kind, rows)


def _write_lines(file: IO[str], kind: str, rows: Iterable[dict[str, Any]]) -> None:
    if kind == ".jsonl":
        file.writelines(map(json_line, rows))
    elif kind == ".json":
        file.writelines(
            chain(["[\n"], ("," * bool(n) + json_line(row) for n, row in enumerate(rows)), ["]\n"])
        )
    else:
        writer = csv.writer(file, "excel" if kind == ".csv" else "excel-tab")
        writer.writerows([inert(cell) for cell in row] for row in _grid(rows))


def _grid(rows: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
    header: list[str] = []
    for number, row in enumerate(rows, 1):
        if not header:
            yield (header := list(row))
        if len(row) > len(header):
            raise GlotfitError(
                f"Record {number} brings a new column, too late for the header. "
                "Write .jsonl, or give every record the same keys."
            )
        yield [
            json_line(cell)[:-1] if isinstance(cell, list | dict) else cell
            for cell in map(row.get, header)
        ]


def inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _write_workbook(path: Path, rows: Iterable[list[Any]]) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("predictions")
        clock = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, datetime.datetime):
                    problem = sheet.write_datetime(number, column, cell, clock)
                elif cell is None or cell == "":
                    continue
                elif isinstance(cell, datetime.date) or (
                    isinstance(cell, int | float) and abs(cell) < 1e15
                ):
                    problem = sheet.write(number, column, cell)
                else:
                    text = str(cell).encode(errors="backslashreplace").decode()
                    if text.startswith("<r>"):  # xlsxwriter would take it for rich-text XML
                        problem = sheet.write_rich_string(
                            number, column, text[0], text[1], text[2:]
                        )
                    else:
                        problem = sheet.write_string(number, column, text)
                if problem:
                    raise GlotfitError(
                        f"Row {number + 1} does not fit in a workbook, "
                        "which takes 32,767 characters "
                        "a cell and 1,048,576 rows. Write .csv, .parquet or .jsonl."
                    )


def _write_parquet(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    import pyarrow
    import pyarrow.parquet

    text, number = pyarrow.string(), pyarrow.int64()
    entity = {
        "text": text,
        "start": number,
        "end": number,
        "label": text,
        "score": pyarrow.float64(),
    }
    # The first rows may have no entities or labels to tell their type by.
    stated = {"labels": pyarrow.list_(text), "entities": pyarrow.list_(pyarrow.struct(entity))}

    def kind(name: str, values: list[Any]) -> Any:
        try:
            found = stated.get(name) or pyarrow.array(values).type
        except pyarrow.ArrowException:  # as in a workbook's column of numbers and words
            return text
        return text if pyarrow.types.is_null(found) else found

    head = list(islice(rows, _PARQUET_ROWS))
    names = dict.fromkeys(name for row in head for name in row)
    schema = pyarrow.schema({name: kind(name, [row.get(name) for row in head]) for name in names})
    texts = [field.name for field in schema if field.type == text]
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for part in chain([head], batched(rows, _PARQUET_ROWS, strict=False)):
            for row in part:
                row.update({name: str(row[name]) for name in texts if row.get(name) is not None})
            try:
                if any(len(row) > len(names) for row in part):
                    raise ValueError("a new column appears")
                columns = [pyarrow.array([row.get(name) for row in part]) for name in names]
                writer.write_table(pyarrow.table(columns, list(names)).cast(schema))
            except (pyarrow.ArrowException, ValueError) as error:
                raise GlotfitError(
                    f"The input's columns change type part-way ({error}). Write .jsonl."
                ) from None
