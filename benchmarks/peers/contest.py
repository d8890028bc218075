"""The rules that every peer trains under. It imports nothing of glotfit's, which scores them.

A peer's script takes TASK SPLITS_FOLDER ENCODER OUT, and writes its answers and times into OUT.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

EPOCHS, RATE, BATCH = 3, 5e-5, 16
Predict = Callable[[list[dict]], list]  # an answer for each row


class Contest:
    def __init__(self) -> None:
        self.task, splits, self.encoder, out = sys.argv[1:]
        self.out, self.model = Path(out), Path(out, "model")
        self.out.mkdir(parents=True, exist_ok=True)
        self.train, self.dev, self.test = (
            list(map(json.loads, Path(splits, f"{name}.jsonl").read_bytes().splitlines()))
            for name in ("train", "dev", "test")
        )
        self.source, self.target = self.train[0]
        self.by_word = self.source == "words"
        answers = [row[self.target] for row in self.train]
        self.labels = sorted(set(answers) if self.task == "classify" else set().union(*answers))
        self.epoch_seconds: list[float] = []

    def start(self) -> None:
        self.started = time.perf_counter()

    def end_epoch(self, predict: Predict) -> None:
        """The clock stands still while dev is labelled."""
        self.epoch_seconds.append(time.perf_counter() - self.started)
        self._write(f"dev-{len(self.epoch_seconds)}", self.dev, predict(self.dev))
        self.start()

    def finish(self, predict: Predict) -> None:
        self.start()
        answers = predict(self.test)
        times = {"epochs": self.epoch_seconds, "test": time.perf_counter() - self.started}
        self._write("test", self.test, answers)
        (self.out / "times.json").write_text(json.dumps(times))

    def _write(self, name: str, rows: list[dict], answers: list) -> None:
        with (self.out / f"{name}.jsonl").open("w") as file:
            for row, answer in zip(rows, answers, strict=True):
                print(json.dumps(row | {self.target: answer}), file=file)
