"""Saving the loop's state often enough that an interruption costs little."""

import time
from pathlib import Path
from typing import Any

import torch
from torch.utils.serialization import config

from glotfit.folders import replacing

SHORTEST_GAP, LONGEST_GAP = 3, 90
GAP_PER_SECOND_SAVING = 100  # so that saving takes about 1% of the time


class Checkpoints:
    def __init__(self, work: Path) -> None:
        self.path = work / "checkpoint.pt"
        saved = self.load(mmap=True)  # which leaves the weights on disk
        self.earlier_seconds: float = saved.get("seconds", 0) if saved else 0
        self.started = time.monotonic()
        self.due = self.started + SHORTEST_GAP

    def load(self, mmap: bool = False) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        return torch.load(self.path, "cpu", weights_only=True, mmap=mmap)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        state = state | {"seconds": self.earlier_seconds + started - self.started}
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            try:
                # Checksums take over half of the time, and torch.load never checks them.
                with config.patch("save.compute_crc32", False):  # type: ignore[attr-defined]
                    torch.save(state, file)
            except RuntimeError as error:  # torch hides a full disk behind its own error
                raise error.__context__ or error from None
        took = time.monotonic() - started
        gap = min(max(SHORTEST_GAP, GAP_PER_SECOND_SAVING * took), LONGEST_GAP)
        self.due = time.monotonic() + gap
