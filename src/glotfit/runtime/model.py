"""A saved model, of any kind."""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glotfit.data.example import Example
from glotfit.data.inputs import python_records
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.words import WordSplitter
from glotfit.errors import GlotfitError
from glotfit.runtime import features
from glotfit.runtime.folder import damaged, member_folder, read_manifest, verify
from glotfit.tasks import load_task
from glotfit.tasks.base import Task

Scorer = Callable[[Sequence[Example]], np.ndarray]
CHUNK_CHARACTERS = 100_000
# Imported on use: each kind has its own heavy libraries.
_SCORERS = {
    "onnx": ("onnx_scorer", "OnnxScorer"),
    "linear": ("linear", "LinearScorer"),
    "crf": ("crf", "CrfScorer"),
    "fasttext": ("third_party", "FastTextScorer"),
    "udpipe": ("third_party", "UdpipeScorer"),
    "constant": ("model", "ConstantScorer"),
    "blend": ("model", "BlendScorer"),
}


def open_scorer(folder: Path, system: dict[str, Any], task: Task) -> Scorer:
    module, name = _SCORERS[system["kind"]]
    return getattr(importlib.import_module(f"glotfit.runtime.{module}"), name)(folder, system, task)


class ConstantScorer:
    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.row, self.by_word = np.array(system["scores"], np.float32), task.by_word

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        rows = sum(len(example.words) for example in examples) if self.by_word else len(examples)
        return np.tile(self.row, (rows, 1))


class BlendScorer:
    def __init__(self, folder: Path, system: dict[str, Any], task: Task) -> None:
        self.members = [
            (member["weight"], open_scorer(member_folder(folder, number), member["system"], task))
            for number, member in enumerate(system["members"], 1)
        ]

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        return np.sum([weight * scorer(examples) for weight, scorer in self.members], axis=0)


def in_chunks(
    examples: Iterable[Example], first: int = CHUNK_CHARACTERS
) -> Iterator[list[Example]]:
    """Enough to batch well and little enough to hold, cut between documents where it can be."""
    chunk: list[Example] = []
    size, limit = 0, first
    for example in examples:
        same_document = chunk and example.document and example.document == chunk[-1].document
        if size > (3 * CHUNK_CHARACTERS if same_document else limit):
            yield chunk
            chunk, size, limit = [], 0, min(4 * limit, CHUNK_CHARACTERS)
        chunk.append(example)
        size += len(example.text) + 10
    if chunk:
        yield chunk


class Model:
    """A model folder, ready to predict."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.manifest = manifest = read_manifest(self.folder)
        verify(self.folder, manifest)
        try:
            self.task = load_task(manifest["layout"]["task"], manifest["task"])
            self.layout = Layout(
                **manifest["layout"] | {"labels": tuple(manifest["layout"]["labels"])}
            )
            self.splitter = WordSplitter(**manifest["words"])
            self.scorer = open_scorer(self.folder, manifest["system"], self.task)
            self.feature_source: str | None = manifest["feature_source"]
        except (KeyError, TypeError) as error:
            raise damaged(self.folder, f"its manifest does not fit ({error!r})") from None
        has_tagger = self.feature_source == "tagger"
        self.tagger = Model(self.folder / features.TAGGER_FOLDER) if has_tagger else None

    def __repr__(self) -> str:
        return f"<glotfit model for {self.task.name} in {self.folder}>"

    def predict(self, texts: Any, *, text: str | None = None) -> list[dict[str, Any]]:
        """An answer for each text. Takes strings, lists of words, a frame or a file's Path."""
        records = python_records(texts, ReadOptions(text=text, like=self.layout))
        chunks = in_chunks(record.example for record in records)
        return [answer for chunk in chunks for answer in self.answer(chunk)[1]]

    def answer(self, examples: Sequence[Example]) -> tuple[list[Example], list[dict[str, Any]]]:
        """The predictions, as examples and as what `predict` gives."""
        examples = self.with_words(examples)
        scores = self.scores(examples)
        predicted = self.task.decode(examples, scores)
        return predicted, self.task.answers(predicted, scores)

    def label(self, examples: Sequence[Example], gold_features: bool = False) -> list[Example]:
        return [
            predicted
            for chunk in in_chunks(examples)
            for predicted in self.task.decode(chunk, self.scores(chunk, gold_features))
        ]

    def with_words(self, examples: Sequence[Example]) -> Sequence[Example]:
        return list(map(self.splitter.split, examples)) if self.task.by_word else examples

    def scores(self, examples: Sequence[Example], gold_features: bool = False) -> np.ndarray:
        if gold_features:
            wanted = self.manifest["system"].get("features", {})
            if not wanted or any(name not in one.tags for one in examples for name in wanted):
                raise GlotfitError(
                    "--gold-features needs a model with --features, and their columns."
                )
        elif self.tagger:
            tagged = self.tagger.label(examples)
            examples = [
                replace(one, tags=got.tags) for one, got in zip(examples, tagged, strict=True)
            ]
        elif self.feature_source == "vabamorf":
            examples = features.vabamorf(examples)
        return self.scorer(examples)
