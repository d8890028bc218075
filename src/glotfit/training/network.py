"""Word vectors, a body and a head, joined."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from glotfit.encoders.body import Batch, Body
from glotfit.tasks.base import Task
from glotfit.training.heads import FirstSubword, Head, LabelAttention, WordEdges
from glotfit.training.recipes import Recipe

FEATURE_WIDTH = 32


class RowsInUse(nn.Module):
    """Trains only the rows that the corpus uses: a few percent of a multilingual table."""

    def __init__(self, table: Tensor, used: Iterable[int], tuned: bool) -> None:
        super().__init__()
        self.table = table.numpy()
        self.used = sorted(used)
        self.rows = nn.Embedding.from_pretrained(table[self.used], freeze=not tuned)
        self.places = nn.Buffer(torch.zeros(len(table), dtype=torch.long), persistent=False)
        self.places[self.used] = torch.arange(len(self.used))

    def forward(self, ids: Tensor) -> Tensor:
        return self.rows(self.places[ids])

    def whole(self) -> np.ndarray:
        """The full table again, so that words unseen in training still work."""
        if not self.rows.weight.requires_grad:
            return self.table
        table = self.table.copy()
        table[self.used] = self.rows.weight.detach().cpu().numpy()
        return table


class Network(nn.Module):
    def __init__(
        self,
        words: RowsInUse,
        body: Body,
        task: Task,
        prior: Tensor,
        recipe: Recipe,
        feature_sizes: Sequence[int],
    ) -> None:
        super().__init__()
        self.words, self.body = words, body
        before = recipe.feature_mode == "pre"
        width = words.rows.embedding_dim if before else FEATURE_WIDTH
        tables = nn.ModuleList(
            nn.Embedding(size + 1, width, padding_idx=0) for size in feature_sizes
        )
        self.summed = tables if before else nn.ModuleList()
        for table in self.summed.parameters():
            nn.init.zeros_(table)  # the encoder starts from the inputs that it knows
        self.head: Head
        if task.by_word:
            joined = nn.ModuleList() if before else tables
            self.head = WordEdges(body.width, prior, recipe.head != "first", joined)
        elif recipe.head == "first":
            self.head = FirstSubword(body.width, prior)
        else:
            self.head = LabelAttention(body.width, prior, task.labels)

    @property
    def lower_is_constant(self) -> bool:
        return self.body.frozen > 0 and not self.words.rows.weight.requires_grad and not self.summed

    def lower(self, batch: Batch) -> Tensor:
        vectors = self.words(batch.ids)
        for column, table in enumerate(self.summed):
            vectors = vectors + table(batch.features[:, column])
        return self.body.lower(vectors, batch)

    def upper(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, ...]:
        return self.head(self.body.upper(hidden, batch), batch)

    def tuned_state(self) -> dict[str, Tensor]:
        return {name: value.data for name, value in self.named_parameters() if value.requires_grad}
