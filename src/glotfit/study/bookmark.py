"""Where an interrupted budget goes on from.

The plan depends on the clock, so planning anew would choose another run than the one begun.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from glotfit.console import duration, log
from glotfit.data.example import digest
from glotfit.folders import read_json, write_json
from glotfit.study.planner import Planner
from glotfit.study.trial import Trial
from glotfit.training.recipes import Recipe


class Bookmark:
    def __init__(self, planner: Planner, budget: float, trials: Sequence[Trial], seeds: int):
        self.planner = planner
        key = digest([budget, seeds, *(trial.key(planner.corpus) for trial in trials)])
        self.path = planner.store.work / f"{key}.bookmark"
        self.interrupted = self.path.exists()
        if not self.interrupted:
            self.save(None)

    def save(self, trial: Trial | None) -> None:
        """Before `trial` starts, or with None when no planned run is under way."""
        planner, begun = self.planner, None
        if trial and trial.encoder:
            settings = {"variant": trial.variant, "seed": trial.seed}
            begun = {"encoder": trial.encoder.name, "recipe": asdict(trial.recipe), **settings}
        # Trials keep their own time, so the file stays right however far they get.
        limit = planner.store.seconds_spent() + planner.deadline - time.monotonic()
        write_json(self.path, {"limit": limit, "pace": planner.pace, "begun": begun})

    def restore(self, starts: Sequence[Trial]) -> Trial | None:
        """Set the planner's clock to where it stood, and return the trial that was running."""
        if not self.interrupted:
            return None
        planner, saved = self.planner, read_json(self.path)
        left = min(
            saved["limit"] - planner.store.seconds_spent(), planner.deadline - time.monotonic()
        )
        planner.deadline = time.monotonic() + left
        log.info(f"Going on with {duration(max(left, 0))} of the budget left.")
        if not (begun := saved["begun"]):
            return None
        planner.pace = saved["pace"]
        start = {one.encoder.name: one for one in starts if one.encoder}.get(begun["encoder"])
        settings = {"variant": begun["variant"], "seed": begun["seed"]}
        return start and replace(start, recipe=Recipe(**begun["recipe"]), **settings).pinned()
