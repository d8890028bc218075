"""`study`: a grid of experiments, to tables."""

import glob
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from glotfit.api.compare import REPORT, RESULTS, check_out
from glotfit.api.options import command_line
from glotfit.api.score import tally_output
from glotfit.data.corpus import Corpus
from glotfit.errors import GlotfitError
from glotfit.folders import workspace, write_json, write_text
from glotfit.report import tables
from glotfit.report.page import write_study
from glotfit.runtime.folder import FORMAT
from glotfit.study import statistics
from glotfit.study.cluster import executor
from glotfit.study.grid import Runs, plan_cell, read_corpora, run_cells
from glotfit.study.spec import Cell, Study
from glotfit.study.store import Store
from glotfit.study.verdict import kind_of, spread, stored_test
from glotfit.tasks.measure import Measure, Tally
from glotfit.version import __version__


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
    corpora = read_corpora(study)
    if out is None or dry_run:
        return {"trials": [line for cell in wanted for line in plan_cell(cell, corpora[cell.name])]}

    target = Path(out).resolve()
    check_out(target, list(tables.FILES))
    with workspace(target) as work, executor(ray) as run_trials:
        store = Store(target, work, run_trials)
        store.create()
        ready = [
            (cell, corpus)
            for cell in study.cells
            if isinstance(corpus := corpora[cell.name], Corpus)
        ]
        runs = run_cells(store, ready, {cell.name for cell in wanted})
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
    study: Study, table: Any, cells: dict[str, Any], tallies: dict[str, Any]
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
        ]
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
