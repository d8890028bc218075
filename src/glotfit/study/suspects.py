"""The training rows most likely to be mislabelled, by models that did not see them."""

import tempfile
from pathlib import Path
from typing import Any

from glotfit.baselines import BaselineOptions, fit_baseline, quick_baseline
from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.data.splitting import assign
from glotfit.errors import GlotfitError
from glotfit.study.mistakes import differences, disagreement
from glotfit.tasks import TASKS
from glotfit.tasks.measure import Measure
from glotfit.training.job import Job

FOLDS = 5
MOST_ROWS = 1000


def find_suspects(corpus: Corpus) -> list[dict[str, Any]]:
    rows = corpus.train
    if len(rows) < 2 * FOLDS:
        raise GlotfitError(f"--suspects needs at least {2 * FOLDS} training rows.")
    found: list[dict[str, Any]] = []
    folds = assign(rows, corpus.task, {str(fold): 1 / FOLDS for fold in range(FOLDS)})
    for number, held in enumerate(filter(None, folds.values()), 1):
        log.info(f"Looking for suspects: fold {number} of {FOLDS}.")
        unseen, left_out = [rows[row] for row in held], set(held)
        fold = corpus.with_splits(
            train=[e for i, e in enumerate(rows) if i not in left_out], dev=unseen
        )
        task = TASKS[corpus.task].learn(corpus)
        with tempfile.TemporaryDirectory() as folder:
            job = Job(fold, task, Measure.of(corpus), 0, Path(folder))
            fitted = fit_baseline(
                quick_baseline(corpus.task), job, Path(folder), BaselineOptions(quick=True)
            )
        doubts = disagreement(task, unseen, fitted.dev_scores)
        for gold, predicted, doubt in zip(
            unseen, task.decode(unseen, fitted.dev_scores), doubts, strict=True
        ):
            if changes := differences(task, gold, predicted):
                marked = [f"{gold.text[start:end]}: " * task.by_word for start, end, *_ in changes]
                given = [mark + change[2] for mark, change in zip(marked, changes, strict=True)]
                offered = [mark + change[3] for mark, change in zip(marked, changes, strict=True)]
                found.append(
                    {
                        "file": gold.source,
                        "line": gold.line,
                        "text": gold.text[:30_000],
                        "label": "|".join(gold.labels or given * task.by_word),
                        "suggested": "|".join(offered if task.by_word else predicted.labels),
                        "doubt": round(float(doubt), 3),
                    }
                )
    return sorted(found, key=lambda row: -row["doubt"])[:MOST_ROWS]
