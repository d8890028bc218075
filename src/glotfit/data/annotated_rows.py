"""A table's rows as examples for tagging and NER: words with tags, or text with spans."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from glotfit.data import schemes
from glotfit.data.columns import text_column
from glotfit.data.example import TEXT_TASKS, Entity, Example
from glotfit.data.files import check_text
from glotfit.data.findings import Findings
from glotfit.data.options import Layout, ReadOptions
from glotfit.data.table import Table, as_text
from glotfit.data.words import WordSplitter
from glotfit.errors import GlotfitError

_WORD_NAMES = ("words", "tokens")
_SPAN_NAMES = ("entities", "spans", "label", "labels", "annotations", "ents")
_DOCUMENT_NAMES = ("document", "doc_id", "document_id", "doc")


def words_column(table: Table) -> int | None:
    index = table.first_of(_WORD_NAMES)
    listed = index is not None and any(isinstance(cell, list) for cell in table.values(index))
    return index if listed else None


def document_column(table: Table) -> int | None:
    return table.first_of(_DOCUMENT_NAMES)


def _spans_column(table: Table, options: ReadOptions) -> int | None:
    if options.predicted and (index := table.find("entities")) is not None:
        return index
    empty = None
    for name in [options.label] if options.label and not options.predicted else _SPAN_NAMES:
        if (index := table.find(name)) is not None:
            lists = [cell for cell in table.values(index) if isinstance(cell, list)]
            if any(isinstance(item, dict | list | tuple) for cell in lists for item in cell):
                return index
            if lists and not any(lists) and options.known_task == "ner" and empty is None:
                empty = index
    return empty


def fits(table: Table, options: ReadOptions) -> bool:
    if options.known_task in TEXT_TASKS:
        return False
    if (words := words_column(table)) is not None and (
        options.known_task or _tag_columns(table, words) or _has_word_objects(table, words)
    ):
        return True
    return _spans_column(table, options) is not None


def _has_word_objects(table: Table, words: int) -> bool:
    return any(isinstance(word, dict) for cell in table.values(words) for word in cell or ())


def _tag_columns(table: Table, words: int) -> list[int]:
    """Columns that mostly hold a value for each word."""

    def aligned(cells: list[Any], index: int) -> bool:
        return isinstance(cells[index], list) and len(cells[index]) == len(cells[words] or ())

    return [
        index
        for index in range(len(table.columns))
        if index != words
        and 2 * sum(aligned(row, index) for _, row in table.sample) >= len(table.sample)
    ]


def of_words(cell: Any, text: Any, source: str, line: int) -> Example:
    """Words as strings, or as the objects that `predict` writes."""
    if not isinstance(cell, list):
        raise GlotfitError(f"{source}:{line}: the words must be a list.")
    if cell and all(isinstance(word, dict) and {"text", "start"} <= set(word) for word in cell):
        words = [as_text(word["text"]) for word in cell]
        names = cell[0].get("tags") or ()
        tags = {name: [as_text(word.get("tags", {}).get(name)) for word in cell] for name in names}
        starts = [word["start"] for word in cell]
        return Example(as_text(text), (), words, starts, tags=tags, source=source, line=line)
    return Example.of_words([as_text(word) for word in cell], source=source, line=line)


def read(table: Table, options: ReadOptions, findings: Findings) -> tuple[list[Example], Layout]:
    words, spans = words_column(table), _spans_column(table, options)
    rows = list(table.rows())
    if spans is not None and options.known_task != "tag":
        text = text_column(table, options)
        examples = [_with_spans(row[text], row[spans], table.source, line) for line, row in rows]
        for example in examples:
            _check_spans(example, findings)
        layout = Layout("ner", table.columns[text], (table.columns[spans],))
    elif words is not None:
        given = table.find("text")
        examples = [
            of_words(row[words], None if given is None else row[given], table.source, line)
            for line, row in rows
        ]
        answered = options.predicted and any(example.tags for example in examples)
        for index in () if answered else _tag_columns(table, words):
            for example, (_, row) in zip(examples, rows, strict=True):
                _add_tags(example, table.columns[index], row[index])
        layout = choose_tags(examples, table.source, options, findings)
    else:
        raise GlotfitError(f"{table.source} holds spans, not a tag for each word. Use --task ner.")
    if (document := document_column(table)) is not None:
        for example, (_, row) in zip(examples, rows, strict=True):
            example.document = f"{table.source}#{as_text(row[document])}"
    return examples, layout


def _add_tags(example: Example, name: str, tags: Any) -> None:
    if not isinstance(tags, list) or len(tags) != len(example.words):
        raise GlotfitError(
            f"{example.place()}: {name!r} must hold a tag for each of the "
            f"{len(example.words)} words."
        )
    example.tags = {**example.tags, name: [as_text(tag).strip() or "_" for tag in tags]}


def choose_tags(
    examples: list[Example],
    source: str,
    options: ReadOptions,
    findings: Findings,
    default: tuple[str, ...] = (),
) -> Layout:
    """Pick the columns to learn, and turn a column of entity tags into entities."""
    present = {name.casefold(): name for example in examples for name in example.tags}
    names = list(default or present.values())
    task = options.known_task
    if options.label:
        asked = [name.strip() for name in options.label.split(",")]
        if missing := [name for name in asked if name.casefold() not in present]:
            raise GlotfitError(
                f"{source} has no column {missing[0]!r} for --label. "
                f"Its columns of tags are: {', '.join(present.values())}."
            )
        names = [present[name.casefold()] for name in asked]
    elif task == "tag" and options.like and set(options.like.labels) <= set(present.values()):
        names = list(options.like.labels)
    if not names:
        raise GlotfitError(f"{source} has words but no tags.")

    def column(name: str) -> list[list[str]]:
        return [list(one.tags.get(name) or ["O"] * len(one.words)) for one in examples]

    marked = [n for n in names if schemes.look_like_entities(t for tags in column(n) for t in tags)]
    if task == "tag" or (task is None and (not marked or (options.label and len(names) > 1))):
        if task is None and any("ner" in name.lower() for name in names):
            raise GlotfitError(f"{source}: entity tags must be names, as B-LOC, and not numbers.")
        return Layout("tag", labels=tuple(names))
    remembered = [name for name in marked if options.like and name in options.like.labels]
    named = [name for name in marked if "ner" in name.lower()]
    name = (remembered or named or marked or names)[-1]
    tags = column(name)
    if not marked and len({tag for sentence in tags for tag in sentence} & {"O", "_"}) == 0:
        raise GlotfitError(f"{source}: column {name!r} holds no entity tags, such as B-LOC and O.")
    schemes.attach_entities(examples, tags, findings)
    for example in examples:
        example.tags = {key: value for key, value in example.tags.items() if key != name}
    return Layout("ner", labels=(name,))


def _with_spans(text: Any, spans: Any, source: str, line: int) -> Example:
    example = Example(check_text(as_text(text), f"{source}:{line}"), source=source, line=line)
    example = WordSplitter().split(example)
    example.entities = sorted({_entity(span, example) for span in spans or ()})
    return example


def _entity(span: Any, example: Example) -> Entity:
    quoted = None
    if isinstance(span, Mapping):
        start = span.get("start", span.get("start_offset"))
        end = span.get("end", span.get("end_offset"))
        label = span.get("label", span.get("labels", span.get("type")))
        label, quoted = label[0] if isinstance(label, list) and label else label, span.get("text")
    else:
        start, end, label = (
            span if isinstance(span, list | tuple) and len(span) == 3 else [None] * 3
        )
    numbers = isinstance(start, int) and isinstance(end, int)
    if not (numbers and 0 <= start < end <= len(example.text) and as_text(label).strip()):
        raise GlotfitError(
            f"{example.place()}: {span!r} is not a span of the text. A span needs a start, "
            f"an end of at most {len(example.text)}, and a label."
        )
    covered = example.text[start:end]
    if isinstance(quoted, str) and quoted.split() != covered.split():
        raise GlotfitError(
            f"{example.place()}: the span says {quoted!r}, but its offsets give {covered!r}. "
            "Offsets must count Unicode characters, not bytes or UTF-16 units."
        )
    # A selection by mouse often takes a space along.
    start += len(covered) - len(covered.lstrip())
    return Entity(start, start + len(covered.strip()), as_text(label))


def _check_spans(example: Example, findings: Findings) -> None:
    starts = set(example.starts)
    ends = set(map(example.end, range(len(example.words))))
    for entity in example.entities:
        if entity.start not in starts or entity.end not in ends:
            findings.add(
                "span_inside_word", example.place(), example.text[entity.start : entity.end]
            )
    for before, after in pairwise(example.entities):
        if after.start < before.end:
            findings.add(
                "overlapping_spans", example.place(), example.text[after.start : after.end]
            )
