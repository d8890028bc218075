"""The BERT family's layers, run on packed subwords so that padding costs no matrix work."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from glotfit.encoders.body import Batch, Body


class Names(NamedTuple):
    """Where an architecture keeps its parts."""

    positions: str
    norm: str
    layer: tuple[str, ...]  # query, key, value, output, norm, expand, contract, norm


def _under(prefix: str, parts: str) -> tuple[str, ...]:
    return tuple(prefix + part for part in parts.split())


_BERT = Names(
    "embeddings.position_embeddings",
    "embeddings.LayerNorm",
    _under(
        "encoder.layer.{}.attention.",
        "self.query self.key self.value output.dense output.LayerNorm",
    )
    + _under("encoder.layer.{}.", "intermediate.dense output.dense output.LayerNorm"),
)
_DISTILBERT = _BERT._replace(
    layer=_under("transformer.layer.{}.attention.", "q_lin k_lin v_lin out_lin")
    + _under("transformer.layer.{}.", "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm")
)
_XLM = Names(
    "position_embeddings",
    "layer_norm_emb",
    _under("attentions.{}.", "q_lin k_lin v_lin out_lin")
    + _under("", "layer_norm1.{} ffns.{}.lin1 ffns.{}.lin2 layer_norm2.{}"),
)
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_NAMES = {"distilbert": _DISTILBERT, "xlm": _XLM} | dict.fromkeys(
    ("bert", "electra", *_ROBERTAS), _BERT
)


def first_position(config: Any) -> int:
    return config.pad_token_id + 1 if config.model_type in _ROBERTAS else 0


def is_standard(config: Any) -> bool:
    usual = {
        "hidden_act": "gelu",
        "activation": "gelu",
        "gelu_activation": True,
        "position_embedding_type": "absolute",
        "embedding_size": config.hidden_size,
        "is_decoder": False,
        "causal": False,
    }
    same = all(getattr(config, key, value) == value for key, value in usual.items())
    return same and config.model_type in _NAMES


class Layer(nn.Module):
    def __init__(self, parts: list[Any], heads: int, dropout: float) -> None:
        super().__init__()
        *attend, self.output, self.attention_norm, self.expand, self.contract, self.norm = parts
        self.heads, self.dropout = heads, dropout
        self.qkv = nn.Linear(1, 1, device="meta")
        self.qkv.weight = nn.Parameter(torch.cat([part.weight.data for part in attend]))
        self.qkv.bias = nn.Parameter(torch.cat([part.bias.data for part in attend]))

    def forward(self, hidden: Tensor, batch: Batch) -> Tensor:
        rate = self.dropout * self.training
        qkv = batch.spread(self.qkv(hidden))
        kind = qkv.dtype
        if qkv.is_cpu and qkv.requires_grad:  # the bf16 kernel's backward is four times slower
            qkv = qkv.float()
        query, key, value = (
            part.transpose(1, 2) for part in qkv.unflatten(2, (3, self.heads, -1)).unbind(2)
        )
        with torch.autocast(qkv.device.type, enabled=False):
            attended = functional.scaled_dot_product_attention(
                query, key, value, batch.mask[:, None, None], rate
            )
        change = self.output(batch.pack(attended.transpose(1, 2).to(kind)))
        hidden = self.attention_norm(hidden + functional.dropout(change, rate))
        change = self.contract(functional.gelu(self.expand(hidden)))
        return self.norm(hidden + functional.dropout(change, rate))


class Stack(Body):
    """The lowest `kept` layers of a checkpoint, of which the lowest `frozen` are not tuned."""

    def __init__(self, model: Any, kept: int, frozen: int, dropout: float) -> None:
        super().__init__()
        config, names = model.config, _NAMES[model.config.model_type]
        self.width, self.frozen = config.hidden_size, frozen
        positions = model.get_submodule(names.positions).weight.data[first_position(config) :]
        if types := getattr(model.embeddings, "token_type_embeddings", None):
            positions = positions + types.weight.data[0]
        self.positions = nn.Embedding.from_pretrained(positions.clone())
        self.norm = model.get_submodule(names.norm).requires_grad_(False)
        self.layers = nn.ModuleList()
        for number in range(kept):
            parts = [model.get_submodule(name.format(number)) for name in names.layer]
            layer = Layer(parts, config.num_attention_heads, dropout * (number >= frozen))
            self.layers.append(layer.requires_grad_(number >= frozen))

    def lower(self, vectors: Tensor, batch: Batch) -> Tensor:
        hidden = self.norm(vectors + self.positions(batch.positions))
        for layer in self.layers[: self.frozen]:
            hidden = layer(hidden, batch)
        return hidden

    def upper(self, hidden: Tensor, batch: Batch) -> Tensor:
        for layer in self.layers[self.frozen :]:
            hidden = layer(hidden, batch)
        return hidden

    def tuned_layers(self) -> list[nn.Module]:
        return list(self.layers[self.frozen :])
