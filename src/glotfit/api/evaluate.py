"""`evaluate` and `score`."""

import os
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from glotfit.console import log
from glotfit.data.corpus import Corpus, follow_columns, locate, merge_spellings, read_corpus, usable
from glotfit.data.example import TEXT_TASKS, Example, copy_key
from glotfit.data.options import ReadOptions
from glotfit.data.preparing import name_of
from glotfit.data.splitting import text_keys, texts_digest
from glotfit.errors import GlotfitError
from glotfit.runtime.folder import trained_on
from glotfit.runtime.model import Model
from glotfit.study.statistics import interval
from glotfit.tasks.measure import Measure, Tally


def figures(tally: Tally, examples: int) -> dict[str, Any]:
    measure = tally.measure
    result = {
        "task": measure.task,
        "metric": measure.metric,
        "score": round(tally.score, 2),
        "interval": interval(tally),
        "examples": examples,
        "metrics": tally.metrics,
        "labels": tally.per_label,
    }
    if measure.task == "ner":
        result["mode"] = "strict" if measure.strict else "conlleval"
    return result


def judge(
    model: Model,
    corpus: Corpus,
    gold: Sequence[Example],
    metric: str | None = None,
    strict: bool = False,
    gold_features: bool = False,
) -> dict[str, Any]:
    measure = Measure.of(corpus, metric or model.manifest["metric"], strict)
    result = figures(measure.tally(gold, model.label(gold, gold_features)), len(gold))
    if model.feature_source:
        result["features"] = "gold" if gold_features else "predicted"
    return result


def read_one_split(data: Any, options: ReadOptions) -> Corpus:
    """A file, or a folder's test split; as the split "test"."""
    parts = locate(data)
    split = next(name for name in ("test", "train", "dev") if name in parts)
    return read_corpus({"test": parts[split]}, options, name_of(data))


def evaluate(
    model: Model | str | os.PathLike[str],
    data: Any,
    *,
    metric: str | None = None,
    strict: bool = False,
    gold_features: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Score a model on labelled data. Given the file it was split from, on the held-out rows."""
    model = model if isinstance(model, Model) else Model(model)
    corpus = usable(read_one_split(data, ReadOptions(**reading, like=model.layout)))
    follow_columns(corpus, model.layout.labels)
    known = tuple(label[2:] if corpus.task == "ner" else label for label in model.task.labels)
    merge_spellings(corpus, known)
    gold, held = corpus.test, model.manifest.get("held_out")
    if held and held["texts"] == texts_digest(gold):
        kept = set(held["rows"])
        gold = [one for one, key in zip(gold, text_keys(gold), strict=True) if key in kept]
        log.info(f"The model was split from this file: scoring its {len(gold)} held-out rows.")
        if held["split"] == "dev":
            log.warning("These rows are the dev split, which chose the epoch and thresholds.")
    elif seen := int(trained_on(model.folder, gold).sum()):
        log.warning(
            f"The model trained on {seen} of these {len(gold)} texts, which flatters its score."
        )
    for example in gold:
        for label in set(corpus.labels_of(example)).difference(known, model.task.labels):
            corpus.findings.add("label_missing_from_train", example.place(), label)
    corpus.findings.warn()
    return judge(model, corpus, gold, metric, strict, gold_features)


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
        f"{predicted.place(word)}, which has {given[:60]!r}. Both must hold the same text, in order."
    )
