"""Opening a checkpoint with transformers. No code of the checkpoint's own is ever run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from glotfit.console import log
from glotfit.encoders.body import Body, WholeModel
from glotfit.encoders.catalogue import Encoder
from glotfit.encoders.stack import Stack, first_position, is_standard
from glotfit.encoders.tokenizer import load_subwords
from glotfit.errors import GlotfitError
from glotfit.text.subwords import Subwords


@contextmanager
def _quietly(encoder: Encoder) -> Iterator[Any]:
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except GlotfitError:
        raise
    except Exception as error:  # damaged files fail in many libraries, each in its own way
        reason = " ".join(str(error).split())[:300]
        raise GlotfitError(f"The encoder {encoder.source} can't be loaded: {reason}") from error


class Checkpoint:
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self.encoder, self.folder = encoder, folder
        with _quietly(encoder) as transformers:
            if encoder.model_type:
                self.config = transformers.CONFIG_MAPPING[encoder.model_type].from_pretrained(
                    folder
                )
            else:
                self.config = transformers.AutoConfig.from_pretrained(
                    folder, trust_remote_code=False
                )
        if self.config.is_encoder_decoder:
            raise GlotfitError(f"{encoder.source} is an encoder-decoder. Give a BERT-like encoder.")

    def subwords(self, max_length: int | None) -> Subwords:
        positions = getattr(self.config, "max_position_embeddings", self.encoder.usual_window)
        limit = min(positions - first_position(self.config), self.encoder.window or positions)
        if max_length and max_length > limit:
            log.warning(f"{self.encoder.name} reads at most {limit} subwords; that is the window.")
        window = min(limit, max_length or self.encoder.default_window)
        with _quietly(self.encoder):
            return load_subwords(self.encoder, self.folder, self.config, window)

    def body(self, kept: int, frozen: int, dropout: float) -> tuple[torch.Tensor, Body]:
        """The table of word vectors, and the layers above it."""
        with _quietly(self.encoder) as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                self.folder,
                config=self.config,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise GlotfitError(f"{self.encoder.source} lacks weights, such as {missing[0]}.")
        table = model.get_input_embeddings().weight.data
        if is_standard(self.config):
            return table, Stack(model, kept, frozen, dropout)
        depth = self.config.num_hidden_layers
        if (kept, frozen) not in ((depth, 0), (depth, depth)):
            log.info(
                f"{self.encoder.name} is a {self.config.model_type} model, whose layers can't be "
                "cached or dropped here: falling back to plain fine-tuning of all of them."
            )
        model.set_input_embeddings(torch.nn.Embedding(1, table.shape[1]))
        return table, WholeModel(model, self.config.hidden_size, tuned=frozen < kept)
