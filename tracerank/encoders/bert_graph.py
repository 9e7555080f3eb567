"""A BERT encoder's layers as an ONNX Runtime graph, made from its safetensors.

Importing torch and transformers takes longer than this takes to encode a thousand requirements.
"""

from functools import cache
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from tracedata.support.errors import UserError
from tracerank.encoders.encoding_cache import Floats
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.onnx_graph import FUSED, OnnxGraph

_WEIGHT_LEVELS = 63  # with all 8 bits, sums overflow on processors without VNNI
_PARAMETERS = ("weight", "bias")


class BertGraph:
    """It reads one text at a time, so a vector does not depend on the other texts."""

    def __init__(self, files: ModelFiles, in_8_bits: bool) -> None:
        try:
            self.tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
            builder = _Builder(files, in_8_bits)
            self._run = builder.graph.start(builder.layers())
            words = builder.stored("embeddings.word_embeddings.weight")
            self._word = cache(words.__getitem__)  # most of a vocabulary is never needed
            places = builder.weight("embeddings.position_embeddings.weight")
            self._places = places + builder.weight("embeddings.token_type_embeddings.weight")[0]
        except Exception as error:  # tokenizers raises no narrower kind
            raise UserError(f"Cannot load {files.name}: {error}") from None

    def token_states(self, ids: list[int]) -> Floats:
        words = np.array([*map(self._word, ids)], np.float32)
        states: Floats = self._run(words=words[None], places=self._places[None, : len(ids)])[0]
        return states


class _Builder:
    def __init__(self, files: ModelFiles, in_8_bits: bool) -> None:
        self.graph, self._config, self._in_8_bits = OnnxGraph(), files.config, in_8_bits
        self._file: Any = safe_open(files.folder / "model.safetensors", "numpy")
        # The first BERTs call a normalisation's weights gamma and beta.
        stored = self._file.keys()  # type: ignore[no-untyped-call]
        self._names = {
            key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): key for key in stored
        }

    def layers(self) -> str:
        graph, heads = self.graph, self._config["num_attention_heads"]
        hidden = self._normalised(graph.input("words"), graph.input("places"), "embeddings")
        for layer in (f"encoder.layer.{index}" for index in range(self._config["num_hidden_layers"])):
            parts = self._linear(hidden, *(f"{layer}.attention.self.{part}" for part in ("query", "key", "value")))
            attended = graph.node("MultiHeadAttention", graph.split(parts, 3), FUSED, num_heads=heads)
            attended = self._linear(attended, f"{layer}.attention.output.dense")
            hidden = self._normalised(attended, hidden, f"{layer}.attention.output")
            wide = graph.node("Gelu", [self._linear(hidden, f"{layer}.intermediate.dense")], FUSED)
            hidden = self._normalised(self._linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output")
        return hidden

    def stored(self, name: str) -> Any:
        """It is read from the file when it is indexed."""
        return self._file.get_slice(self._names[name])

    def weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._names[name]), dtype=np.float32)

    def _linear(self, source: str, *modules: str) -> str:
        """The outputs of several modules lie side by side."""
        graph = self.graph
        weight, bias = (np.concatenate([self.weight(f"{one}.{name}") for one in modules]) for name in _PARAMETERS)
        if not self._in_8_bits:
            return graph.node("Add", [graph.node("MatMul", [source, graph.constant(weight.T)]), graph.constant(bias)])
        scales = np.maximum(np.abs(weight).max(axis=1) / _WEIGHT_LEVELS, np.float32(1e-12))
        weight /= scales[:, None]
        whole = np.rint(weight, out=weight).astype(np.int8).T
        inputs = [source, graph.constant(whole), graph.constant(scales), "", graph.constant(bias)]
        return graph.node("DynamicQuantizeMatMul", inputs, FUSED)

    def _normalised(self, source: str, residual: str, module: str) -> str:
        graph, epsilon = self.graph, float(self._config.get("layer_norm_eps", 1e-12))
        weights = [graph.constant(self.weight(f"{module}.LayerNorm.{name}")) for name in _PARAMETERS]
        return graph.node("LayerNormalization", [graph.node("Add", [source, residual]), *weights], epsilon=epsilon)
