"""Resuming after kills, growth with size, and finding corrupted labels, on a multi-label corpus."""

import argparse
import csv
import random
import subprocess
from pathlib import Path

from common import GLOTFIT, scratch, timed

import glotfit
from glotfit.data.preparing import DataSpec, read


def write(path: Path, rows: list[tuple[str, tuple[str, ...]]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "labels"), *((text, "|".join(labels)) for text, labels in rows)]
        )
    return path


def repeated(rows: list, count: int) -> list:
    return [
        (f"{rows[n % len(rows)][0]} {n // len(rows)}", rows[n % len(rows)][1]) for n in range(count)
    ]


def kills(rows: list, folder: Path) -> None:
    """Each start is killed after a random time, until ten kills have landed."""
    data = write(folder / "data.csv", rows[:3000])
    command = [*GLOTFIT, "train", data, "--encoder", "minilm", "--epochs", "6", "--out"]
    whole = timed(*command, folder / "whole")
    rng, landed = random.Random(0), 0
    while landed < 10:
        try:
            subprocess.run(
                [*command, folder / "broken"], timeout=rng.uniform(0.1, 0.3) * whole.seconds
            )
            break
        except subprocess.TimeoutExpired:  # run() has sent SIGKILL
            landed += 1
    else:
        timed(*command, folder / "broken")
    same = (
        len(
            {timed(*GLOTFIT, "predict", folder / name, data).output for name in ("whole", "broken")}
        )
        == 1
    )
    print(f"{landed} kills; the predictions are {'the same' if same else 'DIFFERENT'}")


def reading(rows: list, folder: Path) -> None:
    for count in (len(rows), 10 * len(rows), 1_000_000):
        run = timed(*GLOTFIT, "inspect", write(folder / "data.csv", repeated(rows, count)))
        print(f"inspect, {count:,} rows: {run.seconds:.1f} s, {run.gigabytes:.2f} GB")


def training(rows: list, folder: Path) -> None:
    data = write(folder / "data.csv", repeated(rows, 10 * len(rows)))
    run = timed(
        *GLOTFIT, "train", data, "--encoder", "minilm", "--epochs", "1", "--out", folder / "model"
    )
    print(f"train, {10 * len(rows):,} rows: {run.seconds:.0f} s, {run.gigabytes:.1f} GB")


def suspects(rows: list, folder: Path) -> None:
    """In 5% of the rows, one label is swapped for another, drawn as often as it occurs."""
    rng, rows = random.Random(0), list(rows)
    pool = [label for _, labels in rows for label in labels]
    corrupted = set(rng.sample(range(len(rows)), len(rows) // 20))
    for row in sorted(corrupted):
        text, labels = rows[row]
        wrong = rng.choice([label for label in pool if label not in labels])
        rows[row] = (text, (wrong, *rng.sample(labels, len(labels) - 1)))
    glotfit.inspect(write(folder / "data.csv", rows), suspects=folder / "suspects.csv")
    top = list(csv.DictReader((folder / "suspects.csv").open(encoding="utf-8")))[:100]
    print(
        f"{sum(int(row['line']) - 2 in corrupted for row in top)} "
        "of the top 100 suspects were corrupted"
    )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (kills, reading, training, suspects)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("checks", nargs="+", choices=checks)
    args = parser.parse_args()
    examples = read(DataSpec(args.data)).train
    for name in args.checks:
        with scratch() as place:
            checks[name]([(one.text, one.labels) for one in examples], Path(place))
