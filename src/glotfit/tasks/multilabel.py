"""Any number of labels for each text, as in aspect category detection."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from glotfit.data.cells import POLARITY_MARK
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.tasks.base import Task, macro_f1, precision_recall_f1

if TYPE_CHECKING:
    from glotfit.tasks.measure import Measure

_THRESHOLDS = np.arange(4, 91, 2) / 100
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
_EXAMPLES_FOR_HALF_TRUST = 50  # on dev; a rarer label's best threshold is mostly luck


def _peak(f1: np.ndarray, near: float) -> float:
    """A broad peak carries over to new text better than a spike does. `near` breaks ties."""
    smooth = np.convolve(np.pad(f1, 2, "edge"), _SMOOTHING, "valid")
    return float(_THRESHOLDS[(smooth - 1e-6 * abs(_THRESHOLDS - near)).argmax()])


@dataclass(frozen=True)
class Multilabel(Task):
    name = "multilabel"

    threshold: float | list[float] = 0.5  # for all labels, or for each
    at_least_one: bool = False
    polarity: bool = False
    fixed: bool = False  # the recipe set the threshold, and dev may not move it

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        return cls(
            sorted(corpus.label_counts("train")),
            at_least_one=all(example.labels for example in corpus.train),
            polarity=corpus.layout.polarity,
        )

    @property
    def groups(self) -> list[slice]:
        return []

    @cached_property
    def _categories(self) -> list[list[int]]:
        columns = defaultdict(list)
        for column, label in enumerate(self.labels):
            columns[label.rpartition(POLARITY_MARK)[0] or label].append(column)
        return list(columns.values())

    def _chosen(self, scores: np.ndarray, threshold: float | list[float]) -> np.ndarray:
        rows = np.arange(len(scores))
        if self.polarity:  # a category's whole score goes to its likeliest polarity
            pooled = np.zeros_like(scores)
            for columns in self._categories:
                best = np.array(columns)[scores[:, columns].argmax(axis=1)]
                pooled[rows, best] = scores[:, columns].sum(axis=1)
            scores = pooled
        chosen = scores >= threshold
        if self.at_least_one:
            chosen[rows, scores.argmax(axis=1)] = True
        return chosen

    def tuned(self, dev: Sequence[Example], scores: np.ndarray, measure: Measure) -> Self:
        if self.fixed:
            return self
        gold = self.targets(dev).toarray() > 0
        counts = np.array(
            [
                np.stack([chosen & gold, chosen, gold], axis=-1).sum(axis=0)
                for chosen in (self._chosen(scores, threshold) for threshold in _THRESHOLDS)
            ]
        )
        if measure.metric != "macro_f1":
            # Precision or recall alone would push the threshold to one end.
            f1 = self.metrics(counts, self.labels)[self.default_metric]
            return replace(self, threshold=_peak(f1, near=0.5))
        shared = _peak(macro_f1(counts), near=0.5)
        own = np.array([_peak(f1, near=shared) for f1 in precision_recall_f1(counts)[2].T])
        trust = gold.sum(axis=0) / (gold.sum(axis=0) + _EXAMPLES_FOR_HALF_TRUST)
        return replace(self, threshold=(shared + trust * (own - shared)).round(4).tolist())

    def decode(self, examples: Sequence[Example], scores: np.ndarray) -> list[Example]:
        return [
            replace(example, labels=tuple(self.labels[column] for column in row.nonzero()[0]))
            for example, row in zip(examples, self._chosen(scores, self.threshold), strict=True)
        ]

    def answers(self, predicted: Sequence[Example], scores: np.ndarray) -> list[dict[str, Any]]:
        return [
            {
                "text": example.text,
                "labels": list(example.labels) if example.text.strip() else [],
                "scores": named,
            }
            for example, named in zip(predicted, self.named_scores(scores), strict=True)
        ]
