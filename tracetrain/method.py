"""Fine-tuning behind the method interface. Torch is imported only to train."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tracedata.pairs import Labels
from tracedata.support.errors import UserError
from tracedata.support.startup import imports_without_gc
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Fitted, Setup, Snapshot, StagedMethod, Task
from tracetrain.options import TRAINING_VERSION, Execution
from tracetrain.recipe import Recipe, load_recipe
from tracetrain.runs.plan import check_fit
from tracetrain.stage_data import check_task

if TYPE_CHECKING:
    from tracetrain.fitting import Fitting

# Keys of a whole recipe that a search may set, in the first stage's table.
_RECIPE_KEYS = ("ranking_head", "truncation", "validation", "cut", "clusters")

# A search builds a method for every trial; these are read and hashed once.
_load_recipe, _find_encoder = cache(load_recipe), cache(find_encoder)


@dataclass(frozen=True)
class FineTuning(StagedMethod):
    recipe: Recipe
    files: ModelFiles
    execution: Execution
    presumes_non_links = True

    @property
    def model_name(self) -> str:
        return self.recipe.model

    def identity(self) -> object:
        execution = self.execution.model_dump(exclude={"cache_gb", "cpu"}, exclude_defaults=True)
        return [TRAINING_VERSION, self.files.version, self.recipe.identity(), execution]

    def narrowed(self, task: Task) -> Task:
        read = {stage.data for stage in self.recipe.stages}
        if read == {"others"}:
            return replace(task, labels=Labels.none(), complete=True)
        return replace(task, others=()) if read == {"own"} else task

    def check(self, task: Task) -> None:
        check_task(task, self.recipe)

    @property
    def stage_count(self) -> int:
        return len(self.recipe.stages)

    @property
    def epochs(self) -> int:
        return self.recipe.stages[-1].epochs

    @property
    def contains_shorter_runs(self) -> bool:
        return self.recipe.stages[-1].schedule == "constant" and not self.recipe.stages[-1].warmup

    def first_stages(self, count: int) -> Self:
        return replace(self, recipe=self.recipe.model_copy(update={"stages": self.recipe.stages[:count]}))

    def with_epochs(self, epochs: int) -> Self:
        *earlier, last = self.recipe.stages
        stages = (*earlier, last.model_copy(update={"epochs": epochs}))
        return replace(self, recipe=self.recipe.model_copy(update={"stages": stages}))

    def runtime(self) -> object:
        with imports_without_gc():
            import tracetrain.fitting  # noqa: F401
            from tracetrain.hardware import find_hardware

        hardware = find_hardware(self.execution)
        # Sentence encoders were once scored in the precision that they trained in. Those fits are not used.
        rescored = self.recipe.architecture != "classifier" and hardware.precision != "fp32"
        return [hardware.device.type, hardware.precision, *(["scored in fp32"] if rescored else [])]

    def fit(self, task: Task) -> Fitted:
        return self._train(task, range(self.stage_count), None, lambda snapshot: None, show_progress=True).fitted()

    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        self._train(task, range(self.stage_count - 1, self.stage_count), start, after_epoch, show_progress=False)

    def _train(
        self,
        task: Task,
        stages: range,
        start: bytes | None,
        after_epoch: Callable[[Snapshot], None],
        show_progress: bool,
    ) -> "Fitting":
        with imports_without_gc():
            from tracetrain.architectures import start_fitting
            from tracetrain.fast.frozen_cache import shared_cache
            from tracetrain.hardware import out_of_memory_as_memory_error
            from tracetrain.trainer import AfterEachEpoch

        with out_of_memory_as_memory_error(), tempfile.TemporaryDirectory() as folder:
            fitting = start_fitting(
                self.files, self.recipe, task, self.execution, shared_cache(self.execution.cache_gb)
            )
            fitting.show_progress = show_progress
            if start:
                fitting.restore(start)

            def report(epoch: int) -> None:
                after_epoch(
                    Snapshot(epoch, trainer.losses(), fitting.fitted, lambda: fitting.weights(self.recipe.stages))
                )

            for index in stages:
                trainer = fitting.trainer(index, Path(folder))
                trainer.add_callback(AfterEachEpoch(report))
                trainer.train()
        return fitting


def fine_tuning(setup: Setup) -> FineTuning:
    """The recipe that `setup` names, with each stage's settings changed as it says."""
    recipe = _load_recipe(setup.name, model=setup.model, max_length=setup.max_length)
    if len(setup.stages) > len(recipe.stages):
        raise UserError(f"{setup.name} has {len(recipe.stages)} stage(s), not {len(setup.stages)}. Search fewer.")
    values = recipe.model_dump()
    for index, changes in enumerate(setup.stages):
        for key, value in changes.items():
            (values if index == 0 and key in _RECIPE_KEYS else values["stages"][index])[key] = value
    recipe = Recipe.checked(values, setup.name)
    files = check_fit(recipe, _find_encoder(recipe.model))
    return FineTuning(recipe, files, Execution.checked(setup.execution, "execution"))
