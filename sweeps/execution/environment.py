"""The versions and hardware that a result came from."""

import platform
import sys
from functools import cache
from importlib.metadata import version

from tracerank.machine import cpu_name, usable_cores

_PACKAGES = ("tracefit", "torch", "transformers", "accelerate", "tokenizers", "optuna", "numpy")


def describe_environment() -> dict[str, str]:
    torch = sys.modules.get("torch")  # only if the method used it
    threads = torch.get_num_threads() if torch else usable_cores()
    hardware = f"{cpu_name()}, {threads} thread(s)"
    if torch and torch.cuda.is_initialized():
        hardware += f", {torch.cuda.get_device_name()}"
    return {"hardware": hardware, "python": platform.python_version(), **_versions()}


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES}
