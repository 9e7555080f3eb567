"""Checkpoints inside a stage. Trainer writes them in place, so only a marked one counts as whole."""

import shutil
import time
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainerCallback, TrainerControl, TrainerState

from tracetrain.hardware import Hardware

_MARK = "whole"


def latest_checkpoint(folder: Path) -> Path | None:
    whole = (mark.parent for mark in folder.glob(f"checkpoint-*/{_MARK}"))
    return max(whole, key=lambda path: int(path.name.removeprefix("checkpoint-")), default=None)


def remove_checkpoints(folder: Path, but: Path | None = None) -> None:
    for checkpoint in folder.glob("checkpoint-*"):
        if checkpoint != but:
            (checkpoint / _MARK).unlink(missing_ok=True)
            shutil.rmtree(checkpoint)


class TimedCheckpoints(TrainerCallback):
    """Saves by the clock, since a step takes ten seconds on one machine and a twentieth of one on another."""

    def __init__(self, seconds: float, hardware: Hardware) -> None:
        self._seconds, self._hardware = seconds, hardware

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._last_saved = time.monotonic()

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        # An epoch's last step is saved after the epoch's evaluation, which a resumed run would skip.
        if state.epoch % 1:
            self.on_epoch_end(args, state, control)

    def on_epoch_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        due = time.monotonic() - self._last_saved >= self._seconds and state.global_step < state.max_steps
        control.should_save = self._hardware.from_main(due)

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        PartialState().wait_for_everyone()
        if self._hardware.is_main:
            checkpoint = Path(args.output_dir) / f"checkpoint-{state.global_step}"
            (checkpoint / _MARK).touch()
            remove_checkpoints(checkpoint.parent, but=checkpoint)
        self._last_saved = time.monotonic()
