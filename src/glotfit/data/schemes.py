"""Entity tags in IOB1, IOB2, BIOES and BILOU, to spans and back."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from glotfit.data.example import Entity, Example
from glotfit.data.findings import Findings

WordSpan = tuple[int, int, str]  # first word, one past the last, label
_TAG = re.compile(r"([BIESLU])-([^\s=|]+(?: [^\s=|]+)*)")
_SAME_ROLE = {"L": "E", "U": "S"}
_OUTSIDE = ("O", "")


@lru_cache(maxsize=4096)
def parse(tag: str) -> tuple[str, str] | None:
    """The tag's role (B, I, E, S or O) and label; None if it is malformed."""
    if tag in ("O", "_"):
        return _OUTSIDE
    match = _TAG.fullmatch(tag)
    return (_SAME_ROLE.get(match[1], match[1]), match[2]) if match else None


def look_like_entities(tags: Iterable[str]) -> bool:
    roles = [parse(tag) for tag in tags]
    marked = sum(role not in (None, _OUTSIDE) for role in roles)
    return marked > roles.count(None)


def to_spans(tags: Sequence[str]) -> list[WordSpan]:
    """Decode as conlleval does: any tag that can't continue an entity starts one."""
    spans: list[WordSpan] = []
    open_label = ""
    for index, tag in enumerate(tags):
        role, label = parse(tag) or _OUTSIDE
        if role in "IE" and label == open_label:
            spans[-1] = (spans[-1][0], index + 1, label)
        elif label:
            spans.append((index, index + 1, label))
        open_label = label if role in "BI" else ""
    return spans


def to_tags(spans: Iterable[WordSpan], length: int, scheme: str = "IOB2") -> list[str]:
    tags = ["O"] * length
    for start, end, label in sorted(spans):
        roles = ["B"] + ["I"] * (end - start - 1)
        if scheme == "IOB1" and not (start and tags[start - 1][2:] == label):
            roles[0] = "I"
        elif scheme in ("BIOES", "BILOU"):
            last, single = "ES" if scheme == "BIOES" else "LU"
            roles[-1] = single if len(roles) == 1 else last
        tags[start:end] = [f"{role}-{label}" for role in roles]
    return tags


def find_scheme(sentences: Iterable[Sequence[str]]) -> str:
    pairs = {pair for tags in sentences for pair in pairwise(["O", *tags])}
    valid = [(before, tag) for before, tag in pairs if parse(tag)]
    roles = {tag[0] for _, tag in valid}
    if roles & set("LU"):
        return "BILOU"
    if roles & set("ES"):
        return "BIOES"
    opens_alone = any(tag[0] == "B" and before[2:] != tag[2:] for before, tag in valid)
    return "IOB2" if opens_alone or "I" not in roles else "IOB1"


def attach_entities(
    examples: Sequence[Example], sentences: Sequence[Sequence[str]], findings: Findings
) -> None:
    """Give each example the entities that its tags mark."""
    if not any(parse(tag) not in (None, _OUTSIDE) for tags in sentences for tag in tags):
        # Bare labels, as in PER PER O: a run of one label is an entity.
        sentences = [[tag if parse(tag) else f"I-{tag}" for tag in tags] for tags in sentences]
    scheme = find_scheme(sentences)
    for example, tags in zip(examples, sentences, strict=True):
        for index, tag in enumerate(tags):
            if parse(tag) is None:
                findings.add("malformed_tag", example.place(index), tag)
        spans = to_spans(tags)
        proper = to_tags(spans, len(tags), scheme)
        entities = []
        for start, end, label in spans:
            if tags[start][0] == "I" and scheme != "IOB1":
                findings.add("orphan_inside_tag", example.place(start), tags[start])
            well_formed = list(tags[start:end]) == proper[start:end]
            entities.append(Entity(example.starts[start], example.end(end - 1), label, well_formed))
        example.entities = entities


def covered_words(example: Example, entity: Entity) -> range:
    first = max(bisect_right(example.starts, entity.start) - 1, 0)
    if example.words and example.end(first) <= entity.start:
        first += 1
    return range(first, bisect_left(example.starts, entity.end))


def entity_tags(example: Example, scheme: str = "IOB2") -> list[str]:
    """Tags for the words that the entities touch; of overlapping ones, the longest is kept."""
    taken: set[int] = set()
    spans = []
    for entity in sorted(example.entities, key=lambda entity: entity.start - entity.end):
        if (words := covered_words(example, entity)) and taken.isdisjoint(words):
            taken.update(words)
            spans.append((words.start, words.stop, entity.label))
    return to_tags(spans, len(example.words), scheme)
