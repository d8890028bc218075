"""A corpus: the splits of a file, a folder or Python data, all read the same way."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from glotfit.data.example import TEXT_TASKS, Example, content_digest
from glotfit.data.files import MAX_LABELS, ending
from glotfit.data.findings import Findings
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.reading import DATA_ENDINGS, read_examples
from glotfit.data.table import fold
from glotfit.errors import GlotfitError

SPLITS = ("train", "dev", "test")
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "valid", "validation", "val", "devel", "development", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testb"), "test"),
}
_NOT_DATA = re.compile(r"[.~]|(licen[cs]e|readme|citation|stats)\b", re.IGNORECASE)


@dataclass
class Corpus:
    name: str
    layout: Layout
    splits: dict[str, list[Example]]
    findings: Findings = field(default_factory=Findings)
    # For rows that glotfit held out: a digest of the file's texts, the split, and their positions.
    held_out: dict[str, Any] = field(default_factory=dict)

    @property
    def task(self) -> str:
        return self.layout.task

    @property
    def train(self) -> list[Example]:
        return self.splits.get("train", [])

    @property
    def dev(self) -> list[Example]:
        return self.splits.get("dev", [])

    @property
    def test(self) -> list[Example]:
        return self.splits.get("test", [])

    @property
    def facts(self) -> dict[str, Any]:
        """Its name and sizes, without the path and without repeats."""
        sizes = {split: len(set(map(id, rows))) for split, rows in self.splits.items()}
        return {"name": Path(self.name).name, **sizes}

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a model may see: train and dev."""
        return content_digest(self.train) + content_digest(self.dev)

    def with_splits(self, **splits: list[Example]) -> Corpus:
        return replace(self, splits=self.splits | splits)

    def label_counts(self, split: str) -> Counter[str]:
        """For tagging, a label is a column and its tag, as `upos=NOUN`."""
        return Counter(label for one in self.splits.get(split, ()) for label in self.labels_of(one))

    def labels_of(self, example: Example) -> list[str]:
        if self.task != "tag":
            return list(example.label_names())
        columns = self.layout.labels
        return [f"{name}={tag}" for name in columns for tag in example.tags.get(name, ())]


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _data_files(folder: Path) -> list[Path]:
    found = [path for path in sorted(folder.rglob("*")) if not _NOT_DATA.match(path.name)]
    return [path for path in found if path.is_file() and ending(path) in DATA_ENDINGS]


def _split_of(path: Path) -> str | None:
    words = re.findall("[a-z]+", path.name.lower())
    return next((_SPLIT_NAMES[word] for word in reversed(words) if word in _SPLIT_NAMES), None)


def _folder_splits(folder: Path) -> dict[str, list[Any]]:
    named: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if (split := _split_of(path)) and not _NOT_DATA.match(path.name):
            named[split].append(path)
    splits: dict[str, list[Any]] = {}
    for split, paths in named.items():
        # Beside train.csv, a train_old.csv is no part of the split.
        exact = [path for path in paths if path.name.lower().split(".")[0] in _SPLIT_NAMES]
        if len(exact) > 1:
            listed = " and ".join(path.name for path in exact)
            raise GlotfitError(f"{folder} has {listed}. Keep one, or name the files outright.")
        paths = exact or [path for path in paths if path.is_dir() or ending(path) in DATA_ENDINGS]
        if files := [f for path in paths for f in (_data_files(path) if path.is_dir() else [path])]:
            splits[split] = files
    if splits:
        return splits
    files = [path for path in _data_files(folder) if path.parent == folder]
    if len(files) == 1 or (files and all(ending(path).startswith(".conll") for path in files)):
        return {"train": files}
    raise GlotfitError(
        f"{folder} has no files or subfolders named train, dev or test. Name the file to read."
    )


def locate(data: Any, dev: Any = None, test: Any = None) -> dict[str, list[Any]]:
    """Each split's files or frames."""
    if is_path(data):
        found = _folder_splits(Path(data)) if Path(data).is_dir() else {"train": [Path(data)]}
    elif isinstance(data, Mapping) and data and set(data) <= set(_SPLIT_NAMES):
        found = {_SPLIT_NAMES[name]: _parts(part) for name, part in data.items()}
    else:
        found = {"train": [data]}
    found |= {
        name: _parts(part) for name, part in (("dev", dev), ("test", test)) if part is not None
    }
    return {split: found[split] for split in SPLITS if split in found}


