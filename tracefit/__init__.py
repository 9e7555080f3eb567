"""Find trace links between requirements, code and tests. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

from tracedata.support.errors import UserError, explaining_light_install

if TYPE_CHECKING:
    from tracedata.project import Project
    from tracefit.api import evaluate, load_project, suggest
    from tracefit.matrix.check.result import check
    from tracetrain.data.loading import load_dataset
    from tracetrain.recipe import load_recipe
    from tracetrain.trainers.single_stage import BalancedBatchTrainer, WeightedLossTrainer
    from tracetrain.trainers.staged import StagedTrainer

__all__ = [
    "BalancedBatchTrainer",
    "Project",
    "StagedTrainer",
    "UserError",
    "WeightedLossTrainer",
    "check",
    "evaluate",
    "load_dataset",
    "load_project",
    "load_recipe",
    "suggest",
]

_MODULES = {
    "Project": "tracedata.project",
    **dict.fromkeys(("evaluate", "load_project", "suggest"), "tracefit.api"),
    "check": "tracefit.matrix.check.result",
    "load_dataset": "tracetrain.data.loading",
    "load_recipe": "tracetrain.recipe",
    **dict.fromkeys(("BalancedBatchTrainer", "WeightedLossTrainer"), "tracetrain.trainers.single_stage"),
    "StagedTrainer": "tracetrain.trainers.staged",
}

if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tracefit' has no attribute '{name}'")
        with explaining_light_install():
            return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return __all__
