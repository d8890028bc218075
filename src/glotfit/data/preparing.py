"""From what the user names to the three splits that every system shares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from glotfit.console import log
from glotfit.data import checks, mixing, splitting
from glotfit.data.corpus import (
    Corpus,
    check_label_count,
    is_path,
    locate,
    read_corpus,
    rename_labels,
    usable,
)
from glotfit.data.example import Example, copy_key
from glotfit.data.options import Layout, ReadOptions
from glotfit.errors import GlotfitError


@dataclass(frozen=True)
class DataSpec:
    """Where the data is, and how to read and mix it."""

    data: Any
    dev: Any = None
    test: Any = None
    task: str | None = None
    text: str | None = None
    label: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    polarity: bool = False
    also: Sequence[Any] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    drop_unlabelled: bool = False
    drop: Sequence[str] = ()  # labels, or rows as COLUMN=VALUE
    drop_copies: bool = False
    train_size: int | None = None
    like: Layout | None = None

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(
            self.task,
            self.text,
            self.label,
            self.sheet,
            self.encoding,
            self.polarity,
            self.like,
            tuple(rule for rule in self.drop if "=" in rule),
        )


def name_of(data: Any) -> str:
    return str(data) if is_path(data) else "the data"


def read(spec: DataSpec) -> Corpus:
    """The splits as the files have them."""
    parts = locate(spec.data, spec.dev, spec.test)
    corpus = usable(read_corpus(parts, spec.options, name_of(spec.data)))
    log.info(f"Read {corpus.name}: {corpus.layout.describe()}.")
    for split, sources in parts.items():
        if len(sources) > 1:
            log.info(f"{split} is {len(sources)} files, from {Path(sources[0]).name} on.")
    return corpus


def prepare(spec: DataSpec) -> tuple[Corpus, dict[str, list[Example]]]:
    """The corpus with all three splits, and the rows that each --also source offers."""
    corpus = filtered(read(spec), spec)
    checks.check(corpus)
    if corpus.train:
        corpus = splitting.complete(corpus)
        if spec.drop or spec.drop_copies:
            corpus.held_out["filters"] = {"drop": list(spec.drop), "drop_copies": spec.drop_copies}
    elif not spec.also or not corpus.test:
        raise GlotfitError(f"{corpus.name} has no training split. Name its file, or give --also.")
    labels = sorted(corpus.label_counts("train"))
    if spec.train_size is not None:
        if spec.train_size < 0 or (spec.train_size == 0 and not spec.also):
            raise GlotfitError("--train-size must be above 0, or 0 with --also for zero-shot.")
        corpus = corpus.with_splits(
            train=splitting.sample(corpus.train, corpus.task, spec.train_size)
        )

    added = {}
    # With no training rows, held-out labels show near matches but must not choose the classes.
    spellings = labels or sorted(corpus.label_counts("dev") + corpus.label_counts("test"))
    for number, data in enumerate(spec.also, 1):
        options = ReadOptions(encoding=spec.encoding, like=corpus.layout)
        name = str(data) if is_path(data) else f"also {number}"
        source = usable(read_corpus(locate(data), options, name), spec.drop_unlabelled)
        source.findings.warn()
        rows = mixing.added_rows(corpus, source, spellings, spec.label_map, closed=bool(labels))
        added[source.name] = (
            mixing.without_unlabelled(rows, corpus.task) if spec.drop_unlabelled else rows
        )
    if not corpus.dev:
        corpus, added = _dev_from_added(corpus, added)
    _require_classes(with_added(corpus, added))
    corpus.findings.warn()
    sizes = ", ".join(
        f"{len(corpus.splits.get(name, ())):,} {name}" for name in ("train", "dev", "test")
    )
    extra = f"; {sum(map(len, added.values())):,} added" if added else ""
    log.info(f"Examples: {sizes}{extra}.")
    return corpus, added


def with_added(corpus: Corpus, added: Mapping[str, list[Example]]) -> Corpus:
    """A larger corpus gets fewer epochs, so the user's own rows repeat to be seen as often."""
    others = [row for rows in added.values() for row in rows]
    repeats = round(math.sqrt(1 + len(others) / max(len(corpus.train), 1)))
    return corpus.with_splits(train=corpus.train * repeats + others)


def _dev_from_added(
    corpus: Corpus, added: dict[str, list[Example]]
) -> tuple[Corpus, dict[str, list[Example]]]:
    pool = with_added(corpus, added).train
    dev = [
        pool[row] for row in splitting.assign(pool, corpus.task, {"train": 0.9, "dev": 0.1})["dev"]
    ]
    taken = set(map(id, dev))
    rest = {name: [row for row in rows if id(row) not in taken] for name, rows in added.items()}
    return corpus.with_splits(dev=dev), rest


def filtered(corpus: Corpus, spec: DataSpec) -> Corpus:
    known = {label for split in corpus.splits for label in corpus.label_counts(split)}
    dropped = {label: "" for label in spec.drop if "=" not in label}
    if unknown := sorted(set(dropped) - known):
        nearest = ", ".join(get_close_matches(unknown[0], known, n=5, cutoff=0))
        raise GlotfitError(
            f"{corpus.name} has no label {unknown[0]!r} to drop. The nearest are: {nearest}."
        )
    splits = {}
    for name, rows in corpus.splits.items():
        if spec.drop_copies:
            rows = list({copy_key(row.text): row for row in reversed(rows)}.values())[::-1]
        if dropped:
            rows = [rename_labels(row, dropped) for row in rows]
        if corpus.task == "classify":
            rows = mixing.without_unlabelled(rows, corpus.task)
        splits[name] = rows
    return replace(corpus, splits=splits)


def _require_classes(corpus: Corpus) -> None:
    labels = corpus.label_counts("train")
    if not labels:
        raise GlotfitError(f"{corpus.name} has no labels in its training split.")
    check_label_count(corpus.name, len(labels))
    answers = {tuple(sorted(row.labels)) for row in corpus.train}
    if len(labels) == 1 and corpus.task != "ner" and len(answers) == 1:
        raise GlotfitError(
            f"{corpus.name} has only one class, {next(iter(labels))!r}. A model needs at least "
            "two. Add examples of another, or name another column with --label."
        )
