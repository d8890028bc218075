"""What the training loop needs of an encoder, and the batch that it reads."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

# Matrix kernels are compiled for each shape, so shapes are kept few.
_ROW_STEP = 16


class Batch:
    """Subwords are packed, one to a row, and spread into a padded grid only to attend."""

    def __init__(self, inputs: Mapping[str, np.ndarray], device: torch.device) -> None:
        def moved(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        mask = inputs["attention_mask"].astype(bool)
        real = np.flatnonzero(mask)
        self.subwords = len(real)
        spare = -len(real) % _ROW_STEP  # no later step reads the spare rows
        real = np.pad(real, (0, spare), "edge")
        self.mask = moved(mask)
        self.real = moved(real)
        self.grid = moved(mask.cumsum().reshape(mask.shape) - 1)
        self.ids = moved(inputs["input_ids"].ravel()[real])
        self.positions = moved(real % mask.shape[1])
        self.first = moved(inputs.get("first_subwords", real[:0]))
        self.last = moved(inputs.get("last_subwords", real[:0]))
        features = inputs.get("features", np.zeros((self.subwords, 0), np.int64))
        self.features = moved(np.pad(features, ((0, spare), (0, 0))))

    def spread(self, packed: Tensor) -> Tensor:
        return packed.index_select(0, self.grid.ravel()).view(*self.grid.shape, -1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.reshape(self.grid.numel(), -1).index_select(0, self.real)


class Body(nn.Module):
    """Word vectors in, contextual vectors out, in two parts: a frozen one and a tuned one."""

    width: int
    frozen = 0  # how many layers `lower` runs
    identity = ""  # names their weights, so that their output can be reused

    def lower(self, vectors: Tensor, batch: Batch) -> Tensor:
        return vectors

    def upper(self, hidden: Tensor, batch: Batch) -> Tensor:
        raise NotImplementedError

    def tuned_layers(self) -> list[nn.Module]:
        """From the bottom up, for rates that differ by layer."""
        return [self]


class WholeModel(Body):
    """Any transformers encoder, run by its own code."""

    def __init__(self, model: nn.Module, width: int, tuned: bool) -> None:
        super().__init__()
        self.model, self.width, self.frozen = model.requires_grad_(tuned), width, int(not tuned)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.model(inputs_embeds=vectors, attention_mask=mask).last_hidden_state

    def _run(self, vectors: Tensor, batch: Batch) -> Tensor:
        return batch.pack(self(batch.spread(vectors), batch.mask.long()))

    def lower(self, vectors: Tensor, batch: Batch) -> Tensor:
        self.model.train(self.training and not self.frozen)
        return self._run(vectors, batch) if self.frozen else vectors

    def upper(self, hidden: Tensor, batch: Batch) -> Tensor:
        return hidden if self.frozen else self._run(hidden, batch)
