"""The one training loop: `transformers.Trainer`'s own, run once for each stage with that stage's loss and batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import TrainingArguments, set_seed
from transformers.trainer_utils import TrainOutput, number_of_arguments

from tracedata.support.errors import UserError
from tracedata.support.plugins import is_reference, load_object
from tracetrain.data.pair_dataset import PairDataset
from tracetrain.data.stage_data import check_task, stage_data
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.link_model import Inputs, LinkModel, Runtime
from tracetrain.losses import Loss, class_weights, users_loss
from tracetrain.recipe import Recipe, Stage
from tracetrain.samplers import EpochOrder, SplitBatchSampler, derive_seed
from tracetrain.trainers import arguments
from tracetrain.trainers.callbacks import SeededSteps, StopIfDiverged
from tracetrain.trainers.resuming import Resume, checkpoint_to_resume, steps_done
from tracetrain.trainers.saving import SavingTrainer

_LONGEST_BY_DEFAULT = 512


@dataclass(frozen=True)
class _PlannedStage:
    index: int
    args: TrainingArguments
    sampler: SplitBatchSampler
    collate: Callable[[Sequence[int]], Inputs]
    loss: Loss


class LinkTrainer(SavingTrainer):
    """What the three trainers share. Alone, it trains with a plain loss on shuffled batches."""

    _loss_and_sampler: ClassVar[tuple[str, Literal["shuffled", "balanced"]]] = ("plain", "shuffled")

    def __init__(
        self,
        model: nn.Module | None = None,
        args: TrainingArguments | None = None,
        data_collator: Callable[..., Any] | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        model_init: Callable[..., nn.Module] | None = None,
        *others: Any,
        max_length: int | None = None,
        **options: Any,
    ) -> None:
        self.args = args or TrainingArguments("tmp_trainer")
        hardware, self._cache = arguments.hardware_of(self.args), FrozenCache(arguments.setting(self.args, "cache_gb"))
        self._runtime = Runtime(hardware, arguments.takes_fast_path(self.args), self._cache)
        self._given_collator, self._max_length, self._read_datasets = data_collator, max_length, {}
        self._stage: _PlannedStage | None = None
        self.processing_class = processing_class or getattr(data_collator, "tokenizer", None)
        if (model is None) == (model_init is None):
            raise UserError("Pass either a model or a model_init.")
        self.model_init, self.train_dataset = model_init, train_dataset
        self._adopt(self._new_model(None) if model is None else model)
        if train_dataset is not None:  # before Trainer creates its folder
            self._check_training_pairs()
        data = (data_collator, train_dataset, eval_dataset)
        super().__init__(self.link_model.model, self.args, *data, self.processing_class, None, *others, **options)
        self.model_init = model_init
        self.model_accepts_loss_kwargs = True  # so that Trainer counts the pairs of each step
        self.add_callback(StopIfDiverged)

    @property
    def stage_index(self) -> int:
        """Of the stage that is training, or that trained last. It counts from 0."""
        return self._planned().index

    def train(
        self, resume_from_checkpoint: Resume = None, trial: Any = None, ignore_keys_for_eval: list[str] | None = None
    ) -> TrainOutput:
        """Train. With `resume_from_checkpoint`, a path or True for the latest, it ends as an unbroken run would."""
        self._hp_search_setup(trial)
        if self.model_init:
            self._adopt(self._new_model(trial))
            self.model = self.link_model.model.to(self.args.device)
            self.optimizer = self.lr_scheduler = None
        folders = [*map(self.stage_folder, range(len(self.link_model.recipe.stages)))]
        checkpoint = checkpoint_to_resume(resume_from_checkpoint, folders, self.args.should_save)
        output = self._train_stages(checkpoint, trial=trial, ignore_keys_for_eval=ignore_keys_for_eval)
        if self.args.push_to_hub and self.args.hub_strategy != "end":
            self.push_to_hub()
        return output

    def train_stage(self, index: int, checkpoint: Path | None = None, **options: Any) -> TrainOutput:
        """Train one stage, on the weights as they are or from one of its checkpoints."""
        self._stage = planned = self._plan(index)
        seed = derive_seed(self.args.seed, index)
        if checkpoint and 0 < planned.args.max_steps <= steps_done(checkpoint):  # Trainer would take one step more
            planned.args.max_steps, planned.args.num_train_epochs = -1, 0
        torch.manual_seed(seed)  # for a new head and for LoRA's matrices
        stage, steps = planned.sampler.order.stage, SeededSteps(planned.sampler, seed)
        with self._set_up_for(planned.args, steps), self._parts_of(stage), self.link_model.running():
            output: TrainOutput = super().train(str(checkpoint) if checkpoint else None, **options)
        if self.args.load_best_model_at_end:
            self.evaluated = None
        return output

    def stage_folder(self, index: int) -> Path:
        """Where a stage's checkpoints and logs go."""
        return Path(str(self.args.output_dir))

    def stage_loss(self) -> Loss:
        """The loss of the current stage, which `compute_loss_func` replaces."""
        if self.train_dataset is None:
            return self._loss_of(self.link_model.recipe.stages[-1], (1.0, 1.0))
        return self._planned().loss

    def get_train_dataloader(self) -> DataLoader[Any]:
        """The current stage's. Accelerate does not prepare it: dealing out whole batches would enlarge a step."""
        planned = self._planned()
        rows: Any = range(len(planned.sampler.lengths))
        return DataLoader(rows, batch_sampler=planned.sampler, collate_fn=planned.collate)

    def training_step(self, model: nn.Module, inputs: Inputs, num_items_in_batch: Any = None) -> Tensor:
        """Weighs the mean loss of a pass by its share of the step, so no split of a batch changes the gradient."""
        self.evaluated, pairs = None, len(inputs["labels"])
        self.loss_is_scaled_for_ga = False  # Trainer then divides by the next number, and DDP by the processes
        self.current_gradient_accumulation_steps = float(num_items_in_batch) / (pairs * self.args.world_size)
        return super().training_step(model, inputs, pairs)

    def floating_point_ops(self, inputs: Inputs) -> int:
        """Trainer's estimate would count padding and frozen layers that never run."""
        return 0

    def _recipe_for(self, model: nn.Module) -> Recipe:
        loss, sampler = self._loss_and_sampler
        # This stage names no rate, epochs or parts, so the arguments and the model's own `requires_grad` decide.
        stage = Stage.model_construct(loss=loss, sampler=sampler)  # type: ignore[call-arg]
        default = {"max_length": _LONGEST_BY_DEFAULT}
        return Recipe.model_construct({"name", "stages"}, name=type(self).__name__, stages=(stage,), **default)  # type: ignore[arg-type]

    def _parts_of(self, stage: Stage) -> AbstractContextManager[None]:
        return nullcontext()

    def _train_stages(self, checkpoint: Path | None, **options: Any) -> TrainOutput:
        return self.train_stage(0, checkpoint, **options)

    def _adopt(self, model: nn.Module) -> None:
        recipe = self._recipe_for(model)
        if self._max_length:
            recipe = recipe.model_copy(update={"max_length": self._max_length})
        self.link_model = LinkModel.class_for(recipe)(model, self.processing_class, recipe, self._runtime)

    def _new_model(self, trial: Any) -> nn.Module:
        set_seed(self.args.seed)
        model: nn.Module = self.model_init(trial) if number_of_arguments(self.model_init) else self.model_init()
        return model

    def _check_training_pairs(self) -> None:
        recipe = self.link_model.recipe
        check_task(self._task(), recipe)
        for stage in recipe.stages:
            arguments.passes_for(arguments.with_batch_size(stage, self.args).batch_size, recipe.max_length, self.args)
        if not self._training_pairs().complete and not isinstance(self.train_dataset, PairDataset):
            self._runtime.hardware.say("train_dataset has only links. Non-links are presumed among its other pairs.")

    def _planned(self) -> _PlannedStage:
        self._stage = self._stage or self._plan(0)
        return self._stage

    def _plan(self, index: int) -> _PlannedStage:
        args, recipe, hardware = self.args, self.link_model.recipe, self._runtime.hardware
        stage = arguments.with_batch_size(recipe.stages[index], args)
        data = stage_data(self._task(), recipe, stage)
        order = EpochOrder(stage, data, derive_seed(args.seed if args.data_seed is None else args.data_seed, index))
        reader = self._reader(data.texts, data.labels, self._training_pairs())
        lengths = reader.lengths(data.labels.pairs)
        if stage.compares_links:  # the loss needs the whole batch, in every process
            sampler = SplitBatchSampler(order, lengths)
        else:
            passes = arguments.passes_for(order.batch_size, recipe.max_length, args)
            sampler = SplitBatchSampler(order, lengths, passes, hardware.rank, hardware.processes)
        return _PlannedStage(
            index,
            arguments.stage_arguments(args, stage, sampler.passes, self.stage_folder(index)),
            sampler,
            lambda rows: self._inputs(reader, data.labels[np.array(rows)]),
            self._loss_of(stage, class_weights(*order.class_sizes) if stage.loss == "weighted" else (1.0, 1.0)),
        )

    def _loss_of(self, stage: Stage, weights: tuple[float, float]) -> Loss:
        if is_reference(stage.loss):
            return users_loss(load_object(stage.loss), self.args.device)
        return self.link_model.loss(stage, weights, self.args.label_smoothing_factor)

    @contextmanager
    def _set_up_for(self, args: TrainingArguments, steps: SeededSteps) -> Iterator[None]:
        given = self.args, self.model_init
        self.args, self.model_init, self.model_wrapped = args, None, self.model
        self.add_callback(steps)
        try:
            yield
        finally:
            self.remove_callback(steps)
            self.args, self.model_init = given
            self.model_wrapped, self.is_in_train = self.model, False
            self.model.zero_grad()
            self._cache.clear()
