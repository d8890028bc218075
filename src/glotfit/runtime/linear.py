"""Scores from a linear model over TF-IDF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from glotfit.data.example import Example, copy_key
from glotfit.data.words import encodable
from glotfit.folders import read_json
from glotfit.runtime.folder import load_arrays
from glotfit.tasks.base import Task

TERMS_FILE = "terms.json"
WEIGHTS_FILE = "weights.safetensors"
VIEWS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"[^\s.,;:!?()\"]+|[!?]"},
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 5)},
}


def vectorizer(view: str, **settings: Any) -> TfidfVectorizer:
    return TfidfVectorizer(
        **VIEWS[view], lowercase=False, sublinear_tf=True, dtype=np.float32, **settings
    )


def plain_texts(examples: Sequence[Example]) -> list[str]:
    return [copy_key(encodable(example.text)) for example in examples]


class LinearScorer:
    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.task, self.arrays = task, load_arrays(folder / WEIGHTS_FILE)
        self.views = []
        for view, terms in read_json(folder / TERMS_FILE).items():
            self.views.append(vectorizer(view, vocabulary=terms))
            self.views[-1].idf_ = self.arrays[f"idf.{view}"]

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        texts = plain_texts(examples)
        features = sparse.hstack([view.transform(texts) for view in self.views], "csr")
        return self.task.probabilities(features @ self.arrays["weights"] + self.arrays["bias"])
