"""Averaging the scores of several systems, where dev says that it pays."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glotfit.baselines import TRIVIAL
from glotfit.data.corpus import Corpus
from glotfit.folders import fresh
from glotfit.runtime.folder import MANIFEST, SEEN, member_folder, read_manifest
from glotfit.study.store import Store
from glotfit.study.trial import Outcome, seal
from glotfit.tasks import TASKS
from glotfit.tasks.measure import Measure
from glotfit.training.job import Fitted, Job

TIE_POINTS, TIE_SHARE_OF_ERRORS = 0.2, 0.02
MOST_MEMBERS = 3
_SHARES = (0.25, 0.5)


def _tie_margin(score: float) -> float:
    """The gain that is too small to pay for more arithmetic. Near 100, a point is worth more."""
    return min(TIE_POINTS, TIE_SHARE_OF_ERRORS * max(100 - score, 0))


def pick_winner(outcomes: Sequence[Outcome]) -> Outcome:
    best = max(outcome.dev or 0 for outcome in outcomes)
    close = [outcome for outcome in outcomes if (outcome.dev or 0) >= best - _tie_margin(best)]
    return min(close, key=lambda one: (one.name == TRIVIAL, one.arithmetic, -(one.dev or 0)))


def blend(
    ranked: Sequence[Outcome], store: Store, corpus: Corpus, measure: Measure, folder: Path
) -> tuple[Outcome, np.ndarray] | None:
    """Grow a blend from the best system, one member at a time, and write it into `folder`."""
    pool = [one for one in ranked if one.name != TRIVIAL and one.data == ranked[0].data][:5]
    if len(pool) < 2:
        return None
    job = Job(corpus, TASKS[corpus.task].learn(corpus), measure, 0, folder)
    members, weights, scores = pool[:1], [1.0], store.dev_scores(pool[0])
    score = pool[0].dev or 0
    while len(members) < min(MOST_MEMBERS, len(pool)):
        offers = [
            (job.judge((1 - share) * scores + share * store.dev_scores(other)), share, number)
            for number, other in enumerate(pool)
            if other not in members
            for share in _SHARES
        ]
        better, share, number = max(offers, key=lambda offer: offer[0])
        if better <= score + _tie_margin(score):
            break
        score, scores = better, (1 - share) * scores + share * store.dev_scores(pool[number])
        members.append(pool[number])
        weights = [weight * (1 - share) for weight in weights] + [share]
    if len(members) == 1:
        return None

    models = {member.name: store.model(member) for member in members}
    origin, dev = write_blend(models, weights, scores, job, folder)
    seconds, arithmetic = (
        sum(getattr(one, part) for one in members) for part in ("seconds", "arithmetic")
    )
    keys = "+".join(member.key for member in members)
    return replace(
        members[0],
        name=origin["name"],
        key=keys,
        dev=dev,
        seconds=seconds,
        arithmetic=arithmetic,
        curve=[],
        origin=origin,
    ), scores


def write_blend(
    models: dict[str, Path], weights: Sequence[float], scores: np.ndarray, job: Job, folder: Path
) -> tuple[dict[str, Any], float]:
    """Copy the named models into one folder, and return its origin and dev score."""
    fresh(folder)
    manifests = list(map(read_manifest, models.values()))
    for number, model in enumerate(models.values(), 1):
        own_files = shutil.ignore_patterns(MANIFEST, SEEN)
        shutil.copytree(model, member_folder(folder, number), ignore=own_files)
    parts = [
        {"weight": weight, "system": manifest["system"]}
        for weight, manifest in zip(weights, manifests, strict=True)
    ]
    origin = {"name": " + ".join(models), "members": [one["origin"] for one in manifests]}
    return origin, seal(folder, job, Fitted({"kind": "blend", "members": parts}, scores), origin)[1]
