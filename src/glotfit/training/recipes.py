"""A recipe is data: our default and each paper's method are values of one type."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, NamedTuple

from glotfit.data.corpus import Corpus
from glotfit.errors import GlotfitError, require_choice
from glotfit.tasks import TASKS
from glotfit.text.preprocess import SEGMENTERS


@dataclass(frozen=True)
class Recipe:
    """A setting left as None is fitted to the encoder and the corpus by `adapted`."""

    frozen: float | None = None  # the share of the encoder's layers that is not tuned
    kept: float | None = None  # the share that is kept at all, from the bottom
    embeddings: bool = False
    head: Literal["attention", "first"] = "attention"
    optimizer: Literal["short-adam", "adamw", "radam"] | None = None
    learning_rate: float | None = None
    head_learning_rate: float | None = None  # under the papers' head, the body's
    layer_decay: float = 1.0
    batch_size: int | None = None
    epochs: int | None = None
    patience: int | None = None
    warmup: float = 0.06
    dropout: float = 0.0
    threshold: float | Literal["dev"] = "dev"  # "dev": searched there
    max_length: int | None = None
    context: bool = False
    clean: bool = False
    segmenter: str | None = None  # in place of the encoder's own
    feature_mode: Literal["pre", "post"] = "post"

    def __post_init__(self) -> None:
        require_choice("head", self.head, ("attention", "first"))
        if self.optimizer:
            require_choice("optimizer", self.optimizer, ("short-adam", "adamw", "radam"))
        require_choice("feature mode", self.feature_mode, ("pre", "post"))
        if self.segmenter:
            require_choice("segmenter", self.segmenter, SEGMENTERS)
        for name, (low, high) in _BOUNDS.items():
            value = getattr(self, name)
            unset = "dev" if name == "threshold" else None
            if value != unset and not (isinstance(value, int | float) and low <= value <= high):
                other = f"{unset!r} or " if unset else ""
                raise GlotfitError(
                    f"{name} must be {other}from {low:g} to {high:g}, not {value!r}."
                )

    def changed(self, **settings: Any) -> Recipe:
        for name in settings:
            require_choice("setting", name, SETTINGS)
        return replace(self, **settings)

    def layers(self, depth: int) -> tuple[int, int]:
        """How many layers are kept, and how many of those are frozen."""
        kept = max(1, round(depth * (self.kept or 1)))
        if self.frozen == 1:
            return kept, kept
        return kept, min(kept - 1, round(depth * (self.frozen or 0)))

    def epochs_between_scores(self, train_size: int, dev_size: int) -> int:
        """A large dev split is scored every few epochs, or it would take much of the time."""
        return 1 if self.patience else max(1, math.ceil(dev_size / max(train_size, 1) / DEV_SHARE))

    def adapted(self, corpus: Corpus, depth: int, width: int) -> Recipe:
        examples, shallow = max(len(corpus.train), 1), depth <= 6
        usual = _USUAL[corpus.task]
        frozen = usual.frozen if self.frozen is None else self.frozen
        shape = replace(self, frozen=frozen, kept=self.kept or (1 if shallow else 5 / 6))
        kept_layers, frozen_layers = shape.layers(depth)
        # Wider and deeper stacks diverge at lower rates.
        narrowness = (768 / width) ** (0.6 if width < 768 else 2)
        rate = usual.rate * narrowness * math.sqrt(4 / max(kept_layers - frozen_layers, 4))
        batch_size = self.batch_size or (32 if examples >= 3000 else 16 if examples >= 300 else 8)
        return replace(
            shape,
            learning_rate=self.learning_rate or rate,
            head_learning_rate=self.head_learning_rate
            or (usual.head_rate if self.head == "attention" else None),
            # Small batches are too noisy for short averages.
            optimizer=self.optimizer or ("short-adam" if batch_size >= 16 else "adamw"),
            batch_size=batch_size,
            epochs=self.epochs or _usual_epochs(corpus, examples, batch_size),
        )


def _usual_epochs(corpus: Corpus, examples: int, batch_size: int) -> int:
    # Each word is a lesson, so a small corpus of words needs no more passes than a large one.
    epochs = 2 if TASKS[corpus.task].by_word else (TEXTS_FOR_ONE_EPOCH / examples) ** (2 / 3)
    if len(corpus.label_counts("train")) > MANY_LABELS:
        epochs *= 1.5
    epochs = max(epochs, 1, FEWEST_STEPS * batch_size / examples)
    return min(math.ceil(epochs - 0.1), MOST_EPOCHS)  # a tenth over is not worth another epoch


class _Usual(NamedTuple):
    frozen: float
    rate: float  # for four tuned layers of width 768
    head_rate: float = 2e-3


# Freezing saves little in a single epoch, which is all that a large corpus of texts gets.
_USUAL = {
    "classify": _Usual(1 / 6, 2e-4),
    "multilabel": _Usual(1 / 6, 2e-4),
    "tag": _Usual(1 / 4, 3e-4, head_rate=6e-3),
    "ner": _Usual(1 / 3, 2e-4),
}
TEXTS_FOR_ONE_EPOCH, MANY_LABELS, FEWEST_STEPS, MOST_EPOCHS = 7000, 20, 150, 30
DEV_SHARE = 0.3
SETTINGS = tuple(field.name for field in fields(Recipe))
_BOUNDS = {
    **dict.fromkeys(
        ("frozen", "warmup", "dropout", "threshold", "layer_decay", "kept"), (0.0, 1.0)
    ),
    **dict.fromkeys(("learning_rate", "head_learning_rate"), (1e-9, math.inf)),
    **dict.fromkeys(("batch_size", "epochs", "patience"), (1, math.inf)),
    "max_length": (8, math.inf),
}

_PLAIN = Recipe(
    frozen=0,
    kept=1,
    embeddings=True,
    head="first",
    optimizer="adamw",
    dropout=0.1,
)
_VIETNAMESE = replace(
    _PLAIN,
    optimizer="radam",
    learning_rate=2e-5,
    warmup=0.1,
    batch_size=32,
    epochs=50,
    patience=5,
    threshold=0.5,
    clean=True,
)
RECIPES = {
    "default": Recipe(),
    "full": Recipe(frozen=0, kept=1, embeddings=True, layer_decay=0.9),
    "vietnamese-paper": replace(_VIETNAMESE, frozen=1, embeddings=False),
    "vietnamese-paper-unfrozen": _VIETNAMESE,
    "estonian-paper": replace(
        _PLAIN, learning_rate=5e-5, warmup=0, batch_size=16, epochs=100, patience=10, max_length=128
    ),
}


def make_recipe(recipe: str | Recipe, **settings: Any) -> Recipe:
    if isinstance(recipe, str):
        require_choice("recipe", recipe, RECIPES)
        recipe = RECIPES[recipe]
    return recipe.changed(**{name: value for name, value in settings.items() if value is not None})
