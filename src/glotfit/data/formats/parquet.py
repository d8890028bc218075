"""Parquet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glotfit.data.files import check_unpacked, open_bytes
from glotfit.data.findings import Findings
from glotfit.data.formats.frames import with_class_names
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, from_records
from glotfit.errors import GlotfitError


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    return from_records(str(path), enumerate(_records(path), 1))


def _records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with open_bytes(path) as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked(path, sum(group.total_byte_size for group in groups))
            notes = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = notes.get("info", {}).get("features", {})
            unpacked = 0
            for batch in file.iter_batches(256):
                unpacked += batch.nbytes  # dictionary encoding hides size from the footer
                check_unpacked(path, unpacked)
                yield from with_class_names(batch.to_pylist(), features)
    except pyarrow.ArrowException as error:
        raise GlotfitError(f"{path} is not a whole Parquet file ({error}).") from None
