"""`glotfit train` beside its peers, with the same encoder, splits, cores and scorer.

A peer's time is its training alone. glotfit's is the whole command, with export and scoring.
"""

import argparse
import json
import sys
import time
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from common import GLOTFIT, PEERS, timed, write_splits

import glotfit
from glotfit.data.example import Example
from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue, download
from glotfit.runtime.folder import size

SCRIPTS = {
    "trainer": "stock_trainer.py",
    "flair": "flair_tagger.py",
    "setfit": "setfit_classifier.py",
}


@dataclass
class Result:
    curve: list[tuple[float, float]]  # the seconds so far, and the dev score then
    test: float
    test_seconds: float
    gigabytes: float
    model: Path

    def row(self, name: str, texts: int) -> str:
        curve = "; ".join(f"{dev:.2f} at {seconds:.0f} s" for seconds, dev in self.curve)
        return (
            f"| {name} | {curve} | {self.test:.2f} | {texts / self.test_seconds:.0f} "
            f"| {size(self.model) / 1e6:.0f} | {self.gigabytes:.1f} |"
        )


def run_glotfit(splits: Path, test: list[Example], options: list, out: Path) -> Result:
    run = timed(*GLOTFIT, "train", splits, *options, "--out", out)
    model = glotfit.load(out)
    scores = model.manifest["scores"]
    started = time.perf_counter()
    model.label(test)
    seconds = time.perf_counter() - started
    return Result([(run.seconds, scores["dev"])], scores["test"], seconds, run.gigabytes, out)


def run_peer(command: list, task: str, splits: Path, encoder: str, out: Path) -> Result:
    def score(split: str, answers: str) -> float:
        return glotfit.score(splits / f"{split}.jsonl", out / f"{answers}.jsonl")["score"]

    run = timed(*command, task, splits, encoder, out)
    times = json.loads((out / "times.json").read_bytes())
    curve = [
        (seconds, score("dev", f"dev-{epoch}"))
        for epoch, seconds in enumerate(accumulate(times["epochs"]), 1)
    ]
    return Result(curve, score("test", "test"), times["test"], run.gigabytes, out / "model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("peers", nargs="*", help=f"NAME or NAME=PYTHON, of {', '.join(SCRIPTS)}")
    parser.add_argument("--label", help="the one column to tag, as the peers tag only one")
    parser.add_argument("--encoder", default="xlm-r")
    parser.add_argument("--seeds", type=int, default=1, help="how many runs of glotfit")
    parser.add_argument("--out", type=Path, required=True, help="keeps every model")
    args = parser.parse_args()
    corpus, _ = prepare(DataSpec(args.data, label=args.label))
    args.out.mkdir(parents=True, exist_ok=True)
    splits = write_splits(corpus, args.out / "splits")
    encoder = catalogue.find(args.encoder)
    download.fetch(encoder)  # not in the first timed run
    print("| system | dev, by time | test | texts a second | MB | peak GB |\n" + "|---" * 6 + "|")
    for peer in args.peers:
        name, _, python = peer.partition("=")
        command = [python or sys.executable, PEERS / SCRIPTS[name]]
        result = run_peer(command, corpus.task, splits, encoder.source, args.out / name)
        print(result.row(name, len(corpus.test)), flush=True)
    for seed in range(args.seeds):
        options = ["--encoder", args.encoder, "--seed", seed]
        result = run_glotfit(splits, corpus.test, options, args.out / f"glotfit-{seed}")
        print(result.row(f"glotfit, seed {seed}", len(corpus.test)), flush=True)


if __name__ == "__main__":
    main()
