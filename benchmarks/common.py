"""What the benchmark scripts share."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from glotfit.data.corpus import Corpus
from glotfit.data.example import Example
from glotfit.data.preparing import DataSpec, read
from glotfit.data.schemes import entity_tags
from glotfit.data.writing import write_rows

GLOTFIT = [sys.executable, "-m", "glotfit"]
PEERS = Path(__file__).with_name("peers")


@dataclass
class Run:
    seconds: float
    first_line_seconds: float
    gigabytes: float
    output: str


def timed(*command: object, stdin: IO | None = None) -> Run:
    """A whole command, start-up included. Run nothing else meanwhile."""
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdin=stdin, stdout=subprocess.PIPE, text=True
    )
    first = process.stdout.readline()
    first_seconds = time.perf_counter() - started
    output = first + process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return Run(time.perf_counter() - started, first_seconds, usage.ru_maxrss / 1e6, output)


def training_texts(data: str) -> list[str]:
    return [" ".join(example.text.split()) for example in read(DataSpec(data)).train]


def write_splits(corpus: Corpus, folder: Path) -> Path:
    """The splits as JSON Lines, so that every system reads the same rows."""

    def row(example: Example) -> dict:
        if corpus.task == "classify":
            return {"text": example.text, "label": example.labels[0]}
        if corpus.task == "multilabel":
            return {"text": example.text, "labels": example.labels}
        if corpus.task == "ner":
            return {"words": example.words, "ner": entity_tags(example)}
        return {"words": example.words} | {
            name: example.tags[name] for name in corpus.layout.labels
        }

    folder.mkdir(exist_ok=True)
    for name, examples in corpus.splits.items():
        write_rows(folder / f"{name}.jsonl", map(row, examples))
    return folder


def scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="glotfit-benchmark-")
