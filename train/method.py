"""Fine-tuning behind the method interface. Torch is imported only to train."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tracedata.errors import UserError
from tracedata.pairs import Labels, Texts
from tracedata.startup import lasting_imports
from tracerank.method import Scorer, Setup, Snapshot, Task
from tracerank.model_files import ModelFiles
from tracerank.rules import LIKELIER_CLASS, Rule
from train.options import TRAINING_VERSION, Execution
from train.plan import check_fit, training_labels
from train.recipe import Recipe, Stage, load_recipe
from train.tiny import find_encoder

if TYPE_CHECKING:
    from train.fitting import Fitting

# A search builds a method for every trial; these are read and hashed once.
_load_recipe, _find_encoder = cache(load_recipe), cache(find_encoder)


@dataclass(frozen=True)
class FineTuning:
    recipe: Recipe
    files: ModelFiles
    execution: Execution
    rule: Rule = LIKELIER_CLASS

    @property
    def model_name(self) -> str:
        return self.recipe.model

    def identity(self) -> object:
        execution = self.execution.model_dump(exclude={"cache_gb", "cpu"}, exclude_defaults=True)
        return [TRAINING_VERSION, self.files.version, self.recipe.identity(), execution]

    @property
    def stage_count(self) -> int:
        return len(self.recipe.stages)

    @property
    def epochs(self) -> int:
        return self.recipe.stages[-1].epochs

    @property
    def contains_shorter_runs(self) -> bool:
        return self.recipe.stages[-1].schedule == "constant"

    def first_stages(self, count: int) -> Self:
        return replace(self, recipe=self.recipe.model_copy(update={"stages": self.recipe.stages[:count]}))

    def with_epochs(self, epochs: int) -> Self:
        *earlier, last = self.recipe.stages
        stages = (*earlier, last.model_copy(update={"epochs": epochs}))
        return replace(self, recipe=self.recipe.model_copy(update={"stages": stages}))

    def runtime(self) -> object:
        with lasting_imports():
            import train.fitting  # noqa: F401
            from train.hardware import find_hardware

        hardware = find_hardware(self.execution)
        return [hardware.device.type, hardware.precision]

    def fit(self, task: Task) -> Scorer:
        return self._train(task, range(self.stage_count), None, lambda snapshot: None).score

    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        self._train(task, range(self.stage_count - 1, self.stage_count), start, after_epoch)

    def _train(
        self, task: Task, stages: range, start: bytes | None, after_epoch: Callable[[Snapshot], None]
    ) -> "Fitting":
        from train.encoders import restore_trained_weights, trained_weights
        from train.fitting import AfterEachEpoch, Fitting, out_of_memory_as_memory_error, shared_cache

        texts, labels = _pooled(task)
        with out_of_memory_as_memory_error(), tempfile.TemporaryDirectory() as folder:
            fitting = Fitting(
                self.files, self.recipe, texts, task.seed, self.execution, shared_cache(self.execution.cache_gb)
            )
            if start:
                restore_trained_weights(fitting.model, start)

            def weights() -> bytes:
                return trained_weights(fitting.model, self.recipe.stages)

            def report(epoch: int) -> None:
                after_epoch(Snapshot(epoch, trainer.losses(), fitting.score, weights))

            for index in stages:
                trainer = fitting.trainer(index, labels, Path(folder))
                trainer.add_callback(AfterEachEpoch(report))
                trainer.train()
        return fitting


def fine_tuning(setup: Setup) -> FineTuning:
    """The recipe that `setup` names, with each stage's settings changed as it says."""
    recipe = _load_recipe(setup.name, model=setup.model, max_length=setup.max_length)
    if len(setup.stages) > len(recipe.stages):
        raise UserError(f"{setup.name} has {len(recipe.stages)} stage(s), not {len(setup.stages)}. Search fewer.")
    stages = list(recipe.stages)
    for index, changes in enumerate(setup.stages):
        stages[index] = Stage.checked({**stages[index].model_dump(), **changes}, f"{setup.name} stage {index + 1}")
    recipe = recipe.model_copy(update={"stages": tuple(stages)})
    files = check_fit(recipe, _find_encoder(recipe.model))
    return FineTuning(recipe, files, Execution.checked(setup.execution, "execution"))


def _pooled(task: Task) -> tuple[Texts, Labels]:
    """The task's labels and the other projects' as one training set. The task's pairs keep their positions."""
    sources: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    pairs, is_link = [], []
    for part in (task, *task.others):
        pairs.append(part.labels.pairs + np.array([len(sources), len(targets)]))
        is_link.append(part.labels.is_link)
        sources, targets = sources + part.texts.sources, targets + part.texts.targets
    texts, labels = Texts(sources, targets), Labels(np.concatenate(pairs), np.concatenate(is_link))
    return texts, training_labels(texts, labels, task.seed, complete=not labels.is_link.all())
