"""Conditional random fields over word shapes and affixes."""

import time
from pathlib import Path
from typing import Any

import pycrfsuite

from glotfit.baselines import BaselineOptions
from glotfit.console import log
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
    for algorithm, setting in _TAG_SETTINGS if isinstance(task, Tag) else _ENTITY_SETTINGS:
        started = time.monotonic()
        trainers = [pycrfsuite.Trainer(algorithm, setting, verbose=False) for _ in chained]
        _feed(job, tags, trainers, chained)
        for number, trainer in enumerate(trainers):
            if options.epochs:
                trainer.set("max_iterations", options.epochs)
            trainer.train(str(folder / f"{number}.crfsuite"))
        scorer = CrfScorer(folder, system, task)
        scores = scorer(job.corpus.dev)
        score = job.judge(scores)
        log.info(f"CRF with {setting}: dev {score:.2f}")
        if best is None or score > best[0]:
            best = (score, scores, scorer.models)
        if options.quick or 2 * time.monotonic() - started > job.deadline:
            break
    assert best is not None
    for number, model in enumerate(best[2]):
        (folder / f"{number}.crfsuite").write_bytes(model)
    return Fitted(system, best[1])


def _feed(job: Job, tags: list[list[str]], trainers: list[Any], chained: list[bool]) -> None:
    start = 0
    for sentence in sentence_features(job.corpus.train, list(job.features)):
        rows = tags[start : start + len(sentence)]
        start += len(sentence)
        whole = pycrfsuite.ItemSequence(sentence)
        for column, trainer in enumerate(trainers):
            if chained[column]:
                trainer.append(whole, [row[column] for row in rows])
            else:
                for word, row in zip(sentence, rows, strict=True):
                    trainer.append([word], [row[column]])
