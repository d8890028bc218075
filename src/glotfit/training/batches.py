"""The order in which training sees its examples."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from glotfit.text.windows import Window

JITTER = 0.25
MAX_SUBWORDS = 4096  # in one pass; a larger batch adds up the gradients of several
Unit = list[int]  # the windows that give one text's answer, or one window of words


def units_of(windows: Sequence[Window]) -> list[Unit]:
    return [list(unit) for _, unit in groupby(range(len(windows)), lambda i: windows[i].row)]


def epoch_batches(
    windows: Sequence[Window], units: list[Unit], size: int, seed: int, epoch: int
) -> list[list[Unit]]:
    """Shuffled batches of like length, which keeps attention's grid small."""
    random = np.random.default_rng([seed, epoch])

    def bounded(unit: Unit) -> Unit:
        """A text too long for one pass lends other windows to each epoch."""
        most = max(1, MAX_SUBWORDS // len(windows[unit[0]].ids))
        return unit if len(unit) <= most else sorted(random.choice(unit, most, replace=False))

    units = [bounded(unit) for unit in units]
    lengths = np.array([sum(len(windows[index].ids) for index in unit) for unit in units])
    order = np.argsort(lengths * random.uniform(1 - JITTER, 1 + JITTER, len(units)))
    batches = np.array_split(order, -(-len(units) // size))
    return [
        [units[index] for index in batches[number]] for number in random.permutation(len(batches))
    ]


def passes(windows: Sequence[Window], batch: list[Unit]) -> Iterator[list[Unit]]:
    part: list[Unit] = []
    size = 0
    for unit in batch:
        length = sum(len(windows[index].ids) for index in unit)
        if part and size + length > MAX_SUBWORDS:
            yield part
            part, size = [], 0
        part.append(unit)
        size += length
    yield part
