"""Splitting plain text into sentences and words, the way the training corpus does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from icu4py.breakers import SentenceBreaker, WordBreaker

from glotfit.data.example import Example, copy_key

LONGEST_COMPOUND = 5
_SURROGATE = re.compile("[\ud800-\udfff]")
_HYPHENATED = re.compile(r"\w-\w")
# A line break inside a paragraph is wrapping, and an initial's full stop ends no sentence.
_NO_BREAK = re.compile(r"(?<![\r\n])\r?\n(?=[^\W\d_])|(?<=\b[^\W\d_])\.(?= )")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and native libraries don't."""
    return _SURROGATE.sub("\ufffd", text)


def _pieces(text: str, offset: int = 0) -> Iterator[tuple[int, int]]:
    # ICU's own offsets count UTF-16 units, so these are summed from the pieces.
    for piece in WordBreaker(text, "und"):
        if stripped := piece.strip():
            start = offset + piece.index(stripped)
            yield start, start + len(stripped)
        offset += len(piece)


def _mask_break(match: re.Match[str]) -> str:
    neighbour = match.string[match.start() - 1 if match[0] == "." else match.end()]
    return " " * len(match[0]) if neighbour.isupper() == (match[0] == ".") else match[0]


@dataclass(frozen=True)
class WordSplitter:
    """ICU's boundaries, less those inside what the corpus treats as one word."""

    compounds: Sequence[str] = ()
    keeps_hyphens: bool = False

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> WordSplitter:
        counts = Counter(word for example in examples for word in example.words)
        whole: Counter[str] = Counter()
        for word, count in counts.items():
            if not word.isalnum() and 1 < len(list(_pieces(encodable(word)))) <= LONGEST_COMPOUND:
                whole[copy_key(word)] += count
        apart = Counter(
            copy_key(example.text[example.starts[index - 1] : example.end(index)])
            for example in examples
            for index in range(1, len(example.words))
        )
        hyphenated = sum(count for word, count in counts.items() if _HYPHENATED.search(word))
        keeps_hyphens = hyphenated > counts["-"] / 2
        compounds = [
            word
            for word, count in whole.items()
            if count > apart[word] and not (keeps_hyphens and _HYPHENATED.search(word))
        ]
        return cls(sorted(compounds), keeps_hyphens)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.compounds)

    def split(self, example: Example) -> Example:
        if example.words:
            return example
        text = encodable(example.text)
        spans: list[tuple[int, int]] = []
        breaks, offset = [], 0
        for sentence in SentenceBreaker(_NO_BREAK.sub(_mask_break, text), "und"):
            end = offset + len(sentence)
            found = list(self._join(text, list(_pieces(text[offset:end], offset))))
            if found and spans:
                breaks.append(len(spans))
            spans += found
            offset = end
        words = [example.text[start:end] for start, end in spans]
        return replace(example, words=words, starts=[start for start, _ in spans], breaks=breaks)

    def _join(self, text: str, pieces: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        index, last = 0, len(pieces) - 1
        while index <= last:
            start, reach = pieces[index][0], index
            for end in range(min(index + LONGEST_COMPOUND - 1, last), index, -1):
                if not self._known:
                    break
                word = text[start : pieces[end][1]]
                if copy_key(word) in self._known and not (end == last and word.endswith(".")):
                    reach = end
                    break
            while (
                self.keeps_hyphens
                and reach + 2 <= last
                and _HYPHENATED.match(text, pieces[reach][1] - 1)
            ):
                reach += 2
            yield start, pieces[reach][1]
            index = reach + 1
