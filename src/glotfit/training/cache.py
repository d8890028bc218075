"""The frozen layers' output, computed once. It lies on disk, so memory stays flat."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from glotfit.console import Progress
from glotfit.data.example import digest
from glotfit.encoders.body import Batch
from glotfit.errors import OutOfTime
from glotfit.text.windows import Window, collate, like_lengths
from glotfit.training.device import device, has_bf16, precision
from glotfit.training.network import Network

MAX_CACHE_BYTES = 16 * 1024**3
BATCH_SUBWORDS = 1024
_BYTES = 2  # bf16


class LowerLayers:
    """Gives the input of the tuned layers for any of the windows."""

    def __init__(self, network: Network, windows: Sequence[Window], folder: Path) -> None:
        self.network, self.windows = network, windows
        inputs = [network.body.identity, network.body.frozen, has_bf16(), *(w.ids for w in windows)]
        self.path = folder / f"{digest(inputs)}.frozen"
        self.row_bytes = network.body.width * _BYTES
        self.batches = like_lengths(windows, BATCH_SUBWORDS)
        order = [index for batch in self.batches for index in batch]
        self.sizes = np.array([len(window.ids) for window in windows]) * self.row_bytes
        self.offsets = np.zeros(len(windows), np.int64)
        self.offsets[order] = self.sizes[order].cumsum() - self.sizes[order]
        # A GPU recomputes faster than a disk reads.
        self.cached = (
            network.lower_is_constant
            and device().type == "cpu"
            and self.sizes.sum() <= MAX_CACHE_BYTES
        )

    def batch(self, indices: Sequence[int]) -> Batch:
        return Batch(collate([self.windows[index] for index in indices]), device())

    @torch.no_grad()
    def fill(self, deadline: float) -> None:
        """Goes on from the last whole batch that an earlier run wrote."""
        if not self.cached:
            return
        self.network.eval()
        for earlier in set(self.path.parent.glob("*.frozen")) - {self.path}:
            earlier.unlink()
        self.path.touch()
        have = self.path.stat().st_size
        progress = Progress("Running the frozen layers", int(self.sizes.sum()), have)
        with self.path.open("r+b") as file:
            for indices in self.batches:
                end = int(self.offsets[indices[-1]] + self.sizes[indices[-1]])
                if end > have:
                    if time.monotonic() > deadline:
                        raise OutOfTime("the budget ended before training began")
                    batch = self.batch(indices)
                    with precision():
                        hidden = self.network.lower(batch)[: batch.subwords].bfloat16()
                    file.seek(int(self.offsets[indices[0]]))
                    file.write(hidden.view(torch.uint8).numpy().data)
                    progress.update(end)

    def __call__(self, indices: Sequence[int]) -> tuple[Tensor, Batch]:
        batch = self.batch(indices)
        if not self.cached:
            return self.network.lower(batch), batch
        raw = torch.zeros(len(batch.real) * self.row_bytes, dtype=torch.uint8)
        view, start = raw.numpy(), 0
        with self.path.open("rb", buffering=0) as file:
            for index in indices:
                file.seek(int(self.offsets[index]))
                start += file.readinto(view[start : start + self.sizes[index]].data)
        return raw.view(torch.bfloat16).view(len(batch.real), -1).float(), batch
