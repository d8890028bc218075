"""Gold against predictions: counts that add up over documents, and the metrics they give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.errors import require_choice
from glotfit.tasks import TASKS
from glotfit.tasks.base import CORRECT, GOLD, PREDICTED, Task, precision_recall_f1

MIN_DOCUMENTS = 30
BLOCK_SENTENCES = 10
MAX_UNITS = 2000


def resampling_units(gold: Sequence[Example], by_word: bool) -> list[int]:
    """The unit of each example: its document, or else its block of sentences."""
    documents: dict[object, int] = {}
    units = [documents.setdefault(e.document or row, len(documents)) for row, e in enumerate(gold)]
    if len(documents) < MIN_DOCUMENTS:
        size = max(1, min(BLOCK_SENTENCES, len(gold) // MIN_DOCUMENTS)) if by_word else 1
        units = [row // size for row in range(len(gold))]
    # Dealing units into fewer piles keeps the variance of a total, and bounds the work.
    return [unit % MAX_UNITS for unit in units]


@dataclass(frozen=True)
class Tally:
    measure: Measure
    labels: list[str]
    counts: np.ndarray  # (unit, label, 3): correct, predicted, gold

    def score_of(self, totals: np.ndarray) -> np.ndarray:
        return TASKS[self.measure.task].metrics(totals, self.labels)[self.measure.metric]

    @property
    def score(self) -> float:
        return float(self.score_of(self.counts.sum(axis=0, dtype=np.float64)))

    @property
    def metrics(self) -> dict[str, float]:
        totals = self.counts.sum(axis=0, dtype=np.float64)
        found = TASKS[self.measure.task].metrics(totals, self.labels)
        return {name: round(float(value), 2) for name, value in found.items()}

    @property
    def per_label(self) -> dict[str, dict[str, float]]:
        totals = self.counts.sum(axis=0, dtype=np.float64)
        figures = np.stack(precision_recall_f1(totals), axis=1).round(2).tolist()
        return {
            label: dict(zip(("precision", "recall", "f1"), row, strict=True))
            | {"support": int(counts[GOLD]), "predicted": int(counts[PREDICTED])}
            for label, row, counts in zip(self.labels, figures, totals, strict=True)
            if not (self.measure.task == "tag" and label.startswith("feats_exact="))
        }

    def over(self, labels: list[str]) -> Tally:
        """The same counts among more labels."""
        counts = np.zeros((len(self.counts), len(labels), 3), self.counts.dtype)
        counts[:, [labels.index(label) for label in self.labels]] = self.counts
        return Tally(self.measure, labels, counts)


@dataclass(frozen=True)
class Measure:
    task: str
    metric: str
    columns: tuple[str, ...] = ()
    strict: bool = False

    @classmethod
    def of(cls, corpus: Corpus, metric: str | None = None, strict: bool = False) -> Measure:
        kind = TASKS[corpus.task]
        columns = corpus.layout.labels if corpus.task == "tag" else ()
        labels = [f"{column}=" for column in columns] + ["feats_exact="] * ("feats" in columns)
        metric = metric or kind.default_metric
        require_choice("--metric", metric, kind.metrics(np.zeros((len(labels), 3)), labels))
        return cls(corpus.task, metric, columns, strict)

    def tally(self, gold: Sequence[Example], predicted: Sequence[Example]) -> Tally:
        kind = TASKS[self.task]
        units = resampling_units(gold, kind.by_word)
        found: Counter[tuple[int, str, int]] = Counter()
        for unit, truth, guess in zip(units, gold, predicted, strict=True):
            right = set(kind.items(truth, self.columns, self.strict))
            given = set(kind.items(guess, self.columns, self.strict))
            for side, items in ((CORRECT, right & given), (PREDICTED, given), (GOLD, right)):
                found.update([(unit, label, side) for label, _ in items])
        order = {column: position for position, column in enumerate(self.columns)}
        labels = sorted(
            {label for _, label, _ in found},
            key=lambda label: (order.get(label.partition("=")[0], len(order)), label),
        )
        index = {label: column for column, label in enumerate(labels)}
        counts = np.zeros((max(units) + 1, len(labels), 3), np.float32)
        for (unit, label, side), count in found.items():
            counts[unit, index[label], side] = count
        return Tally(self, labels, counts)

    def tune(self, task: Task, dev: Sequence[Example], scores: np.ndarray) -> tuple[Task, float]:
        """The task with its decoding chosen on dev, and the dev score it then gives."""
        task = task.tuned(dev, scores, self)
        return task, self.decoded(task, dev, scores).score

    def decoded(self, task: Task, gold: Sequence[Example], scores: np.ndarray) -> Tally:
        """The tally of the answers that the task reads from these scores."""
        return self.tally(gold, task.decode(gold, scores))
