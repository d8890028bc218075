"""Scores from conditional random fields, and the features that they read."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite

from glotfit.data.example import Example
from glotfit.data.words import encodable
from glotfit.tasks.base import Task


@lru_cache(maxsize=100_000)
def _describe(word: str) -> tuple[list[str], list[str]]:
    """A word's own features, and those that it lends to its neighbours."""
    word = unicodedata.normalize("NFC", encodable(word)).replace("\0", "")
    lower = word.lower()
    kinds = "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word
    )
    shape = re.sub(r"(.)\1+", r"\1", kinds)
    lent = [f"w={lower}", f"h={shape}", f"s2={lower[-2:]}", f"s3={lower[-3:]}", f"p5={lower[:5]}"]
    own = [f"s{size}={lower[-size:]}" for size in (1, 4, 5)]
    own += [f"p{size}={word[:size]}" for size in (2, 3, 4, 6)]
    return ["bias", *lent, *own], lent


def sentence_features(
    examples: Sequence[Example], given: Sequence[str]
) -> Iterator[list[list[str]]]:
    for example in examples:
        for start, end in example.sentences():
            words = [_describe(word) for word in example.words[start:end]]
            tags = [
                [f"{name}={example.tags[name][i]}" for name in given] for i in range(start, end)
            ]
            lent = [["edge", "edge"]] * 2
            lent = lent + [[*word[1], *more] for word, more in zip(words, tags, strict=True)] + lent
            yield [
                [
                    *own,
                    *tags[i],
                    *("-1" + feature for feature in lent[i + 1]),
                    *("+1" + feature for feature in lent[i + 3]),
                    *("-2" + feature for feature in lent[i][:2]),
                    *("+2" + feature for feature in lent[i + 4][:2]),
                ]
                for i, (own, _) in enumerate(words)
            ]


def fill_in(task: Task, columns: Sequence[Sequence[int]]) -> np.ndarray:
    """Scores for a tagger that gives only its choices: each is a list of score columns."""
    scores = np.zeros((len(columns), len(task.labels)), np.float32)
    for row, chosen in enumerate(columns):
        scores[row, chosen] = 1
    return scores


def model_name(column: int, family: int | None = None) -> str:
    return f"{column}.crfsuite" if family is None else f"{column}-{family}.crfsuite"


class CrfScorer:
    """For each column, a CRF over families of tags, and a classifier within each larger family."""

    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.task, self.given, self.columns = task, list(system["features"]), system["families"]
        self.lock = threading.Lock()  # a tagger holds its current sentence
        # crfsuite reads these bytes in place, so they must stay alive.
        self.models = {path.name: path.read_bytes() for path in folder.glob("*.crfsuite")}
        self.taggers = {name: pycrfsuite.Tagger() for name in self.models}
        for name, tagger in self.taggers.items():
            tagger.open_inmemory(self.models[name])

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        sentences = sentence_features(examples, self.given)
        with self.lock:
            if self.task.name == "ner":
                return self._marginals(sentences)
            return fill_in(self.task, [row for one in sentences for row in self._best(one)])

    def _best(self, sentence: list[list[str]]) -> list[list[int]]:
        whole = pycrfsuite.ItemSequence(sentence)
        rows: list[list[int]] = [[] for _ in sentence]
        for column, families in enumerate(self.columns):
            path = map(int, self.taggers[model_name(column)].tag(whole))
            for row, word, family in zip(rows, sentence, path, strict=True):
                within = self.taggers.get(model_name(column, family))
                row.append(int(within.tag([word])[0]) if within else families[family][0])
        return rows

    def _marginals(self, sentences: Iterator[list[list[str]]]) -> np.ndarray:
        tagger, rows = self.taggers[model_name(0)], []
        known = tagger.labels()
        for sentence in sentences:
            tagger.set(sentence)
            rows += [[tagger.marginal(tag, word) for tag in known] for word in range(len(sentence))]
        scores = np.zeros((len(rows), len(self.task.labels)), np.float32)
        scores[:, list(map(int, known))] = np.reshape(rows, (len(rows), len(known)))
        return scores
