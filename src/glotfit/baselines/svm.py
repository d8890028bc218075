"""A linear SVM on TF-IDF of words and characters."""

import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from glotfit.baselines import BaselineOptions
from glotfit.errors import TrainingFailed
from glotfit.folders import write_json
from glotfit.runtime.folder import save_arrays
from glotfit.runtime.linear import (
    TERMS_FILE,
    VIEWS,
    WEIGHTS_FILE,
    LinearScorer,
    plain_texts,
    vectorizer,
)
from glotfit.training.job import Fitted, Job

COSTS = (0.5, 0.15, 2.0)
_MAX_WEIGHTS = 25_000_000
_SHARPNESS = (1, 1.5, 2, 3, 4, 6)


def fit(job: Job, folder: Path, options: BaselineOptions) -> Fitted:
    texts = plain_texts(job.corpus.train)
    most = min(200_000, _MAX_WEIGHTS // len(job.task.labels))
    views = {view: vectorizer(view, max_features=most) for view in VIEWS}
    try:
        train = sparse.hstack([view.fit_transform(texts) for view in views.values()], "csr")
    except ValueError:
        raise TrainingFailed("The texts hold no words. Name the text column with --text.") from None
    dev = sparse.hstack(
        [view.transform(plain_texts(job.corpus.dev)) for view in views.values()], "csr"
    )
    targets = job.task.targets(job.corpus.train).T.tocsr()

    best: tuple[float, np.ndarray, np.ndarray] = (-1.0, np.empty(0), np.empty(0))
    for cost in COSTS:
        fits = [
            _one_label(train, targets[[row]].toarray()[0], cost, job.seed)
            for row in range(targets.shape[0])
        ]
        weights, bias = (np.array(part, np.float32).T for part in zip(*fits, strict=True))
        sharpness = _sharpness(job, dev @ weights + bias)
        score = job.judge(job.task.probabilities(sharpness * (dev @ weights + bias)))
        best = max(best, (score, sharpness * weights, sharpness * bias), key=lambda fit: fit[0])
        if options.quick or job.is_overdue:
            break
    arrays = {f"idf.{name}": view.idf_ for name, view in views.items()}
    save_arrays(folder / WEIGHTS_FILE, arrays | {"weights": best[1], "bias": best[2]})
    write_json(
        folder / TERMS_FILE,
        {name: view.get_feature_names_out().tolist() for name, view in views.items()},
    )
    system = {"kind": "linear"}
    return Fitted(system, LinearScorer(folder, system, job.task)(job.corpus.dev))


def _one_label(
    features: sparse.csr_matrix, has: np.ndarray, cost: float, seed: int
) -> tuple[np.ndarray, float]:
    if has.min() == has.max():
        return np.zeros(features.shape[1]), 2 * has[0] - 1
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm = LinearSVC(C=cost, dual=True, tol=0.01, random_state=seed).fit(features, has)
    return svm.coef_[0], svm.intercept_[0]


def _sharpness(job: Job, margins: np.ndarray) -> float:
    """The factor that best turns margins into probabilities, so that they blend with others'."""
    gold = job.task.targets(job.corpus.dev).toarray()
    return min(
        _SHARPNESS,
        key=lambda factor: ((job.task.probabilities(factor * margins) - gold) ** 2).sum(),
    )
