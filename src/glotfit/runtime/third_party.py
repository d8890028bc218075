"""Scores from fastText and UDPipe, which keep their own model formats."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from glotfit.data.example import Example, copy_key
from glotfit.data.words import encodable
from glotfit.errors import import_extra
from glotfit.runtime.crf import fill_in
from glotfit.tasks.base import Task
from glotfit.text.preprocess import Preprocessing

FASTTEXT_FILE = "model.fasttext"
FASTTEXT_LABEL = "__LABEL__"  # upper case, which a case-folded text can't hold
UDPIPE_FILE = "model.udpipe"
UDPIPE_FIELDS = {"upos": "upostag", "xpos": "xpostag", "feats": "feats"}


def fasttext_line(example: Example) -> str:
    text = copy_key(encodable(example.text))
    return "".join(
        mark if mark.isalpha() or mark.isdigit() or mark >= "\u0300" else f" {mark} "
        for mark in text
    )


class FastTextScorer:
    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.model = import_extra("fasttext", "fasttext").load_model(str(folder / FASTTEXT_FILE))
        self.size = len(task.labels)

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        scores = np.zeros((len(examples), self.size), np.float32)
        for row, example in zip(scores, examples, strict=True):
            # The lower-level call: the wrapper's list form repeats one probability for all labels.
            for share, name in self.model.f.predict(
                fasttext_line(example) + "\n", -1, 0.0, "strict"
            ):
                row[int(name.removeprefix(FASTTEXT_LABEL))] = min(share, 1)
        return scores


def udpipe_sentences(examples: Sequence[Example], columns: Sequence[str] = ()) -> Iterator[Any]:
    udpipe = import_extra("ufal.udpipe", "udpipe")
    for example in examples:
        for start, end in example.sentences():
            sentence = udpipe.Sentence()
            for position in range(start, end):
                word = sentence.addWord(
                    Preprocessing().word(example.words[position]).strip() or "_"
                )
                for name in columns:
                    tag = example.tags[name][position]
                    setattr(word, UDPIPE_FIELDS[name], "" if tag == "_" else tag)
            yield sentence


class UdpipeScorer:
    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.model = import_extra("ufal.udpipe", "udpipe").Model.load(str(folder / UDPIPE_FILE))
        self.task, self.columns = task, system["columns"]

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        rows, index = [], self.task.index
        for sentence in udpipe_sentences(examples):
            self.model.tag(sentence, self.model.DEFAULT)
            for position in range(1, len(sentence.words)):
                word = sentence.words[position]
                tags = [
                    f"{name}={getattr(word, UDPIPE_FIELDS[name]) or '_'}" for name in self.columns
                ]
                rows.append([index[tag] for tag in tags if tag in index])
        return fill_in(self.task, rows)
