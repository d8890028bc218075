"""fastText, with its own search for settings on dev."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from glotfit.baselines import BaselineOptions
from glotfit.data.example import Example
from glotfit.data.files import read_lines
from glotfit.errors import GlotfitError, TrainingFailed, import_extra
from glotfit.runtime.third_party import FASTTEXT_FILE, FASTTEXT_LABEL, FastTextScorer, fasttext_line
from glotfit.training.job import Fitted, Job

BUCKETS = 200_000


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    fasttext = import_extra("fasttext", "fasttext")
    # Left to itself, autotune may pick a table of many gigabytes.
    fixed: dict[str, Any] = {"dim": 64, "bucket": BUCKETS}
    if options.vectors:
        header = next(read_lines(Path(options.vectors), None), "").split()
        if len(header) != 2 or not header[1].isdecimal():
            raise GlotfitError(
                f"{options.vectors} is not a .vec file: it must start with its sizes."
            )
        fixed |= {"dim": int(header[1]), "pretrainedVectors": options.vectors}
    if job.task.name == "multilabel":
        fixed |= {"loss": "ova"}
    if options.epochs:
        fixed |= {"epoch": options.epochs}
    try:
        model = fasttext.train_supervised(
            _write(job, job.corpus.train, "train.txt"),
            autotuneValidationFile=_write(job, job.corpus.dev, "dev.txt"),
            autotuneDuration=max(
                1, int(min(options.autotune_seconds, job.deadline - time.monotonic()))
            ),
            label=FASTTEXT_LABEL,
            seed=job.seed,
            verbose=0,
            **fixed,
        )
    except (RuntimeError, ValueError) as error:
        raise TrainingFailed(f"fastText failed: {error}") from None
    model.save_model(str(folder / FASTTEXT_FILE))
    system = {"kind": "fasttext"}
    return Fitted(system, FastTextScorer(folder, system, job.task)(job.corpus.dev))


def _write(job: Job, examples: Sequence[Example], name: str) -> str:
    """Labels go in as numbers, since fastText's can't hold spaces."""
    index = job.task.index
    with (job.work / name).open("w", encoding="utf-8") as file:
        for example in examples:
            labels = [
                f"{FASTTEXT_LABEL}{index[label]}" for label in example.labels if label in index
            ]
            print(*labels, fasttext_line(example), file=file)
    return str(job.work / name)
