"""`compare`: baselines and encoders on the same splits."""

import math
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from glotfit.api.evaluate import figures
from glotfit.api.options import command_line, data_spec, names, seconds, whole_number
from glotfit.baselines import TRIVIAL, check_baseline
from glotfit.data.corpus import Corpus
from glotfit.data.preparing import prepare
from glotfit.encoders import catalogue
from glotfit.errors import GlotfitError
from glotfit.folders import publish, refuse_foreign, workspace, write_json
from glotfit.report.card import describe
from glotfit.report.page import write_comparison
from glotfit.runtime.folder import FORMAT, check_replaceable, read_manifest
from glotfit.study import statistics
from glotfit.study.blend import blend, pick_winner
from glotfit.study.budget import spend
from glotfit.study.cluster import executor
from glotfit.study.mistakes import review
from glotfit.study.planner import Planner, finished
from glotfit.study.store import TRIALS, Store
from glotfit.study.trial import Outcome, Trial
from glotfit.study.verdict import Entry, judge_all
from glotfit.tasks import load_task
from glotfit.tasks.base import Task
from glotfit.tasks.measure import Measure
from glotfit.training.recipes import Recipe, make_recipe
from glotfit.version import __version__

RESULTS, REPORT = "results.json", "report.html"
_ORDER = ("trained", "screened", "skipped", "failed")


def check_out(out: Path, ours: Sequence[str]) -> None:
    leftovers = [path.name for path in out.glob(".*.partial")]
    refuse_foreign(out, [TRIALS, RESULTS, REPORT, *ours, *leftovers] if Store.is_in(out) else ())


