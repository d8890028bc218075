"""Spending a budget on the likeliest winners."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.encoders import catalogue, download
from glotfit.study.bookmark import Bookmark
from glotfit.study.planner import Planner, finished
from glotfit.study.speed import estimate, estimate_test, fits_in_memory
from glotfit.study.trial import Trial, data_key
from glotfit.training.recipes import Recipe

MOST_RUNS = 4
# Factors for the default recipe's frozen layers, dropped layers and epochs.
_EFFORTS = (
    (1, 1, 2 / 3),  # a better encoder gains more than the last epochs do
    (1, 1, 1),
    (3 / 4, 1, 1),
    (3 / 4, 1, 2),
    (3 / 4, 0, 2),
    (1 / 2, 0, 3),
    (0, 0, 3),
    (0, 0, 4),
)


def spend(
    planner: Planner, budget: float, trials: Sequence[Trial], seeds: int, may_grow: bool
) -> None:
    _recall_earlier_runs(planner)
    bookmark = Bookmark(planner, budget, trials, seeds)
    leaders = planner.screen(trials)
    # A larger encoder starts slowly, so its smaller kin stands in for it at screening.
    larger = [
        replace(planner.base, encoder=catalogue.find(one.encoder.larger))
        for one in leaders
        if may_grow and one.encoder and one.encoder.larger
    ]
    begun = bookmark.restore([*larger, *trials])
    final_round = seeds * sum(map(planner.cost, leaders))
    if len(leaders) > 1 and final_round < planner.left * (0.1 if larger else 0.5):
        best = [outcome.name for outcome in finished(planner.train_all(leaders, seeds))[:1]]
        leaders = [one for one in leaders if one.name in best]
    starts = larger + leaders
    for _ in range(MOST_RUNS):
        trial, begun = begun or next_trial(planner, starts, seeds), None
        if not trial or not trial.encoder:
            break
        if planner.available([trial.encoder]):
            bookmark.save(trial.pinned())
            if finished(planner.train_all([trial], seeds)):
                continue
        starts = [one for one in starts if one.encoder and one.encoder.name != trial.encoder.name]
    bookmark.save(None)
    tried = {outcome.name.partition(" (")[0] for outcome in planner.outcomes}
    for trial in trials:
        if trial.name not in tried:
            planner.skip(trial.name)


def _recall_earlier_runs(planner: Planner) -> None:
    """A larger budget builds on what a smaller one left."""
    data = data_key(planner.corpus, planner.base.metric)
    for outcome in planner.store.everything():
        if outcome.data == data and outcome.status == "trained" and outcome not in planner.outcomes:
            planner.outcomes.append(outcome)
            planner.reserved += estimate_test(outcome, planner.corpus)


def next_trial(planner: Planner, starts: Sequence[Trial], seeds: int) -> Trial | None:
    """The first encoder's most thorough run that fits, with a seed that it has not had."""
    corpus = planner.corpus

    def fits(trial: Trial) -> bool:
        seconds = seeds * planner.pace * estimate(trial, corpus).total
        return seconds < 0.97 * planner.left and fits_in_memory(trial, corpus)

    for start in starts:
        if options := list(filter(fits, _efforts(start, corpus))):
            trial = options[-1]
            if trial.encoder and download.cached(trial.encoder):
                trial = trial.pinned()
            while planner.store.get(trial.key(corpus)):
                trial = replace(trial, seed=trial.seed + seeds)
            return trial
    if any(one.status == "trained" and "encoder" in one.origin for one in planner.outcomes):
        return None
    return next(filter(fits, (_lighter(start, corpus) for start in starts)), None)


def _efforts(trial: Trial, corpus: Corpus) -> Iterator[Trial]:
    if trial.recipe != Recipe() or not trial.encoder:
        yield trial  # the user chose these settings
        return
    usual = trial.adapted(corpus)
    depth = trial.encoder.layers
    kept, frozen = usual.layers(depth)
    default = (frozen, depth - kept, usual.epochs or 1)
    # Points between the steps too, so that little of a budget is left over.
    points = np.concatenate([np.linspace(*pair, 5) for pair in pairwise(_EFFORTS)])
    for shape in dict.fromkeys(map(tuple, np.rint(points * default).astype(int).tolist())):
        frozen, dropped, epochs = shape
        recipe = Recipe(frozen=frozen / depth, kept=1 - dropped / depth, epochs=epochs)
        variant = f"{depth - dropped - frozen} layers, {epochs} epoch{'s' * (epochs > 1)}"
        yield trial if shape == default else replace(trial, recipe=recipe, variant=variant)


def _lighter(trial: Trial, corpus: Corpus) -> Trial:
    epochs = max(1, (trial.adapted(corpus).epochs or 1) // 2)
    recipe = trial.recipe.changed(frozen=1 / 3, kept=1 / 2, epochs=epochs)
    return replace(trial, recipe=recipe, variant="light")
