"""Whether screening picks the encoder that training them all picks, and in what share of the time.

Test is never read. Finished trials stay in --out, so a stopped run goes on from them.
"""

import argparse
from pathlib import Path

from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue
from glotfit.folders import workspace
from glotfit.study.planner import Planner, finished
from glotfit.study.store import Store
from glotfit.study.trial import Trial


def measure(data: Path, size: int | None, encoders: list[str], out: Path) -> str:
    corpus, _ = prepare(DataSpec(data, train_size=size))
    with workspace(out) as work:
        planner = Planner(corpus, Store(out, work), Trial())
        trials = planner.available(list(map(catalogue.find, encoders)))
        planner.screen(trials)
        screened = finished(planner.outcomes)
        trained = finished(planner.train_all(trials, seeds=1))
    if not screened:
        return f"| {data.name} | too small to screen |"
    short, full = ({one.name: one.dev for one in runs} for runs in (screened, trained))
    seconds, all_seconds = (sum(one.seconds for one in runs) for runs in (screened, trained))
    cells = [
        data.name,
        *(f"{short.get(name, 0):.2f} → {full.get(name, 0):.2f}" for name in encoders),
        screened[0].name,
        f"{trained[0].dev - full[screened[0].name]:.2f}",
        f"{seconds:.0f} of {all_seconds:.0f} s ({seconds / all_seconds:.0%})",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--encoders", default="xlm-r,mbert,distilmbert,minilm")
    parser.add_argument("--train-size", type=int)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    encoders = args.encoders.split(",")
    heads = ["corpus", *encoders, "picked", "behind the best", "time"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for data in args.corpora:
        print(measure(data, args.train_size, encoders, args.out.resolve() / data.name), flush=True)


if __name__ == "__main__":
    main()
