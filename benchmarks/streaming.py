"""`glotfit predict` on many lines, from a file and from a pipe: speed, memory and order."""

import argparse
import json
import subprocess
from itertools import cycle, islice
from pathlib import Path

from common import GLOTFIT, scratch, timed, training_texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("model")
    parser.add_argument("runs", nargs="+", metavar="file:LINES|pipe:LINES")
    parser.add_argument("--words", type=int, help="cut each text to so many")
    args = parser.parse_args()
    texts = [" ".join(text.split()[: args.words]) for text in training_texts(args.data)]
    print("| from | lines | lines a second | peak MB |\n|---|---|---|---|")
    for source, count in (run.split(":") for run in args.runs):
        with scratch() as folder:
            lines, answers = Path(folder) / "texts.txt", Path(folder) / "answers.jsonl"
            with lines.open("w", encoding="utf-8") as file:
                file.writelines(f"{text}\n" for text in islice(cycle(texts), int(count)))
            command = [*GLOTFIT, "predict", args.model, "--out", answers]
            if source == "file":
                run = timed(*command, lines)
            else:
                with subprocess.Popen(["cat", lines], stdout=subprocess.PIPE) as cat:
                    run = timed(*command, "-", stdin=cat.stdout)
            with lines.open(encoding="utf-8") as asked, answers.open(encoding="utf-8") as given:
                for line, answer in zip(asked, given, strict=True):
                    assert json.loads(answer)["text"] == line.rstrip("\n")
        print(
            f"| {source} | {int(count):,} | {int(count) / run.seconds:.0f} "
            f"| {1000 * run.gigabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
