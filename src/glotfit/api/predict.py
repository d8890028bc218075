"""`predict`: from a file or a pipe, to standard output or a file."""

import os
import sys
from itertools import chain
from pathlib import Path
from typing import Any

from glotfit.data import outputs
from glotfit.data.inputs import file_records, stdin_records
from glotfit.data.options import ReadOptions
from glotfit.data.writing import json_line
from glotfit.errors import GlotfitError
from glotfit.runtime import stream
from glotfit.runtime.model import Model


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a model folder. This needs no torch and no network."""
    return Model(folder)


def predict(
    model: Model | str | os.PathLike[str],
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> None:
    """Label a file, or `-` for standard input. For answers in Python, use `Model.predict`."""
    model = model if isinstance(model, Model) else Model(model)
    options = ReadOptions(**reading, like=model.layout)
    piped = os.fspath(source) == "-"
    if out is not None:
        outputs.check_target(Path(out), model.task.name)
        _protect_inputs(Path(out), sys.stdin.fileno() if piped else Path(source), model.folder)
    if piped:
        chunks = stream.pipe_chunks(stdin_records(options))
    else:
        chunks = stream.file_chunks(file_records(Path(source), options))
    batches = stream.predictions(model, chunks)
    if out is not None:
        outputs.write(Path(out), chain.from_iterable(batches), model.layout)
        return
    for batch in batches:
        lines = "".join(json_line(prediction.answer) for prediction in batch)
        sys.stdout.buffer.write(lines.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


def _protect_inputs(out: Path, source: Path | int, model: Path) -> None:
    if out.exists() and os.path.exists(source) and os.path.samefile(out, source):  # noqa: PTH110, PTH121
        raise GlotfitError(f"--out {out} is the input itself. Name another file.")
    if out.resolve().is_relative_to(model.resolve()):
        raise GlotfitError(f"--out {out} is inside the model's folder. Name a file outside it.")
