"""Each feature's time and peak memory, by corpus, size and interface.

The command line's times include start-up. Python's are of the call alone, in a new process.
"""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from common import GLOTFIT, Run, scratch, timed, write_splits
from serve_load import serving

import glotfit
from glotfit.baselines import quick_baseline
from glotfit.data.preparing import DataSpec, prepare, read
from glotfit.data.splitting import sample

FEATURES = (
    "read",
    "inspect",
    "train",
    "compare",
    "predict",
    "evaluate",
    "score",
    "report",
    "serve",
)


def call(verb: str, arguments: list[str], options: dict[str, str]) -> float:
    """Runs in a process of its own, so that the peak memory is this call's."""
    if verb == "read":
        function, arguments = read, [DataSpec(arguments[0])]
    elif verb == "report":
        from glotfit.report.page import write_comparison as function

        arguments = [Path(arguments[0]), json.loads(Path(arguments[1]).read_bytes())]
    else:
        function = getattr(glotfit, verb)
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def in_python(verb: str, *arguments: object, **options: object) -> Run:
    run = timed(sys.executable, __file__, json.dumps([verb, arguments, options], default=str))
    run.seconds = float(run.output)
    return run


def in_both(verb: str, *arguments: object, **options: object) -> list[Run]:
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    command_line = timed(*GLOTFIT, verb, *arguments, *flags)
    if verb in ("train", "compare"):  # or the second would reuse the first's work
        shutil.rmtree(options["out"])
    return [command_line, in_python(verb, *arguments, **options)]


def served(model: Path, texts: list[str]) -> str:
    with serving(model) as post:
        started = time.perf_counter()
        assert len(post(texts)) == len(texts)
        return f"{time.perf_counter() - started:.2f} s"


def measure(data: Path, size: str, encoder: str, folder: Path) -> Iterator[list[Run] | str]:
    """In the order of FEATURES. Each step uses what an earlier one wrote."""
    corpus, _ = prepare(DataSpec(data))
    if size != "all":
        corpus = corpus.with_splits(
            **{name: sample(rows, corpus.task, int(size)) for name, rows in corpus.splits.items()}
        )
    splits = write_splits(corpus, folder / "splits")
    data = data if size == "all" else splits
    model, run, test, answers = (
        folder / "m",
        folder / "r",
        splits / "test.jsonl",
        folder / "a.jsonl",
    )
    system = {"encoder": encoder} if encoder else {"baseline": quick_baseline(corpus.task)}
    yield [in_python("read", data)]
    yield in_both("inspect", data)
    yield in_both("train", data, out=model, **system)
    yield in_both("compare", data, out=run, encoders=encoder)
    yield in_both("predict", model, test, out=answers)
    yield in_both("evaluate", model, test)
    yield in_both("score", test, answers)
    yield [in_python("report", folder / "report.html", run / "results.json")]
    yield served(model, [example.text for example in corpus.test])


def cell(runs: list[Run] | str) -> str:
    if isinstance(runs, str):
        return runs
    seconds = " / ".join(
        f"{run.seconds:.2g}" if run.seconds < 10 else f"{run.seconds:.0f}" for run in runs
    )
    return f"{seconds} s, {max(run.gigabytes for run in runs):.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--sizes", default="200,all", help="rows in each split")
    parser.add_argument("--encoder", default="minilm", help="'' for the quick baseline alone")
    args = parser.parse_args()
    print("Times are command line / Python.\n")
    print(f"| corpus | rows | {' | '.join(FEATURES)} |\n{'|---' * (len(FEATURES) + 2)}|")
    for data in args.corpora:
        for size in args.sizes.split(","):
            with scratch() as folder:
                cells = " | ".join(map(cell, measure(data, size, args.encoder, Path(folder))))
            print(f"| {data.stem} | {size} | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].startswith("["):
        print(call(*json.loads(sys.argv[1])))
    else:
        main()
