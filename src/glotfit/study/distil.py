"""A teacher model's scores as what a smaller one learns from."""

import random
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from glotfit.console import Progress
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example, copy_key
from glotfit.runtime.model import Model, in_chunks
from glotfit.study.trial import Trial

# Each word is a lesson, so a corpus of words needs less extra text, and fewer passes over it.
EXTRA_FOR_EACH_TEXT, EXTRA_FOR_EACH_SENTENCE = 6, 3
FEWEST_TEXT_EPOCHS = 2
MOST_EXTRA_CHARACTERS = 3_500_000  # keeps the time in bounds when texts are long
_NEGLIGIBLE = 1e-3


def spliced(train: Sequence[Example], count: int, by_word: bool, seed: int) -> list[Example]:
    """The start of one text and the end of another: new inputs on which to ask the teacher."""
    rng, made = random.Random(seed), []
    for _ in range(count):
        first, second = (list(one.words) or one.text.split() for one in rng.choices(train, k=2))
        words = first[: rng.randint(1, len(first))] + second[rng.randrange(len(second)) :]
        made.append(Example.of_words(words) if by_word else Example(" ".join(words)))
    return made


def lessons(
    teacher: Model, corpus: Corpus, unlabelled: Sequence[Example], seed: int
) -> tuple[Corpus, sparse.csr_array]:
    """The corpus with more training rows, and targets: half gold where there is gold."""
    task, held = teacher.task, {copy_key(one.text) for one in corpus.dev + corpus.test}
    characters = sum(len(one.text) for one in corpus.train)
    usual = EXTRA_FOR_EACH_SENTENCE if task.by_word else EXTRA_FOR_EACH_TEXT
    times = min(usual, MOST_EXTRA_CHARACTERS / characters)
    wanted = round(times * len(corpus.train)) - len(unlabelled)
    extra = [*unlabelled, *spliced(corpus.train, wanted, task.by_word, seed)]
    extra = list(
        teacher.with_words(
            [one for one in extra if one.text.strip() and copy_key(one.text) not in held]
        )
    )
    progress = Progress("Asking the teacher", len(corpus.train) + len(extra))
    rows: list[Example] = []
    targets = []
    for examples, has_gold in ((corpus.train, True), (extra, False)):
        for chunk in in_chunks(examples):
            scores = teacher.scores(chunk)
            soft = sparse.csr_array(np.where(scores > _NEGLIGIBLE, scores, 0))
            targets.append((soft + task.targets(chunk)) / 2 if has_gold else soft)
            rows += chunk if has_gold else task.decode(chunk, scores)
            progress.update(len(rows))
    return corpus.with_splits(train=rows), sparse.vstack(targets, "csr")


def epochs(student: Trial, labelled: Corpus, extended: Corpus, by_word: bool) -> int:
    """A student of words sees about twice the sentences that training on labels alone would."""
    if not by_word:
        return max(FEWEST_TEXT_EPOCHS, student.adapted(extended).epochs or 1)
    sentences = 2 * (student.adapted(labelled).epochs or 1) * len(labelled.train)
    return max(1, round(sentences / len(extended.train)))
