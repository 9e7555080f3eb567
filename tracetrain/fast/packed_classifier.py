"""A classifier's logits by the packed path, with the output of its frozen layers computed once."""

from collections.abc import Mapping
from functools import cached_property

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.frozen_cache import FrozenCache, weights_digest
from tracetrain.fast.packing import Packing
from tracetrain.freezing import weights_below


class PackedClassifier:
    """Good for as long as the lowest `frozen` layers and the embeddings stay as they are."""

    def __init__(
        self, model: PreTrainedModel, encoder: PackedEncoder, frozen: int | None, cache: FrozenCache | None
    ) -> None:
        self._model, self._encoder, self._frozen, self._cache = model, encoder, frozen or 0, cache

    def logits(self, inputs: Mapping[str, Tensor]) -> Tensor:
        encoder, packing = self._encoder, Packing(inputs["attention_mask"])
        if self._cache and self._frozen:
            hidden, start = self._frozen_output(self._cache, inputs, packing), self._frozen
        else:
            hidden, start = encoder.embed(inputs, packing), 0
        return encoder.classify(encoder.run_layers(hidden, packing, start, encoder.depth), packing)

    @cached_property
    def _frozen_weights(self) -> str:
        return weights_digest(weights_below(self._model, self._frozen)) + self._model.config.to_json_string()

    @torch.no_grad()
    def _frozen_output(self, cache: FrozenCache, inputs: Mapping[str, Tensor], packing: Packing) -> Tensor:
        encoder, device = self._encoder, inputs["input_ids"].device.type
        layers = (self._frozen_weights, device, torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device))
        tokens = torch.stack(list(inputs.values()), dim=2).cpu().numpy()
        keys = [row[:length].tobytes() for row, length in zip(tokens, packing.lengths, strict=True)]
        outputs = {key: output for key in keys if (output := cache.get(layers, key)) is not None}
        if missing := [row for row, key in enumerate(keys) if key not in outputs]:
            new_inputs = {name: values[missing] for name, values in inputs.items()}
            new = Packing(new_inputs["attention_mask"])
            hidden = encoder.run_layers(encoder.embed(new_inputs, new), new, 0, self._frozen)
            one_token_each = encoder.first_tokens_only and self._frozen == encoder.depth
            for row, output in zip(missing, hidden.split(1 if one_token_each else new.lengths), strict=True):
                outputs[keys[row]] = output
                cache.offer(layers, keys[row], output)
        return torch.cat([outputs[key] for key in keys])
