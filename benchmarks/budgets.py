"""`glotfit compare` at several budgets, each from nothing: the time that it took and its score."""

import argparse
import json
from pathlib import Path

from common import GLOTFIT, timed
from matplotlib.figure import Figure


def plot(runs: list[dict], path: Path) -> None:
    figure = Figure((5.2, 3), layout="constrained")
    axes = figure.subplots()
    minutes = [run["budget_seconds"] / 60 for run in runs]
    winners = [winner(run) for run in runs]
    axes.plot(minutes, [row["test"] for row in winners], "o-")
    axes.vlines(minutes, *zip(*(row["interval"] for row in winners), strict=True))
    axes.set(xscale="log", xlabel="budget in minutes", ylabel=f"{runs[0]['metric']} on test")
    axes.set_xticks(minutes, [f"{one:g}" for one in minutes])
    axes.minorticks_off()
    figure.savefig(path, dpi=110)


def winner(results: dict) -> dict:
    return next(row for row in results["systems"] if row["name"] == results["winner"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("budgets", nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="keeps each run, and the plot")
    args = parser.parse_args()
    print("| budget | took | GB | winner | dev | test |\n|---|---|---|---|---|---|")
    for budget in args.budgets:
        out = args.out / budget
        if out.exists():
            parser.error(f"{out} exists, and a run would build on it")
        run = timed(*GLOTFIT, "compare", args.data, "--budget", budget, "--out", out)
        row = winner(json.loads((out / "results.json").read_bytes()))
        print(
            f"| {budget} | {run.seconds:.0f} s | {run.gigabytes:.1f} | {row['name']} "
            f"| {row['dev']:.2f} | {row['test']:.2f} |",
            flush=True,
        )
    runs = [json.loads(path.read_bytes()) for path in args.out.glob("*/results.json")]
    plot(sorted(runs, key=lambda run: run["budget_seconds"]), args.out / "budgets.png")


if __name__ == "__main__":
    main()
