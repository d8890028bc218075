"""`glotfit train` beside the stock transformers Trainer, on a multi-label corpus."""

import argparse
import json
import sys
from pathlib import Path

from common import GLOTFIT, PEERS, scratch, timed, write_splits

from glotfit.data.preparing import DataSpec, prepare
from glotfit.encoders import catalogue, download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--encoder", default="xlm-r")
    parser.add_argument("--out", type=Path, required=True, help="keeps both models")
    parser.add_argument("--only", choices=("glotfit", "trainer"), help="run one side")
    args = parser.parse_args()
    checkpoint = download.fetch(catalogue.find(args.encoder))
    seconds = {}

    if args.only != "trainer":
        run = timed(
            *GLOTFIT, "train", args.data, "--encoder", args.encoder, "--out", args.out / "glotfit"
        )
        test = json.loads((args.out / "glotfit" / "glotfit.json").read_bytes())["scores"]["test"]
        print(
            f"glotfit: test {test:.2f}, whole command {run.seconds:.0f} s, {run.gigabytes:.1f} GB"
        )
        seconds["glotfit"] = run.seconds
    if args.only != "glotfit":
        corpus, _ = prepare(DataSpec(args.data))
        with scratch() as splits:
            write_splits(corpus, Path(splits))
            run = timed(
                sys.executable, PEERS / "stock_trainer.py", splits, checkpoint, args.out / "trainer"
            )
        result = json.loads(run.output.splitlines()[-1])
        seconds["trainer"] = result["training_seconds"]
        print(
            f"Trainer: test {result['test']:.2f}, "
            f"training alone {seconds['trainer']:.0f} s, {run.gigabytes:.1f} GB"
        )
    if len(seconds) == 2:
        print(f"glotfit is {seconds['trainer'] / seconds['glotfit']:.1f} times as fast")


if __name__ == "__main__":
    main()
