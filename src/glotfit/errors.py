"""The errors that glotfit raises on purpose."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class GlotfitError(Exception):
    """A mistake that the user can mend. The message gives the cause, the place and the mend."""


class TrainingFailed(GlotfitError):
    """Training ran, but gave no model worth keeping."""


class OutOfTime(TrainingFailed):
    """The budget ended before there was a model."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GlotfitError(
            f"This needs {module}, which is not installed. "
            f'In the glotfit checkout, run: pip install ".[{extra}]" (the extra glotfit[{extra}])'
        ) from error


def require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if value not in choices:
        raise GlotfitError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
