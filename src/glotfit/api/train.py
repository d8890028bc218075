"""`train`: one model."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from glotfit.api.evaluate import judge
from glotfit.api.options import data_spec, take, whole_number
from glotfit.baselines import BaselineOptions, check_baseline
from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.data.preparing import prepare, with_added
from glotfit.encoders import catalogue
from glotfit.errors import GlotfitError, TrainingFailed
from glotfit.folders import publish, workspace
from glotfit.report.card import describe
from glotfit.runtime.folder import check_replaceable
from glotfit.runtime.model import Model
from glotfit.study.trial import Trial, feature_names, run
from glotfit.tasks.measure import Measure
from glotfit.training.recipes import Recipe, make_recipe

DEFAULT_ENCODER = "xlm-r"


def train(
    data: Any,
    out: str | os.PathLike[str],
    *,
    encoder: str | os.PathLike[str] | None = None,
    baseline: str | None = None,
    recipe: str | Recipe = "default",
    seed: int = 0,
    metric: str | None = None,
    features: Sequence[str] | str | None = None,
    feature_source: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Model:
    """Train one model into `out`. `options` say how to read the data, or change the recipe."""
    if encoder and baseline:
        raise GlotfitError("Give --encoder or --baseline, not both.")
    if (feature_source or options.get("feature_mode")) and not features:
        raise GlotfitError("Say which features with --features: pos, morph or pos,morph.")
    spec = data_spec(data, options)
    epochs = options.get("epochs")
    baseline_options = BaselineOptions(**take(BaselineOptions, options))
    trial = Trial(
        None if baseline else catalogue.find(encoder or DEFAULT_ENCODER),
        baseline,
        make_recipe(recipe, epochs=epochs, **options),
        baseline_options,
        whole_number("--seed", seed, 0),
        metric,
        feature_names(features),
        os.fspath(feature_source or "columns"),
    )
    if baseline and replace(trial.recipe, epochs=None) != Recipe():
        log.warning(f"Recipes and their settings are for encoders; {baseline} takes only --epochs.")
    target = Path(out).resolve()
    check_replaceable(target)
    with workspace(target) as work:
        corpus = with_added(*prepare(spec))
        Measure.of(corpus, metric)
        if baseline:
            check_baseline(baseline, corpus.task)
        trial = trial.pinned()
        key = trial.key(corpus)
        for stale in work.iterdir():
            if stale.is_dir() and stale.name != key:
                shutil.rmtree(stale)
        try:
            outcome, _ = run(trial, corpus, work / key / "model", work / key)
        except TrainingFailed:
            shutil.rmtree(work)  # the same command would only fail again
            raise
        log.info(f"Dev: {outcome.dev:.2f}. Scoring test.")
        finish(work / key / "model", corpus, target, work)
    return Model(target)


def finish(folder: Path, corpus: Corpus, target: Path, work: Path) -> None:
    """Score test, once the model is fixed, and move the model into place."""
    describe(folder, corpus, judge(Model(folder), corpus, corpus.test))
    check_replaceable(target)
    publish(folder, target, work)
