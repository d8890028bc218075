"""The steps of a comparison, each sized to the time that is left."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from glotfit.baselines import TRIVIAL, BaselineOptions, quick_baseline
from glotfit.console import duration, log
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.data.preparing import with_added
from glotfit.data.splitting import sample
from glotfit.encoders.catalogue import Encoder
from glotfit.errors import GlotfitError
from glotfit.study.speed import estimate
from glotfit.study.store import Order, Store, failure
from glotfit.study.trial import Outcome, Trial
from glotfit.training.recipes import Recipe

SCREEN_SHARE, SCREEN_LEAST, SCREEN_DEV = 0.15, 200, 500
MARGIN = 3.0  # points behind the leader at which a short run is still no loser
REPORT_SECONDS = 4


def finished(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Those with a dev score, best first."""
    return sorted((one for one in outcomes if one.dev is not None), key=lambda one: -(one.dev or 0))


@dataclass
class Planner:
    corpus: Corpus
    store: Store
    base: Trial  # the recipe, seed and metric that the user gave
    deadline: float = math.inf
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reserved: float = REPORT_SECONDS  # for scoring test and writing the report
    pace: float = 1.0  # measured over estimated time

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic() - self.reserved

    def say(self, note: str) -> None:
        log.info(note)
        self.notes.append(note)

    def cost(self, trial: Trial, corpus: Corpus | None = None) -> float:
        corpus = corpus or self.corpus
        if self.store.get(key := trial.key(corpus)):
            return 0
        expected = estimate(trial, corpus)
        done = min(self.store.seconds_done(key), self.pace * expected.training)
        return self.pace * expected.total - done

    def run(
        self, trials: Sequence[Trial], corpus: Corpus | None = None, listed: bool = True
    ) -> list[Outcome]:
        corpus = corpus or self.corpus
        estimates = [estimate(trial, corpus) for trial in trials]
        costs = [self.cost(trial, corpus) for trial in trials]
        orders = []
        for trial, expected, cost in zip(trials, estimates, costs, strict=True):
            share = self.left * cost / sum(costs) if cost else math.inf
            after = self.pace * (expected.export + expected.test)
            orders.append(Order(trial, corpus, (share - after, self.pace * expected.export)))
        outcomes = self.store.run(orders)
        timed = [
            (outcome.seconds, expected.training + expected.export)
            for trial, outcome, expected, cost in zip(
                trials, outcomes, estimates, costs, strict=True
            )
            if trial.encoder and cost and outcome.dev is not None and not outcome.hurried
        ]
        if timed and (expected_seconds := sum(seconds for _, seconds in timed)) > 30:
            self.pace = sum(seconds for seconds, _ in timed) / expected_seconds
        if listed:
            self.outcomes += outcomes
            pairs = zip(outcomes, estimates, strict=True)
            self.reserved += sum(e.test for outcome, e in pairs if outcome.status == "trained")
        return outcomes

    def baseline(self, name: str, quick: bool = True) -> Trial:
        return replace(
            self.base, baseline=name, recipe=Recipe(), options=BaselineOptions(quick=quick)
        )

    def baselines(self, more: Sequence[str]) -> None:
        self.run([self.baseline(TRIVIAL)])
        quick = self.baseline(quick_baseline(self.corpus.task))
        # A baseline can't be stopped part-way, so a tight budget gives it less data.
        share = max(0.25 * self.left, 5) / max(self.cost(quick), 1e-9)
        if share < 1:
            self.run([replace(quick, variant=f"{share:.0%} of train")], self.part(share))
        else:
            self.run([quick])
        for name in sorted(set(more) - {TRIVIAL, quick.baseline or ""}):
            trial = self.baseline(name, quick=False)
            if self.cost(trial) < self.left / 2:
                self.run([trial])
            else:
                self.skip(name)

    def part(self, share: float) -> Corpus:
        size = max(round(share * len(self.corpus.train)), 2)
        return self.corpus.with_splits(train=sample(self.corpus.train, self.corpus.task, size))

    def learning_curve(self) -> list[dict[str, float]]:
        """The quick baseline on a quarter, half and all of train."""
        trial = self.baseline(quick_baseline(self.corpus.task))
        if self.cost(trial) or estimate(trial, self.corpus).total > 0.05 * self.left:
            return []
        log.info("Measuring whether more data would help, on parts of train.")
        points = []
        for corpus in (self.part(0.25), self.part(0.5), self.corpus):
            for outcome in finished(self.run([trial], corpus, listed=False)):
                points.append({"examples": len(corpus.train), "dev": round(outcome.dev or 0, 2)})
        return points

    def skip(self, name: str) -> None:
        self.outcomes.append(
            Outcome(name, status="skipped", reason="the budget left no time for it")
        )

    def available(self, encoders: Sequence[Encoder]) -> list[Trial]:
        """Downloads come first, and don't count against the budget."""
        trials = []
        for encoder in encoders:
            started = time.monotonic()
            try:
                trials.append(replace(self.base, encoder=encoder).pinned())
            except GlotfitError as error:
                self.outcomes.append(failure(encoder.name, error))
            self.deadline += time.monotonic() - started
        return trials

    def choose_sources(self, added: dict[str, list[Example]], trials: Sequence[Trial]) -> None:
        """Keep the added corpora that raise the dev score of the quickest multilingual encoder."""
        if not self.corpus.train:
            self.corpus = with_added(self.corpus, added)
            return
        multilingual = [one for one in trials if one.encoder and not one.encoder.languages]
        probe = self.baseline(quick_baseline(self.corpus.task))
        if multilingual:
            cheapest = replace(min(multilingual, key=self.cost), screening=True)
            if (len(added) + 2) * self.cost(
                cheapest, with_added(self.corpus, added)
            ) < self.left / 2:
                probe = cheapest
        mixes = [(), *((name,) for name in added)]

        def dev(mix: tuple[str, ...]) -> float:
            corpus = with_added(self.corpus, {name: added[name] for name in mix})
            return self.run([probe], corpus, listed=False)[0].dev or 0

        scores = {mix: dev(mix) for mix in mixes}
        if len(helping := tuple(name for name in added if scores[name,] > scores[()])) > 1:
            scores[helping] = dev(helping)
        best = max(scores, key=scores.__getitem__)
        for name in added:
            self.say(
                f"--also {name} is {'kept' if name in best else 'left out'}: {probe.name} scores "
                f"{scores[name,]:.2f} on dev with it and {scores[()]:.2f} without."
            )
        self.corpus = with_added(self.corpus, {name: added[name] for name in best})

    def train_all(self, trials: Sequence[Trial], seeds: int) -> list[Outcome]:
        runs = [replace(trial, seed=trial.seed + more) for trial in trials for more in range(seeds)]
        if runs and self.deadline == math.inf:
            log.info(
                f"Expected time for the encoders: about {duration(sum(map(self.cost, runs)))}."
            )
        return self.run(runs)

    def screen(self, trials: Sequence[Trial]) -> list[Trial]:
        """The leaders after a short run each; all of them where that would save no time."""
        share = max(SCREEN_SHARE, SCREEN_LEAST / len(self.corpus.train))
        if len(trials) < 2 or share > 0.5:
            return list(trials)
        # The steps go to new examples and not to repeats, so that dev is scored less often.
        passes = share * (trials[0].adapted(self.corpus).epochs or 1)
        epochs = math.ceil(passes)
        corpus = self.part(passes / epochs).with_splits(
            dev=sample(self.corpus.dev, self.corpus.task, SCREEN_DEV)
        )
        short = [
            replace(one, screening=True, recipe=one.recipe.changed(epochs=epochs)) for one in trials
        ]
        seconds = sum(self.cost(one, corpus) for one in short)
        if seconds > self.left / 5:
            return list(trials)
        longest = duration(seconds + sum(sorted(map(self.cost, trials))[-2:]))
        log.info(
            f"Screening {len(trials)} encoders. Expected time with the leaders: about {longest}."
        )
        ranked = finished(self.run(short, corpus))
        by_name = {trial.name: trial for trial in trials}
        return [
            by_name[one.name]
            for one in ranked[:2]
            if (ranked[0].dev or 0) - (one.dev or 0) < MARGIN
        ]
