"""What an encoder needs done to text before its tokenizer. None of it shows in the output."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from glotfit.data.words import encodable
from glotfit.errors import GlotfitError, import_extra

SEGMENTERS = ("underthesea", "vncorenlp", "moses")
_EARLY_TONE = re.compile(r"[òóỏõọ][ae]\b|[ùúủũụ]y\b", re.IGNORECASE)
_SEGMENTED = re.compile(r"[^\W\d_]_[^\W\d_]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Preprocessing:
    segmenter: str | None = None
    late_tones: bool = False  # hoà rather than hòa
    clean: bool = False  # lower case, no punctuation, numbers replaced

    def text(self, text: str) -> str:
        text = self._normalise(text)
        if self.segmenter is None or not text.strip():
            return text
        if self.segmenter != "moses" and _SEGMENTED.search(text):
            return text
        return load_segmenter(self.segmenter)(text)

    def word(self, word: str) -> str:
        """Words arrive segmented, and only need the encoder's spelling."""
        if self.segmenter == "moses":
            return self.text(word)
        word = self._normalise(word)
        return "_".join(word.split()) if self.segmenter else word

    def _normalise(self, text: str) -> str:
        text = unicodedata.normalize("NFC", encodable(text))
        if self.clean:
            kept = (
                " " if mark != "_" and unicodedata.category(mark)[0] == "P" else mark
                for mark in _NUMBER.sub(" num ", text.lower())
            )
            text = " ".join("".join(kept).split())
        return _EARLY_TONE.sub(_move_tone, text) if self.late_tones else text


def _move_tone(match: re.Match[str]) -> str:
    first, tone, second = list(unicodedata.normalize("NFD", match[0]))
    return unicodedata.normalize("NFC", first + second + tone)


@cache
def load_segmenter(name: str) -> Callable[[str], str]:
    if name == "moses":
        moses = import_extra("sacremoses", "xlm")
        normaliser = moses.MosesPunctNormalizer(
            pre_replace_unicode_punct=True, post_remove_control_chars=True
        )
        tokenizer = moses.MosesTokenizer()
        return lambda text: " ".join(tokenizer.tokenize(normaliser.normalize(text), escape=False))
    if name == "underthesea":
        tokenize = import_extra("underthesea", "vietnamese").word_tokenize
        return lambda text: tokenize(text, format="text", use_token_normalize=False)
    home = Path(os.environ.get("VNCORENLP_HOME", "")).resolve()
    if not any(home.glob("VnCoreNLP*.jar")):
        raise GlotfitError(
            "Set VNCORENLP_HOME to the folder that holds VnCoreNLP's jar and models."
        )
    with contextlib.chdir(home):  # the wrapper changes folder, and never changes back
        wrapper = import_extra("py_vncorenlp", "vncorenlp")
        segmenter = wrapper.VnCoreNLP(annotators=["wseg"], save_dir=str(home))
    return lambda text: " ".join(segmenter.word_segment(text))
