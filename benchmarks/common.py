"""What the benchmark scripts share."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from glotfit.data.preparing import DataSpec, read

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


def training_texts(data: str) -> list[str]:
    return [" ".join(example.text.split()) for example in read(DataSpec(data)).train]


def scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="glotfit-benchmark-")
