"""Column files: a word on each line with its tags, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from glotfit.data.example import Example
from glotfit.data.files import numbered_lines
from glotfit.errors import GlotfitError

_HEADER_WORDS = {"word", "words", "token", "tokens", "form"}
_HEADER_TAGS = {"tag", "tags", "label", "labels", "ner", "pos", "upos", "lemma", "ner_tags"}
_VABAMORF_ANALYSIS = re.compile(r"_([A-Z])_ ?(.*)")


@dataclass
class Sentence:
    example: Example
    rows: list[list[str]]
    marks: list[str]  # the header and document marks before it
    separator: str


def is_document_mark(line: str) -> bool:
    return line.startswith("-DOCSTART-") or line.strip() == "--"


def is_header(cells: list[str]) -> bool:
    names = [cell.lower() for cell in cells]
    return names[0] in _HEADER_WORDS and bool(_HEADER_TAGS & set(names[1:]))


def split_line(line: str, tabs: bool) -> list[str]:
    # Only the plain space separates: a word may be a non-breaking one.
    if tabs and "\t" in line:
        return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
    return [cell for cell in re.split("[ \t]", line) if cell]


def _is_numbered(lines: list[str]) -> bool:
    """Whether each word comes after its number. Only then can # start a comment."""
    rows = [line.split() for line in lines if not line.startswith("#")]
    if len(rows) < 2 or not all(len(row) > 2 and row[0].isdecimal() for row in rows):
        return False
    return all(int(row[0]) in (0, 1, int(last[0]) + 1) for last, row in pairwise(rows))


def sentences(path: Path, encoding: str | None) -> Iterator[Sentence]:
    head = [line for _, line in islice(numbered_lines(path, encoding), 500) if line.strip(" \t")]
    head = [line for line in head if not is_document_mark(line)]
    numbered = _is_numbered(head)
    head = [line for line in head if not (numbered and line.startswith("#"))]
    if not head:
        return
    tabs = 2 * sum("\t" in line.strip() for line in head) >= len(head)
    widths = Counter(len(split_line(line, tabs)) for line in head)
    width = max(widths, key=lambda count: (widths[count], count))
    first = split_line(head[0], tabs)
    header = head[0] if len(first) == width and is_header(first) else None
    names = first[1:] if header else [str(number) for number in range(2, width + 1)]
    if width > 1 and not header:
        names[-1] = "tag"

    document = str(path)
    marks: list[str] = []
    rows: list[list[str]] = []
    numbers: list[int] = []
    for number, line in _with_closing_blank(path, encoding):
        if numbered and line.startswith("#"):
            continue
        if line.strip(" \t") and line != header and not is_document_mark(line):
            cells = split_line(line, tabs)
            if len(cells) != width:
                raise GlotfitError(
                    f"{path}, line {number}, has {len(cells)} columns where most lines have "
                    f"{width}: {line[:60]!r}. Give each word its tags, and separate the columns "
                    "with tabs if words hold spaces."
                )
            rows.append(cells)
            numbers.append(number)
            continue
        if rows:
            example = _example(
                [row[numbered:] for row in rows], names[numbered:], str(path), numbers, document
            )
            yield Sentence(example, rows, marks, "\t" if tabs or width == 1 else " ")
            marks, rows, numbers = [], [], []
        if is_document_mark(line):
            document = f"{path}#{number}"
            marks.append(line)


def _with_closing_blank(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    yield from numbered_lines(path, encoding)
    yield 0, ""


def _example(
    rows: list[list[str]], names: list[str], source: str, lines: list[int], document: str
) -> Example:
    words, *columns = map(list, zip(*rows, strict=True))
    tags: dict[str, list[str]] = {}
    for column in columns[:-1]:
        analyses = [match for cell in column if (match := _VABAMORF_ANALYSIS.fullmatch(cell))]
        if len(analyses) == len(column):
            tags["upos"] = [analysis[1] for analysis in analyses]
            tags["feats"] = [analysis[2] or "_" for analysis in analyses]
    tags |= zip(names, columns, strict=True)
    return Example.of_words(
        words, tags=tags, document=document, source=source, line=lines[0], word_lines=lines
    )
