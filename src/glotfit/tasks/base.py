"""What every task provides. Scores are probabilities: a row for each text, or each word."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from glotfit.tasks.measure import Measure

Item = tuple[str, Hashable]  # a label and where it applies; right if gold has the same
CORRECT, PREDICTED, GOLD = range(3)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.maximum(whole, 1e-9)


def precision_recall_f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    correct, predicted, gold = np.moveaxis(counts, -1, 0)
    return ratio(correct, predicted), ratio(correct, gold), ratio(2 * correct, predicted + gold)


def macro_f1(counts: np.ndarray) -> np.ndarray:
    present = counts.any(axis=-1).sum(axis=-1)
    return precision_recall_f1(counts)[2].sum(axis=-1) / np.maximum(present, 1)


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def by_example(examples: Sequence[Example], rows: Any) -> Iterator[tuple[Example, Any]]:
    """Each example with its words' share of the rows."""
    start = 0
    for example in examples:
        yield example, rows[start : start + len(example.words)]
        start += len(example.words)


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]
    by_word: ClassVar[bool] = False
    default_metric: ClassVar[str] = "micro_f1"

    labels: list[str]  # one for each column of the scores

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        """The label space of the training split."""
        return cls(sorted(corpus.label_counts("train")))

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: column for column, label in enumerate(self.labels)}

    @property
    def groups(self) -> list[slice]:
        """Columns of which exactly one is right; none where labels are independent."""
        return [slice(0, len(self.labels))]

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        if not self.groups:
            return 0.5 + 0.5 * np.tanh(logits / 2)
        return np.hstack([softmax(logits[:, group]) for group in self.groups])

    def row_labels(self, example: Example) -> Iterable[Iterable[str]]:
        """The right labels for each of the example's rows."""
        return [example.labels]

    def targets(self, examples: Sequence[Example]) -> csr_array:
        from scipy.sparse import csr_array

        columns: list[int] = []
        ends = [0]
        for example in examples:
            for labels in self.row_labels(example):
                columns += [self.index[label] for label in labels if label in self.index]
                ends.append(len(columns))
        shape = (len(ends) - 1, len(self.labels))
        return csr_array((np.ones(len(columns), np.float32), columns, ends), shape=shape)

    def tuned(self, dev: Sequence[Example], scores: np.ndarray, measure: Measure) -> Self:
        """This task with its decoding chosen on dev."""
        return self

    @abstractmethod
    def decode(self, examples: Sequence[Example], scores: np.ndarray) -> list[Example]:
        """The examples with predictions in place of any gold."""

    @abstractmethod
    def answers(self, predicted: Sequence[Example], scores: np.ndarray) -> list[dict[str, Any]]:
        """What `predict` gives for each."""

    @staticmethod
    def items(example: Example, columns: Sequence[str], strict: bool) -> Iterable[Item]:
        return [(label, None) for label in example.labels]

    @staticmethod
    def metrics(counts: np.ndarray, labels: Sequence[str]) -> dict[str, np.ndarray]:
        """From counts of shape (..., label, 3), so that resamples are measured all at once."""
        precision, recall, f1 = precision_recall_f1(counts.sum(axis=-2))
        return {
            "precision": precision,
            "recall": recall,
            "micro_f1": f1,
            "macro_f1": macro_f1(counts),
        }

    def named_scores(self, scores: np.ndarray) -> list[dict[str, float]]:
        rounded = scores.astype(np.float64).round(6).tolist()
        return [dict(zip(self.labels, row, strict=True)) for row in rounded]
