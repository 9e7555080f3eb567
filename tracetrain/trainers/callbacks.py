"""What happens between a Trainer's steps."""

import math
from collections.abc import Callable
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerState

from tracedata.support.progress import progress_bar
from tracerank.method import DivergedError
from tracetrain.samplers import SplitBatchSampler, derive_seed


class SeededSteps(TrainerCallback):
    """Order and dropout follow from the seed and the step, whatever was resumed or scored in between."""

    def __init__(self, sampler: SplitBatchSampler, seed: int) -> None:
        self._sampler, self._seed = sampler, seed

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._sampler.epoch = state.global_step // self._sampler.order.steps

    def on_step_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        # For each kind of device that is not in use, torch's own function records the call stack.
        seed_with = torch.default_generator.manual_seed if args.device.type == "cpu" else torch.manual_seed
        seed_with(derive_seed(self._seed, state.global_step, self._sampler.rank))


class StopIfDiverged(TrainerCallback):
    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not math.isfinite(kwargs["logs"].get("loss", 0.0)):
            raise DivergedError(f"Training diverged at step {state.global_step}. Lower the learning rate.")


class AfterEachEpoch(TrainerCallback):
    """Calls back with the number of epochs done."""

    def __init__(self, action: Callable[[int], None]) -> None:
        self._action = action

    def on_epoch_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._action(round(state.epoch))


class _StepProgress(TrainerCallback):
    def __init__(self, title: Callable[[], str]) -> None:
        self._title = title

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar = progress_bar(self._title(), state.max_steps, "step", show=True, done=state.global_step)

    def on_log(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if "loss" in kwargs["logs"]:
            self._bar.set_postfix(loss=kwargs["logs"]["loss"], refresh=False)
            self._bar.update()

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar.close()


def report_progress(trainer: Trainer, title: Callable[[], str] | None) -> None:
    """In place of printed logs, a bar on standard error, or without a title nothing."""
    trainer.remove_callback(PrinterCallback)
    if title and trainer.is_world_process_zero():
        trainer.add_callback(_StepProgress(title))


def logged_losses(state: TrainerState) -> list[float]:
    return [entry["loss"] for entry in state.log_history if "loss" in entry]
