"""Conditional random fields over word shapes and affixes."""

import shutil
import time
from itertools import islice
from pathlib import Path
from typing import Any

import pycrfsuite

from glotfit.baselines import BaselineOptions
from glotfit.console import log
from glotfit.data.example import digest
from glotfit.folders import replacing
from glotfit.runtime.crf import CrfScorer, sentence_features
from glotfit.tasks.tag import Tag
from glotfit.training.job import Fitted, Job

# Transitions cost the square of the number of tags; past this, each word is tagged on its own.
MAX_CHAINED_TAGS = 60
Setting = tuple[str, dict[str, Any]]
_ENTITY_SETTINGS: list[Setting] = [
    ("lbfgs", {"c1": c1, "c2": c2, "max_iterations": 100, "feature.possible_transitions": True})
    for c1, c2 in ((0.05, 0.05), (0.01, 0.01), (0.2, 0.01), (0, 0.3))
]
# Passive-aggressive updates need a tenth of the passes, which matters with hundreds of tags.
_TAG_SETTINGS: list[Setting] = [("pa", {"c": cost, "max_iterations": 8}) for cost in (0.1, 1.0)]


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    task = job.task
    columns = len(task.columns) if isinstance(task, Tag) else 1
    chained = [
        group.stop - group.start <= MAX_CHAINED_TAGS or task.name == "ner"
        for group in task.groups[:columns]
    ]
    system = {"kind": "crf", "chained": chained, "features": job.features}
    tags = [
        [str(task.index[label]) for label in list(labels)[:columns]]
        for example in job.corpus.train
        for labels in task.row_labels(example)
    ]
    best = None
    for setting in _TAG_SETTINGS if isinstance(task, Tag) else _ENTITY_SETTINGS:
        started = time.monotonic()
        for column, chain in enumerate(chained):
            kept = job.work / f"{digest([setting, column])}.crfsuite"  # for a run that is resumed
            if not kept.exists():
                _train(job, [row[column] for row in tags], chain, setting, options.epochs, kept)
            shutil.copyfile(kept, folder / f"{column}.crfsuite")
        scorer = CrfScorer(folder, system, task)
        scores = scorer(job.corpus.dev)
        score = job.judge(scores)
        log.info(f"CRF with {setting[1]}: dev {score:.2f}")
        if best is None or score > best[0]:
            best = (score, scores, scorer.models)
        if options.quick or 2 * time.monotonic() - started > job.deadline:
            break
    assert best is not None
    for number, model in enumerate(best[2]):
        (folder / f"{number}.crfsuite").write_bytes(model)
    return Fitted(system, best[1])


def _train(
    job: Job, tags: list[str], chained: bool, setting: Setting, epochs: int | None, path: Path
) -> None:
    trainer = pycrfsuite.Trainer(*setting, verbose=False)
    if epochs:
        trainer.set("max_iterations", epochs)
    remaining = iter(tags)
    for sentence in sentence_features(job.corpus.train, list(job.features)):
        for part in [sentence] if chained else [[word] for word in sentence]:
            trainer.append(part, list(islice(remaining, len(part))))
    with replacing(path) as scratch:
        trainer.train(str(scratch))
        with scratch.open("ab") as file:  # crfsuite ignores a full disk; one more block shows it
            file.write(bytes(4096))
