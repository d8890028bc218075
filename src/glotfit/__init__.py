"""Find, fine-tune and ship the best pretrained encoder for your language."""

import importlib
from typing import TYPE_CHECKING, Any

from glotfit.errors import GlotfitError, TrainingFailed
from glotfit.version import __version__

if TYPE_CHECKING:
    from glotfit.api.compare import compare
    from glotfit.api.estimator import GlotfitClassifier
    from glotfit.api.evaluate import evaluate
    from glotfit.api.inspect import inspect
    from glotfit.api.predict import load, predict
    from glotfit.api.score import score
    from glotfit.api.shrink import shrink
    from glotfit.api.study import run_study
    from glotfit.api.train import train
    from glotfit.runtime.model import Model
    from glotfit.training.recipes import Recipe

__all__ = [
    "GlotfitClassifier",
    "GlotfitError",
    "Model",
    "Recipe",
    "TrainingFailed",
    "__version__",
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
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'glotfit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"glotfit.{_HOMES.get(name, f'api.{name}')}"), name)
