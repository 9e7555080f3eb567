"""Dropout for CPUs, where torch draws its mask one number at a time: a sixth of a MiniLM step."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16  # the rate is rounded to a multiple of 1 / _LEVELS


class BulkDropout(nn.Dropout):
    """Draws its mask as raw 16-bit numbers, seeded from torch's generator."""

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and input.is_cpu and 0 < dropped < _LEVELS):
            return super().forward(input)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        numbers = generator.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        kept = torch.from_numpy((numbers >= dropped).view(np.uint8)).view(input.shape)
        return input * kept.to(input.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def use_bulk_dropout(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, BulkDropout(child.p).train(child.training))
