"""Find, fine-tune and ship the best pretrained encoder for your language."""

import importlib
from typing import TYPE_CHECKING, Any

from glotfit.errors import GlotfitError, TrainingFailed

if TYPE_CHECKING:
    from glotfit.api.compare import compare
    from glotfit.api.estimator import GlotfitClassifier
    from glotfit.api.evaluate import evaluate, score
    from glotfit.api.inspect import inspect
    from glotfit.api.predict import load, predict
    from glotfit.api.shrink import shrink
    from glotfit.api.study import run_study
    from glotfit.api.train import train
    from glotfit.runtime.model import Model
    from glotfit.training.recipes import Recipe

__version__ = "0.1.0"
__all__ = [
    "GlotfitClassifier",
    "GlotfitError",
    "Model",
    "Recipe",
    "TrainingFailed",
    "compare",
    "evaluate",
    "inspect",
    "load",
    "predict",
    "run_study",
    "score",
    "shrink",
    "train",
]

# Imported on first use, so that `import glotfit` and `glotfit --help` cost nothing.
_HOMES = {
    "GlotfitClassifier": "api.estimator",
    "Model": "runtime.model",
    "Recipe": "training.recipes",
    "load": "api.predict",
    "run_study": "api.study",
    "score": "api.evaluate",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'glotfit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"glotfit.{_HOMES.get(name, f'api.{name}')}"), name)
