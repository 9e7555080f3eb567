"""Fine-tuning behind the method interface. Torch is imported only to train."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tracedata.pairs import Labels
from tracedata.support.errors import UserError
from tracedata.support.startup import imports_without_gc
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Fitted, Setup, Snapshot, StagedMethod, Task
from tracetrain.data.stage_data import check_task
from tracetrain.options import MIXED_VERSION, TRAINING_VERSION, Execution
from tracetrain.recipe import Recipe, load_recipe
from tracetrain.runs.plan import check_fit

if TYPE_CHECKING:
    from tracetrain.trainers.staged import StagedTrainer

# Keys of a whole recipe that a search may set, in the first stage's table.
_RECIPE_KEYS = ("ranking_head", "truncation", "validation", "cut", "clusters", "prefixes", "trainer")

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
        return [TRAINING_VERSION, self.recipe.kind.version(self.files), self.recipe.identity(), execution]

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
            import tracetrain.trainers.staged  # noqa: F401
            from tracetrain.hardware import find_hardware

        hardware = find_hardware(self.execution)
        return [hardware.device.type, hardware.precision, *([] if hardware.precision == "fp32" else [MIXED_VERSION])]

    def fit(self, task: Task) -> Fitted:
        with self._trainer(task, show_progress=True) as trainer:
            trainer.train()
            return _fitted(trainer, task)

    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        with self._trainer(task, show_progress=False) as trainer:
            from tracetrain.fast.frozen_cache import shared_cache
            from tracetrain.trainers.callbacks import AfterEachEpoch, logged_losses

            model = trainer.link_model
            model.runtime.frozen_cache = shared_cache(self.execution.cache_gb)
            if start:
                model.restore(start)
            fitted, weights = partial(_fitted, trainer, task), partial(model.trained_weights, range(self.stage_count))

            def report(epoch: int) -> None:
                after_epoch(Snapshot(epoch, logged_losses(trainer.state), fitted, weights))

            trainer.add_callback(AfterEachEpoch(report))
            trainer.train_stage(self.stage_count - 1)

    @contextmanager
    def _trainer(self, task: Task, show_progress: bool) -> Iterator[StagedTrainer]:
        with imports_without_gc():
            from tracetrain.data.pair_dataset import PairDataset
            from tracetrain.hardware import find_hardware, global_state_restored, out_of_memory_as_memory_error
            from tracetrain.link_model import LinkModel
            from tracetrain.trainers.arguments import command_arguments
            from tracetrain.trainers.callbacks import report_progress
            from tracetrain.trainers.staged import StagedTrainer

            kind = LinkModel.class_for(self.recipe)

        with global_state_restored(), out_of_memory_as_memory_error(), tempfile.TemporaryDirectory() as folder:
            args = command_arguments(Path(folder), task.seed, self.execution, find_hardware(self.execution))
            model, tokenizer = kind.load(self.files, self.recipe, task.seed)
            trainer = StagedTrainer(
                model, args, recipe=self.recipe, train_dataset=PairDataset.of_task(task), processing_class=tokenizer
            )
            trainer.link_model.show_progress = show_progress
            report_progress(trainer, trainer.stage_title if show_progress else None)
            yield trainer


def _fitted(trainer: StagedTrainer, task: Task) -> Fitted:
    scorer = cache(partial(trainer.link_model.scorer, task.texts))  # a sentence encoder reads every text for it
    return Fitted(lambda pairs: scorer()(pairs), trainer.rule())


def fine_tuning(setup: Setup) -> FineTuning:
    """The recipe that `setup` names, with each stage's settings changed as it says."""
    recipe = _load_recipe(setup.name, model=setup.model, max_length=setup.max_length, prefixes=setup.prefixes or None)
    if len(setup.stages) > len(recipe.stages):
        raise UserError(f"{setup.name} has {len(recipe.stages)} stage(s), not {len(setup.stages)}. Search fewer.")
    values = recipe.model_dump()
    for index, changes in enumerate(setup.stages):
        for key, value in changes.items():
            (values if index == 0 and key in _RECIPE_KEYS else values["stages"][index])[key] = value
    recipe = Recipe.checked(values, setup.name)
    files = check_fit(recipe, _find_encoder(recipe.model))
    return FineTuning(recipe, files, Execution.checked(setup.execution, "execution"))
