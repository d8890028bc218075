"""Scoring test, once the winner is fixed, and saying which gaps are real."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np

from glotfit.data.corpus import Corpus
from glotfit.data.example import content_digest
from glotfit.folders import read_json, write_text
from glotfit.runtime.folder import size
from glotfit.runtime.model import Model
from glotfit.study import statistics
from glotfit.study.trial import Outcome
from glotfit.tasks.measure import Measure, Tally


@dataclass
class Entry:
    """A system in the comparison: its run with the best dev score, and those of other seeds."""

    outcome: Outcome
    folder: Path | None = None
    siblings: Sequence[tuple[Outcome, Path]] = ()


def spread(values: Sequence[float]) -> dict[str, Any]:
    deviation = round(stdev(values), 2) if len(values) > 1 else None
    return {
        "values": [round(value, 2) for value in values],
        "mean": round(mean(values), 2),
        "sd": deviation,
    }


def score_test(folder: Path, corpus: Corpus, measure: Measure) -> tuple[Tally, float]:
    """The tally, and how many texts a second were labelled."""
    model = Model(folder)
    started = time.perf_counter()
    predicted = model.label(corpus.test)
    speed = len(predicted) / (time.perf_counter() - started)
    return measure.tally(corpus.test, predicted), speed


def stored_test(folder: Path, corpus: Corpus, measure: Measure) -> Tally:
    """A trial's test tally, kept beside its model so that a growing study scores it once."""
    path = folder.parent / f"test-{content_digest(corpus.test)}.json"
    if not path.exists():
        tally = score_test(folder, corpus, measure)[0]
        write_text(
            path, json.dumps({"labels": tally.labels, "counts": tally.counts.astype(int).tolist()})
        )
    saved = read_json(path)
    return Tally(
        measure,
        saved["labels"],
        np.array(saved["counts"], np.float32).reshape(len(saved["counts"]), -1, 3),
    )


def judge_all(
    entries: Sequence[Entry], winner: Entry, corpus: Corpus, measure: Measure
) -> tuple[list[dict[str, Any]], Tally]:
    """A row for each system, and the winner's test tally."""
    rows, tallies = [], {}
    for entry in entries:
        outcome = entry.outcome
        row: dict[str, Any] = {
            "name": outcome.name,
            "status": outcome.status,
            "reason": outcome.reason,
            "dev": None if outcome.dev is None else round(outcome.dev, 2),
            "test": None,
            "seconds": round(outcome.seconds, 1),
            "kind": kind_of(outcome),
            "cut_short": outcome.hurried,
            "curve": outcome.curve,
        }
        if entry.folder:
            tally, speed = score_test(entry.folder, corpus, measure)
            tallies[outcome.name] = tally
            row |= {
                "test": round(tally.score, 2),
                "interval": statistics.interval(tally),
                "metrics": tally.metrics,
                "texts_per_second": round(speed, 1),
                "megabytes": round(size(entry.folder) / 1e6, 2),
            }
            if entry.siblings:
                devs = [outcome.dev or 0, *(other.dev or 0 for other, _ in entry.siblings)]
                others = [
                    score_test(folder, corpus, measure)[0].score for _, folder in entry.siblings
                ]
                row["seeds"] = {"dev": spread(devs), "test": spread([tally.score, *others])}
        rows.append(row)
    best = tallies.pop(winner.outcome.name)
    corrected = statistics.holm([statistics.p_value(best, tally) for tally in tallies.values()])
    p_values = dict(zip(tallies, corrected, strict=True))
    for row in rows:
        if (p_value := p_values.get(str(row["name"]))) is not None:
            row |= {"p_value": round(p_value, 4), "differs": p_value < statistics.LEVEL}
    return rows, best


def kind_of(outcome: Outcome) -> str:
    if "members" in outcome.origin:
        return "blend"
    if "encoder" in outcome.origin:
        return "monolingual" if outcome.origin["languages"] else "multilingual"
    return "baseline" if outcome.origin else ""
