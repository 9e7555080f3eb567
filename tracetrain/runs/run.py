"""One training run: its stages in order, resumable at any point, then the checkpoint and its metrics."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from safetensors import SafetensorError
from transformers.integrations.integration_utils import get_available_reporting_integrations

from tracedata.support.errors import UserError, say
from tracedata.project import report_left_out
from tracedata.support.storage import write_atomically, write_json
from tracedata.formats.tabular.tables import write_rows
from tracerank.metrics import measure
from tracerank.rules import Rule, Validation
from tracerank.scored import ScoredPairs
from tracerank.scored_file import write_scored_pairs
from tracetrain.architectures import start_fitting
from tracetrain.runs.checkpoints import TimedCheckpoints, latest_checkpoint, remove_checkpoints
from tracetrain.hardware import leave_process_group, out_of_memory_as_memory_error
from tracetrain.link_metric import link_metrics
from tracetrain.options import Execution
from tracetrain.runs.plan import RunPlan
from tracetrain.recipe import RECIPE_FILE
from tracetrain.runs.run_folder import METRICS_FILE, claimed, write_rule, write_run
from tracetrain.trainer import AfterEachEpoch, StageTrainer

_CURVES = ("loss", "eval_precision", "eval_recall", "eval_f1", "eval_f2", "eval_average_precision")


class TrainingRun:
    def __init__(
        self, plan: RunPlan, folder: Path, execution: Execution, report_to: Sequence[str], checkpoint_seconds: float
    ) -> None:
        self._report_to = [name for name in report_to if name != "none"]
        if unknown := set(self._report_to) - set(get_available_reporting_integrations()):
            raise UserError(f"--report-to {unknown.pop()}: Trainer has no such logger installed. Install it first.")
        self._plan, self._folder, self._checkpoint_seconds = plan, folder, checkpoint_seconds
        self._fitting = start_fitting(plan.files, plan.recipe, plan.task, execution)
        self._fitting.show_progress = True
        self._hardware = self._fitting.hardware
        self._resume_folder = folder / "resume"
        self._held_out_scores: ScoredPairs | None = None

    def complete(self) -> None:
        with claimed(self._folder, self._plan) if self._hardware.is_main else nullcontext(), self._clear_errors():
            if self._hardware.is_main:
                report_left_out(note for one in (self._plan.project, *self._plan.others) for note in one.left_out)
                say("\n".join(self._plan.notes()))
            for index in range(self._hardware.from_main(self._restore_finished_stages()), self._stage_count):
                self._train_stage(index)
            if self._plan.held_out and self._held_out_scores is None:
                self._held_out_scores = self._fitting.score(self._plan.held_out.pairs)
            rule, validation = self._fitting.rule(), self._fitting.validation_scores()
            if self._hardware.is_main:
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

    @property
    def _stage_count(self) -> int:
        return len(self._plan.recipe.stages)

    def _stage_folder(self, index: int) -> Path:
        return self._folder / f"stage-{index + 1}"

    def _stage_result(self, index: int, suffix: str) -> Path:
        return self._resume_folder / f"stage-{index + 1}{suffix}"

    def _restore_finished_stages(self) -> int:
        finished = 0
        while (path := self._stage_result(finished, ".safetensors")).is_file():
            self._fitting.restore(path.read_bytes())
            finished += 1
            self._say(f"Stage {finished} is already done.")
        return finished

    def _train_stage(self, index: int) -> None:
        folder = self._stage_folder(index)
        trainer = self._fitting.trainer(index, folder, self._report_to)
        trainer.add_callback(AfterEachEpoch(lambda epoch: self._evaluate(trainer, epoch)))
        trainer.add_callback(
            TimedCheckpoints(folder, self._checkpoint_seconds, trainer.steps_per_epoch, self._hardware)
        )
        checkpoint = self._hardware.from_main(latest_checkpoint(folder))
        if checkpoint:
            self._say(f"Resuming from {checkpoint}.")
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        if self._hardware.is_main:
            log = trainer.state.log_history
            curves = [
                [index + 1, entry["step"], name, entry[name]] for entry in log for name in _CURVES if name in entry
            ]
            write_json(self._stage_result(index, ".json"), curves)
            stage = self._plan.recipe.stages[index]
            write_atomically(self._stage_result(index, ".safetensors"), self._fitting.weights([stage]))
            remove_checkpoints(folder)

    def _evaluate(self, trainer: StageTrainer, epoch: int) -> None:
        """The held-out fold is only watched: nothing is chosen or stopped by it."""
        if held_out := self._plan.held_out:
            self._held_out_scores = self._fitting.score(held_out.pairs)
            metrics = link_metrics(self._held_out_scores, self._fitting.rule(), held_out)
            trainer.log({f"eval_{name}": value for name, value in metrics.items()})
            self._say(f"epoch {epoch}: held-out F2 {metrics['f2']:.3f}, AP {metrics['average_precision']:.3f}")

    def _write_result(self, rule: Rule, validation: Validation) -> None:
        plan, folder = self._plan, self._folder
        if plan.held_out and (scored := self._held_out_scores):
            write_json(folder / METRICS_FILE, link_metrics(scored, rule, plan.held_out))
            write_scored_pairs(folder / "scores.csv", plan.project, scored, rule.links(scored))
        if plan.recipe.architecture != "classifier":
            write_rule(folder, rule)
            say(f"Fitted on the validation pairs: a link is {rule}.")
        elif validation:
            write_json(
                folder / "validation.json", [measure(part, rule.links(part), truth) for part, truth in validation]
            )
        curves = (json.loads(self._stage_result(index, ".json").read_bytes()) for index in range(self._stage_count))
        write_rows(folder / "curves.csv", ("stage", "step", "name", "value"), (row for rows in curves for row in rows))
        write_atomically(folder / RECIPE_FILE, plan.recipe.to_toml())
        staging = self._resume_folder / "final"
        self._fitting.save(staging)
        # Nothing loads without config.json, so it goes last.
        for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
            shutil.rmtree(folder / path.name, ignore_errors=True)  # a module's folder, from before a kill
            path.replace(folder / path.name)
        hardware = {"precision": self._hardware.precision, "processes": self._hardware.processes}
        write_run(folder, plan, finished=True, **hardware)
        shutil.rmtree(self._resume_folder)
        for index in range(self._stage_count):
            remove_checkpoints(self._stage_folder(index))
            with suppress(OSError):  # a logger may have left its files here
                self._stage_folder(index).rmdir()

    def _say(self, message: str) -> None:
        if self._hardware.is_main:
            say(message)
