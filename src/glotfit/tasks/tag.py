"""A tag in each of several columns for every word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.tasks.base import Item, Task, by_example, precision_recall_f1

if TYPE_CHECKING:
    from glotfit.tasks.measure import Measure

FEATS = "feats"
EXACT_FEATS = "feats_exact"
DECODINGS = ("whole", "both", "features")
_BUNDLE = re.compile(r"_|[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")
# The CoNLL 2018 evaluation ignores all other features.
_UNIVERSAL = re.compile(
    "(PronType|NumType|Poss|Reflex|Foreign|Abbr|Gender|Animacy|Number|Case|Definite|Degree"
    "|VerbForm|Mood|Tense|Aspect|Voice|Evident|Polarity|Person|Polite)="
)


@cache
def _features(bundle: str) -> dict[str, str]:
    return dict(feature.split("=", 1) for feature in bundle.split("|") if "=" in feature)


@cache
def _universal(bundle: str) -> str:
    if not _BUNDLE.fullmatch(bundle):
        return bundle
    return "|".join(sorted(filter(_UNIVERSAL.match, bundle.split("|")))) or "_"


@dataclass(frozen=True)
class Tag(Task):
    """Scores hold each column's tags, then each feature of FEATS on its own."""

    name = "tag"
    by_word = True
    default_metric = "mean_accuracy"

    columns: dict[str, int] = field(default_factory=dict)  # how many labels each has
    features: dict[str, int] = field(default_factory=dict)
    decoding: str = "whole"

    @classmethod
    def learn(cls, corpus: Corpus) -> Self:
        columns = {
            name: sorted({tag for example in corpus.train for tag in example.tags[name]})
            for name in corpus.layout.labels
        }
        values: dict[str, set[str]] = defaultdict(lambda: {"_"})
        if all(map(_BUNDLE.fullmatch, bundles := columns.get(FEATS, []))):
            for bundle in bundles:
                for feature, value in _features(bundle).items():
                    values[feature].add(value)
        features = {name: sorted(values[name]) for name in sorted(values, key=str.lower)}
        labels = [f"{name}={tag}" for name, tags in columns.items() for tag in tags]
        labels += [f"{FEATS}.{name}={tag}" for name, tags in features.items() for tag in tags]
        sizes = [{name: len(tags) for name, tags in part.items()} for part in (columns, features)]
        return cls(labels, sizes[0], sizes[1])

    @property
    def groups(self) -> list[slice]:
        ends = accumulate([*self.columns.values(), *self.features.values()], initial=0)
        return [slice(start, end) for start, end in pairwise(ends)]

    def _tags(self, group: slice, name: str) -> list[str]:
        return [label[len(name) + 1 :] for label in self.labels[group]]

    def _feature_labels(self, bundle: str) -> list[str]:
        return [f"{FEATS}.{name}={_features(bundle).get(name, '_')}" for name in self.features]

    def row_labels(self, example: Example) -> Iterable[Iterable[str]]:
        for word in range(len(example.words)):
            labels = [f"{name}={example.tags[name][word]}" for name in self.columns]
            yield labels + (self._bundle_labels(example.tags[FEATS][word]) if self.features else [])

    @cached_property
    def _bundle_labels(self) -> Any:
        return cache(self._feature_labels)

    @cached_property
    def _membership(self) -> np.ndarray:
        """Which feature values each known bundle is made of."""
        group = self.groups[list(self.columns).index(FEATS)]
        whole = sum(self.columns.values())
        matrix = np.zeros((len(self.labels) - whole, group.stop - group.start), np.float32)
        for column, bundle in enumerate(self._tags(group, FEATS)):
            matrix[
                [self.index[label] - whole for label in self._feature_labels(bundle)], column
            ] = 1
        return matrix

    def tuned(self, dev: Sequence[Example], scores: np.ndarray, measure: Measure) -> Self:
        choices = [replace(self, decoding=way) for way in (DECODINGS if self.features else ())]
        return max(choices, key=lambda task: measure.decoded(task, dev, scores).score, default=self)

    def decode(self, examples: Sequence[Example], scores: np.ndarray) -> list[Example]:
        columns = []
        for name, group in zip(self.columns, self.groups, strict=False):
            part = scores[:, group]
            if name == FEATS and self.decoding == "features":
                columns.append(self._by_feature(scores))
                continue
            if name == FEATS and self.decoding == "both":
                separate = np.log(scores[:, sum(self.columns.values()) :] + 1e-9)
                part = np.log(part + 1e-9) + separate @ self._membership
            tags = self._tags(group, name)
            columns.append([tags[best] for best in part.argmax(axis=1).tolist()])
        return [
            replace(example, tags=dict(zip(self.columns, zip(*rows, strict=True), strict=False)))
            if rows
            else replace(example, tags=dict.fromkeys(self.columns, ()))
            for example, rows in by_example(examples, list(zip(*columns, strict=True)))
        ]

    def _by_feature(self, scores: np.ndarray) -> list[str]:
        """Each feature on its own, so that a bundle that train lacks can come out."""
        groups = self.groups[len(self.columns) :]
        best = np.stack([group.start + scores[:, group].argmax(axis=1) for group in groups], axis=1)

        @cache
        def bundle(row: tuple[int, ...]) -> str:
            features = (self.labels[column].removeprefix(f"{FEATS}.") for column in row)
            return "|".join(feature for feature in features if not feature.endswith("=_")) or "_"

        return [bundle(tuple(row)) for row in best.tolist()]

    def answers(self, predicted: Sequence[Example], scores: np.ndarray) -> list[dict[str, Any]]:
        def words(example: Example) -> list[dict[str, Any]]:
            rows = zip(example.words, example.starts, *example.tags.values(), strict=True)
            return [
                {
                    "text": word,
                    "start": start,
                    "end": start + len(word),
                    "tags": dict(zip(self.columns, tags, strict=True)),
                }
                for word, start, *tags in rows
            ]

        return [{"text": example.text, "words": words(example)} for example in predicted]

    @staticmethod
    def items(example: Example, columns: Sequence[str], strict: bool) -> Iterable[Item]:
        for name in columns:
            for word, tag in enumerate(example.tags[name]):
                if name == FEATS:
                    yield f"{EXACT_FEATS}={tag}", word
                yield f"{name}={_universal(tag) if name == FEATS else tag}", word

    @staticmethod
    def metrics(counts: np.ndarray, labels: Sequence[str]) -> dict[str, np.ndarray]:
        columns = np.array([label.partition("=")[0] for label in labels])
        accuracy = {
            name: precision_recall_f1(counts[..., columns == name, :].sum(axis=-2))[1]
            for name in dict.fromkeys(columns.tolist())
        }
        counted = [value for name, value in accuracy.items() if name != EXACT_FEATS]
        return accuracy | {"mean_accuracy": np.mean(counted, axis=0)}
