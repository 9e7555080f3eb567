"""The Trainer for one stage: the stage's loss on the stage's batches."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerState, TrainingArguments

from tracedata.examples import pair_examples
from tracedata.pairs import Labels
from tracerank.method import DivergedError
from train.classifier import PairClassifier
from train.hardware import Hardware
from train.losses import CrossEntropy, class_weights
from train.options import Execution
from train.pair_tokens import PairTokens
from train.recipe import Stage
from train.samplers import SplitBatchSampler


class OneDeviceArguments(TrainingArguments):
    """Several GPUs take several processes: DataParallel would multiply the batch."""

    @property
    def n_gpu(self) -> int:
        return min(super().n_gpu, 1)


class StageTrainer(Trainer):
    """Build one for each stage: Trainer notes which parameters train when it first sees the model."""

    def __init__(
        self,
        classifier: PairClassifier,
        stage: Stage,
        tokens: PairTokens,
        labels: Labels,
        seed: int,
        execution: Execution,
        hardware: Hardware,
        folder: Path,
        report_to: Sequence[str] = (),
    ) -> None:
        batch_size = stage.batch_size if stage.sampler == "balanced" else min(stage.batch_size, len(labels))
        passes = execution.passes(batch_size, tokens.max_length, hardware.processes, hardware.on_cpu)
        self.batch_sampler = SplitBatchSampler(
            stage.sampler,
            labels.is_link,
            tokens.lengths(labels.pairs),
            batch_size,
            seed,
            passes,
            hardware.rank,
            hardware.processes,
        )
        self.steps_per_epoch = len(self.batch_sampler) // passes
        arguments = OneDeviceArguments(
            output_dir=str(folder),
            seed=seed,
            learning_rate=stage.learning_rate,
            num_train_epochs=stage.epochs,
            lr_scheduler_type=stage.schedule,
            weight_decay=stage.weight_decay,
            max_grad_norm=stage.max_grad_norm,
            per_device_train_batch_size=batch_size // (passes * hardware.processes),
            gradient_accumulation_steps=passes,
            average_tokens_across_devices=True,
            use_cpu=hardware.on_cpu,
            bf16=hardware.precision == "bf16",
            fp16=hardware.precision == "fp16",
            ddp_find_unused_parameters=not classifier.is_packed,
            logging_steps=1,
            logging_nan_inf_filter=False,
            report_to=list(report_to),
            disable_tqdm=True,
            save_strategy="no",
            remove_unused_columns=False,
        )
        super().__init__(
            model=classifier,
            args=arguments,
            train_dataset=pair_examples(labels),
            data_collator=tokens.collate,
            compute_loss_func=CrossEntropy(class_weights(labels.is_link) if stage.loss == "weighted" else (1.0, 1.0)),
            callbacks=[_SeededSteps(self.batch_sampler, self.steps_per_epoch), _StopIfDiverged()],
        )
        self.remove_callback(PrinterCallback)

    def get_train_dataloader(self) -> DataLoader[Any]:
        # Not prepared by Accelerate, which would deal whole batches to the processes and so enlarge a step.
        dataset: Any = self.train_dataset
        return DataLoader(dataset, batch_sampler=self.batch_sampler, collate_fn=self.data_collator)

    def losses(self) -> list[float]:
        """The training loss at each step so far."""
        return [entry["loss"] for entry in self.state.log_history if "loss" in entry]


class _SeededSteps(TrainerCallback):
    """Order and dropout follow from the seed and the step, whatever was resumed or scored in between."""

    def __init__(self, sampler: SplitBatchSampler, steps_per_epoch: int) -> None:
        self._sampler, self._steps_per_epoch = sampler, steps_per_epoch

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._sampler.epoch = state.global_step // self._steps_per_epoch

    def on_step_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        torch.manual_seed(derive_seed(self._sampler.seed, state.global_step, self._sampler.rank))


class _StopIfDiverged(TrainerCallback):
    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not math.isfinite(kwargs["logs"].get("loss", 0.0)):
            raise DivergedError(f"Training diverged at step {state.global_step}. Lower the learning rate.")


def derive_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
