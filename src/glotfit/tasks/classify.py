"""One label for each text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glotfit.data.example import Example
from glotfit.tasks.base import Task, macro_f1, precision_recall_f1


@dataclass(frozen=True)
class Classify(Task):
    name = "classify"
    default_metric = "accuracy"

    def decode(self, examples: Sequence[Example], scores: np.ndarray) -> list[Example]:
        return [
            replace(example, labels=(self.labels[best],))
            for example, best in zip(examples, scores.argmax(axis=1), strict=True)
        ]

    def answers(self, predicted: Sequence[Example], scores: np.ndarray) -> list[dict[str, Any]]:
        return [
            {"text": example.text, "label": example.labels[0], "scores": named}
            for example, named in zip(predicted, self.named_scores(scores), strict=True)
        ]

    @staticmethod
    def metrics(counts: np.ndarray, labels: Sequence[str]) -> dict[str, np.ndarray]:
        return {
            "accuracy": precision_recall_f1(counts.sum(axis=-2))[1],
            "macro_f1": macro_f1(counts),
        }
