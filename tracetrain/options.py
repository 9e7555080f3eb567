"""How a fit uses the machine. What it computes is the recipe's business."""

from typing import Literal

from pydantic import Field

from tracedata.support.settings import Settings

# Raise this when the same recipe, data and seed would give other weights, or a recipe's default
# changes: stored fits then go unused.
TRAINING_VERSION = 2
MIXED_VERSION = 2  # the same, for a change that leaves fp32 as it is

# BERT-base keeps about 1 MB of activations a token, and a CPU gains nothing from larger passes.
CPU_TOKENS_PER_PASS = 2048


class Execution(Settings):
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    bf16_on_cpu: bool = Field(True, exclude=True)  # whether "auto" may choose it: work begun in fp32 ends in fp32
    cpu: bool = False
    accumulate: int | None = Field(None, ge=1)
    fast_path: bool = True
    cache_gb: float = Field(2.0, ge=0)