def _parts(data: Any) -> list[Any]:
    if not is_path(data):
        return [data]
    return _data_files(Path(data)) if Path(data).is_dir() else [Path(data)]


def read_corpus(parts: Mapping[str, list[Any]], options: ReadOptions, name: str) -> Corpus:
    findings = Findings()
    splits: dict[str, list[Example]] = {}
    layout = None
    for split, sources in parts.items():
        for source in sources:
            examples, found = read_examples(source, options, findings, split)
            layout = layout or found
            options = replace(options, like=layout)
            if layout.task == "tag":
                _name_columns(examples, found, layout.labels)
            splits.setdefault(split, []).extend(examples)
    if layout is None:
        raise GlotfitError(f"{name} holds no data files.")
    corpus = Corpus(name, layout, splits, findings)
    merge_spellings(corpus)
    return corpus


def _name_columns(examples: list[Example], found: Layout, names: tuple[str, ...]) -> None:
    """Give every example every column, under the names that the corpus goes by."""
    alias = found.labels[0] if len(found.labels) == len(names) == 1 else None
    if not alias and not set(names) <= set(found.labels):
        raise GlotfitError(f"{examples[0].source} must have the columns {', '.join(names)}.")
    for example in examples:
        blank = ["_"] * len(example.words)
        named = {name: example.tags.get(alias or name, blank) for name in names}
        example.tags = {**example.tags, **named}


def follow_columns(corpus: Corpus, names: tuple[str, ...]) -> None:
    """Have a tagged corpus go by another's column names."""
    if corpus.task == "tag":
        for examples in corpus.splits.values():
            _name_columns(examples, corpus.layout, names)
        corpus.layout = replace(corpus.layout, labels=names)


def usable(corpus: Corpus, unlabelled_go_later: bool = False) -> Corpus:
    """Leave out the rows that nothing can be learned from or scored on, and say so."""

    def keep(example: Example) -> bool:
        if not example.text.strip() and not example.words:
            corpus.findings.add("empty_text", example.place())
            return False
        if corpus.task in TEXT_TASKS and not example.labels:
            kept = corpus.task == "multilabel"
            stays = kept and not unlabelled_go_later
            corpus.findings.add("empty_label_set" if stays else "no_label", example.place())
            return kept
        return True

    splits = {name: list(filter(keep, examples)) for name, examples in corpus.splits.items()}
    if empty := [name for name, examples in splits.items() if not examples]:
        raise GlotfitError(f"{corpus.name}: no {empty[0]} row has both a text and a label.")
    return replace(corpus, splits=splits)


def rename_labels(example: Example, names: Mapping[str, str]) -> Example:
    """Map labels to others; one mapped to the empty string is dropped."""
    labels = dict.fromkeys(new for old in example.labels if (new := names.get(old, old)))
    entities = [
        entity._replace(label=new)
        for entity in example.entities
        if (new := names.get(entity.label, entity.label))
    ]
    return replace(example, labels=tuple(labels), entities=entities)


def check_label_count(name: str, count: int) -> None:
    if count > MAX_LABELS:
        raise GlotfitError(
            f"{name} has {count:,} labels, over the limit of {MAX_LABELS:,}. "
            "If that is the wrong column, name the right one with --label."
        )


def merge_spellings(corpus: Corpus, known: tuple[str, ...] = ()) -> None:
    """Spell each label one way: as in `known`, or else as the earliest split most often does."""
    if corpus.task == "tag":
        return  # case is meaning in tag sets: Vietnamese has both Nb and NB
    chosen = {fold(label): label for label in known}
    for split, examples in corpus.splits.items():
        counts = corpus.label_counts(split)
        check_label_count(corpus.name, len(counts))
        names = {
            label: spelling
            for label, _ in counts.most_common()
            if (spelling := chosen.setdefault(fold(label), " ".join(label.split()))) != label
        }
        for index, example in enumerate(examples if names else ()):
            if changed := [label for label in example.label_names() if label in names]:
                detail = f"{changed[0]!r} as {names[changed[0]]!r}"
                corpus.findings.add("label_spelling", example.place(), detail)
                examples[index] = rename_labels(example, names)
