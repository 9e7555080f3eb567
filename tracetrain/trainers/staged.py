"""The Trainer that follows a recipe."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn
from transformers import EarlyStoppingCallback, Trainer
from transformers.integrations.integration_utils import TensorBoardCallback
from transformers.trainer_utils import TrainOutput

from tracedata.support.errors import UserError
from tracedata.support.plugins import load_object
from tracedata.support.storage import read_versioned_json, write_json
from tracetrain.recipe import Recipe, Stage, load_recipe
from tracetrain.trainers.arguments import unused_arguments
from tracetrain.trainers.base import LinkTrainer

_STAGE_FILE, _STAGE_FORMAT = "stage.json", 1

RecipeOrName = Recipe | str | os.PathLike[str]


class StagedTrainer(LinkTrainer):
    """A `transformers.Trainer` that trains a recipe's stages in turn, each with its own parts, loss and batches.

    It takes Trainer's arguments, and datasets with the columns `source`, `target` and `label`, which it tokenises.
    A stage overrides only the settings that it names. Its checkpoints go to `output_dir/stage-N`.

    Args:
        recipe: A built-in recipe's name, a TOML file or a Recipe. If it names a `trainer`, that class is built.
        max_length: The most tokens in a pair, in place of the recipe's.
    """

    recipe: Recipe

    def __new__(cls, *others: Any, recipe: RecipeOrName = "two-stage", **options: Any) -> Self:
        named = _read(recipe).trainer
        return super().__new__(_combined(named, cls) if named else cls)

    def __init__(self, *others: Any, recipe: RecipeOrName = "two-stage", **options: Any) -> None:
        self.recipe = _read(recipe)
        for reference in self.recipe.own_code:  # a mistake shows now, and not after the first stage
            if not callable(load_object(reference)):
                raise UserError(f"{reference} is not a class or function. Name one.")
        if self.recipe.trainer and _combined(self.recipe.trainer, type(self)) is not type(self):
            raise UserError(f"The recipe names the trainer {self.recipe.trainer}. Build that one, or remove the key.")
        if any(options.get("optimizers", ())):
            raise UserError("Each stage needs a new optimiser. Pass optimizer_cls_and_kwargs in place of optimizers.")
        super().__init__(*others, **options)
        self._optimizer_options = self.optimizer_cls_and_kwargs
        if unused := ", ".join(unused_arguments(self.recipe.stages, self.args)):
            self._runtime.hardware.say(f"The recipe '{self.recipe.name}' overrides these TrainingArguments: {unused}.")

    def stage_title(self) -> str:
        return f"stage {self.stage_index + 1}/{len(self.recipe.stages)}"

    def stage_folder(self, index: int) -> Path:
        return super().stage_folder(index) / f"stage-{index + 1}"

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None and (reference := self.recipe.stages[self.stage_index].optimizer):
            decayed, groups = set(self.get_decay_parameter_names(self.model)), []
            for decays in (True, False):
                named = self.model.named_parameters()
                weights = [weight for name, weight in named if weight.requires_grad and (name in decayed) == decays]
                groups.append({"params": weights, "weight_decay": self.args.weight_decay if decays else 0.0})
            self.optimizer = load_object(reference)(groups, lr=self.args.learning_rate)
        return super().create_optimizer(model)

    def _recipe_for(self, model: nn.Module) -> Recipe:
        return self.recipe

    def _adopt(self, model: nn.Module) -> None:
        super()._adopt(model)
        self.link_model.check_stages()
        self.recipe = self.link_model.recipe

    @contextmanager
    def _parts_of(self, stage: Stage) -> Iterator[None]:
        # Trainer and DDP note which parameters train when they first see the model, so each stage starts them anew.
        self.optimizer = self.lr_scheduler = None
        if self._optimizer_options:
            kind, settings = self._optimizer_options
            self.optimizer_cls_and_kwargs = kind, {**settings, "lr": stage.learning_rate}
        if not self.recipe.kind.reads_pairs:  # the encoder runs twice in a pass, and its buffers must stay as they are
            self.args.ddp_broadcast_buffers = False
        for callback in self.callback_handler.callbacks:
            if isinstance(callback, TensorBoardCallback):  # steps start again, so each stage has its own curves
                given = os.environ.get("TENSORBOARD_LOGGING_DIR")
                callback.logging_dir = given and str(Path(given).expanduser() / Path(str(self.args.output_dir)).name)
        self.create_accelerator_and_postprocess()
        with self.link_model.in_stage(stage):
            yield

    def _train_stages(self, checkpoint: Path | None, **options: Any) -> TrainOutput:
        """Afterwards the state's steps, epochs and log count on through the stages."""
        first = self._stage_of(checkpoint) if checkpoint else 0
        steps, epochs = 0, 0.0
        for planned in map(self._plan, range(first)):
            args, per_epoch = planned.args, planned.sampler.order.steps
            taken = args.max_steps if args.max_steps > 0 else math.ceil(args.num_train_epochs * per_epoch)
            steps, epochs = steps + taken, epochs + taken / per_epoch
        history, outputs = [], []
        for index in range(first, len(self.recipe.stages)):
            outputs.append(self.train_stage(index, checkpoint if index == first else None, **options))
            for entry in self.state.log_history:
                moment = {"step": steps + entry["step"], "epoch": epochs + entry.get("epoch", 0), "stage": index + 1}
                history.append(entry | moment)
            steps, epochs = steps + self.state.global_step, epochs + (self.state.epoch or 0)
            if self.state.global_step < self.state.max_steps and not self._has_stopped_early():
                break
        self.state.max_steps += steps - self.state.global_step
        self.state.log_history, self.state.global_step, self.state.epoch = history, steps, epochs
        return _joined(outputs, steps, epochs)

    def _has_stopped_early(self) -> bool:
        """Early stopping ends a stage. Any other callback that stops training ends them all."""
        stoppers = (one for one in self.callback_handler.callbacks if isinstance(one, EarlyStoppingCallback))
        return any(one.early_stopping_patience_counter >= one.early_stopping_patience for one in stoppers)

    def _save_for_resuming(self, folder: Path) -> None:
        super()._save_for_resuming(folder)
        if self.args.should_save:
            write_json(folder / _STAGE_FILE, {"format": _STAGE_FORMAT, "stage": self.stage_index + 1})

    def _stage_of(self, checkpoint: Path) -> int:
        path = checkpoint / _STAGE_FILE
        number = read_versioned_json(path, _STAGE_FORMAT)["stage"] if path.is_file() else 0
        if not 1 <= number <= len(self.recipe.stages):
            raise UserError(f"{checkpoint} is not from a stage of this recipe. Resume with the trainer that wrote it.")
        return int(number) - 1


def _read(recipe: RecipeOrName) -> Recipe:
    return recipe if isinstance(recipe, Recipe) else load_recipe(recipe)


def _combined(reference: str, kind: type) -> Any:
    """The user's subclass of any Trainer, on top of `kind`."""
    named = load_object(reference)
    if not (isinstance(named, type) and issubclass(named, Trainer)):
        raise UserError(f"{reference} is not a Trainer. Name a subclass of tracefit.StagedTrainer.")
    if issubclass(kind, named):
        return kind
    return named if issubclass(named, kind) else type(named.__name__, (named, kind), {})


def _joined(outputs: list[TrainOutput], steps: int, epochs: float) -> TrainOutput:
    def mean(name: str, by: list[float]) -> float:
        return sum(one.metrics[name] * share for one, share in zip(outputs, by, strict=True)) / (sum(by) or 1)

    seconds = [one.metrics["train_runtime"] for one in outputs]
    rates = {name: mean(name, seconds) for name in outputs[-1].metrics if name.endswith("_per_second")}
    loss = mean("train_loss", [one.global_step for one in outputs])
    return TrainOutput(steps, loss, {"train_runtime": sum(seconds), **rates, "train_loss": loss, "epoch": epochs})
