"""How each model's vocabulary spells a corpus, to judge a trimmed one on another domain."""

import argparse
from pathlib import Path

from common import training_texts

from glotfit.runtime.folder import read_manifest
from glotfit.text.subwords import Subwords


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("models", nargs="+", type=Path)
    args = parser.parse_args()
    words = [word for text in training_texts(args.data) for word in text.split()]
    print("| model | pieces | subwords a word | words with an unknown piece |\n|---|---|---|---|")
    for model in args.models:
        subwords = Subwords.load(model, read_manifest(model)["system"])
        spelled = subwords.of_texts(words)
        unknown = sum(subwords.framing.unknown in ids for ids in spelled)
        print(
            f"| {model.name} | {subwords.framing.vocabulary:,} "
            f"| {sum(map(len, spelled)) / len(words):.3f} | {unknown} of {len(words):,} |"
        )


if __name__ == "__main__":
    main()
