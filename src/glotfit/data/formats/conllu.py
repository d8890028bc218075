"""CoNLL-U. A sentence keeps its lines, so that writing changes only the predicted columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from glotfit.data.example import Example
from glotfit.data.files import read_lines
from glotfit.errors import GlotfitError

COLUMNS = {"lemma": 2, "upos": 3, "xpos": 4, "feats": 5, "deprel": 7}
USUAL_COLUMNS = ("upos", "xpos", "feats")
ENTITY_KEYS = ("NE", "NER", "ner", "name")
_MISC = 9
_OTHER_ID = re.compile(r"\d+[-.]\d+")


@dataclass
class Sentence:
    example: Example
    lines: list[str]  # as in the file, with their endings and the blank lines that follow


def sentences(path: Path, encoding: str | None) -> Iterator[Sentence]:
    document = str(path)
    for start, lines in _blocks(path, encoding):
        if any(re.match(r"#\s*newdoc\b", line) for line in lines):
            document = f"{path}#{start}"
        yield Sentence(_parse(lines, str(path), start, document), lines)


def _blocks(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    """Comments and blank lines that precede no word stay with a neighbouring sentence."""
    start, has_words, closed = 1, False, False
    lines: list[str] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            closed = has_words
        elif closed:
            yield start, lines
            start, lines, has_words, closed = number, [], False, False
        has_words = has_words or line[0].isdigit()
        lines.append(line)
    if lines:
        yield start, lines


def _parse(lines: list[str], source: str, start: int, document: str) -> Example:
    rows: list[list[str]] = []
    numbers = []
    for number, line in enumerate(lines, start):
        if line.startswith("#") or not line.strip():
            continue
        cells = line.rstrip().split("\t")
        if len(cells) != 10:
            raise GlotfitError(
                f"{source}, line {number}, has {len(cells)} columns. CoNLL-U has 10, "
                "separated by tabs, with _ for an empty one."
            )
        if _OTHER_ID.fullmatch(cells[0]):
            continue
        if cells[0] != str(len(rows) + 1):
            raise GlotfitError(
                f"{source}, line {number}, has the id {cells[0]!r} where {len(rows) + 1} is due. "
                "Words count from 1, and a blank line ends each sentence."
            )
        rows.append(cells)
        numbers.append(number)
    tags = {name: [row[index].strip() or "_" for row in rows] for name, index in COLUMNS.items()}
    gaps = [" "] * len(rows)
    for position, row in enumerate(rows):
        for item in row[_MISC].split("|") if row[_MISC] != "_" else ():
            key, _, value = item.partition("=")
            if item == "SpaceAfter=No":
                gaps[position] = ""
            elif value and key not in COLUMNS:
                tags.setdefault(key, ["_"] * len(rows))[position] = value
    words = [row[1] for row in rows]
    return Example.of_words(
        words, gaps, tags=tags, document=document, source=source, line=start, word_lines=numbers
    )


def rewrite(sentence: Sentence, tags: Mapping[str, Sequence[str]]) -> str:
    """The sentence's lines with these columns or MISC keys replaced."""
    lines = list(sentence.lines)
    for position, number in enumerate(sentence.example.word_lines):
        line = lines[number - sentence.example.line]
        content = line.rstrip()
        cells = content.split("\t")
        for name, values in tags.items():
            _set(cells, name, values[position])
        lines[number - sentence.example.line] = "\t".join(cells) + line[len(content) :]
    return "".join(lines)


def compose(example: Example, tags: Mapping[str, Sequence[str]], number: int) -> str:
    """New CoNLL-U sentences for a text that came in another form."""
    lines = []
    for part, (start, end) in enumerate(example.sentences(), 1):
        text = " ".join(example.text[example.starts[start] : example.end(end - 1)].split())
        lines += [f"# sent_id = {number}-{part}", f"# text = {text}"]
        for word in range(start, end):
            cells = [str(word - start + 1), " ".join(example.words[word].split()) or "_", *"_" * 8]
            if word + 1 < len(example.words) and example.end(word) == example.starts[word + 1]:
                cells[_MISC] = "SpaceAfter=No"
            for name, values in tags.items():
                _set(cells, name, values[word])
            lines.append("\t".join(cells))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def _set(cells: list[str], name: str, value: str) -> None:
    if name.lower() in COLUMNS:
        cells[COLUMNS[name.lower()]] = value
        return
    items = [] if cells[_MISC] == "_" else cells[_MISC].split("|")
    place = next((i for i, item in enumerate(items) if item.startswith(f"{name}=")), len(items))
    unmarked = value in ("O", "_") and items[place : place + 1] != [f"{name}={value}"]
    items[place : place + 1] = [] if unmarked else [f"{name}={value}"]
    cells[_MISC] = "|".join(items) or "_"
