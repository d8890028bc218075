"""`study`: a grid of experiments, to tables."""

import glob
import os
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from glotfit import __version__
from glotfit.api.compare import REPORT, RESULTS, check_out
from glotfit.api.evaluate import tally_output
from glotfit.api.options import command_line
from glotfit.baselines import check_baseline
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.data.options import Layout
from glotfit.data.preparing import prepare, with_added
from glotfit.encoders import download
from glotfit.errors import GlotfitError
from glotfit.folders import workspace, write_json, write_text
from glotfit.report import tables
from glotfit.report.page import write_study
from glotfit.runtime.folder import FORMAT
from glotfit.study import statistics
from glotfit.study.cluster import executor
from glotfit.study.spec import Cell, Study, describe
from glotfit.study.speed import estimate
from glotfit.study.store import Order, Store
from glotfit.study.trial import Outcome, Trial
from glotfit.study.verdict import kind_of, spread, stored_test
from glotfit.tasks.measure import Measure, Tally


def run_study(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    only: Sequence[str] | str = (),
    data_dir: str | os.PathLike[str] | None = None,
    ray: str | None = None,
) -> dict[str, Any]:
    """Run the cells that match `only`, or all, and write the tables of every finished cell."""
    study = Study(Path(file), Path(data_dir) if data_dir else None)
    only = [only] if isinstance(only, str) else list(only)
    for pattern in only:
        if not any(fnmatchcase(cell.name, pattern) for cell in study.cells):
            raise GlotfitError(
                f"--only {pattern} matches no cell. They are named like {study.cells[0].name}."
            )
    wanted = [c for c in study.cells if not only or any(fnmatchcase(c.name, p) for p in only)]
    if out is None and not dry_run:
        raise GlotfitError("Name a folder for the results with --out.")
    corpora = _read_corpora(study)
    if out is None or dry_run:
        return {"trials": [line for cell in wanted for line in _plan(cell, corpora[cell.name])]}

    target = Path(out).resolve()
    check_out(target, tables.FILES)
    with workspace(target) as work, executor(ray) as run_trials:
        store = Store(target, work, run_trials)
        store.create()
        ready = [
            (cell, corpus)
            for cell in study.cells
            if isinstance(corpus := corpora[cell.name], Corpus)
        ]
        runs = _run_cells(store, ready, {cell.name for cell in wanted})
        cells, tallies = {}, {}
        for cell in study.cells:
            cells[cell.name], tallies[cell.name] = _result(
                cell, corpora[cell.name], runs.get(cell.name), store
            )
            if cells[cell.name]["status"] != "done":
                options = {"data_dir": data_dir, "only": [glob.escape(cell.name)]}
                cells[cell.name]["command"] = command_line("study", file, out, options)
        results = {
            "format": FORMAT,
            "glotfit": __version__,
            "title": study.file.title or Path(file).stem,
            "command": command_line("study", file, out, {"data_dir": data_dir, "only": only}),
            "tables": [_table(study, table, cells, tallies) for table in study.file.tables],
        }
        write_json(target / RESULTS, results)
        for name, render in tables.FILES.items():
            write_text(target / name, render(results))
        write_study(target / REPORT, results)
    return results


def _read_corpora(study: Study) -> dict[str, Corpus | str]:
    """Each cell's corpus, or why it can't be had. Mistakes that need the data show here."""
    read: dict[str, Corpus | str] = {}
    metrics = {table.name: table.metrics for table in study.file.tables}
    corpora = {}
    for cell in study.cells:
        paths = zip([cell.data.data, *cell.data.also], cell.corpora, strict=True)
        if absent := [
            f"{path} is missing. {entry.source}".strip()
            for path, entry in paths
            if not path.exists()
        ]:
            read[repr(cell.data)] = absent[0]
        elif repr(cell.data) not in read:
            try:
                read[repr(cell.data)] = with_added(*prepare(cell.data))
            except GlotfitError as error:
                read[repr(cell.data)] = str(error)
        corpus = corpora[cell.name] = read[repr(cell.data)]
        try:
            for metric in [cell.metric, *metrics[cell.table]] if isinstance(corpus, Corpus) else ():
                Measure.of(corpus, metric)  # type: ignore[arg-type]
            for _, trial in cell.choices:
                if trial.baseline and isinstance(corpus, Corpus):
                    check_baseline(trial.baseline, corpus.task)
        except GlotfitError as error:
            raise GlotfitError(f"{study.path}, at the cell {cell.name}: {error}") from None
    return corpora


