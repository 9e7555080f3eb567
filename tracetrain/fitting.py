"""One model on its way through a recipe. Single runs, sweeps and `suggest` all train through this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from transformers import PreTrainedModel

from tracedata.pairs import Pairs, Texts
from tracerank.encoders.loading import check_length
from tracerank.encoders.model_files import ModelFiles
from tracerank.method import Fitted, Task
from tracerank.rules import Rule, Validation
from tracerank.scored import ScoredPairs
from tracetrain.encoders import restore_trained_weights, trained_weights
from tracetrain.freezing import stage_parameters
from tracetrain.hardware import Hardware
from tracetrain.options import Execution
from tracetrain.recipe import Recipe, Stage
from tracetrain.samplers import EpochOrder
from tracetrain.stage_data import split_projects, stage_data
from tracetrain.trainer import StageRun, StageTrainer, StepProgress, derive_seed


class Fitting(ABC):
    """Building one checks that the recipe fits the model, before anything trains."""

    def __init__(
        self,
        files: ModelFiles,
        model: PreTrainedModel,
        recipe: Recipe,
        task: Task,
        execution: Execution,
        hardware: Hardware,
    ) -> None:
        self.model, self.hardware, self.show_progress = model, hardware, False
        self._recipe, self._task, self._execution = recipe, task, execution
        check_length(files, model, recipe.max_length)
        for stage in recipe.stages:
            stage_parameters(model, stage)
            self._passes(stage.batch_size)

    def trainer(self, index: int, folder: Path, report_to: Sequence[str] = ()) -> StageTrainer:
        """Freeze the model for the stage at `index`, and return the Trainer that runs it."""
        stage = self._recipe.stages[index]
        order = EpochOrder(stage, stage_data(self._task, self._recipe, stage), derive_seed(self._task.seed, index))
        passes = 1 if stage.loss == "contrastive" else self._passes(order.batch_size)
        trainer = self._trainer(StageRun(order, passes, self.hardware, folder, report_to))
        if self.show_progress and self.hardware.is_main:
            trainer.add_callback(StepProgress(f"stage {index + 1}/{len(self._recipe.stages)}"))
        return trainer

    def score(self, pairs: Pairs) -> ScoredPairs:
        return self._score(self._task.texts, pairs)

    def validation_scores(self) -> Validation:
        """One part for each project of the last stage."""
        if not self._recipe.validation:
            return []
        _, parts = split_projects(self._task, self._recipe, self._recipe.stages[-1])
        return [(self._score(part.texts, part.labels.pairs), part.labels) for part in parts]

    def fitted(self) -> Fitted:
        return Fitted(self.score, self.rule())

    def weights(self, stages: Sequence[Stage]) -> bytes:
        return trained_weights(self.model, stages)

    def restore(self, weights: bytes) -> None:
        restore_trained_weights(self.model, weights)

    @abstractmethod
    def rule(self) -> Rule: ...

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def _trainer(self, run: StageRun) -> StageTrainer: ...

    @abstractmethod
    def _score(self, texts: Texts, pairs: Pairs) -> ScoredPairs: ...

    def _passes(self, batch_size: int) -> int:
        return self._execution.passes(
            batch_size, self._recipe.max_length, self.hardware.processes, self.hardware.on_cpu
        )
