"""The Trainer for one stage: the stage's loss on the stage's batches."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerState, TrainingArguments

from tracedata.pairs import Indices
from tracedata.support.progress import progress_bar
from tracerank.method import DivergedError
from tracetrain.hardware import Hardware
from tracetrain.losses import class_weights
from tracetrain.samplers import EpochOrder, SplitBatchSampler


class OneDeviceArguments(TrainingArguments):
    """Several GPUs take several processes: DataParallel would multiply the batch."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


@dataclass(frozen=True)
class StageRun:
    """A stage, laid out on the hardware."""

    order: EpochOrder
    passes: int
    hardware: Hardware
    folder: Path
    report_to: Sequence[str]

    @property
    def class_weights(self) -> tuple[float, float]:
        return class_weights(*self.order.class_sizes) if self.order.stage.loss == "weighted" else (1.0, 1.0)

    @property
    def pairs_per_pass(self) -> float:
        return self.order.batch_size / (self.passes * self.hardware.processes)

    def arguments(self) -> dict[str, Any]:
        stage, hardware = self.order.stage, self.hardware
        warms_to_constant = stage.warmup and stage.schedule == "constant"
        return {
            "output_dir": str(self.folder),
            "seed": self.order.seed,
            "learning_rate": stage.learning_rate,
            "num_train_epochs": stage.epochs,
            "lr_scheduler_type": "constant_with_warmup" if warms_to_constant else stage.schedule,
            "warmup_steps": stage.warmup,
            "weight_decay": stage.weight_decay,
            "max_grad_norm": stage.max_grad_norm,
            "per_device_train_batch_size": int(self.pairs_per_pass),
            "gradient_accumulation_steps": self.passes,
            "average_tokens_across_devices": True,
            "use_cpu": hardware.on_cpu,
            "bf16": hardware.precision == "bf16",
            "fp16": hardware.precision == "fp16",
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "report_to": list(self.report_to),
            "disable_tqdm": True,
            "save_strategy": "no",
            "remove_unused_columns": False,
        }


class StageTrainer(Trainer):
    """Build one for each stage: Trainer notes which parameters train when it first sees the model."""

    def __init__(self, run: StageRun, lengths: Indices, **options: Any) -> None:
        share = (0, 1) if run.order.stage.loss == "contrastive" else (run.hardware.rank, run.hardware.processes)
        self.batch_sampler = SplitBatchSampler(run.order, lengths, run.passes, *share)
        self.steps_per_epoch = run.order.steps
        super().__init__(callbacks=[_SeededSteps(self.batch_sampler), _StopIfDiverged()], **options)
        self.remove_callback(PrinterCallback)

    def get_train_dataloader(self) -> DataLoader[Any]:
        # Not prepared by Accelerate, which would deal whole batches to the processes and so enlarge a step.
        dataset: Any = self.train_dataset
        return DataLoader(dataset, batch_sampler=self.batch_sampler, collate_fn=self.data_collator)

    def losses(self) -> list[float]:
        """The training loss at each step so far."""
        return [entry["loss"] for entry in self.state.log_history if "loss" in entry]


class AfterEachEpoch(TrainerCallback):
    """Calls back with the number of epochs done."""

    def __init__(self, action: Callable[[int], None]) -> None:
        self._action = action

    def on_epoch_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._action(round(state.epoch))


class StepProgress(TrainerCallback):
    def __init__(self, title: str) -> None:
        self._title = title

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar = progress_bar(self._title, state.max_steps, "step", show=True, done=state.global_step)

    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if "loss" in kwargs["logs"]:
            self._bar.set_postfix(loss=kwargs["logs"]["loss"], refresh=False)
            self._bar.update()

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar.close()


class _SeededSteps(TrainerCallback):
    """Order and dropout follow from the seed and the step, whatever was resumed or scored in between."""

    def __init__(self, sampler: SplitBatchSampler) -> None:
        self._sampler = sampler

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._sampler.epoch = state.global_step // self._sampler.order.steps

    def on_step_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        torch.manual_seed(derive_seed(self._sampler.order.seed, state.global_step, self._sampler.rank))


class _StopIfDiverged(TrainerCallback):
    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not math.isfinite(kwargs["logs"].get("loss", 0.0)):
            raise DivergedError(f"Training diverged at step {state.global_step}. Lower the learning rate.")


def derive_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
