"""Finished trials, each under its key, and running those that are not there yet."""

import math
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from glotfit.console import log
from glotfit.data.corpus import Corpus
from glotfit.errors import GlotfitError
from glotfit.folders import fresh, publish, read_json, write_json
from glotfit.runtime.folder import FORMAT, load_arrays, save_arrays
from glotfit.study.trial import Outcome, Trial, run

TRIALS = "trials"
_OUTCOME, _DEV_SCORES, _MARK = "outcome.json", "dev.safetensors", "store.json"


@dataclass(frozen=True)
class Order:
    trial: Trial
    corpus: Corpus
    limits: tuple[float, float] = (math.inf, 0)


# Runs orders, and yields each one's position and outcome, with the folder that it filled.
Executor = Callable[[Sequence[Order], Path], Iterator[tuple[int, Outcome, Path]]]


def failure(name: str, error: BaseException) -> Outcome:
    reason = str(error) if isinstance(error, GlotfitError) else f"{type(error).__name__}: {error}"
    log.warning(f"{name} failed: {reason}")
    return Outcome(name, status="failed", reason=reason)


def perform(order: Order, work: Path) -> tuple[Outcome, Path]:
    """One system's failure is its outcome. A full disk is everyone's, and is raised."""
    result = work / "result"
    log.info(f"{'Screening' if order.trial.screening else 'Training'} {order.trial.name}.")
    try:
        outcome, scores = run(
            order.trial, order.corpus, fresh(result) / "model", work, order.limits
        )
    except OSError:
        raise
    except Exception as error:
        return failure(order.trial.name, error), result
    if scores is not None:
        save_arrays(result / _DEV_SCORES, {"scores": scores.astype(np.float16)})
    return outcome, result


def in_process(orders: Sequence[Order], work: Path) -> Iterator[tuple[int, Outcome, Path]]:
    for position, order in enumerate(orders):
        yield position, *perform(order, work / order.trial.key(order.corpus))


class Store:
    def __init__(self, out: Path, work: Path, executor: Executor = in_process) -> None:
        self.root, self.work, self.executor = out / TRIALS, work, executor
        self._mentioned: set[str] = set()  # keys that the log has already accounted for
        if self.is_in(out) and read_json(self.root / _MARK)["format"] > FORMAT:
            raise GlotfitError(f"{out} was written by a newer glotfit. Upgrade glotfit.")

    @staticmethod
    def is_in(out: Path) -> bool:
        return (out / TRIALS / _MARK).is_file()

    def create(self) -> None:
        if not self.is_in(self.root.parent):
            marked = fresh(self.work / TRIALS)
            write_json(marked / _MARK, {"format": FORMAT})
            self.root.parent.mkdir(parents=True, exist_ok=True)
            publish(marked, self.root, self.work)

    def get(self, key: str) -> Outcome | None:
        path = self.root / key / _OUTCOME
        return Outcome(**read_json(path)) if path.is_file() else None

    def seconds_done(self, key: str) -> float:
        """The time already put into a trial, whether it finished or was interrupted."""
        if stored := self.get(key):
            return stored.seconds
        if not (self.work / key).is_dir():
            return 0
        from glotfit.training.checkpoints import Checkpoints

        return Checkpoints(self.work / key).earlier_seconds

    def seconds_spent(self) -> float:
        """The time put into all trials."""
        keys = {path.name for folder in (self.root, self.work) for path in folder.glob("*/")}
        return sum(map(self.seconds_done, keys))

    def everything(self) -> list[Outcome]:
        return [Outcome(**read_json(path)) for path in sorted(self.root.glob(f"*/{_OUTCOME}"))]

    def model(self, outcome: Outcome) -> Path:
        return self.root / outcome.key / "model"

    def dev_scores(self, outcome: Outcome) -> np.ndarray:
        return load_arrays(self.root / outcome.key / _DEV_SCORES)["scores"].astype(np.float32)

    def run(self, orders: Sequence[Order]) -> list[Outcome]:
        """An outcome for each order. Failures are not stored, so the next run tries again."""
        self.create()
        keys = []
        known: dict[str, Outcome] = {}
        missing: dict[str, Order] = {}
        for order in orders:
            if (inputs := order.trial.name + repr(order.trial.local_inputs())) in known:
                keys.append(inputs)  # its download has failed once already
                continue
            try:
                order = replace(order, trial=order.trial.pinned())
            except GlotfitError as error:
                keys.append(inputs)
                known[keys[-1]] = replace(failure(order.trial.name, error), unavailable=True)
                continue
            keys.append(order.trial.key(order.corpus))
            if stored := self.get(keys[-1]):
                known[keys[-1]] = stored
            else:
                missing[keys[-1]] = order
        new = [known[key] for key in known.keys() - self._mentioned]
        if reused := [outcome.name for outcome in new if outcome.dev is not None]:
            what = reused[0] if len(reused) == 1 else f"{len(reused)} trials"
            log.info(f"Reusing {what} from an earlier run.")
        self._mentioned.update(keys)
        for position, outcome, folder in self.executor(list(missing.values()), self.work):
            known[list(missing)[position]] = self._keep(outcome, folder)
        return [known[key] for key in keys]

    def _keep(self, outcome: Outcome, folder: Path) -> Outcome:
        if outcome.status != "failed":
            if outcome.hurried:  # the clock shaped it, so it must not stand for its settings
                outcome = replace(outcome, key=f"{outcome.key}-{uuid.uuid4().hex[:6]}")
            write_json(folder / _OUTCOME, asdict(outcome))
            publish(folder, self.root / outcome.key, self.work)
        shutil.rmtree(folder.parent, ignore_errors=True)
        return outcome
