"""A batch whose tokens lie end to end with no padding. Only attention needs to know where a pair ends."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional


class Packing:
    """The places of the real tokens in a batch that is padded on the right."""

    def __init__(self, attention_mask: Tensor) -> None:
        self.lengths: list[int] = attention_mask.sum(dim=1).tolist()
        self.mask = attention_mask[:, : max(self.lengths)].bool()
        self._places = self.mask.flatten().nonzero().squeeze(1)
        self._has_padding = min(self.lengths) < max(self.lengths)

    @staticmethod
    def suits(attention_mask: Tensor | None) -> bool:
        """Whether every row is some tokens followed by padding."""
        if attention_mask is None or attention_mask.dim() != 2:
            return False
        return bool(attention_mask[:, 0].all() & (attention_mask.long().diff(dim=1) <= 0).all())

    @property
    def pad_attention(self) -> bool:
        """Many small calls cost a GPU more than the padding in one, and in bf16 a CPU compiles a kernel for each."""
        return not self.mask.is_cpu or torch.is_autocast_enabled("cpu")

    @property
    def positions(self) -> Tensor:
        """Of each token within its row."""
        return self._places % self.mask.shape[1]

    def pack(self, padded: Tensor) -> Tensor:
        tokens = padded[:, : self.mask.shape[1]].flatten(0, 1)
        return tokens.index_select(0, self._places) if self._has_padding else tokens

    def pad(self, packed: Tensor) -> Tensor:
        if self._has_padding:
            packed = packed.new_zeros(self.mask.numel(), packed.shape[1]).index_copy_(0, self._places, packed)
        return torch.unflatten(packed, 0, self.mask.shape)

    def attend(self, projected: Sequence[Tensor], heads: int, dropout: nn.Dropout, bias: Tensor | None) -> Tensor:
        """From packed queries, keys and values. `bias` is added to the scores, by the two tokens' positions."""

        def attention(sequences: list[Tensor], mask: Tensor | None) -> Tensor:
            query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in sequences)
            rate = dropout.p if dropout.training else 0.0
            if rate and query.is_cpu:  # torch has no fused CPU kernel with dropout
                scores = (query * query.shape[3] ** -0.5) @ key.transpose(2, 3)
                attended = dropout((scores if mask is None else scores.add_(mask)).softmax(dim=3)) @ value
            else:
                attended = functional.scaled_dot_product_attention(query, key, value, mask, rate)
            return torch.flatten(attended.transpose(1, 2), 2)

        if self.pad_attention:
            if self._has_padding:
                bias = self._padding_bias if bias is None else bias + self._padding_bias
            return self.pack(attention([self.pad(part) for part in projected], bias))
        runs = [(len(list(run)), length) for length, run in groupby(self.lengths)]
        pieces = (part.split([count * length for count, length in runs]) for part in projected)
        attended = (
            attention(
                [part.unflatten(0, (count, length)) for part in parts],
                None if bias is None else bias[..., :length, :length],
            )
            for (count, length), *parts in zip(runs, *pieces, strict=True)
        )
        return torch.cat([piece.flatten(0, 1) for piece in attended])

    @cached_property
    def _padding_bias(self) -> Tensor:
        return as_multiplied(torch.where(self.mask[:, None, None], 0.0, -torch.inf))


def as_multiplied(values: Tensor) -> Tensor:
    """In the type that mixed precision would cast it to for each product."""
    device = values.device.type
    return values.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else values
