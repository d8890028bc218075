"""A scikit-learn estimator for the two classification tasks."""

import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.data.inputs import python_records
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.splitting import complete
from glotfit.encoders import catalogue
from glotfit.runtime.model import Model
from glotfit.study.trial import Trial, run
from glotfit.training.recipes import Recipe, make_recipe


def _examples(texts: Any) -> list[Example]:
    return [record.example for record in python_records(texts, ReadOptions())]


class GlotfitClassifier(ClassifierMixin, BaseEstimator):
    """`X` holds texts. `y` holds a label for each, or is a 0/1 matrix for several."""

    def __init__(
        self,
        encoder: str = "minilm",
        baseline: str | None = None,
        recipe: str | Recipe = "default",
        epochs: int | None = None,
        seed: int = 0,
    ) -> None:
        self.encoder, self.baseline, self.recipe = encoder, baseline, recipe
        self.epochs, self.seed = epochs, seed

    def fit(self, X: Any, y: Any) -> Self:
        examples, y = _examples(X), np.asarray(y.toarray() if hasattr(y, "toarray") else y)
        check_consistent_length(examples, y)
        if y.ndim == 2 and y.shape[1] > 1:
            task, self.classes_, rows = (
                "multilabel",
                np.arange(y.shape[1]),
                list(map(np.flatnonzero, y)),
            )
        else:
            self.classes_, numbers = np.unique(y, return_inverse=True)
            task, rows = "classify", list(numbers.reshape(-1, 1))
        for example, row in zip(examples, rows, strict=True):
            example.labels = tuple(map(str, row))  # by number, so that labels may be of any type
        corpus = complete(Corpus("X", Layout(task), {"train": examples, "test": []}))
        encoder = None if self.baseline else catalogue.find(self.encoder)
        trial = Trial(
            encoder, self.baseline, make_recipe(self.recipe, epochs=self.epochs), seed=self.seed
        )
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._folder.name)
        with tempfile.TemporaryDirectory() as work:
            run(trial.pinned(), corpus, folder, Path(work) / "trial")
        self.model_ = Model(folder)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        examples = _examples(X)
        scores = np.zeros((len(examples), len(self.classes_)))
        scores[:, list(map(int, self.model_.task.labels))] = self.model_.scores(examples)
        return scores

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = [list(map(int, example.labels)) for example in self.model_.label(_examples(X))]
        if self.model_.task.name == "classify":
            return self.classes_[[row[0] for row in rows]]
        return np.array([np.isin(self.classes_, row) for row in rows], int)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags
