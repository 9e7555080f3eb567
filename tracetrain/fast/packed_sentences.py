"""The packed path for an encoder that reads single texts."""

from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from tracetrain.fast.packed import PackedEncoder, Packing


def use_packed_forward(model: PreTrainedModel) -> None:
    """Where the family is known, spend nothing on padding, or on a text that a batch holds twice.

    Scoring keeps the stock path, so that a saved checkpoint gives the very same scores.
    """
    packed, stock = PackedEncoder.of(model, first_tokens_only=False), model.forward
    if packed is None:
        return

    def forward(**inputs: Any) -> Any:
        if not (model.training and inputs["attention_mask"][:, 0].all()):
            return stock(**inputs)
        names = [name for name in ("attention_mask", "input_ids", "token_type_ids") if name in inputs]
        # The mask comes first, so the distinct rows are sorted by length, and equal lengths attend together.
        distinct, rows = torch.stack([inputs[name] for name in names], dim=1).unique(dim=0, return_inverse=True)
        packing = Packing(distinct[:, 0])
        hidden = packed.embed(dict(zip(names, distinct.unbind(1), strict=True)), packing)
        states: Tensor = packing.pad(packed.run_layers(hidden, packing, 0, packed.depth))
        padding = distinct.shape[2] - states.shape[1]
        return BaseModelOutput(last_hidden_state=torch.nn.functional.pad(states, (0, 0, 0, padding))[rows])

    model.forward = forward
