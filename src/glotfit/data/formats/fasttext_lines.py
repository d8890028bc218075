"""fastText's lines: `__label__a __label__b the text`."""

import re
from pathlib import Path

from glotfit.data.files import numbered_lines
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, from_records

LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    rows = [
        (number, LABEL.sub("", line).strip(), LABEL.findall(line))
        for number, line in numbered_lines(path, options.encoding)
        if line.strip()
    ]
    several = any(len(labels) > 1 for _, _, labels in rows)
    records = (
        (number, {"text": text, "label": labels if several else "".join(labels)})
        for number, text, labels in rows
    )
    return from_records(str(path), records)
