"""Any checkpoint's tokenizer as one `tokenizers` file, which runs without transformers."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers

from glotfit.encoders.catalogue import Encoder
from glotfit.errors import GlotfitError, import_extra
from glotfit.text.preprocess import Preprocessing
from glotfit.text.subwords import Framing, Subwords

_WORD_END = "</w>"


def load_subwords(encoder: Encoder, folder: Path, config: Any, window: int) -> Subwords:
    import transformers

    segmenter = encoder.segmenter
    if config.model_type == "xlm":
        import_extra("sacremoses", "xlm")
        segmenter = "moses"
    original: Any
    if (folder / "bpe.codes").exists():  # PhoBERT's config names RoBERTa, whose tokenizer it lacks
        original = transformers.PhobertTokenizer(
            str(folder / "vocab.txt"), str(folder / "bpe.codes")
        )
    else:
        original = transformers.AutoTokenizer.from_pretrained(
            folder, config=config, trust_remote_code=False
        )
    if hasattr(original, "backend_tokenizer"):
        tokenizer = _as_plain_text(json.loads(original.backend_tokenizer.to_str()))
    elif hasattr(original, "bpe_ranks"):
        tokenizer = _from_python_bpe(original)
    else:
        raise GlotfitError(f"{encoder.source} has a tokenizer that only runs inside transformers.")
    if tokenizer.get_vocab_size() <= len(original.all_special_ids):
        raise GlotfitError(
            f"{encoder.source} has no tokenizer files. Save the tokenizer there too."
        )

    bare, framed = original.encode("a", add_special_tokens=False), original.encode("a")
    start = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
    size = min(len(original), config.vocab_size)
    unknown = original.unk_token_id if original.unk_token_id is not None else bare[0]
    framing = Framing(window, framed[:start], framed[start + len(bare) :], unknown, size)
    return Subwords(tokenizer, framing, Preprocessing(segmenter, encoder.late_tones))


def _as_plain_text(spec: dict[str, Any]) -> Tokenizer:
    """Make typed special tokens ordinary characters, and keep what a cased vocabulary can tell."""
    special = {token["content"] for token in spec["added_tokens"] if token["special"]}
    spec["added_tokens"] = [token for token in spec["added_tokens"] if not token["special"]]
    spec["truncation"] = spec["padding"] = None
    model = spec["model"]
    if model["type"] == "Unigram":
        for entry in model["vocab"]:
            if entry[0] in special:
                entry[0] = f" {entry[0]}"  # no text reaches the model with a plain space
    normaliser = spec["normalizer"] or {}
    if normaliser.get("type") == "BertNormalizer" and model["type"] == "WordPiece":
        pieces = [piece for piece in model["vocab"] if piece.removeprefix("##").isalpha()]
        if sum(piece != piece.lower() for piece in pieces) > len(pieces) / 100:
            normaliser["lowercase"] = False
        if (
            sum(not set(piece).isdisjoint("àáâãäèéêìíòóôõöùúüý") for piece in pieces)
            > len(pieces) / 500
        ):
            normaliser["strip_accents"] = False
    return Tokenizer.from_str(json.dumps(spec))


def _from_python_bpe(original: Any) -> Tokenizer:
    """PhoBERT's and XLM's tokenizers. Neither lowercases here: both checkpoints are cased."""
    special = set(original.all_special_tokens)
    ends_marked = any(piece.endswith(_WORD_END) for piece in original.encoder)

    def spelled(piece: str) -> str:
        if piece in special:
            return f" {piece}"
        if ends_marked:
            return piece
        return piece.removesuffix("@@") if piece.endswith("@@") else piece + _WORD_END

    vocabulary = {spelled(piece): number for piece, number in original.encoder.items()}
    merges = [pair for pair in original.bpe_ranks if len(pair) == 2]
    # A merge may pass through pieces that have no embedding; they get ids past the last real one.
    spare = max(len(original), max(vocabulary.values()) + 1)
    for left, right in merges:
        for piece in (left, right, left + right):
            if piece not in vocabulary:
                vocabulary[piece], spare = spare, spare + 1
    unknown = spelled(original.unk_token)
    tokenizer = Tokenizer(
        models.BPE(vocabulary, merges, unk_token=unknown, end_of_word_suffix=_WORD_END)
    )
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer
