"""`evaluate`: a model against labelled data."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from glotfit.console import log
from glotfit.data.corpus import Corpus, follow_columns, locate, merge_spellings, read_corpus, usable
from glotfit.data.example import Example
from glotfit.data.options import ReadOptions
from glotfit.data.preparing import DataSpec, filtered, name_of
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


def _read_as_in_training(spec: DataSpec, held: dict[str, Any]) -> Corpus:
    """The file that a model was split from is only recognised without the rows that it dropped."""
    if "filters" in held:
        dropping = replace(spec, **held["filters"])
        with suppress(GlotfitError):  # another file, which lacks those labels or columns
            corpus = filtered(usable(read_one_split(spec.data, dropping.options)), dropping)
            if held.get("texts") in (None, texts_digest(corpus.test)):
                return corpus
    return usable(read_one_split(spec.data, spec.options))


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
    if (task := reading.get("task")) not in (None, model.task.name):
        raise GlotfitError(f"The model's task is {model.task.name}, not {task}. Leave --task out.")
    held = model.manifest.get("held_out", {})
    corpus = _read_as_in_training(DataSpec(data, **reading, like=model.layout), held)
    follow_columns(corpus, model.layout.labels)
    known = tuple(label[2:] if corpus.task == "ner" else label for label in model.task.labels)
    merge_spellings(corpus, known)
    gold = corpus.test
    if held.get("texts") == texts_digest(gold):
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
