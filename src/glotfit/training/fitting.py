"""Setting a network up for a job, and training it."""

import gc
from dataclasses import dataclass, replace

import numpy as np
import torch

from glotfit.console import log
from glotfit.encoders import download
from glotfit.encoders.body import Body
from glotfit.encoders.catalogue import Encoder
from glotfit.encoders.checkpoint import Checkpoint
from glotfit.encoders.stack import Stack
from glotfit.text.subwords import Subwords
from glotfit.text.windows import Window, make_windows
from glotfit.training.device import device, has_bf16, keep_freed_memory, release_freed_memory
from glotfit.training.job import Job
from glotfit.training.loop import Lessons, Loop, Standing
from glotfit.training.network import Network, RowsInUse
from glotfit.training.recipes import Recipe

PLAIN_RATE = 5e-5


@dataclass(frozen=True)
class Trained:
    network: Network
    subwords: Subwords
    windows: list[Window]
    standing: Standing

    @property
    def arithmetic(self) -> float:
        """Multiply-adds for each subword."""
        layers = (part for part in self.network.body.modules() if isinstance(part, torch.nn.Linear))
        return float(sum(layer.weight.numel() for layer in layers))


def fine_tune(job: Job, encoder: Encoder, recipe: Recipe, fitted_rate: bool) -> Trained:
    """`recipe` is already adapted; `fitted_rate` says that the user did not set its rate."""
    gc.collect()  # cycles may still hold an earlier trial's weights
    folder = download.fetch(encoder)
    checkpoint = Checkpoint(encoder, folder)
    subwords = checkpoint.subwords(recipe.max_length)
    preprocessing = replace(
        subwords.preprocessing,
        clean=recipe.clean and not job.task.by_word,
        segmenter=subwords.preprocessing.segmenter
        and (recipe.segmenter or subwords.preprocessing.segmenter),
    )
    subwords = Subwords(
        subwords.tokenizer, replace(subwords.framing, context=recipe.context), preprocessing
    )
    kept, frozen = recipe.layers(checkpoint.config.num_hidden_layers)
    table, body = checkpoint.body(kept, frozen, recipe.dropout)
    if isinstance(body, Stack):
        where = f"{device().type}, {'bf16' if has_bf16() else 'float32'}"
        log.info(
            f"{encoder.name}: tuning {kept - frozen} layers above {frozen} frozen ones ({where})."
        )
    elif fitted_rate and body.width > 256:  # the fitted rate is for a few layers, not for all
        recipe = replace(recipe, learning_rate=PLAIN_RATE)
    body.identity = f"{encoder.source} {download.revision(encoder, folder)}"
    return train_network(job, subwords, table, body, recipe)


def train_network(
    job: Job, subwords: Subwords, table: torch.Tensor, body: Body, recipe: Recipe
) -> Trained:
    train, dev = (
        make_windows(subwords, examples, job.task.by_word, job.features)
        for examples in (job.corpus.train, job.corpus.dev)
    )
    targets = job.targets()
    share = (targets.sum(axis=0) + 0.5) / (targets.shape[0] + 1)
    prior = torch.tensor(
        np.log(share if job.task.groups else share / (1 - share)), dtype=torch.float32
    )
    words = RowsInUse(table, {i for window in train + dev for i in window.ids}, recipe.embeddings)
    torch.manual_seed(job.seed)
    sizes = [len(values) for values in job.features.values()]
    network = Network(words, body, job.task, prior, recipe, sizes)
    sentences = sum(len(example.breaks) + 1 for example in job.corpus.train)
    lessons = Lessons(
        job.task, train, targets, dev, job.judge, sentences if job.task.by_word else 1
    )
    keep_freed_memory()
    standing = Loop(network, lessons, recipe, job.seed, job.work).run(job.deadline)
    standing.best.clear()  # the network holds those weights now
    release_freed_memory()
    return Trained(network, subwords, train, standing)
