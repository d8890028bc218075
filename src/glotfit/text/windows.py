"""Cutting examples into windows that fit the encoder, and stacking windows into batches."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from glotfit.data.example import Example
from glotfit.text.subwords import Subwords

ALPHABET = 1021  # code points are folded into this many, a prime, so no alphabet is stored
FeatureValues = Mapping[str, Sequence[str]]


@dataclass(slots=True)
class Window:
    ids: list[int]
    row: int  # its row of scores: the text's, or that of the first word it answers for
    first: Sequence[int] = ()  # each such word's first and last subword
    last: Sequence[int] = ()
    features: np.ndarray | None = None  # a row for each subword

    @property
    def rows(self) -> range:
        return range(self.row, self.row + max(len(self.first), 1))


def text_windows(subwords: Subwords, examples: Sequence[Example]) -> list[Window]:
    framing = subwords.framing
    windows = []
    for row, ids in enumerate(subwords.of_texts(example.text for example in examples)):
        overlap = framing.room // 8
        count = max(1, -(-(len(ids) - overlap) // (framing.room - overlap)))
        # Even windows: a short last one would be read with no context.
        size = min(framing.room, -(-(len(ids) + (count - 1) * overlap) // count))
        for number in range(count):
            start = (len(ids) - size) * number // max(count - 1, 1)
            framed = [*framing.prefix, *ids[start : start + size], *framing.suffix]
            windows.append(Window(framed or [framing.unknown], row))
    return windows


def word_windows(
    subwords: Subwords, examples: Sequence[Example], features: FeatureValues
) -> list[Window]:
    """Every word is answered for by exactly one window."""
    framing = subwords.framing
    words = [word for example in examples for word in example.words]
    passages = _passages(examples, framing.context)
    pieces = subwords.of_words(words, (passage[0][0] for passage in passages))
    half = max(1, min(framing.room // 8, 16))
    pieces = [ids if len(ids) <= 2 * half else ids[:half] + ids[-half:] for ids in pieces]
    ends = list(accumulate(map(len, pieces), initial=0))
    table = _feature_table(examples, words, features, framing.spelling)

    windows = []
    for passage in passages:
        for read, owned in _cuts(passage, ends, framing.room):
            shift = len(framing.prefix) - ends[read.start]
            window = Window(
                [
                    *framing.prefix,
                    *chain.from_iterable(pieces[read.start : read.stop]),
                    *framing.suffix,
                ],
                owned.start,
                [ends[word] + shift for word in owned],
                [ends[word + 1] - 1 + shift for word in owned],
            )
            if table is not None:
                repeats = np.diff(ends[read.start : read.stop + 1])
                margins = (len(framing.prefix), len(framing.suffix))
                spread = table[read.start : read.stop].repeat(repeats, axis=0)
                window.features = np.pad(spread, (margins, (0, 0)))
            windows.append(window)
    return windows


def _passages(examples: Sequence[Example], context: bool) -> list[list[tuple[int, int]]]:
    """Runs of sentences that may share a window, as ranges over all the words."""
    passages: list[list[tuple[int, int]]] = []
    offset, document = 0, ""
    for example in examples:
        for start, end in example.sentences():
            continues = start > 0 or (example.document and example.document == document)
            if not (context and continues):
                passages.append([])
            passages[-1].append((offset + start, offset + end))
            document = example.document
        offset += len(example.words)
    return passages


def _cuts(
    passage: list[tuple[int, int]], ends: list[int], room: int
) -> Iterator[tuple[range, range]]:
    """The words that each window reads, and those that it answers for."""
    joined = [passage[0]]
    for start, end in passage[1:]:
        if ends[end] - ends[joined[-1][0]] <= room:
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    margin = room // 8
    for start, end in joined:
        done = start
        while done < end:
            left = max(start, bisect_left(ends, ends[done] - margin))
            right = min(end, bisect_right(ends, ends[left] + room) - 1)
            until = (
                end if right == end else max(done + 1, bisect_right(ends, ends[right] - margin) - 1)
            )
            yield range(left, right), range(done, until)
            done = until


def _feature_table(
    examples: Sequence[Example], words: list[str], features: FeatureValues, spelling: int
) -> np.ndarray | None:
    """For each word, the ids of its given tags (0 if unseen) and then of its characters."""
    columns = []
    for name, values in features.items():
        ids = {value: number for number, value in enumerate(values, 1)}
        found = [ids.get(tag, 0) for example in examples for tag in example.tags[name]]
        columns.append(np.array(found, np.int32).reshape(-1, 1))
    if spelling:
        spelled = {word: _spell(word, spelling) for word in set(words)}
        columns.append(np.array([spelled[word] for word in words], np.int32).reshape(-1, spelling))
    return np.hstack(columns) if columns else None


def _spell(word: str, width: int) -> list[int]:
    word = unicodedata.normalize("NFC", word)
    if len(word) > width:  # endings tell more than stems do
        word = word[: width // 3] + word[width // 3 - width :]
    return [0] * (width - len(word)) + [1 + ord(character) % ALPHABET for character in word]


def make_windows(
    subwords: Subwords, examples: Sequence[Example], by_word: bool, features: FeatureValues
) -> list[Window]:
    return (
        word_windows(subwords, examples, features) if by_word else text_windows(subwords, examples)
    )


def collate(windows: Sequence[Window], width: int = 0) -> dict[str, np.ndarray]:
    """A network's inputs. Positions of subwords count the real ones only, row after row."""
    lengths = np.array([len(window.ids) for window in windows])
    mask = np.arange(width or lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = list(chain.from_iterable(window.ids for window in windows))
    inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
    if windows[0].first:
        shifts = np.repeat(lengths.cumsum() - lengths, [len(window.first) for window in windows])
        inputs["first_subwords"] = shifts + list(chain.from_iterable(w.first for w in windows))
        inputs["last_subwords"] = shifts + list(chain.from_iterable(w.last for w in windows))
    if features := [window.features for window in windows if window.features is not None]:
        inputs["features"] = np.vstack(features).astype(np.int64)
    return inputs


def like_lengths(windows: Sequence[Window], subwords: int) -> list[list[int]]:
    """Batches of about that many subwords, each with its longest window first."""
    batches: list[list[int]] = []
    size = room = 0
    for index in sorted(range(len(windows)), key=lambda index: -len(windows[index].ids)):
        length = len(windows[index].ids)
        if not batches or size + length > subwords or len(batches[-1]) >= room:
            batches.append([])
            # Attention runs on the padded grid, so that may be only twice the size.
            size, room = 0, 2 * subwords // length
        batches[-1].append(index)
        size += length
    return batches


def pool(logits: np.ndarray, weights: np.ndarray, windows: Sequence[Window]) -> np.ndarray:
    """Join a text's windows as if each label had attended over all of them at once."""
    rows = np.array([window.row for window in windows])
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    if len(starts) == len(rows):
        return logits
    shares = np.exp(weights - np.maximum.reduceat(weights, starts)[rows - rows[0]])
    return np.add.reduceat(shares * logits, starts) / np.add.reduceat(shares, starts)


def assemble(
    windows: Sequence[Window], outputs: Iterator[tuple[list[int], Sequence[np.ndarray]]], size: int
) -> np.ndarray:
    """Put each batch's outputs back in order: a row of logits for each text or word."""
    if not windows:
        return np.zeros((0, size), np.float32)
    if windows[0].first:
        logits = np.empty((windows[-1].rows.stop, size), np.float32)
        for batch, (values, *_) in outputs:
            logits[[row for index in batch for row in windows[index].rows]] = values
        return logits
    logits, weights = np.empty((2, len(windows), size), np.float32)
    for batch, output in outputs:
        logits[batch], weights[batch] = output
    return pool(logits, weights, windows)
