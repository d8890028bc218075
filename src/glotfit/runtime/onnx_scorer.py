"""Scores from an exported network."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from glotfit.data.example import Example
from glotfit.errors import GlotfitError
from glotfit.tasks.base import Task
from glotfit.text.subwords import Subwords
from glotfit.text.windows import Window, assemble, collate, like_lengths, make_windows

GRAPH_FILE = "model.onnx"
BATCH_SUBWORDS = 512
# Padding comes in whole vector registers, so that more of it only adds zeros to the same sums.
LENGTH_STEP = 8
_PROBES = ("Tere, maailm! Xin chào 123.", "a")
_PROBE_LABELS = 32


def cores() -> int:
    return os.process_cpu_count() or 1


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a batch on each core beats one batch on all
    options.enable_mem_pattern = False  # shapes never repeat
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


class OnnxScorer:
    def __init__(
        self, folder: Path, system: dict[str, Any], task: Task, subwords: Subwords | None = None
    ) -> None:
        self.task, self.features = task, system.get("features", {})
        self.workers = ThreadPoolExecutor(cores())
        session = self.workers.submit(_session, folder / GRAPH_FILE)
        self.subwords = subwords or Subwords.load(folder, system)
        self.session = session.result()
        if "probe" in system:
            stored = np.array(system["probe"])
            if np.abs(self.probe() - stored).mean() > 0.25 + 0.1 * np.abs(stored).mean():
                raise GlotfitError(
                    f"The model in {folder} gives other scores on this machine than where it was "
                    "made. Upgrade onnxruntime, or train the model on this machine."
                )

    def probe(self) -> np.ndarray:
        """Logits for fixed texts, which show whether this processor computes the same."""
        examples = [
            Example.of_words(words, tags=dict.fromkeys(self.features, [""] * len(words)))
            for words in map(str.split, _PROBES)
        ]
        return self._logits(examples)[:, :_PROBE_LABELS]

    def stored_probe(self) -> list[list[float]]:
        return self.probe().astype(float).round(3).tolist()

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        return self.task.probabilities(self._logits(examples))

    def _logits(self, examples: Sequence[Example]) -> np.ndarray:
        windows = make_windows(self.subwords, examples, self.task.by_word, self.features)
        share = sum(len(window.ids) for window in windows) // cores() + 1
        batches = like_lengths(windows, min(BATCH_SUBWORDS, share))
        outputs = self.workers.map(self._run, ([windows[i] for i in batch] for batch in batches))
        return assemble(windows, zip(batches, outputs, strict=True), len(self.task.labels))

    def _run(self, windows: list[Window]) -> Sequence[np.ndarray]:
        width = -(-len(windows[0].ids) // LENGTH_STEP) * LENGTH_STEP
        return self.session.run(None, collate(windows, min(width, self.subwords.framing.window)))
