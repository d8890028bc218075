"""The one record type, for gold data and predictions alike."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

TEXT_TASKS = ("classify", "multilabel")
WORD_TASKS = ("tag", "ner")


class Entity(NamedTuple):
    """A span of characters. `well_formed` is false where only lenient decoding finds it."""

    start: int
    end: int
    label: str
    well_formed: bool = True
    score: float = 1.0


@dataclass(slots=True)
class Example:
    text: str
    labels: tuple[str, ...] = ()
    words: Sequence[str] = ()
    starts: Sequence[int] = ()  # where each word starts in the text
    breaks: Sequence[int] = ()  # the words that start a second or later sentence
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    entities: Sequence[Entity] = ()
    document: str = ""
    source: str = ""
    line: int = 0
    word_lines: Sequence[int] = ()

    @classmethod
    def of_words(cls, words: Sequence[str], gaps: Sequence[str] = (), **fields: Any) -> Example:
        """Join words into a text; `gaps` holds what follows each, by default a space."""
        spaced = list(map(str.__add__, words, gaps or [" "] * len(words), strict=False))
        starts = list(accumulate(map(len, spaced), initial=0))[:-1]
        return cls("".join([*spaced[:-1], *words[-1:]]), words=words, starts=starts, **fields)

    def place(self, word: int | None = None) -> str:
        """Where it, or one of its words, is in the file. The word may be one past the last."""
        if word is None or not self.word_lines:
            return f"{self.source}:{self.line}"
        line = self.word_lines[word] if word < len(self.word_lines) else self.word_lines[-1] + 1
        return f"{self.source}:{line}"

    def end(self, word: int) -> int:
        return self.starts[word] + len(self.words[word])

    def sentences(self) -> list[tuple[int, int]]:
        return list(pairwise([0, *self.breaks, len(self.words)])) if self.words else []

    def label_names(self) -> Sequence[str]:
        return self.labels or [entity.label for entity in self.entities]


def copy_key(text: str) -> str:
    """What two copies of a text share, whatever their case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.blake2b(digest_size=8)
    for part in parts:
        hashed.update(f"{part}\0".encode(errors="surrogatepass"))
    return hashed.hexdigest()


def content_digest(examples: Sequence[Example]) -> str:
    """Covers all that a model can learn from, and not where the files lie."""
    return digest(
        (now.text, now.labels, now.starts, now.tags, now.entities, now.document == last.document)
        for last, now in pairwise([Example(""), *examples])
    )
