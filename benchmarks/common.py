"""What the benchmark scripts share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from glotfit.data.example import Example
from glotfit.data.schemes import entity_tags

GLOTFIT = [sys.executable, "-m", "glotfit"]
PEERS = Path(__file__).with_name("peers")


@dataclass
class Run:
    seconds: float
    first_line_seconds: float
    gigabytes: float
    output: str


def timed(*command: object) -> Run:
    """A whole command, start-up included. Run nothing else meanwhile."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    first = process.stdout.readline()
    first_seconds = time.perf_counter() - started
    output = first + process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return Run(time.perf_counter() - started, first_seconds, usage.ru_maxrss / 1e6, output)


def write_jsonl(path: Path, examples: list[Example], task: str) -> Path:
    """The same examples that glotfit sees, for a peer."""
    with path.open("w", encoding="utf-8") as file:
        for one in examples:
            row = {"text": one.text, "labels": one.labels}
            if task in ("tag", "ner"):
                tags = entity_tags(one) if task == "ner" else one.tags["upos"]
                row = {"words": one.words, "tags": tags}
            print(json.dumps(row, ensure_ascii=False), file=file)
    return path


def scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="glotfit-benchmark-")
