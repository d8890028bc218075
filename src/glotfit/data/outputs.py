"""Writing predictions to a file, in the format of its ending."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glotfit.data.example import WORD_TASKS, Example
from glotfit.data.files import ending
from glotfit.data.formats import conllu, word_columns
from glotfit.data.inputs import Record
from glotfit.data.options import Layout
from glotfit.data.reading import COLUMN_ENDINGS
from glotfit.data.schemes import entity_tags
from glotfit.data.table import ANSWER_NAMES, LABEL_NAMES, fold
from glotfit.data.writing import open_text, write_rows
from glotfit.errors import GlotfitError
from glotfit.folders import replacing

_WORD_ENDINGS = (".conllu", ".txt", *COLUMN_ENDINGS)
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json")
_MAX_SCORE_COLUMNS = 100


@dataclass(slots=True)
class Prediction:
    record: Record
    predicted: Example
    answer: dict[str, Any]


def check_target(path: Path, task: str = "") -> None:
    endings = _TABLE_ENDINGS + (_WORD_ENDINGS if task in WORD_TASKS else ())
    if ending(path) not in endings or path.name.endswith((".xlsx.gz", ".parquet.gz")):
        raise GlotfitError(f"The name {path} must end in one of: {', '.join(endings)}.")
    if path.is_dir():
        raise GlotfitError(f"{path} is a folder. Name a file to write.")


def write(path: Path, predictions: Iterable[Prediction], layout: Layout) -> None:
    kind = ending(path)
    if kind in _TABLE_ENDINGS:
        flat = kind in (".csv", ".tsv", ".xlsx")
        write_rows(
            path,
            (
                _beside(one.record.columns, _flat(one.answer) if flat else one.answer)
                for one in predictions
            ),
        )
        return
    with replacing(path) as scratch, open_text(scratch, path) as file:
        for number, one in enumerate(predictions, 1):
            file.write(_as_words(one, layout, number, kind == ".conllu"))


def _flat(answer: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in answer.items() if key not in ("text", "scores")}
    if "labels" in flat:
        flat["labels"] = "|".join(flat["labels"])
    if len(scores := answer.get("scores", {})) <= _MAX_SCORE_COLUMNS:
        flat |= {f"score_{label}": score for label, score in scores.items()}
    return flat


def _beside(columns: Any, answer: dict[str, Any]) -> dict[str, Any]:
    """The input's columns, then the answer's. One that the answer would hide is renamed."""
    # A gold `label` beside predicted `labels` would pass for the answer too.
    taken = {*answer, *(ANSWER_NAMES if answer.keys() & set(LABEL_NAMES) else ())}
    kept = {}
    for name, value in columns.items():
        hidden = (name in taken or fold(name) in taken - {"text"}) and (
            name,
            value,
        ) != ("text", answer.get("text"))
        while hidden and (name in taken or name in columns or name in kept):
            name = f"input_{name}"
        kept[name] = None if isinstance(value, float) and not math.isfinite(value) else value
    return kept | answer


def _as_words(prediction: Prediction, layout: Layout, number: int, as_conllu: bool) -> str:
    example, sentence = prediction.predicted, prediction.record.sentence
    tags = dict(example.tags)
    if layout.task == "ner":
        keys = [key for key in conllu.ENTITY_KEYS if key in layout.labels or key in example.tags]
        tags = {(keys or ["NE"])[0]: entity_tags(example)}
    if as_conllu:
        if isinstance(sentence, conllu.Sentence):
            return conllu.rewrite(sentence, tags)
        return conllu.compose(example, tags, number)
    rows = [[" ".join(word.split()) or word] for word in example.words]
    lines, separator = [], "\t"
    if isinstance(sentence, word_columns.Sentence):
        rows, separator = sentence.rows, sentence.separator
        lines = [f"{mark}\n" for mark in sentence.marks]
    elif layout.task == "tag" and len(tags) > 1 and number == 1:
        lines = ["\t".join(["word", *tags])]
    for start, end in example.sentences():
        lines += [
            separator.join([*rows[i], *(column[i] for column in tags.values())])
            for i in range(start, end)
        ]
        lines.append("")
    return "".join(f"{line}\n" for line in lines)
