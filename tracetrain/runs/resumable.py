"""A trainer's stages in a run's folder, resumable at any point, and then the checkpoint and its metrics."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import TrainerCallback, TrainerState

from tracedata.formats.tabular.tables import write_rows
from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically, write_json
from tracerank.encoders.loading import quietly
from tracerank.metrics import measure
from tracerank.rules import Rule, Validation
from tracerank.scored_file import write_scored_pairs
from tracetrain.hardware import leave_process_group, out_of_memory_as_memory_error
from tracetrain.runs.checkpoints import TimedCheckpoints, latest_checkpoint, remove_checkpoints
from tracetrain.runs.plan import RunPlan
from tracetrain.runs.run_folder import METRICS_FILE, claimed, write_run
from tracetrain.trainers.callbacks import report_progress
from tracetrain.trainers.staged import StagedTrainer

_CURVES = ("loss", "eval_precision", "eval_recall", "eval_f1", "eval_f2", "eval_average_precision")


class ResumableTraining:
    def __init__(
        self, trainer: StagedTrainer, plan: RunPlan, script: str | None, folder: Path, checkpoint_seconds: float
    ) -> None:
        self._trainer, self._plan, self._folder = trainer, plan, folder
        self._hardware, self._stages = trainer.link_model.runtime.hardware, range(len(trainer.recipe.stages))
        hardware = {"precision": self._hardware.precision, "processes": self._hardware.processes}
        self._record = {"identity": {**plan.identity(), "script": script}, **plan.public_facts(), **hardware}
        self._resume_folder = folder / "resume"
        trainer.link_model.show_progress = True
        report_progress(trainer, trainer.stage_title)
        trainer.add_callback(TimedCheckpoints(checkpoint_seconds, self._hardware))
        trainer.add_callback(_HeldOutLine)

    def complete(self) -> None:
        trainer, is_main = self._trainer, self._hardware.is_main
        with claimed(self._folder, self._record) if is_main else nullcontext(), self._clear_errors(), quietly():
            if is_main:
                report_left_out(note for one in (self._plan.project, *self._plan.others) for note in one.left_out)
                say("\n".join(self._plan.notes()))
            for index in self._stages[self._hardware.from_main(self._restore_finished_stages()) :]:
                self._train_stage(index)
            if self._plan.held_out and not trainer.evaluated:
                trainer.evaluate()
            rule, validation = trainer.rule(), trainer.validation_scores()
            trainer.write_checkpoint(self._resume_folder / "final")
            if is_main:
                self._write_result(rule, validation)
        leave_process_group()

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            with out_of_memory_as_memory_error():
                yield
        except MemoryError:
            raise UserError("Out of memory. Run again with a larger --accumulate or a smaller --cache-gb.") from None
        except SafetensorError as error:
            raise UserError(f"Cannot store weights in {self._folder}: {error}") from None

    def _stage_result(self, index: int, suffix: str) -> Path:
        return self._resume_folder / f"stage-{index + 1}{suffix}"

    def _restore_finished_stages(self) -> int:
        finished = 0
        while (path := self._stage_result(finished, ".safetensors")).is_file():
            self._trainer.link_model.restore(path.read_bytes())
            finished += 1
            self._hardware.say(f"Stage {finished} is already done.")
        return finished

    def _train_stage(self, index: int) -> None:
        trainer, folder = self._trainer, self._trainer.stage_folder(index)
        if checkpoint := self._hardware.from_main(latest_checkpoint(folder)):
            self._hardware.say(f"Resuming from {checkpoint}.")
        trainer.train_stage(index, checkpoint)
        if self._hardware.is_main:
            log = trainer.state.log_history
            curves = [[index + 1, one["step"], name, one[name]] for one in log for name in _CURVES if name in one]
            write_json(self._stage_result(index, ".json"), curves)
            write_atomically(self._stage_result(index, ".safetensors"), trainer.link_model.trained_weights([index]))
            remove_checkpoints(folder)

    def _write_result(self, rule: Rule, validation: Validation) -> None:
        plan, folder = self._plan, self._folder
        if self._trainer.evaluated:
            scored, metrics = self._trainer.evaluated
            write_json(folder / METRICS_FILE, metrics)
            write_scored_pairs(folder / "scores.csv", plan.project, scored, rule.links(scored))
        if plan.recipe.kind.fits_threshold:
            say(f"Fitted on the validation pairs: a link is {rule}.")
        elif validation:
            measured = [measure(part, rule.links(part), truth) for part, truth in validation]
            write_json(folder / "validation.json", measured)
        curves = (json.loads(self._stage_result(index, ".json").read_bytes()) for index in self._stages)
        write_rows(folder / "curves.csv", ("stage", "step", "name", "value"), (row for rows in curves for row in rows))
        # Nothing loads without config.json, so it goes last.
        for path in sorted((self._resume_folder / "final").iterdir(), key=lambda path: path.name == "config.json"):
            shutil.rmtree(folder / path.name, ignore_errors=True)  # a module's folder, from before a kill
            path.replace(folder / path.name)
        write_run(folder, self._record, finished=True)
        shutil.rmtree(self._resume_folder)
        for stage_folder in map(self._trainer.stage_folder, self._stages):
            remove_checkpoints(stage_folder)
            with suppress(OSError):  # a logger may have left its files here
                stage_folder.rmdir()


class _HeldOutLine(TrainerCallback):
    def on_evaluate(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero and state.epoch:
            f2, precision = (kwargs["metrics"][f"eval_{name}"] for name in ("f2", "average_precision"))
            say(f"epoch {round(state.epoch)}: held-out F2 {f2:.3f}, AP {precision:.3f}")
