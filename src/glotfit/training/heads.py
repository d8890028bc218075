"""From contextual vectors to logits. Heads start at zero, with each label's prior as its bias."""

import re
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from glotfit.encoders.body import Batch


def _zeros(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class Head(nn.Module):
    def __init__(self, width: int, prior: Tensor, parts: int = 1) -> None:
        super().__init__()
        self.project = _zeros(width, parts * len(prior))
        self.bias = nn.Parameter(prior.clone())

    def weight(self) -> Tensor:
        return self.project.weight


class LabelAttention(Head):
    """Each label attends to the subwords on its own, so two aspects don't compete."""

    def __init__(self, width: int, prior: Tensor, labels: Sequence[str]) -> None:
        super().__init__(width, prior, parts=2)
        # FOOD#PRICES also learns from FOOD#QUALITY and DRINKS#PRICES, through shared weights.
        names = [set(re.split("[#:]", label)) for label in labels]
        uses = Counter(part for parts in names for part in parts)
        shared = sorted(part for part, count in uses.items() if count > 1)
        members = torch.tensor([[float(part in parts) for part in shared] for parts in names])
        self.members = nn.Buffer(torch.block_diag(members, members), persistent=False)
        self.shared = nn.Parameter(torch.zeros(2 * len(shared), width))

    def weight(self) -> Tensor:
        return self.project.weight + self.members @ self.shared

    def forward(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logits, and each label's log attention mass, by which windows are pooled."""
        attention, values = batch.spread((hidden @ self.weight().T).float()).chunk(2, dim=-1)
        attention = attention.masked_fill(~batch.mask[..., None], -torch.inf)
        return (attention.softmax(1) * values).sum(1) + self.bias, attention.logsumexp(1)


class FirstSubword(Head):
    """The papers' [CLS] head. The window that is surest of a label counts most."""

    def forward(self, hidden: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        logits = self.project(hidden[batch.grid[:, 0]]).float() + self.bias
        return logits, logits


class WordEdges(Head):
    """A word is its first subword, which has the stem, and its last, which has the ending."""

    def __init__(self, width: int, prior: Tensor, with_last: bool, features: nn.ModuleList) -> None:
        extra = sum(table.embedding_dim for table in features)  # type: ignore[misc]
        super().__init__(width * (1 + with_last) + extra, prior)
        self.with_last, self.features = with_last, features

    def forward(self, hidden: Tensor, batch: Batch) -> tuple[Tensor]:
        edges = [batch.first, batch.last] if self.with_last else [batch.first]
        parts = [hidden.index_select(0, edge) for edge in edges]
        parts += [table(batch.features[batch.first, i]) for i, table in enumerate(self.features)]
        return (self.project(torch.cat(parts, dim=1)).float() + self.bias,)
