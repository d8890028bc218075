"""An encoder's tokenizer, with all that must be saved beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from glotfit.text.preprocess import Preprocessing

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True)
class Framing:
    """How ids are laid out in a window."""

    window: int
    prefix: Sequence[int]
    suffix: Sequence[int]
    unknown: int
    vocabulary: int  # a tokenizer may give higher ids, for pieces that the encoder lacks
    context: bool = False
    spelling: int = 0  # how many of a word's characters go in beside its id

    @property
    def room(self) -> int:
        return self.window - len(self.prefix) - len(self.suffix)


@dataclass(frozen=True)
class Subwords:
    tokenizer: Tokenizer
    framing: Framing
    preprocessing: Preprocessing = field(default_factory=Preprocessing)

    def of_texts(self, texts: Iterable[str]) -> list[list[int]]:
        return self._encode([self.preprocessing.text(text) for text in texts])

    def of_words(self, words: Sequence[str], opening: Iterable[int]) -> list[list[int]]:
        """Each word's ids, as running text gives them: after a space, unless it opens the text."""
        keys = [f" {word}" for word in words]
        for index in opening:
            keys[index] = f"^{words[index]}"
        distinct = list(dict.fromkeys(keys))
        spelled = [key[0].strip("^") + self.preprocessing.word(key[1:]) for key in distinct]
        if self.framing.spelling:  # whole words are the vocabulary
            spelled = [word.strip() for word in spelled]
        pieces = dict(zip(distinct, self._encode(spelled), strict=True))
        return [pieces[key] or [self.framing.unknown] for key in keys]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        size, unknown = self.framing.vocabulary, self.framing.unknown
        encoded = [
            one.ids for one in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        ]
        return [
            ids if max(ids, default=0) < size else [i if i < size else unknown for i in ids]
            for ids in encoded
        ]

    def save(self, folder: Path) -> dict[str, Any]:
        (folder / TOKENIZER_FILE).write_text(self.tokenizer.to_str(), encoding="utf-8")
        return {"framing": asdict(self.framing), "preprocessing": asdict(self.preprocessing)}

    @classmethod
    def load(cls, folder: Path, saved: dict[str, Any]) -> Subwords:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        return cls(tokenizer, Framing(**saved["framing"]), Preprocessing(**saved["preprocessing"]))
