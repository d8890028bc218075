"""Where an interrupted budget goes on from.

The plan depends on the clock, so planning anew would choose another run than the one begun.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from glotfit.console import duration, log
from glotfit.data.example import digest
from glotfit.folders import read_json, write_json
from glotfit.study.planner import Planner, with_seeds
from glotfit.study.trial import Trial
from glotfit.training.recipes import Recipe


class Bookmark:
    def __init__(self, planner: Planner, budget: float, trials: Sequence[Trial], seeds: int):
        self.planner, self.seeds = planner, seeds
        key = digest([budget, seeds, *(trial.key(planner.corpus) for trial in trials)])
        self.path = planner.store.work / f"{key}.bookmark"

    def save(self, trial: Trial | None) -> None:
        """Before `trial` starts, or with None after the last."""
        begun = None
        if trial and trial.encoder:
            settings = {"variant": trial.variant, "seed": trial.seed}
            begun = {"encoder": trial.encoder.name, "recipe": asdict(trial.recipe), **settings}
        left = self.planner.deadline - time.monotonic() + self._seconds_done(trial)
        write_json(self.path, {"left": left, "pace": self.planner.pace, "begun": begun})

    def restore(self, starts: Sequence[Trial]) -> Trial | None:
        """Set the planner's clock to where it stood, and return the trial that was running."""
        if not self.path.exists():
            return None
        saved, trial = read_json(self.path), None
        if begun := saved["begun"]:
            start = {one.encoder.name: one for one in starts if one.encoder}.get(begun["encoder"])
            settings = {"variant": begun["variant"], "seed": begun["seed"]}
            trial = start and replace(start, recipe=Recipe(**begun["recipe"]), **settings).pinned()
        left = saved["left"] - self._seconds_done(trial)
        self.planner.deadline, self.planner.pace = time.monotonic() + left, saved["pace"]
        log.info(f"Going on with {duration(max(left, 0))} of the budget left.")
        return trial

    def _seconds_done(self, trial: Trial | None) -> float:
        runs = with_seeds(trial, self.seeds) if trial else []
        return sum(self.planner.store.seconds_done(run.key(self.planner.corpus)) for run in runs)
