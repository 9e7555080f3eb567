"""A stock sequence classifier, as one stage trains it."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from tracetrain.fast.frozen_cache import FrozenCache, weights_digest
from tracetrain.fast.packed import PackedEncoder, Packing
from tracetrain.freezing import encoder_layers, freeze
from tracetrain.recipe import Stage


class PairClassifier(nn.Module):
    """Takes the stock model's inputs and gives its logits, by the packed path where the encoder is known.

    With a `stage`, only that stage's parameters get gradients.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        stage: Stage | None = None,
        cache: FrozenCache | None = None,
        fast_path: bool = True,
    ) -> None:
        super().__init__()
        self.model = model
        self._frozen = freeze(model, stage) if stage else None
        self._packed = PackedEncoder.of(model) if fast_path else None
        self.is_packed = self._packed is not None
        self._cache = cache if self._packed and self._frozen else None
        self._shelf = ""
        if self._cache and self._frozen:
            above = {id(weight) for layer in encoder_layers(model)[self._frozen :] for weight in layer.parameters()}
            encoder = (weight for name, weight in model.base_model.named_parameters() if "pooler" not in name)
            weights = weights_digest(weight for weight in encoder if id(weight) not in above)
            self._shelf = weights + model.config.to_json_string()

    def train(self, mode: bool = True) -> Self:
        """Frozen embeddings and the frozen layers on top of them run without dropout."""
        super().train(mode)
        if self._frozen is not None:
            self.model.base_model.eval()
            for layer in encoder_layers(self.model)[self._frozen :]:
                layer.train(mode)
        return self

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None) -> Tensor:
        segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        return self.logits({"input_ids": input_ids, "attention_mask": attention_mask, **segments})

    def logits(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Like `forward`, but outside the mixed precision that Accelerate wraps around that."""
        if self._packed is None or not inputs["attention_mask"][:, 0].all():
            logits: Tensor = self.model(**inputs).logits
            return logits
        packing = Packing(inputs["attention_mask"])
        if self._cache and self._frozen:
            hidden = self._frozen_output(self._packed, self._cache, self._frozen, inputs, packing)
            hidden = self._packed.run_layers(hidden, packing, self._frozen, self._packed.depth)
        else:
            hidden = self._packed.run_layers(self._packed.embed(inputs, packing), packing, 0, self._packed.depth)
        return self._packed.classify(hidden)

    @torch.no_grad()
    def _frozen_output(
        self, encoder: PackedEncoder, cache: FrozenCache, depth: int, inputs: Mapping[str, Tensor], packing: Packing
    ) -> Tensor:
        device = inputs["input_ids"].device.type
        data_folder = (self._shelf, device, torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device))
        tokens = torch.stack(list(inputs.values()), dim=2).cpu().numpy()
        keys = [row[:length].tobytes() for row, length in zip(tokens, packing.lengths, strict=True)]
        outputs = {key: output for key in keys if (output := cache.get(data_folder, key)) is not None}
        if missing := [row for row, key in enumerate(keys) if key not in outputs]:
            new_inputs = {name: values[missing] for name, values in inputs.items()}
            new = Packing(new_inputs["attention_mask"])
            hidden = encoder.run_layers(encoder.embed(new_inputs, new), new, 0, depth)
            for row, output in zip(missing, hidden.split(1 if depth == encoder.depth else new.lengths), strict=True):
                outputs[keys[row]] = output
                cache.offer(data_folder, keys[row], output)
        return torch.cat([outputs[key] for key in keys])
