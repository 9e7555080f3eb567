"""Building a graph for ONNX Runtime.

Importing the `onnx` package sets up number types that no encoder uses, which takes as long as the rest of a
`suggest` with cached encodings. So only its generated protobuf classes are loaded.
"""

from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray


def _load_classes() -> Any:
    package = find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_CLASSES = _load_classes()
_TENSOR = _CLASSES.TensorProto
_NUMBER_TYPES = {"float32": _TENSOR.FLOAT, "int8": _TENSOR.INT8, "uint8": _TENSOR.UINT8}
FUSED = "com.microsoft"  # the domain of the runtime's own operators


class OnnxGraph:
    """It is built node by node. Each method that adds something returns its name."""

    def __init__(self) -> None:
        operators = [{"domain": "", "version": 18}, {"domain": FUSED, "version": 1}]
        self._model = _CLASSES.ModelProto(ir_version=8, opset_import=operators, graph={"name": "tracefit"})

    def input(self, name: str, number_type: str = "float32") -> str:
        self._model.graph.input.add(name=name, type={"tensor_type": {"elem_type": _NUMBER_TYPES[number_type]}})
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name, number_type = f"constant{len(self._model.graph.initializer)}", _NUMBER_TYPES[values.dtype.name]
        self._model.graph.initializer.add(
            name=name, dims=values.shape, data_type=number_type, raw_data=values.tobytes()
        )
        return name

    def node(self, operator: str, inputs: Sequence[str], domain: str = "", **attributes: float) -> str:
        nodes, kinds = self._model.graph.node, _CLASSES.AttributeProto
        node = nodes.add(op_type=operator, input=inputs, output=[name := f"node{len(nodes)}"], domain=domain)
        for key, value in attributes.items():
            typed = {"type": kinds.INT, "i": value} if isinstance(value, int) else {"type": kinds.FLOAT, "f": value}
            node.attribute.add(name=key, **typed)
        return name

    def split(self, source: str, count: int) -> list[str]:
        """Into equal parts, along the last axis."""
        name = self.node("Split", [source], axis=-1, num_outputs=count)
        outputs = self._model.graph.node[-1].output
        outputs.extend(f"{name}part{at}" for at in range(1, count))
        return list(outputs)

    def start(self, output: str) -> Callable[..., NDArray[np.float32]]:
        """A function of the inputs, by name. It uses one core, and several threads may call it at once."""
        self._model.graph.output.add(name=output, type={"tensor_type": {"elem_type": _TENSOR.FLOAT}})
        onnxruntime.disable_telemetry_events()  # for Windows' own; tracedata turns off the rest
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # It would fuse a sum and its normalisation into SkipLayerNormalization, which takes four times as long.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(self._model.SerializeToString(), options, ["CPUExecutionProvider"])
        return lambda **inputs: session.run(None, inputs)[0]
