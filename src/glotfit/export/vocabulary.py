"""Trimming a saved model's vocabulary to one language."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from glotfit.data.example import Example
from glotfit.export.graph import Graph
from glotfit.export.int8 import TABLE, TABLE_SCALES
from glotfit.text.subwords import Subwords


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""


def trim(
    folder: Path, system: dict[str, Any], examples: Sequence[Example], size: int
) -> dict[str, Any]:
    """Rewrite the folder's files, and return its new `system`. Byte-pair ones stay whole."""
    if system["kind"] != "onnx":
        return system
    subwords = Subwords.load(folder, system)
    spec = json.loads(subwords.tokenizer.to_str())
    model = spec["model"]
    if model["type"] == "Unigram":
        pieces = [piece for piece, _ in model["vocab"]]
        by_frequency = sorted(range(len(pieces)), key=lambda number: -model["vocab"][number][1])
    elif model["type"] == "WordPiece":
        pieces = sorted(model["vocab"], key=model["vocab"].get)
        by_frequency = list(range(len(pieces)))
    else:
        return system

    framing = subwords.framing
    texts = [unicodedata.normalize("NFC", " ".join(one.words) or one.text) for one in examples]
    alphabet = set("".join(texts))
    alphabet |= set("".join(alphabet).swapcase())
    scripts = {_script(character) for character in alphabet} | {""}
    bare = [piece.removeprefix("▁").removeprefix("##") for piece in pieces]
    # The special tokens keep their ids, and single characters let any other word be spelled.
    kept = set(range(max([*framing.prefix, *framing.suffix, framing.unknown]) + 1))
    kept |= {
        number
        for number, piece in enumerate(bare)
        if len(piece) <= 1 and _script(piece or " ") in scripts
    }
    kept |= {number for ids in subwords.of_texts(texts) for number in ids}
    likely = [
        number
        for number in by_frequency
        if number not in kept and alphabet.issuperset(bare[number])
    ]
    rows = sorted(
        number
        for number in kept.union(likely[: max(0, size - len(kept))])
        if number < framing.vocabulary
    )

    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][number] for number in rows]
    else:
        model["vocab"] = {pieces[number]: row for row, number in enumerate(rows)}
    spec["added_tokens"] = []
    graph = Graph.load(folder)
    graph.weights |= {
        name: graph.weights[name][rows] for name in (TABLE, TABLE_SCALES) if name in graph.weights
    }
    graph.save(folder)
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    trimmed = Subwords(tokenizer, replace(framing, vocabulary=len(rows)), subwords.preprocessing)
    return {key: value for key, value in system.items() if key != "probe"} | trimmed.save(folder)
