"""How sure a score is, and whether a gap is real. Both resample whole documents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from glotfit.tasks.measure import Tally

RESAMPLES = 2000
LEVEL = 0.05


def _totals(counts: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """The summed counts for each row of picked units."""
    rows = np.atleast_2d(picks).astype(int)
    weights = np.array([np.bincount(row, minlength=len(counts)) for row in rows], np.float32)
    totals = weights @ counts.reshape(len(counts), -1)
    return totals.reshape(*picks.shape[:-1], *counts.shape[1:]).astype(np.float64)


def _aligned(tallies: Sequence[Tally]) -> list[Tally]:
    labels = list(dict.fromkeys(label for tally in tallies for label in tally.labels))
    return [tally.over(labels) for tally in tallies]


def pooled(tallies: Sequence[Tally]) -> Tally:
    """Several seeds' results on the same units, as one."""
    first, *others = _aligned(tallies)
    return replace(first, counts=sum((tally.counts for tally in others), first.counts))


def _bootstrap(tally: Tally, statistic: Callable[[np.ndarray], np.ndarray]) -> Any:
    return stats.bootstrap(
        (np.arange(len(tally.counts)),),
        lambda picks, axis: statistic(picks),
        n_resamples=RESAMPLES,
        batch=250,
        method="percentile",
        rng=0,
    )


def gap_error(first: Tally, second: Tally) -> float:
    """The standard error of the gap between two systems."""
    if len(first.counts) < 2:
        return math.inf

    def gap(picks: np.ndarray) -> np.ndarray:
        return first.score_of(_totals(first.counts, picks)) - second.score_of(
            _totals(second.counts, picks)
        )

    return float(_bootstrap(first, gap).standard_error)


def interval(tally: Tally) -> list[float]:
    """The 95% percentile bootstrap interval."""
    if len(tally.counts) < 2:
        return [0.0, 100.0]
    result = _bootstrap(tally, lambda picks: tally.score_of(_totals(tally.counts, picks)))
    return [round(float(end), 2) for end in result.confidence_interval]


def p_value(first: Tally, second: Tally) -> float:
    """A paired permutation test: each unit's two results may change sides."""
    if len(first.counts) < 2:
        return 1.0
    first, second = _aligned([first, second])
    both = np.concatenate([first.counts, second.counts])
    units = np.arange(len(first.counts))
    result = stats.permutation_test(
        (units, units + len(units)),
        lambda a, b, axis: first.score_of(_totals(both, a)) - first.score_of(_totals(both, b)),
        permutation_type="samples",
        vectorized=True,
        n_resamples=RESAMPLES,
        batch=250,
        rng=0,
    )
    return float(result.pvalue)


def holm(p_values: list[float]) -> list[float]:
    """Correct for the number of comparisons. SciPy has only the weaker false-discovery control."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(
        np.take(p_values, order) * np.arange(len(order), 0, -1)
    )
    return corrected.clip(max=1).tolist()
