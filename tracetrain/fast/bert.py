"""BERT and its close relatives on packed tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.packing import Packing, as_multiplied


@dataclass(frozen=True)
class Family:
    """Where one family of models keeps its modules."""

    attention: Callable[[Any], tuple[Any, ...]]  # layer -> query, key, value and attention dropout
    after_attention: Callable[[Any, Tensor, Tensor], Any]  # layer, attended values, layer input
    head: Callable[[Any, Tensor], Any]  # model, first tokens as sequences of one
    position_bias: bool = False


def _bert_after_attention(layer: Any, attended: Tensor, hidden: Tensor) -> Any:
    return layer.feed_forward_chunk(layer.attention.output(attended, hidden))


def _distilbert_after_attention(layer: Any, attended: Tensor, hidden: Tensor) -> Any:
    hidden = layer.sa_layer_norm(layer.attention.out_lin(attended) + hidden)
    return layer.output_layer_norm(layer.ffn.ff_chunk(hidden) + hidden)


def _mpnet_after_attention(layer: Any, attended: Tensor, hidden: Tensor) -> Any:
    hidden = layer.attention.LayerNorm(layer.attention.dropout(layer.attention.attn.o(attended)) + hidden)
    return layer.output(layer.intermediate(hidden), hidden)


def full_weight(linear: Any) -> Any:
    """The `weight` of a LoRA layer leaves its update out."""
    return (
        linear.weight + sum(map(linear.get_delta_weight, linear.active_adapters))
        if hasattr(linear, "lora_A")
        else linear.weight
    )


def _modules(parent: str, names: str) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*(f"{parent}.{name}" for name in names.split()))


_BERT_ATTENTION = _modules("attention.self", "query key value dropout")
_ROBERTA = Family(_BERT_ATTENTION, _bert_after_attention, lambda model, first: model.classifier(first))
FAMILIES = {
    "bert": Family(
        _BERT_ATTENTION,
        _bert_after_attention,
        lambda model, first: model.classifier(model.dropout(model.bert.pooler(first))),
    ),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "distilbert": Family(
        _modules("attention", "q_lin k_lin v_lin dropout"),
        _distilbert_after_attention,
        lambda model, first: model.classifier(model.dropout(model.pre_classifier(first[:, 0]).relu())),
    ),
    "mpnet": Family(
        _modules("attention.attn", "q k v dropout"), _mpnet_after_attention, _ROBERTA.head, position_bias=True
    ),
}


class PackedBert(PackedEncoder):
    def __init__(self, model: PreTrainedModel, family: Family, first_tokens_only: bool) -> None:
        """A classifier's head reads only the first tokens."""
        super().__init__(model)
        self._family, self.first_tokens_only = family, first_tokens_only

    def run_layers(self, hidden: Tensor, packing: Packing, start: int, stop: int) -> Tensor:
        bias = None
        if self._family.position_bias and start < stop:
            bias = self._base.encoder.compute_position_bias(packing.mask[:1])
        for index in range(start, stop):
            layer = self._layers[index]
            if index == self.depth - 1 and self.first_tokens_only:
                attended, hidden = self._attend_from_first_tokens(layer, hidden, packing, bias)
            else:
                *projections, dropout = self._family.attention(layer)
                tokens = as_multiplied(hidden)
                attended = packing.attend([project(tokens) for project in projections], self._heads, dropout, bias)
            hidden = self._family.after_attention(layer, attended, hidden)
        return hidden

    def classify(self, hidden: Tensor, packing: Packing) -> Tensor:
        logits: Tensor = self._family.head(self._model, hidden[:, None])
        return logits

    def _attend_from_first_tokens(
        self, layer: Any, hidden: Tensor, packing: Packing, bias: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """With one query a pair, project that query and its result instead of every key and value.

        q·(Wh + b) = (Wᵀq)·h + q·b, and Σp(Wh + b) = W(Σph) + bΣp.
        """
        query, key, value, dropout = self._family.attention(layer)
        tokens, by_head = packing.pad(hidden), (self._heads, -1)
        first = tokens[:, 0]
        queries = query(first).unflatten(1, by_head)
        queries = queries * queries.shape[2] ** -0.5
        scores = torch.einsum("bhe,hed->bhd", queries, full_weight(key).unflatten(0, by_head)) @ tokens.transpose(1, 2)
        scores = scores + (queries * key.bias.unflatten(0, by_head)).sum(dim=2, keepdim=True)
        if bias is not None:
            scores = scores + bias[:, :, 0]
        shares = dropout(scores.masked_fill(~packing.mask[:, None], -torch.inf).softmax(dim=2))
        attended = torch.einsum("bhd,hed->bhe", shares @ tokens, full_weight(value).unflatten(0, by_head))
        return (attended + shares.sum(dim=2, keepdim=True) * value.bias.unflatten(0, by_head)).flatten(1), first
