"""Adding other corpora to the training split."""

import difflib
import re
from collections.abc import Mapping

from glotfit.data.corpus import Corpus, follow_columns, merge_spellings, rename_labels
from glotfit.data.example import TEXT_TASKS, Example, copy_key
from glotfit.errors import GlotfitError

_NEAR = 0.9


def parse_mapping(pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise GlotfitError(f"--map {bad[0]} must have the form THEIRS=OURS.")
    return dict(pair.split("=", 1) for pair in pairs)


def _skeleton(label: str) -> str:
    return re.sub(r"[\W_]+", "", label.casefold())


def _mapped(label: str, mapping: Mapping[str, str]) -> str:
    """A mapping names whole labels, or a part of `ENTITY#ATTRIBUTE`."""
    if label in mapping:
        return mapping[label]
    return "".join(mapping.get(part, part) for part in re.split("([#:])", label))


def added_rows(
    target: Corpus, source: Corpus, labels: list[str], mapping: Mapping[str, str], closed: bool
) -> list[Example]:
    """The source's training rows, spelled as `labels` and, if `closed`, with no others."""
    if source.task != target.task:
        raise GlotfitError(f"--also {source.name} is {source.task} data, not {target.task}.")
    follow_columns(source, target.layout.labels)
    rows = source.train or [row for rows in source.splits.values() for row in rows]
    if target.task != "tag":
        names = {label: _mapped(label, mapping) for row in rows for label in row.label_names()}
        renamed = [rename_labels(row, names) for row in rows]
        source = Corpus(source.name, source.layout, {"train": renamed}, target.findings)
        merge_spellings(source, tuple(labels))
        rows = _within(source, labels, set(mapping.values()), closed)
    held = {copy_key(example.text) for example in target.dev + target.test}
    kept = []
    for row in rows:
        if copy_key(row.text) in held:
            target.findings.add("added_copies", row.place())
        elif row.labels or target.task != "classify":
            kept.append(row)
    return kept


def _within(source: Corpus, labels: list[str], wanted: set[str], closed: bool) -> list[Example]:
    """Stop at near matches, and drop the labels that the target's task doesn't have."""
    theirs = source.label_counts("train")
    foreign = sorted(set(theirs) - set(labels) - wanted)
    unmatched = {_skeleton(label): label for label in labels if label not in theirs}
    near = {
        label: unmatched[match[0]]
        for label in foreign
        if (match := difflib.get_close_matches(_skeleton(label), unmatched, 1, _NEAR))
    }
    if near:
        options = " ".join(f"--map '{theirs}={ours}'" for theirs, ours in near.items())
        raise GlotfitError(
            f"--also {source.name} has labels that nearly match this corpus's. If they mean the "
            f"same, add: {options}. To keep one apart, map it to itself; to drop it, to nothing."
        )
    if not closed:
        return source.train
    if len(foreign) == len(theirs):
        raise GlotfitError(
            f"--also {source.name} shares no label with this corpus. Match them with "
            f"--map THEIRS=OURS. Theirs: {', '.join(foreign[:10])}. Ours: {', '.join(labels[:10])}."
        )
    for label in foreign:
        source.findings.add("added_only_label", source.name, label)
    dropped = dict.fromkeys(foreign, "")
    return [rename_labels(row, dropped) for row in source.train]


def without_unlabelled(rows: list[Example], task: str) -> list[Example]:
    return [row for row in rows if row.labels or task not in TEXT_TASKS]
