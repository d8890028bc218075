"""`shrink`: the fastest, smallest model within a stated loss."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from glotfit.api.evaluate import judge
from glotfit.api.options import data_spec
from glotfit.api.train import finish
from glotfit.data.inputs import file_records
from glotfit.data.options import ReadOptions
from glotfit.data.preparing import prepare
from glotfit.encoders import catalogue
from glotfit.errors import GlotfitError
from glotfit.folders import workspace
from glotfit.runtime.folder import (
    check_replaceable,
    read_manifest,
    trained_on,
)
from glotfit.runtime.model import Model
from glotfit.study.shrinking import Search, usual_student
from glotfit.study.trial import Trial


def shrink(
    model: Model | str | os.PathLike[str],
    data: Any,
    out: str | os.PathLike[str],
    *,
    max_loss: float = 1.0,
    unlabelled: str | os.PathLike[str] | None = None,
    student: str | None = None,
    seed: int = 0,
    **options: Any,
) -> dict[str, Any]:
    """Write a smaller model that loses at most `max_loss` points on dev, with a margin."""
    teacher = model if isinstance(model, Model) else Model(model)
    target, encoder = Path(out).resolve(), catalogue.find(student or usual_student(teacher))
    if not max_loss >= 0:
        raise GlotfitError("--max-loss must be 0 or more.")
    if target.is_relative_to(teacher.folder.resolve()):
        raise GlotfitError("--out is the model that is being shrunk. Name another folder.")
    check_replaceable(target)
    with workspace(target) as work:
        filters = teacher.manifest.get("held_out", {}).get("filters", {})
        corpus, _ = prepare(replace(data_spec(data, options), like=teacher.layout, **filters))
        if trained_on(teacher.folder, corpus.dev).mean() > 0.5:
            raise GlotfitError(
                "The model trained on most of this dev split. "
                "Give the data and splits that it was made from."
            )
        reading = ReadOptions(encoding=options.get("encoding"), like=teacher.layout)
        extra = (
            [record.example for record in file_records(Path(unlabelled), reading)]
            if unlabelled
            else []
        )
        search = Search(teacher, corpus, extra, max_loss, work)
        best = search.best(Trial(encoder, seed=seed, metric=teacher.manifest["metric"]))
        result = {"before": search.before.summary(judge(teacher, corpus, corpus.test)["score"])}
        finish(best.folder, corpus, target, work)
        result["after"] = replace(best, folder=target).summary(
            read_manifest(target)["scores"]["test"]
        )
    return result
