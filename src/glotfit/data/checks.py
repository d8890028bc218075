"""Looking for what is wrong in a corpus."""

import re
import unicodedata
from collections import Counter
from typing import Any

from glotfit.data.corpus import Corpus
from glotfit.data.example import WORD_TASKS, Example, copy_key

RARE = 5
_ODD_SPACE = re.compile("[\u00a0\u202f\u200b\ufeff]")


def check(corpus: Corpus) -> None:
    _check_texts(corpus)
    _check_labels(corpus)


def _answer(corpus: Corpus, example: Example) -> object:
    return corpus.labels_of(example) if corpus.task in WORD_TASKS else set(example.labels)


def _check_texts(corpus: Corpus) -> None:
    add = corpus.findings.add
    earlier: dict[str, Example] = {}
    conflicting = set()
    for examples in corpus.splits.values():
        here: dict[str, Example] = {}
        for example in examples:
            key = copy_key(example.text)
            if key in here:
                add("copies", example.place(), f"as {here[key].place()}")
            if key in earlier:
                add("copies_across_splits", example.place(), f"as {earlier[key].place()}")
            twin = earlier.get(key) or here.get(key)
            if (
                twin
                and key not in conflicting
                and _answer(corpus, twin) != _answer(corpus, example)
            ):
                conflicting.add(key)
                add("conflicting_labels", example.place(), f"against {twin.place()}")
            here.setdefault(key, example)
            if not example.text.isascii():
                if not unicodedata.is_normalized("NFC", example.text):
                    add("mixed_unicode", example.place())
                if _ODD_SPACE.search(example.text):
                    add("odd_spaces", example.place())
        earlier = here | earlier


def _check_labels(corpus: Corpus) -> None:
    learned = corpus.label_counts("train")
    if not learned:
        return
    rare = {label for label, count in learned.items() if count < RARE}
    for example in corpus.train if rare else ():
        for label in sorted(rare.intersection(corpus.labels_of(example))):
            rare.remove(label)
            corpus.findings.add("rare_label", example.place(), label)
    for example in corpus.dev + corpus.test:
        for label in corpus.labels_of(example):
            if label not in learned:
                corpus.findings.add("label_missing_from_train", example.place(), label)


def summarise(corpus: Corpus, split: str) -> dict[str, Any]:
    examples = corpus.splits[split]
    lengths = sorted(len(example.words or example.text.split()) for example in examples)
    counts: Counter[str] = corpus.label_counts(split)
    return {
        "examples": len(examples),
        "words": sum(lengths),
        "documents": len({example.document for example in examples} - {""}),
        "length": {
            "median": lengths[len(lengths) // 2],
            "p95": lengths[len(lengths) * 95 // 100],
            "max": lengths[-1],
        },
        "labels": dict(counts.most_common()),
    }
