"""`glotfit predict` beside its peers, on a corpus's training texts, with start-up included."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from common import GLOTFIT, PEERS, Run, scratch, timed, training_texts

import glotfit
from glotfit.encoders import catalogue, download
from glotfit.runtime.folder import size


def predicted(command: list, texts: list[str], folder: str) -> Run:
    lines = Path(folder) / "texts.txt"
    lines.write_text("\n".join(texts), encoding="utf-8")
    run = timed(*command, lines)
    assert run.output.count("\n") == len(texts)
    return run


def extrapolated(command: list, texts: list[str], count: int, folder: str) -> Run:
    """The start-up, plus an even sample's time scaled to all the texts."""
    sample = texts[:: max(1, len(texts) // count)]
    start_up, run = predicted(command, ["a"], folder).seconds, predicted(command, sample, folder)
    seconds = start_up + (run.seconds - start_up) * len(texts) / len(sample)
    return replace(run, seconds=seconds, first_line_seconds=seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--encoder", default="xlm-r", help="for the peers")
    parser.add_argument("--texts", type=int, help="use only the first so many")
    parser.add_argument("--peers", default="int8,pipeline")
    parser.add_argument("--pipeline-sample", type=int, help="time it on so many, and scale up")
    args = parser.parse_args()
    texts, task = training_texts(args.data)[: args.texts], glotfit.load(args.models[0]).task
    with scratch() as folder:
        peer = [sys.executable, PEERS / "predict.py"]
        timed(
            *peer,
            "prepare",
            download.fetch(catalogue.find(args.encoder)),
            task.name,
            len(task.labels),
            folder,
        )
        files = {"int8": "int8.onnx", "pipeline": "model.safetensors"}
        systems = [(model.name, size(model), [*GLOTFIT, "predict", model]) for model in args.models]
        systems += [
            (name, (Path(folder) / files[name]).stat().st_size, [*peer, name, folder])
            for name in args.peers.split(",")
        ]
        print(
            f"{len(texts)} texts\n\n"
            "| system | texts a second | first answer | MB |\n|---|---|---|---|"
        )
        for name, weight, command in systems:
            if name == "pipeline" and args.pipeline_sample:
                run = extrapolated(command, texts, args.pipeline_sample, folder)
            else:
                run = predicted(command, texts, folder)
            print(
                f"| {name} | {len(texts) / run.seconds:.1f} | "
                f"{run.first_line_seconds:.1f} s | {weight / 1e6:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
