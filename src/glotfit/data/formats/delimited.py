"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from glotfit.data.files import MAX_TEXT_CHARACTERS, ending, read_lines
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import LABEL_LIKE_NAMES, TEXT_NAMES, Row, Table, fold, from_grid
from glotfit.errors import GlotfitError

_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    head = list(islice(read_lines(path, options.encoding), 200))
    declared = _DECLARED.fullmatch(head[0]) if head else None
    delimiter = declared[1] if declared else _find_delimiter(head, ending(path) != ".csv")
    if delimiter == "\t" and _is_one_row_a_line(path, options.encoding):
        rows = _unquoted_rows(path, options.encoding)
    else:
        rows = _quoted_rows(path, options.encoding, delimiter)
    return from_grid(str(path), islice(rows, bool(declared), None), options, findings)


def _find_delimiter(head: list[str], prefer_tab: bool) -> str:
    """The one that gives most rows the same number of cells."""

    def fit(delimiter: str) -> tuple[bool, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(filter(None, csv.reader(head, delimiter=delimiter)))
        if not rows:
            return False, 0
        width, count = Counter(map(len, rows)).most_common(1)[0]
        names = {*TEXT_NAMES, *LABEL_LIKE_NAMES}
        named = any(len(row) > 1 and names & set(map(fold, row)) for row in rows[:1])
        return named, count / len(rows) if width > 1 else 0

    order = "\t,;|" if prefer_tab else "\t;,|"
    best = max(order, key=fit)
    named, share = fit(best)
    return best if named or share > 0.6 else "\t" if prefer_tab else ","


def _is_one_row_a_line(path: Path, encoding: str | None) -> bool:
    """Many programs write tabs with no quoting, so a stray quote must not swallow lines."""
    tabs = (line.count("\t") for line in read_lines(path, encoding) if line.strip())
    first = next((count for count in tabs if count), 0)
    return all(count == first for count in tabs) and not _opens_quoted_cell(path, encoding)


def _opens_quoted_cell(path: Path, encoding: str | None) -> bool:
    """Whether a line before the first tab starts a cell that runs on."""
    for line in read_lines(path, encoding):
        if "\t" in line:
            break
        if line.startswith('"') and line.count('"') % 2:
            return True
    return False


def _unquoted_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line := line.rstrip("\r\n"):
            cells = line.split("\t")
            yield number, [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]


def _quoted_rows(path: Path, encoding: str | None, delimiter: str) -> Iterator[Row]:
    lines = read_lines(path, encoding)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=False)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        mend = (
            f"A text may have {MAX_TEXT_CHARACTERS:,} characters."
            if "limit" in str(error)
            else 'A cell that starts with a quote must end with one, and a quote inside it is "".'
        )
        raise GlotfitError(f"{path}, line {start}, can't be read: {error}. {mend}") from None
