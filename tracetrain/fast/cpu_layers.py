"""Stand-ins for two of torch's layers that are slow on a CPU. They hold the same weights under the same names."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tracedata.support.errors import say
from tracerank.machine import cpu_name
from tracetrain.fast.packing import as_multiplied

_LEVELS = 2**16  # the dropout rate is rounded to a multiple of 1 / _LEVELS
_ONEDNN_IS_FASTER = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512" and "AMD" in cpu_name()
)
_MULTIPLICATIONS_WORTH_A_KERNEL = 2**25  # oneDNN compiles one for each new shape


class BulkDropout(nn.Dropout):
    """Draws its mask as raw 16-bit numbers. Torch draws one number at a time: a sixth of a MiniLM step."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < _LEVELS):
            return super().forward(input)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        numbers = generator.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        kept = torch.from_numpy((numbers >= dropped).view(np.uint8)).view(input.shape)
        return input * kept.to(input.dtype).mul_(_LEVELS / (_LEVELS - dropped))


class WideLinear(nn.Linear):
    """Multiplies through oneDNN. Torch's default, MKL, is faster on Intel, but leaves AMD's AVX-512 unused."""

    def forward(self, input: Tensor) -> Tensor:
        large = input.numel() * self.out_features >= _MULTIPLICATIONS_WORTH_A_KERNEL
        if not (large and input.is_cpu and self.weight.dtype == torch.float32):
            return super().forward(input)
        rows, weight = map(as_multiplied, (input.reshape(-1, self.in_features), self.weight))
        output: Tensor = _Product.apply(rows, weight, self.bias)
        return output.view(*input.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(input, weight)
        return _linear(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (input, weight) = gradients, ctx.saved_tensors
        for_input, for_weight, for_bias = ctx.needs_input_grad
        # In bf16, torch's own product is oneDNN's too, and it reads a transposed matrix without a copy.
        multiply = _linear if input.dtype == torch.float32 else nn.functional.linear
        return (
            multiply(gradient, weight.t()) if for_input else None,
            multiply(gradient.t(), input.t()) if for_weight else None,
            gradient.sum(dim=0) if for_bias else None,
        )


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return output


@cache
def _wide_linear_works() -> bool:
    """It calls a private operator of torch's."""
    values = torch.arange(12.0, dtype=torch.float32, device="cpu").view(3, 4)
    try:
        works = torch.allclose(_linear(values, values, values[:, 0].clone()), values @ values.T + values[:, 0])
    except AttributeError, RuntimeError, TypeError:
        works = False
    if not works:
        say("This version of torch has changed its oneDNN product, so its own, slower linear layers are used.")
    return works


@contextmanager
def cpu_layers(model: nn.Module) -> Iterator[None]:
    stand_ins: dict[type[nn.Module], type[nn.Module]] = {nn.Dropout: BulkDropout}
    if _ONEDNN_IS_FASTER and _wide_linear_works():
        stand_ins[nn.Linear] = WideLinear
    replaced = [(module, type(module)) for module in model.modules() if type(module) in stand_ins]
    for module, kind in replaced:
        module.__class__ = stand_ins[kind]
    try:
        yield
    finally:
        for module, kind in replaced:
            module.__class__ = kind
