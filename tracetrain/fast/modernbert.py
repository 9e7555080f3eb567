"""ModernBERT on packed tokens: rotary positions, and a sliding window in most layers."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.packing import Packing

_OUT_OF_SIGHT = -1e9  # finite, so that a padding token's row of scores has a softmax


class PackedModernBert(PackedEncoder):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__(model)
        self._reach: int = model.config.sliding_window  # to each side
        self.telling_length = self._reach + 8

    def run_layers(self, hidden: Tensor, packing: Packing, start: int, stop: int) -> Tensor:
        layers, window = self._layers[start:stop], self._window(packing)
        kinds = {layer.attention_type for layer in layers}
        rotations = {kind: self._base.rotary_emb(hidden, packing.positions[:, None], kind) for kind in kinds}
        for layer in layers:
            attention, (cos, sin) = layer.attn, rotations[layer.attention_type]
            query, key, value = attention.Wqkv(layer.attn_norm(hidden)).unflatten(1, (3, self._heads, -1)).unbind(1)
            projected = [part.flatten(1) for part in (_rotate(query, cos, sin), _rotate(key, cos, sin), value)]
            dropout = nn.Dropout(attention.attention_dropout).train(attention.training)
            attended = packing.attend(projected, self._heads, dropout, window if attention.sliding_window else None)
            hidden = hidden + attention.out_drop(attention.Wo(attended))
            hidden = hidden + layer.mlp(layer.mlp_norm(hidden))
        return hidden

    def last_hidden_state(self, hidden: Tensor, packing: Packing) -> Tensor:
        return packing.pad(self._base.final_norm(hidden))

    def classify(self, hidden: Tensor, packing: Packing) -> Tensor:
        states, model = self.last_hidden_state(hidden, packing), self._model
        by_mean = model.config.classifier_pooling == "mean"
        pooled = states.sum(dim=1) / packing.mask.sum(dim=1, keepdim=True) if by_mean else states[:, 0]
        logits: Tensor = model.classifier(model.drop(model.head(pooled)))
        return logits

    def _window(self, packing: Packing) -> Tensor | None:
        positions = torch.arange(packing.mask.shape[1], device=packing.mask.device)
        is_far = (positions[:, None] - positions).abs() > self._reach
        return (is_far * _OUT_OF_SIGHT)[None, None] if len(positions) > self._reach + 1 else None


def _rotate(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = heads.float().chunk(2, dim=-1)
    return (heads.float() * cos + torch.cat([-second, first], dim=-1) * sin).to(heads.dtype)
