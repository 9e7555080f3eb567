"""The fast path leans on the inside of transformers' models, so it must first match the model's own forward pass."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tracerank.encoders.loading import longest_input
from tracetrain.fast.bert import FAMILIES, PackedBert
from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.modernbert import PackedModernBert
from tracetrain.fast.packing import Packing

# As a share of the largest output. A GPU may multiply fp32 with a ten-bit mantissa.
_CPU_TOLERANCE, _GPU_TOLERANCE = 1e-4, 1e-2


def checked_encoder(
    model: PreTrainedModel, stock: Callable[..., Any], classifies: bool, tell: Callable[[str], None]
) -> PackedEncoder | None:
    """The packed encoder if it gives the logits, or else the hidden states, that `stock` gives. If not, tell why."""
    family, was_training = model.config.model_type, model.training
    try:
        encoder = _packed(model.eval(), classifies)
        if encoder is not None and _agrees(encoder, model, stock, classifies):
            return encoder
        reason = f"does not match this {family} model" if encoder else f"does not know {family} models"
    except Exception as error:  # a new version of the library may move or change any of its modules
        reason = f"fails on this {family} model ({type(error).__name__})"
    finally:
        model.train(was_training)
    tell(f"The fast path {reason}, so the model's own, slower forward pass is used.")
    return None


def _packed(model: PreTrainedModel, classifies: bool) -> PackedEncoder | None:
    if model.config.model_type == "modernbert":
        return PackedModernBert(model)
    family = FAMILIES.get(model.config.model_type)
    return PackedBert(model, family, first_tokens_only=classifies) if family else None


@torch.no_grad()
def _agrees(encoder: PackedEncoder, model: PreTrainedModel, stock: Callable[..., Any], classifies: bool) -> bool:
    inputs = _probe(model, min(encoder.telling_length, longest_input(model)))
    packing, expected = Packing(inputs["attention_mask"]), stock(**inputs, return_dict=True)
    hidden = encoder.run_layers(encoder.embed(inputs, packing), packing, 0, encoder.depth)
    if classifies:
        ours, theirs = encoder.classify(hidden, packing), expected.logits
    else:
        ours, theirs = (
            encoder.last_hidden_state(hidden, packing)[packing.mask],
            expected.last_hidden_state[packing.mask],
        )
    tolerance = (_CPU_TOLERANCE if ours.is_cpu else _GPU_TOLERANCE) * theirs.abs().max()
    return bool(ours.shape == theirs.shape and (ours - theirs).abs().max() <= tolerance + 1e-6)


def _probe(model: PreTrainedModel, length: int) -> dict[str, Tensor]:
    """A full row and a padded one."""
    positions = torch.arange(length)
    mask = torch.stack([positions < length, positions < 5]).long()
    words = torch.randint(model.config.vocab_size, mask.shape, generator=torch.Generator().manual_seed(0))
    inputs = {"input_ids": words.where(mask.bool(), model.config.pad_token_id or 0), "attention_mask": mask}
    if getattr(model.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = mask * (positions >= 3)
    return {name: values.to(model.device) for name, values in inputs.items()}
