"""An encoder's own modules, run on a batch whose tokens lie end to end with no padding.

Only attention needs to know where a pair ends. Everything else in a layer works token by token,
so the library's modules do it unchanged.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel

from tracerank.encoders.cpu_layers import use_cpu_layers
from tracetrain.freezing import encoder_layers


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


def _weight(linear: Any) -> Any:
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
_FAMILIES = {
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


class Packing:
    """The places of the real tokens in a batch that is padded on the right."""

    def __init__(self, attention_mask: Tensor) -> None:
        self.lengths: list[int] = attention_mask.sum(dim=1).tolist()
        self.mask = attention_mask[:, : max(self.lengths)].bool()
        self._places = self.mask.flatten().nonzero().squeeze(1)

    @property
    def pad_attention(self) -> bool:
        """Many small calls cost a GPU more than the padding in one attention call."""
        return not self.mask.is_cpu

    def pack(self, padded: Tensor) -> Tensor:
        return padded[:, : self.mask.shape[1]].flatten(0, 1).index_select(0, self._places)

    def pad(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(self.mask.numel(), packed.shape[1]).index_copy(0, self._places, packed)
        return padded.view(*self.mask.shape, -1)


class PackedEncoder:
    def __init__(self, model: PreTrainedModel, family: Family, first_tokens_only: bool) -> None:
        self._model, self._family, self._first_tokens_only = model, family, first_tokens_only
        self._base: Any = model.base_model
        self._layers = encoder_layers(model)
        self._heads: int = model.config.num_attention_heads
        self.depth = len(self._layers)
        use_cpu_layers(model)

    @staticmethod
    def of(model: PreTrainedModel, first_tokens_only: bool = True) -> "PackedEncoder | None":
        """By default the last layer yields only what a classifier's head reads."""
        family = None if getattr(model.config, "is_decoder", False) else _FAMILIES.get(model.config.model_type)
        return PackedEncoder(model, family, first_tokens_only) if family else None

    def embed(self, inputs: Mapping[str, Tensor], packing: Packing) -> Tensor:
        names = ("input_ids", "token_type_ids") if hasattr(self._model.config, "type_vocab_size") else ("input_ids",)
        return packing.pack(self._base.embeddings(**{name: inputs[name] for name in names if name in inputs}))

    def run_layers(self, hidden: Tensor, packing: Packing, start: int, stop: int) -> Tensor:
        """Run layers `start` to `stop - 1`."""
        bias = None
        if self._family.position_bias and start < stop:
            bias = self._base.encoder.compute_position_bias(packing.mask[:1])
        for index in range(start, stop):
            layer = self._layers[index]
            if index == self.depth - 1 and self._first_tokens_only:
                attended, hidden = self._attend_from_first_tokens(layer, hidden, packing, bias)
            else:
                attended = self._attend(layer, hidden, packing, bias)
            hidden = self._family.after_attention(layer, attended, hidden)
        return hidden

    def classify(self, first_tokens: Tensor) -> Tensor:
        logits: Tensor = self._family.head(self._model, first_tokens[:, None])
        return logits

    def _attend(self, layer: Any, hidden: Tensor, packing: Packing, bias: Tensor | None) -> Tensor:
        *projections, dropout = self._family.attention(layer)
        projected = [project(hidden) for project in projections]

        def attention(sequences: list[Tensor], mask: Tensor | None) -> Tensor:
            query, key, value = (part.unflatten(2, (self._heads, -1)).transpose(1, 2) for part in sequences)
            rate = dropout.p if dropout.training else 0.0
            if rate and hidden.is_cpu:  # torch has no fused CPU kernel with dropout
                scores = (query * query.shape[3] ** -0.5) @ key.transpose(2, 3)
                attended = dropout((scores if mask is None else scores + mask).softmax(dim=3)) @ value
            else:
                attended = functional.scaled_dot_product_attention(query, key, value, mask, rate)
            return torch.flatten(attended.transpose(1, 2), 2)

        if packing.pad_attention:
            mask = torch.where(packing.mask[:, None, None], 0.0 if bias is None else bias, -torch.inf)
            return packing.pack(attention([packing.pad(part) for part in projected], mask))
        runs = [(len(list(run)), length) for length, run in groupby(packing.lengths)]
        pieces = (part.float().split([count * length for count, length in runs]) for part in projected)
        attended = (
            attention(
                [part.unflatten(0, (count, length)) for part in parts],
                None if bias is None else bias[..., :length, :length],
            )
            for (count, length), *parts in zip(runs, *pieces, strict=True)
        )
        # In bf16, oneDNN would compile a kernel for each of these small products.
        with torch.autocast("cpu", enabled=False):
            return torch.cat([piece.flatten(0, 1) for piece in attended])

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
        scores = torch.einsum("bhe,hed->bhd", queries, _weight(key).unflatten(0, by_head)) @ tokens.transpose(1, 2)
        scores = scores + (queries * key.bias.unflatten(0, by_head)).sum(dim=2, keepdim=True)
        if bias is not None:
            scores = scores + bias[:, :, 0]
        shares = dropout(scores.masked_fill(~packing.mask[:, None], -torch.inf).softmax(dim=2))
        attended = torch.einsum("bhd,hed->bhe", shares @ tokens, _weight(value).unflatten(0, by_head))
        return (attended + shares.sum(dim=2, keepdim=True) * value.bias.unflatten(0, by_head)).flatten(1), first
