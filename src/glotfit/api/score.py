"""`score`: any system's output against gold."""

from itertools import zip_longest
from typing import Any

from glotfit.api.evaluate import figures, read_one_split
from glotfit.data.corpus import Corpus, follow_columns, merge_spellings, usable
from glotfit.data.example import TEXT_TASKS, Example, copy_key
from glotfit.data.options import ReadOptions
from glotfit.errors import GlotfitError
from glotfit.tasks.measure import Measure, Tally


def score(
    gold: Any, predicted: Any, *, metric: str | None = None, strict: bool = False, **reading: Any
) -> dict[str, Any]:
    """Score any system's output against gold data."""
    truth = read_one_split(gold, ReadOptions(**reading))
    tally, examples = tally_output(truth, predicted, metric, strict, reading.get("encoding"))
    return figures(tally, examples)


def tally_output(
    truth: Corpus, predicted: Any, metric: str | None, strict: bool, encoding: str | None
) -> tuple[Tally, int]:
    options = ReadOptions(encoding=encoding, like=truth.layout, predicted=True)
    output = read_one_split(predicted, options)
    follow_columns(output, truth.layout.labels)
    merge_spellings(output, tuple(truth.label_counts("test")))
    for right, given in zip_longest(truth.test, output.test):
        if right is None or given is None:
            extra, shorter = (given, truth.name) if right is None else (right, output.name)
            raise GlotfitError(
                f"The files differ from {extra.place()} on, where {shorter} has ended: gold has "
                f"{len(truth.test)} records and the predictions {len(output.test)}."
            )
        if truth.task not in TEXT_TASKS or output.layout.text:
            _require_same(right, given, truth.task)
    scored = set(map(id, usable(truth).test))
    pairs = [(a, b) for a, b in zip(truth.test, output.test, strict=True) if id(a) in scored]
    truth.findings.warn()
    output.findings.warn()
    gold, answers = zip(*pairs, strict=True)
    return Measure.of(truth, metric, strict).tally(gold, answers), len(pairs)


def _require_same(gold: Example, predicted: Example, task: str) -> None:
    word = None
    if task == "tag" or (gold.word_lines and predicted.word_lines):
        pairs = list(zip_longest(gold.words, predicted.words, fillvalue="the sentence's end"))
        word = next(
            (i for i, (a, b) in enumerate(pairs) if a != b and copy_key(a) != copy_key(b)), None
        )
        if word is None:
            return
        right, given = pairs[word]
    else:
        right, given = gold.text, predicted.text
        # The apostrophe is what keeps a spreadsheet from running the text.
        if len({copy_key(text).replace(" ", "").lstrip("'") for text in (right, given)}) == 1:
            return
    raise GlotfitError(
        f"The files first differ at {gold.place(word)}, which has {right[:60]!r}, and "
        f"{predicted.place(word)}, which has {given[:60]!r}. "
        "Both must hold the same text, in order."
    )
