"""The one training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from glotfit.console import Progress, log
from glotfit.errors import TrainingFailed
from glotfit.tasks.base import Task
from glotfit.text.windows import Window, assemble, like_lengths
from glotfit.training.batches import Unit, epoch_batches, passes, units_of
from glotfit.training.cache import BATCH_SUBWORDS, LowerLayers
from glotfit.training.checkpoints import LONGEST_GAP, Checkpoints
from glotfit.training.device import device, has_bf16, precision, release_freed_memory
from glotfit.training.network import Network
from glotfit.training.recipes import Recipe

STEPS_BETWEEN_RELEASES = 30
# A run is a few hundred steps, in which gradients change faster than Adam's usual averages follow.
SHORT_MEMORY = (0.6, 0.9)


@dataclass(frozen=True)
class Lessons:
    task: Task
    train: list[Window]
    targets: csr_array  # probabilities, so that a teacher's scores can stand for gold
    dev: list[Window]
    judge: Callable[[np.ndarray], float]  # the dev score of these scores
    sentences: int  # a batch holds as many of them, however they were joined into windows


@dataclass
class Standing:
    """How far training has come. With the weights and the optimizer, it is a checkpoint."""

    step: int = 0
    loss: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    finished: bool = False
    hurried: bool = False  # a deadline shortened the schedule

    @property
    def best_epoch(self) -> dict[str, float]:
        # Of equal epochs the later is better trained.
        return max(reversed(self.curve), key=lambda epoch: epoch["dev"])

    @property
    def epochs_without_gain(self) -> int:
        scores = [epoch["dev"] for epoch in self.curve]
        # At a low rate, many epochs can pass before the first answer changes.
        if min(scores) == max(scores) < 100:
            return 0
        return len(scores) - 1 - scores.index(max(scores))


class Loop:
    def __init__(self, network: Network, lessons: Lessons, recipe: Recipe, seed: int, work: Path):
        self.network, self.lessons, self.recipe, self.seed = (
            network.to(device()),
            lessons,
            recipe,
            seed,
        )
        for module in network.modules() if has_bf16() else ():
            if isinstance(module, nn.Linear) and not module.weight.requires_grad:
                module.bfloat16()  # once, where autocast would cast it at every step
        self.lower = LowerLayers(network, lessons.train + lessons.dev, work.parent)
        self.checkpoints = Checkpoints(work)
        self.optimizer = _optimizer(network, recipe)
        self.units = units_of(lessons.train)
        self.batch_size = max(
            1, round((recipe.batch_size or 1) * min(1, len(self.units) / lessons.sentences))
        )
        self.epoch_steps = -(-len(self.units) // self.batch_size)
        self.steps = self.epoch_steps * (recipe.epochs or 1)
        self.standing = Standing()
        sizes = (sum(len(one.ids) for one in part) for part in (lessons.train, lessons.dev))
        self.epochs_between_scores = recipe.epochs_between_scores(*sizes)

    def run(self, deadline: float = math.inf) -> Standing:
        """Train, and leave the network at its best epoch."""
        if saved := self.checkpoints.load():
            self.network.load_state_dict(saved["weights"], strict=False)
            self.optimizer.load_state_dict(saved["optimizer"])
            self.standing = Standing(**saved["standing"])
            log.info(f"Resuming from step {self.standing.step} of {self.steps}.")
        self.lower.fill(deadline)
        progress = Progress("Training", self.steps, self.standing.step)
        while not self.standing.finished:
            self._epoch(progress, deadline)
        if time.monotonic() - progress.started > LONGEST_GAP:  # export, too, may be interrupted
            self._save()
        self.network.load_state_dict(self.standing.best, strict=False)
        self.network.eval()
        return self.standing

    def _epoch(self, progress: Progress, deadline: float) -> None:
        standing = self.standing
        epoch, done = divmod(standing.step, self.epoch_steps)
        batches = epoch_batches(self.lessons.train, self.units, self.batch_size, self.seed, epoch)
        self.network.train()
        for batch in batches[done:]:
            if self.checkpoints.is_due:
                self._save()
            # Where the clock runs ahead of the steps, the rate decays by the clock.
            clock = (time.monotonic() - progress.started) / max(deadline - progress.started, 1e-9)
            standing.loss += self._step(batch, min(1, max(standing.step / self.steps, clock)))
            standing.step += 1
            progress.update(standing.step)
            if standing.step % STEPS_BETWEEN_RELEASES == 0:
                release_freed_memory()
            if clock >= 1 and standing.step < self.steps:
                standing.hurried = True
                break
        loss = standing.loss / (standing.step - epoch * self.epoch_steps)
        standing.loss = 0
        epochs_left = (self.steps - standing.step) // self.epoch_steps
        if standing.hurried or epochs_left % self.epochs_between_scores == 0:
            self._score(epoch, loss)
            stalled = standing.epochs_without_gain >= (self.recipe.patience or math.inf)
            standing.finished = standing.step == self.steps or standing.hurried or stalled

    def _score(self, epoch: int, loss: float) -> None:
        standing, score = self.standing, self.lessons.judge(self.dev_scores())
        standing.curve.append({"epoch": epoch + 1, "loss": loss, "dev": score})
        log.info(f"Epoch {epoch + 1} of {self.recipe.epochs}: loss {loss:.3f}, dev {score:.2f}")
        if standing.best_epoch["epoch"] == epoch + 1:
            standing.best = {
                name: value.clone() for name, value in self.network.tuned_state().items()
            }

    def _step(self, batch: list[Unit], position: float) -> float:
        torch.manual_seed(self.seed * 1_000_003 + self.standing.step)  # dropout survives a resume
        warmup = self.recipe.warmup
        rising = (position + 1 / self.steps) / warmup if warmup else 1
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * min(1, rising, (1 - position) / max(1 - warmup, 1e-9))
        # The mean batch's rows, so that a word in a short sentence counts as any other does.
        rows = self.lessons.targets.shape[0] / self.epoch_steps
        total = 0.0
        for part in passes(self.lessons.train, batch):
            loss = self._loss(part) / rows
            loss.backward()
            total += loss.item()
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        if not math.isfinite(total + norm.item()):
            raise TrainingFailed(
                f"The loss became NaN at step {self.standing.step}. Try a lower --learning-rate."
            )
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    def _loss(self, units: list[Unit]) -> Tensor:
        indices = [index for unit in units for index in unit]
        with precision():
            logits, *weights = self.network.upper(*self.lower(indices))
        if len(indices) > len(units):
            sizes = [len(unit) for unit in units]
            pairs = zip(logits.split(sizes), weights[0].split(sizes), strict=True)
            logits = torch.stack([(weight.softmax(0) * value).sum(0) for value, weight in pairs])
        rows = [row for unit in units for row in self.lessons.train[unit[0]].rows]
        targets = torch.from_numpy(self.lessons.targets[rows].toarray()).to(logits)
        if groups := self.lessons.task.groups:
            parts = logits.split([group.stop - group.start for group in groups], dim=1)
            return -(targets * torch.cat([part.log_softmax(1) for part in parts], dim=1)).sum()
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    @torch.no_grad()
    def dev_scores(self) -> np.ndarray:
        self.network.eval()
        dev, shift = self.lessons.dev, len(self.lessons.train)

        def run(batch: list[int]) -> tuple[list[int], list[np.ndarray]]:
            outputs = self.network.upper(*self.lower([shift + index for index in batch]))
            return batch, [output.cpu().numpy() for output in outputs]

        with precision():
            outputs = map(run, like_lengths(dev, BATCH_SUBWORDS))
            logits = assemble(dev, outputs, len(self.lessons.task.labels))
        return self.lessons.task.probabilities(logits)

    def _save(self) -> None:
        weights, optimizer = self.network.tuned_state(), self.optimizer.state_dict()
        self.checkpoints.save(
            {"weights": weights, "optimizer": optimizer, "standing": vars(self.standing)}
        )


def _optimizer(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    rate = recipe.learning_rate or 0
    layers = network.body.tuned_layers()
    # A table's rows are seldom used, so they keep the long averages.
    dense = {"betas": SHORT_MEMORY} if recipe.optimizer == "short-adam" else {}
    settings: list[tuple[nn.Module, dict[str, Any]]] = [
        (network.head, {"peak": recipe.head_learning_rate or rate, **dense}),
        (network.summed, {"peak": rate}),
        (network.words, {"peak": rate}),
        *(
            (layer, {"peak": rate * recipe.layer_decay**depth, **dense})
            for depth, layer in enumerate(reversed(layers))
        ),
    ]
    groups = [
        {"params": tuned, **setting}
        for module, setting in settings
        if (tuned := [value for value in module.parameters() if value.requires_grad])
    ]
    if recipe.optimizer == "radam":
        return torch.optim.RAdam(groups, foreach=True)
    return torch.optim.AdamW(groups, weight_decay=0, fused=True)
