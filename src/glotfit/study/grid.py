"""Reading, planning and running a study's cells."""

from dataclasses import replace
from typing import Any

from glotfit.baselines import check_baseline
from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.data.options import Layout
from glotfit.data.preparing import prepare, with_added
from glotfit.encoders import download
from glotfit.errors import GlotfitError
from glotfit.study.spec import Cell, Study, describe
from glotfit.study.speed import estimate
from glotfit.study.store import Order, Store
from glotfit.study.trial import Outcome, Trial
from glotfit.tasks.measure import Measure


def read_corpora(study: Study) -> dict[str, Corpus | str]:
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


def plan_cell(cell: Cell, corpus: Corpus | str) -> list[dict[str, Any]]:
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


def run_cells(store: Store, cells: list[tuple[Cell, Corpus]], wanted: set[str]) -> dict[str, Runs]:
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
        done = [(pick, trial, outcome) for pick, trial, outcome in tried if outcome]
        if done and len(done) == len(tried):
            pick, trial, best = max(done, key=lambda run: -1 if run[2].dev is None else run[2].dev)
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
