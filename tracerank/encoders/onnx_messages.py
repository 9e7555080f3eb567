"""The parts of an ONNX model file.

Importing the `onnx` package sets up number types that no encoder uses, which takes as long as the rest of a
`suggest` with cached encodings. So only its generated protobuf classes are loaded.
"""

from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from numpy.typing import NDArray


def _load_classes() -> Any:
    package = find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if not (spec and spec.loader):
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_CLASSES = _load_classes()
_NUMBER_TYPES = {"float32": _CLASSES.TensorProto.FLOAT, "int8": _CLASSES.TensorProto.INT8}


class OnnxModel:
    """A graph of float tensors, built node by node. Each method that adds something returns its name."""

    def __init__(self, versions_by_domain: dict[str, int]) -> None:
        operators = [{"domain": domain, "version": version} for domain, version in versions_by_domain.items()]
        self._model = _CLASSES.ModelProto(ir_version=8, opset_import=operators, graph={"name": "encoder"})

    def node(self, operator: str, inputs: Sequence[str], domain: str, **attributes: float) -> str:
        nodes, kinds = self._model.graph.node, _CLASSES.AttributeProto
        node = nodes.add(op_type=operator, input=inputs, output=[name := f"node{len(nodes)}"], domain=domain)
        for key, value in attributes.items():
            typed = {"type": kinds.INT, "i": value} if isinstance(value, int) else {"type": kinds.FLOAT, "f": value}
            node.attribute.add(name=key, **typed)
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name, number_type = f"constant{len(self._model.graph.initializer)}", _NUMBER_TYPES[values.dtype.name]
        self._model.graph.initializer.add(
            name=name, dims=values.shape, data_type=number_type, raw_data=values.tobytes()
        )
        return name

    def serialised(self, inputs: Sequence[str], output: str, width: int) -> bytes:
        """Inputs and output hold `width` numbers for each token of one text."""
        shape = {"dim": [{"dim_value": 1}, {"dim_param": "tokens"}, {"dim_value": width}]}
        tensor = {"tensor_type": {"elem_type": _NUMBER_TYPES["float32"], "shape": shape}}
        for name in inputs:
            self._model.graph.input.add(name=name, type=tensor)
        self._model.graph.output.add(name=output, type=tensor)
        return bytes(self._model.SerializeToString())
