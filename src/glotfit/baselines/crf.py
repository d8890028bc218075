"""Conditional random fields over word shapes and affixes."""

import shutil
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

import pycrfsuite

from glotfit.baselines import BaselineOptions
from glotfit.console import log
from glotfit.data.example import digest
from glotfit.folders import replacing
from glotfit.runtime.crf import CrfScorer, model_name, sentence_features
from glotfit.tasks.tag import Tag
from glotfit.training.job import Fitted, Job

MAX_FAMILIES = 60
Setting = tuple[str, dict[str, Any]]
_ENTITY_SETTINGS: list[Setting] = [
    ("lbfgs", {"c1": c1, "c2": c2, "max_iterations": 100, "feature.possible_transitions": True})
    for c1, c2 in ((0.05, 0.05), (0.01, 0.01), (0.2, 0.01), (0, 0.3))
]
# Passive-aggressive updates need a tenth of the passes, which matters with hundreds of tags.
_TAG_SETTINGS: list[Setting] = [("pa", {"c": cost, "max_iterations": 6}) for cost in (0.1, 1.0)]


def _families(labels: list[str], group: slice) -> list[list[int]]:
    """Tags that start alike, as Case=Gen|... do. A CRF's cost is the square of its labels."""
    tags = labels[group]
    lengths = range(max(map(len, tags)) + 1)
    length = max(size for size in lengths if len({tag[:size] for tag in tags}) <= MAX_FAMILIES)
    families = defaultdict(list)
    for number, tag in enumerate(tags, group.start):
        families[tag[:length]].append(number)
    return list(families.values())


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    task = job.task
    columns, settings = [[[number] for number in range(len(task.labels))]], _ENTITY_SETTINGS
    if isinstance(task, Tag):
        columns = [_families(task.labels, group) for group in task.groups[: len(task.columns)]]
        settings = _TAG_SETTINGS
    system = {"kind": "crf", "families": columns, "features": job.features}
    tags = [
        [task.index[label] for label in islice(labels, len(columns))]
        for example in job.corpus.train
        for labels in task.row_labels(example)
    ]
    fits = []
    for algorithm, parameters in settings:
        started = time.monotonic()
        parameters = parameters | ({"max_iterations": options.epochs} if options.epochs else {})
        kept = job.work / f"crf-{digest([parameters])}"  # a resumed run finds its finished fits
        for column, families in enumerate(columns):
            if not (kept / model_name(column)).exists():
                _train(
                    job,
                    [row[column] for row in tags],
                    families,
                    (algorithm, parameters),
                    kept,
                    column,
                )
        scores = CrfScorer(kept, system, task)(job.corpus.dev)
        fits.append((job.judge(scores), scores, kept))
        log.info(f"CRF with {parameters}: dev {fits[-1][0]:.2f}")
        if options.quick or 2 * time.monotonic() - started > job.deadline:
            break
    _, scores, kept = max(fits, key=lambda one: one[0])
    for path in kept.glob("*.crfsuite"):
        shutil.copyfile(path, folder / path.name)
    return Fitted(system, scores)


def _train(
    job: Job,
    tags: list[int],
    families: list[list[int]],
    setting: Setting,
    folder: Path,
    column: int,
) -> None:
    """A CRF picks each word's family, and then a classifier for that family picks its tag."""
    family_of = {tag: number for number, family in enumerate(families) for tag in family}
    trainers: dict[str, Any] = defaultdict(lambda: pycrfsuite.Trainer(*setting, verbose=False))
    remaining = iter(tags)
    for sentence in sentence_features(job.corpus.train, list(job.features)):
        right = list(islice(remaining, len(sentence)))
        trainers[model_name(column)].append(sentence, [str(family_of[tag]) for tag in right])
        for word, tag in zip(sentence, right, strict=True):
            if len(families[family_of[tag]]) > 1:
                trainers[model_name(column, family_of[tag])].append([word], [str(tag)])
    for name in reversed(trainers):  # the CRF's own file comes last, and marks the column as done
        with replacing(folder / name) as scratch:
            trainers[name].train(str(scratch))
            with scratch.open(
                "ab"
            ) as file:  # crfsuite ignores a full disk; one more block shows it
                file.write(bytes(4096))
