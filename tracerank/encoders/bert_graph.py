"""A BERT encoder's layers as an ONNX Runtime graph, made from its safetensors.

Importing torch and transformers takes longer than this takes to encode a thousand requirements.
"""

from typing import Any

import numpy as np
import onnxruntime
from safetensors import safe_open
from tokenizers import Tokenizer

from tracedata.support.errors import UserError
from tracerank.encoders.encoding_cache import Floats
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.onnx_messages import OnnxModel

_VENDOR = "com.microsoft"  # the runtime's own fused operators
_WEIGHT_LEVELS = 63  # with all 8 bits, sums overflow on processors without VNNI


class BertGraph:
    """It reads one text at a time, so a vector does not depend on the other texts."""

    def __init__(self, files: ModelFiles, in_8_bits: bool) -> None:
        self._in_8_bits = in_8_bits
        try:
            self.tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
            self._build(files)
        except Exception as error:  # tokenizers raises no narrower kind
            raise UserError(f"Cannot load {files.name}: {error}") from None

    def _build(self, files: ModelFiles) -> None:
        self._file: Any = safe_open(files.folder / "model.safetensors", "numpy")
        # The first BERTs call a normalisation's weights gamma and beta.
        stored = list(self._file.keys())  # type: ignore[no-untyped-call]
        self._names = {
            key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): key for key in stored
        }
        self._epsilon = files.config.get("layer_norm_eps", 1e-12)
        self._model = OnnxModel({"": 17, _VENDOR: 1})
        self._words = self._weight("embeddings.word_embeddings.weight")
        places = self._weight("embeddings.position_embeddings.weight")
        self._places = places + self._weight("embeddings.token_type_embeddings.weight")[0]

        hidden = self._normalised("words", "places", "embeddings")
        for layer in (f"encoder.layer.{index}" for index in range(files.config["num_hidden_layers"])):
            parts = [self._linear(hidden, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
            attended = self._node("MultiHeadAttention", parts, num_heads=files.config["num_attention_heads"])
            attended = self._linear(attended, f"{layer}.attention.output.dense")
            hidden = self._normalised(attended, hidden, f"{layer}.attention.output")
            wide = self._node("Gelu", [self._linear(hidden, f"{layer}.intermediate.dense")])
            hidden = self._normalised(self._linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output")
        self._session = self._start(hidden)

    def token_states(self, ids: list[int]) -> Floats:
        inputs = {"words": self._words[ids][None], "places": self._places[None, : len(ids)]}
        states: Floats = self._session.run(None, inputs)[0][0]
        return states

    def _start(self, output: str) -> Any:
        model = self._model.serialised(("words", "places"), output, self._words.shape[1])
        onnxruntime.disable_telemetry_events()  # for Windows' own; tracedata turns off the rest
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are too short to share out, so callers run several at once
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def _linear(self, source: str, module: str) -> str:
        weight, bias = self._weight(f"{module}.weight"), self._model.constant(self._weight(f"{module}.bias"))
        if not self._in_8_bits:
            product = self._node("MatMul", [source, self._model.constant(weight.T)], domain="")
            return self._node("Add", [product, bias], domain="")
        scales = np.maximum(np.abs(weight).max(axis=1) / _WEIGHT_LEVELS, np.float32(1e-12))
        whole = np.rint(weight / scales[:, None]).astype(np.int8).T
        return self._node("DynamicQuantizeMatMul", [source, *map(self._model.constant, (whole, scales)), "", bias])

    def _normalised(self, source: str, residual: str, module: str) -> str:
        weights = [self._model.constant(self._weight(f"{module}.LayerNorm.{name}")) for name in ("weight", "bias")]
        return self._node("SkipLayerNormalization", [source, residual, *weights], epsilon=float(self._epsilon))

    def _node(self, operator: str, inputs: list[str], domain: str = _VENDOR, **attributes: Any) -> str:
        return self._model.node(operator, inputs, domain, **attributes)

    def _weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._names[name]), dtype=np.float32)
