"""The packed path for an encoder that reads single texts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.packing import Packing


@contextmanager
def packed_training(model: PreTrainedModel, encoder: PackedEncoder) -> Iterator[None]:
    """Spend nothing on padding, or on a text that a batch holds twice.

    Scoring keeps the stock path, so that a saved checkpoint gives the very same scores.
    """
    stock, is_patched = model.forward, "forward" in vars(model)

    def forward(**inputs: Any) -> Any:
        if not (model.training and Packing.suits(inputs["attention_mask"])):
            return stock(**inputs)
        names = [name for name in ("attention_mask", "input_ids", "token_type_ids") if name in inputs]
        # The mask comes first, so the distinct rows are sorted by length, and equal lengths attend together.
        distinct, rows = torch.stack([inputs[name] for name in names], dim=1).unique(dim=0, return_inverse=True)
        packing = Packing(distinct[:, 0])
        hidden = encoder.embed(dict(zip(names, distinct.unbind(1), strict=True)), packing)
        states = encoder.last_hidden_state(encoder.run_layers(hidden, packing, 0, encoder.depth), packing)
        padding = distinct.shape[2] - states.shape[1]
        return BaseModelOutput(last_hidden_state=torch.nn.functional.pad(states, (0, 0, 0, padding))[rows])

    model.forward = forward
    try:
        yield
    finally:
        del model.forward
        if is_patched:
            model.forward = stock
