"""Named entities, learned as IOB2 tags and judged as spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.data.example import Entity, Example
from glotfit.data.schemes import entity_tags, to_spans
from glotfit.tasks.base import Item, Task, by_example


@dataclass(frozen=True)
class Ner(Task):
    name = "ner"
    by_word = True

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        kinds = sorted(corpus.label_counts("train"))
        return cls(["O", *(f"{role}-{kind}" for kind in kinds for role in "BI")])

    def row_labels(self, example: Example) -> Iterable[Iterable[str]]:
        return [[tag] for tag in entity_tags(example)]

    @cached_property
    def _allowed(self) -> np.ndarray:
        """Which tag may follow which. A sentence starts as if after O."""
        return np.array(
            [
                [tag[0] != "I" or before[2:] == tag[2:] for tag in self.labels]
                for before in self.labels
            ]
        )

    def _best_path(self, scores: np.ndarray) -> np.ndarray:
        path = scores.argmax(axis=1)
        if self._allowed[0, path[0]] and self._allowed[path[:-1], path[1:]].all():
            return path
        penalty = np.where(self._allowed, 0, -np.inf)
        totals, pointers = np.where(np.arange(len(self.labels)) == 0, 0, -np.inf), []
        for row in np.log(scores + 1e-12):
            through = totals[:, None] + penalty
            pointers.append(through.argmax(axis=0))
            totals = through.max(axis=0) + row
        path[-1] = totals.argmax()
        for word in range(len(path) - 1, 0, -1):
            path[word - 1] = pointers[word][path[word]]
        return path

    def decode(self, examples: Sequence[Example], scores: np.ndarray) -> list[Example]:
        decoded = []
        for example, rows in by_example(examples, scores):
            entities = []
            for offset, stop in example.sentences():
                path = self._best_path(rows[offset:stop])
                if not path.any():
                    continue
                sureness = rows[np.arange(offset, stop), path]
                for start, end, label in to_spans([self.labels[tag] for tag in path]):
                    span = example.starts[offset + start], example.end(offset + end - 1)
                    entities.append(Entity(*span, label, score=float(sureness[start:end].mean())))
            decoded.append(replace(example, entities=entities))
        return decoded

    def answers(self, predicted: Sequence[Example], scores: np.ndarray) -> list[dict[str, Any]]:
        return [
            {
                "text": example.text,
                "entities": [
                    {
                        "text": example.text[entity.start : entity.end],
                        "start": entity.start,
                        "end": entity.end,
                        "label": entity.label,
                        "score": round(entity.score, 6),
                    }
                    for entity in example.entities
                ],
            }
            for example in predicted
        ]

    @staticmethod
    def items(example: Example, columns: Sequence[str], strict: bool) -> Iterable[Item]:
        if not example.entities:
            return []
        # Spaces are not counted, so that files that space their words differently agree.
        visible = np.cumsum([0, *(not character.isspace() for character in example.text)])
        return [
            (entity.label, (visible[entity.start], visible[entity.end]))
            for entity in example.entities
            if entity.well_formed or not strict
        ]