def _plan(cell: Cell, corpus: Corpus | str) -> list[dict[str, Any]]:
    line = {"cell": cell.name, "note": ""}
    if isinstance(corpus, str):
        line["note"] = "corpus not read: the time is a guess"
        rows = [
            Example("x" * entry.characters) for entry in cell.corpora for _ in range(entry.examples)
        ]
        held = rows[: cell.corpora[0].examples // 7]
        task = cell.corpora[0].task or "classify"
        corpus = Corpus("", Layout(task), {"train": rows, "dev": held, "test": held})
    if cell.predictions:
        return [
            line | {"system": cell.predictions.name, "settings": "predictions", "seconds": None}
        ]
    runs = [(describe(pick | {"seed": cell.seeds[0]}), trial) for pick, trial in cell.choices]
    chosen = "as chosen, " * (len(runs) > 1)
    runs += [(f"{chosen}seed={seed}", runs[0][1]) for seed in cell.seeds[1:]]
    return [
        line
        | {"system": trial.name, "settings": settings, "seconds": estimate(trial, corpus).total}
        for settings, trial in runs
    ]


Runs = tuple[dict[str, Any], list[Outcome | None]]  # the chosen settings, and a run for each seed


def _run_cells(store: Store, cells: list[tuple[Cell, Corpus]], wanted: set[str]) -> dict[str, Runs]:
    """The first seed runs every choice; the other seeds run the one that dev picks."""

    def outcomes(orders: list[tuple[Cell, Order]]) -> list[Outcome | None]:
        ran = iter(store.run([order for cell, order in orders if cell.name in wanted]))
        return [
            next(ran) if cell.name in wanted else _stored(store, order) for cell, order in orders
        ]

    def order(cell: Cell, corpus: Corpus, trial: Trial, seed: int) -> tuple[Cell, Order]:
        return cell, Order(replace(trial, seed=seed), corpus)

    first = iter(
        outcomes([order(c, corpus, t, c.seeds[0]) for c, corpus in cells for _, t in c.choices])
    )
    runs: dict[str, Runs] = {}
    more = []
    for cell, corpus in cells:
        tried = [(pick, trial, next(first)) for pick, trial in cell.choices]
        if done := [(pick, trial, outcome) for pick, trial, outcome in tried if outcome]:
            if len(done) == len(tried):
                pick, trial, best = max(
                    done, key=lambda run: -1 if run[2].dev is None else run[2].dev
                )
                runs[cell.name] = pick, [best]
                more += [order(cell, corpus, trial, seed) for seed in cell.seeds[1:]]
    for (cell, _), outcome in zip(more, outcomes(more), strict=True):
        runs[cell.name][1].append(outcome)
    return runs


def _stored(store: Store, order: Order) -> Outcome | None:
    if order.trial.encoder and not download.cached(order.trial.encoder):
        return None
    try:
        return store.get(order.trial.pinned().key(order.corpus))
    except GlotfitError:
        return None


def _result(
    cell: Cell, corpus: Corpus | str, runs: Runs | None, store: Store
) -> tuple[dict[str, Any], Tally | None]:
    result: dict[str, Any] = {"published": cell.published}
    if isinstance(corpus, str):
        return result | {"status": "unavailable", "reason": corpus}, None
    measure = Measure.of(corpus, cell.metric)
    if cell.predictions:
        try:
            truth = Corpus(corpus.name, corpus.layout, {"test": corpus.test})
            tallies = [tally_output(truth, cell.predictions, cell.metric, False, None)[0]]
        except GlotfitError as error:
            return result | {"status": "unavailable", "reason": str(error)}, None
        result["kind"] = "baseline"
    else:
        outcomes = [outcome for outcome in runs[1] if outcome] if runs else []
        if not runs or len(outcomes) < len(cell.seeds):
            return result | {"status": "not run", "reason": ""}, None
        if failed := [outcome for outcome in outcomes if outcome.dev is None]:
            reason = failed[0].reason + f" ({len(failed)} of {len(outcomes)} seeds)" * (
                len(outcomes) > 1
            )
            return result | {
                "status": "unavailable" if failed[0].unavailable else "failed",
                "reason": reason,
            }, None
        tallies = [stored_test(store.model(outcome), corpus, measure) for outcome in outcomes]
        result |= {
            "kind": kind_of(outcomes[0]),
            "chosen": runs[0],
            "dev": spread([outcome.dev or 0 for outcome in outcomes]),
            "seconds": round(sum(outcome.seconds for outcome in outcomes) / len(outcomes), 1),
            "trials": [outcome.key for outcome in outcomes],
        }
    pooled = statistics.pooled(tallies)
    return result | {
        "status": "done",
        "metric": measure.metric,
        "test": round(pooled.score, 2),
        "interval": statistics.interval(pooled),
        "metrics": {
            name: spread([tally.metrics[name] for tally in tallies]) for name in pooled.metrics
        },
    }, pooled


def _table(
    study: Study, table: Any, cells: dict[str, Any], tallies: dict[str, Tally | None]
) -> dict[str, Any]:
    own = [cell for cell in study.cells if cell.table == table.name]
    columns = list(dict.fromkeys(cell.column for cell in own))
    leaders = {}
    for column in columns:
        # Only systems that were chosen on one dev set and scored on one test set can be ranked.
        done = [cell for cell in own if cell.column == column and tallies[cell.name]]
        ranked = sorted(
            (c for c in done if "dev" in cells[c.name]), key=lambda c: -cells[c.name]["dev"]["mean"]
        )
        if not ranked or any(
            c.corpora[0] != done[0].corpora[0] or c.metric != done[0].metric for c in done
        ):
            continue
        leaders[column], others = ranked[0].row, [cell for cell in done if cell is not ranked[0]]
        p_values = [
            statistics.p_value(tallies[ranked[0].name], tallies[cell.name]) for cell in others
        ]  # type: ignore[arg-type]
        for cell, p_value in zip(others, statistics.holm(p_values), strict=True):
            cells[cell.name] |= {
                "p_value": round(p_value, 4),
                "differs": p_value < statistics.LEVEL,
            }
    return {
        "name": table.name,
        "title": table.title,
        "metrics": table.metrics,
        "columns": columns,
        "leaders": leaders,
        "notes": list(
            dict.fromkeys(entry.note for cell in own for entry in cell.corpora if entry.note)
        ),
        "rows": [
            {
                "name": row,
                "cells": {cell.column: cells[cell.name] for cell in own if cell.row == row},
            }
            for row in dict.fromkeys(cell.row for cell in own)
        ],
    }
