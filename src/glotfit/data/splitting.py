"""Cutting the splits that a corpus lacks."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from glotfit.data.corpus import Corpus
from glotfit.data.example import TEXT_TASKS, Example, copy_key, digest
from glotfit.errors import GlotfitError

# The same for every training seed, so that runs on one file can be compared.
SPLIT_SEED = 0
BLOCK_SENTENCES = 10


def texts_digest(examples: Sequence[Example]) -> str:
    """The same for a file whose rows were sorted, or whose labels were corrected."""
    return digest(sorted(copy_key(example.text) for example in examples))


def text_keys(examples: Sequence[Example]) -> list[int]:
    """Each row's place among the sorted texts, which is how a model remembers its split."""
    order = sorted(range(len(examples)), key=lambda row: copy_key(examples[row].text))
    keys = [0] * len(order)
    for place, row in enumerate(order):
        keys[row] = place
    return keys


def complete(corpus: Corpus) -> Corpus:
    """Cut dev and test from train where they are missing: 70/10/20, or 80/10/10 for words."""
    wanted = {"dev": 0.1, "test": 0.2 if corpus.task in TEXT_TASKS else 0.1}
    shares = {name: share for name, share in wanted.items() if name not in corpus.splits}
    if not shares:
        return corpus
    pool = corpus.train
    cut = assign(pool, corpus.task, {"train": 1 - sum(shares.values()), **shares})
    if not all(cut.values()):
        raise GlotfitError(
            f"{corpus.name} has too few distinct examples ({len(pool)} rows) to hold some out for "
            f"{' and '.join(shares)}. Add more, or name files with --dev and --test."
        )
    keys = text_keys(pool)
    held = "test" if "test" in shares else "dev"
    splits = corpus.splits | {name: [pool[row] for row in rows] for name, rows in cut.items()}
    return replace(
        corpus,
        splits={name: splits[name] for name in ("train", "dev", "test")},
        held_out={
            "texts": texts_digest(pool),
            "split": held,
            "rows": sorted(keys[row] for row in cut[held]),
        },
    )


def sample(examples: list[Example], task: str, size: int, seed: int = SPLIT_SEED) -> list[Example]:
    """About `size` examples, in their order, with the labels in proportion."""
    if size >= len(examples):
        return examples
    if size == 0:
        return []
    share = size / len(examples)
    plain = [replace(example, document="") for example in examples]  # documents are too coarse
    rows = assign(plain, task, {"kept": share, "rest": 1 - share}, seed)["kept"]
    return [examples[row] for row in rows]


def assign(
    examples: Sequence[Example], task: str, shares: dict[str, float], seed: int = SPLIT_SEED
) -> dict[str, list[int]]:
    """Deal whole groups of rows to the part that is furthest below its share."""
    groups = _groups(examples, task, len(shares))
    random.Random(seed).shuffle(groups)
    strata: dict[str, list[list[int]]] = defaultdict(list)
    counts = Counter(label for example in examples for label in example.labels)
    for group in groups:
        labels = {label for row in group for label in examples[row].labels}
        strata[min(labels, key=lambda label: (counts[label], label), default="")].append(group)

    first = next(iter(shares))
    parts: dict[str, list[list[int]]] = {name: [] for name in shares}
    sizes = dict.fromkeys(shares, 0)
    for label in sorted(strata):
        for position, group in enumerate(strata[label]):
            total = sum(sizes.values()) + len(group)
            name = max(shares, key=lambda name: shares[name] * total - sizes[name])
            name = first if position == 0 else name  # so that every label is learned
            parts[name].append(group)
            sizes[name] += len(group)
    for name in shares:
        if not parts[name] and len(parts[first]) > max(len(strata), 1):
            parts[first].sort(key=len, reverse=True)
            parts[name].append(parts[first].pop())
    return {name: sorted(row for group in part for row in group) for name, part in parts.items()}


def _groups(examples: Sequence[Example], task: str, parts: int) -> list[list[int]]:
    """Rows that must stay together: copies of a text, or a document's sentences."""
    keys: list[Hashable] = [example.document for example in examples]
    if task in TEXT_TASKS:
        keys = [copy_key(example.text) for example in examples]
    elif len(set(keys)) < parts:
        size = max(1, min(BLOCK_SENTENCES, len(examples) // 100))
        blocks: dict[str, int] = {}
        keys = [blocks.setdefault(copy_key(e.text), row // size) for row, e in enumerate(examples)]
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return list(groups.values())