def compare(
    data: Any,
    out: str | os.PathLike[str],
    *,
    encoders: Sequence[str] | str | None = None,
    baselines: Sequence[str] | str | None = None,
    language: str | None = None,
    budget: str | float | None = None,
    recipe: str | Recipe = "default",
    seed: int = 0,
    seeds: int = 1,
    metric: str | None = None,
    ray: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write `model`, `results.json` and `report.html` into `out`, and return the results."""
    started = time.monotonic()
    given = {"encoders": encoders, "baselines": baselines, "language": language, "budget": budget}
    given |= {"recipe": recipe, "seed": seed, "seeds": seeds, "metric": metric}  # type: ignore[dict-item]
    command = command_line("compare", data, out, given | options)
    allowed = math.inf if budget is None else seconds(budget)
    spec = data_spec(data, options)
    base = Trial(
        recipe=make_recipe(recipe, **options), seed=whole_number("--seed", seed, 0), metric=metric
    )
    whole_number("--seeds", seeds, 1)
    candidates = _candidates(encoders, language)
    target = Path(out).resolve()
    check_out(target, ["model"])
    check_replaceable(target / "model")

    with workspace(target, target / "model") as work, executor(ray) as run_trials:
        corpus, added = prepare(spec)
        measure = Measure.of(corpus, metric)
        for name in names(baselines):
            check_baseline(name, corpus.task)
        planner = Planner(corpus, Store(target, work, run_trials), base, started + allowed)
        trials = planner.available(candidates)
        if added:
            planner.choose_sources(added, trials)
        planner.baselines(names(baselines))
        learning_curve = planner.learning_curve()
        if budget is None:
            planner.train_all(trials if encoders is not None else planner.screen(trials), seeds)
        else:
            spend(planner, allowed, trials, seeds, may_grow=encoders is None)
        results = _conclude(planner, measure, seeds, target, work)
        results |= {
            "learning_curve": learning_curve,
            "command": command,
            "budget_seconds": None if budget is None else allowed,
            "seconds": round(time.monotonic() - started, 1),
        }
        write_json(target / RESULTS, results)
        write_comparison(target / REPORT, results)
    return results


def _candidates(
    encoders: Sequence[str] | str | None, language: str | None
) -> list[catalogue.Encoder]:
    """Likeliest winner first, which is the order that a tight budget follows."""
    if encoders is None:
        usual = [one for one in catalogue.for_language(language) if one.languages or one.rank]
        return sorted(usual, key=lambda encoder: encoder.rank or 0)
    found = list({one.source: one for one in map(catalogue.find, names(encoders))}.values())
    taken = [encoder.name for encoder in found]
    return [replace(one, name=one.source) if taken.count(one.name) > 1 else one for one in found]


def _entries(planner: Planner, seeds: int) -> list[Entry]:
    """A row for each system. Runs that differ only in seed share one under --seeds."""
    store, runs = planner.store, defaultdict(list)
    for outcome in {one.key or id(one): one for one in planner.outcomes}.values():
        runs[outcome.name].append(outcome)
    entries = []
    for group in runs.values():
        trained = finished([one for one in group if one.status == "trained"])
        if not trained:
            entries.append(Entry(group[-1]))
        elif seeds > 1:
            others = [(other, store.model(other)) for other in trained[1:]]
            entries.append(Entry(trained[0], store.model(trained[0]), others))
        else:
            for number, one in enumerate(trained, 1):
                named = replace(one, name=f"{one.name} #{number}") if number > 1 else one
                entries.append(Entry(named, store.model(one)))
    return entries


def _conclude(
    planner: Planner, measure: Measure, seeds: int, target: Path, work: Path
) -> dict[str, Any]:
    corpus, store = planner.corpus, planner.store
    entries = _entries(planner, seeds)
    ranked = finished([entry.outcome for entry in entries if entry.folder])
    if not ranked:
        raise GlotfitError(f"No system could be trained: {planner.outcomes[-1].reason}")
    scores = {one.name: store.dev_scores(one) for one in ranked[:5]}
    if blended := blend(ranked, store, corpus, measure, work / "blend"):
        entries.append(Entry(blended[0], work / "blend"))
        scores[blended[0].name] = blended[1]

    def standing(entry: Entry) -> Outcome:
        """Judged by the mean of its seeds, since the best of them flatters it."""
        runs = [entry.outcome, *(other for other, _ in entry.siblings)]
        return replace(entry.outcome, dev=mean(one.dev or 0 for one in runs))

    chosen = pick_winner([standing(entry) for entry in entries if entry.folder])
    winner = next(entry for entry in entries if entry.outcome.name == chosen.name)
    if chosen.name not in scores:
        scores[chosen.name] = store.dev_scores(chosen)
    entries.sort(key=lambda entry: (_ORDER.index(entry.outcome.status), -(entry.outcome.dev or 0)))
    tasks = {entry.outcome.name: _task(entry.folder) for entry in entries if entry.folder}
    _note_weak_results(planner, chosen, ranked)
    ties = _ties(
        chosen.name, {name: (tasks[name], part) for name, part in scores.items()}, corpus, measure
    )
    if ties:
        planner.say(
            f"Dev is too small to separate {chosen.name} from {', '.join(ties)}: they tie there."
        )

    systems, tally = judge_all(entries, winner, corpus, measure)
    test = figures(tally, len(corpus.test))
    shutil.rmtree(work / "model", ignore_errors=True)
    describe(Path(shutil.copytree(str(winner.folder), work / "model")), corpus, test)
    check_replaceable(target / "model")
    publish(work / "model", target / "model", work)
    return {
        "format": FORMAT,
        "glotfit": __version__,
        "winner": chosen.name,
        "task": corpus.task,
        "metric": measure.metric,
        "systems": systems,
        "ties": ties,
        "notes": planner.notes,
        "data": corpus.facts,
        "labels": test["labels"],
        "problems": corpus.findings.as_list(),
        **review(tasks[chosen.name], corpus.dev, scores[chosen.name]),
    }


def _task(folder: Path) -> Task:
    manifest = read_manifest(folder)
    return load_task(manifest["layout"]["task"], manifest["task"])


def _ties(winner: str, systems: dict[str, Any], corpus: Corpus, measure: Measure) -> list[str]:
    tallies = {
        name: measure.decoded(task, corpus.dev, scores) for name, (task, scores) in systems.items()
    }
    best = tallies.pop(winner)
    return [
        name
        for name, tally in tallies.items()
        if statistics.p_value(best, tally) >= statistics.LEVEL
    ]


def _note_weak_results(planner: Planner, winner: Outcome, ranked: Sequence[Outcome]) -> None:
    if winner.name == TRIVIAL:
        planner.say("Every system failed: none beats the trivial baseline, so that is the model.")
    no_encoder = not any("encoder" in outcome.origin for outcome in ranked)
    if no_encoder and any(outcome.status == "skipped" for outcome in planner.outcomes):
        planner.say("The budget was too small for any encoder, so the model is a baseline.")
