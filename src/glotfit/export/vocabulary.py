"""Trimming a saved model's vocabulary to one language."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

from glotfit.data.example import Example
from glotfit.export.graph import Graph
from glotfit.export.int8 import TABLE, TABLE_SCALES
from glotfit.text.subwords import Subwords


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""


def likeliest_unused(pieces: Sequence[str], used: Sequence[bool]) -> list[int]:
    """The places of the unused pieces, from the likeliest in the language of the used ones.

    `pieces` come commonest first, but the commonest are mostly other languages'.
    """
    if all(used):
        return []
    spelling = CountVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(
        f"{piece}$" for piece in pieces
    )
    rarity = np.log(np.arange(len(pieces)) + 100)[:, None]
    features = sparse.hstack([spelling, rarity - rarity.mean()], "csr")
    classifier = LogisticRegression(alpha=1 / 0.3, solver="newton-cg", tol=1e-6).fit(features, used)
    order = np.argsort(-classifier.decision_function(features), kind="stable")
    return [place for place in order.tolist() if not used[place]]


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
    used = set(range(max([*framing.prefix, *framing.suffix, framing.unknown]) + 1))
    used |= {number for ids in subwords.of_texts(texts) for number in ids}
    kept = used | {
        number
        for number, piece in enumerate(bare)
        if len(piece) <= 1 and _script(piece or " ") in scripts
    }
    possible = [
        number
        for number in by_frequency
        if number in used or (number not in kept and alphabet.issuperset(bare[number]))
    ]
    places = likeliest_unused([pieces[n] for n in possible], [n in used for n in possible])
    likely = [possible[place] for place in places]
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
