"""How long a trial will take, from its arithmetic and this machine's measured speed."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.study.trial import Outcome, Trial

CHARACTERS_A_SUBWORD = 3.3
_BF16_RATE = 1e12  # of the two cores on which these constants were fitted
_UPDATE_SECONDS = 1.6e-9  # for each tuned weight at each step, on a CPU
_SMALL_GPU_STEP = 0.015  # seconds; on a GPU, launching the kernels takes longer than running them
# Seconds for a character of training text: for the whole fit, and more for each label.
_BASELINE_COST = {
    "majority": (1e-6, 0.0),
    "svm": (5e-6, 1e-7),
    "fasttext": (1e-5, 0.0),
    "crf": (2e-5, 0.0),
    "bilstm": (5e-4, 0.0),
    "udpipe": (1e-3, 0.0),
}


@cache
def _rates() -> tuple[float, float, bool]:
    """Operations a second in training and in int8 prediction, and whether training has a GPU."""
    import torch

    from glotfit.training.device import device, has_bf16

    def rate(where: torch.device, kind: torch.dtype) -> float:
        rows, weights = (torch.ones(size, 768, device=where, dtype=kind) for size in (768, 3072))
        torch.nn.functional.linear(rows, weights)[0, 0].item()
        started, count = time.perf_counter(), 0
        while time.perf_counter() - started < 0.5:
            torch.nn.functional.linear(rows, weights)[0, 0].item()
            count += 1
        return count * 2 * 768 * 768 * 3072 / (time.perf_counter() - started)

    training = rate(device(), torch.bfloat16 if has_bf16() else torch.float32)
    if device().type == "cpu":
        return training, training * (1.1 if has_bf16() else 2), False
    return training, 2 * rate(torch.device("cpu"), torch.float32), True


def _characters(examples: Sequence[Example]) -> int:
    return sum(len(example.text) + 6 for example in examples)


def _layer_weights(width: int) -> int:
    return 12 * width**2


@dataclass(frozen=True)
class Estimate:
    training: float
    export: float
    test: float

    @property
    def total(self) -> float:
        return self.training + self.export + self.test


def fits_in_memory(trial: Trial, corpus: Corpus) -> bool:
    """Tuned weights come with gradients, two moments and a copy of the best epoch."""
    if not trial.encoder or not hasattr(os, "sysconf"):
        return True
    kept, frozen = trial.adapted(corpus).layers(trial.encoder.layers)
    tuned = _layer_weights(trial.encoder.width) * (kept - frozen)
    needed = 2e9 + 6e6 * (trial.encoder.parameters or 0) + 26 * tuned
    return needed < 0.85 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def estimate_test(outcome: Outcome, corpus: Corpus) -> float:
    subwords = _characters(corpus.test) / CHARACTERS_A_SUBWORD
    return 2 + 2 * outcome.arithmetic * subwords / _rates()[1]


def estimate(trial: Trial, corpus: Corpus) -> Estimate:
    train, dev, test = (_characters(split) for split in (corpus.train, corpus.dev, corpus.test))
    if not trial.encoder:
        whole, per_label = _BASELINE_COST[trial.baseline or ""]
        labels = len(corpus.label_counts("train")) if per_label else 0
        seconds = train * (whole + per_label * labels) * (1 if trial.options.quick else 3)
        seconds *= len(corpus.layout.labels) if corpus.task == "tag" else 1
        search = trial.options.autotune_seconds * (trial.baseline == "fasttext")
        return Estimate(0.3 + seconds + search, 0, 0.3 + test * 1e-5)

    encoder, recipe = trial.encoder, trial.adapted(corpus)
    rate, predicting_rate, on_gpu = _rates()
    kept, frozen = recipe.layers(encoder.layers)
    epochs = min(recipe.epochs or 1, 3 * (recipe.patience or 1000))
    per_layer = 2 * _layer_weights(encoder.width) / CHARACTERS_A_SUBWORD
    # Seconds an operation spent outside the matrix products: more in narrow layers, and on a CPU
    # much the same whichever kernel the products get.
    outside = (520 / encoder.width) ** 2
    in_training = 1 / rate + outside / max(rate, _BF16_RATE)
    in_prediction = 1 / predicting_rate + outside / max(predicting_rate, _BF16_RATE)
    tuned = kept - frozen
    dev_passes = math.ceil(epochs / recipe.epochs_between_scores(train, dev))
    passes = train * (frozen + 3 * tuned * epochs) + dev * (frozen + tuned * dev_passes)
    head = 12 * encoder.width * 1000 * train * epochs / 6 if corpus.task == "tag" else 0
    training = (passes * per_layer + head) * in_training
    steps = epochs * len(corpus.train) / (recipe.batch_size or 1)
    if on_gpu:
        training = max(training, _SMALL_GPU_STEP * steps)
    else:
        training += _UPDATE_SECONDS * steps * _layer_weights(encoder.width) * tuned
    loading = 4 + encoder.width**2 * kept / 4e6
    if trial.screening:
        return Estimate(loading + training, 0, 0)
    predicting = per_layer * kept * in_prediction / 1.4
    return Estimate(loading + training, loading / 2 + 1.5 * dev * predicting, 2 + test * predicting)
