"""An encoder's own modules, run on packed tokens. All but attention work token by token, so they do it unchanged."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from tracetrain.fast.packing import Packing
from tracetrain.freezing import encoder_layers


class PackedEncoder(ABC):
    first_tokens_only = False  # whether the last layer yields one token for each row
    telling_length = 12  # tokens in a row that is long enough to show all that the layers do

    def __init__(self, model: PreTrainedModel) -> None:
        self._model: Any = model
        self._base: Any = model.base_model
        self._layers: list[Any] = encoder_layers(model)
        self._heads: int = model.config.num_attention_heads
        self.depth = len(self._layers)

    def embed(self, inputs: Mapping[str, Tensor], packing: Packing) -> Tensor:
        names = ("input_ids", "token_type_ids") if hasattr(self._model.config, "type_vocab_size") else ("input_ids",)
        return packing.pack(self._base.embeddings(**{name: inputs[name] for name in names if name in inputs}))

    @abstractmethod
    def run_layers(self, hidden: Tensor, packing: Packing, start: int, stop: int) -> Tensor:
        """Run layers `start` to `stop - 1`."""

    @abstractmethod
    def classify(self, hidden: Tensor, packing: Packing) -> Tensor:
        """A classifier's logits, from the last layer's output."""

    def last_hidden_state(self, hidden: Tensor, packing: Packing) -> Tensor:
        """What the bare encoder returns, from the last layer's output."""
        return packing.pad(hidden)
