"""One training run, as the command and the scripts see it. Torch is imported when a model is asked for."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tracedata.project import Project
from tracedata.support.errors import UserError, say
from tracedata.support.plugins import source_digest
from tracedata.support.startup import imports_without_gc
from tracetrain.data.loading import load_pairs
from tracetrain.hub.push import Destination, push
from tracetrain.options import Execution
from tracetrain.recipe import Recipe
from tracetrain.runs.command import Options
from tracetrain.runs.plan import plan_run
from tracetrain.runs.run_folder import METRICS_FILE, began_in_fp32, is_finished

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase, TrainingArguments

    from tracetrain.data.pair_dataset import PairDataset
    from tracetrain.hardware import Hardware
    from tracetrain.trainers.staged import StagedTrainer


class TrainingRun:
    """Building one reads the data, holds out the fold, and checks all that can be checked without the model."""

    def __init__(self, options: Options, recipe: Recipe, load: Callable[[str], Project] | None = None) -> None:
        """`load` gives the projects that the options name, for a caller that has read them already."""
        self._options, self._is_main, self._has_trained = options, os.environ.get("RANK", "0") == "0", False
        given = {name: value for name, value in vars(options).items() if name in Execution.model_fields}
        self._execution = Execution.checked({**given, "bf16_on_cpu": not began_in_fp32(options.output)}, "options")
        self.recipe = recipe.resolved()
        load = load or partial(load_pairs, complete=options.complete)
        others = [*map(load, options.train_on or ())]
        self._plan = plan_run(load(options.data), self.recipe, options.seed, options.fold, others)
        is_finished(options.output, self._plan.identity())
        self._destination = Destination(options.push_to_hub, options.public) if options.push_to_hub else None
        if self._destination and self._is_main:
            self._destination.check()

    def is_finished(self, script: str | None = None) -> bool:
        """Whether the output folder holds this run's result. `script` is the hash of a script with its own loss."""
        return is_finished(self._options.output, {**self._plan.identity(), "script": script})

    def load_model(self) -> tuple[Any, PreTrainedTokenizerBase]:
        """The recipe's model and its tokenizer. A new head is drawn from the seed."""
        self._start_torch()
        from tracetrain.link_model import LinkModel

        return LinkModel.class_for(self.recipe).load(self._plan.files, self.recipe, self._options.seed)

    @property
    def train_dataset(self) -> PairDataset:
        """The project's pairs outside the fold, and the projects of --train-on."""
        from tracetrain.data.pair_dataset import PairDataset

        return PairDataset.of_task(self._plan.task)

    @property
    def eval_dataset(self) -> PairDataset | None:
        """The held-out fold. It is only watched: nothing is chosen or stopped by it."""
        from tracetrain.data.pair_dataset import PairDataset

        return PairDataset(self._plan.task.texts, self._plan.held_out) if self._plan.held_out else None

    def training_arguments(self, **more: Any) -> TrainingArguments:
        """For the machine and the options. `more` are further TrainingArguments."""
        from transformers.integrations.integration_utils import get_available_reporting_integrations

        from tracetrain.trainers.arguments import command_arguments

        options = self._options
        loggers = [name for name in options.report_to or () if name != "none"]
        if unknown := set(loggers) - set(get_available_reporting_integrations()):
            raise UserError(f"--report-to {unknown.pop()}: Trainer has no such logger installed. Install it first.")
        more = {"eval_strategy": "epoch" if self._plan.held_out else "no", **more}
        return command_arguments(options.output, options.seed, self._execution, self._start_torch(), loggers, **more)

    def standard_trainer(self) -> StagedTrainer:
        model, tokenizer = self.load_model()
        from tracetrain.trainers.staged import StagedTrainer

        data = {"train_dataset": self.train_dataset, "eval_dataset": self.eval_dataset}
        return StagedTrainer(model, self.training_arguments(), recipe=self.recipe, processing_class=tokenizer, **data)

    def train(self, trainer: StagedTrainer) -> None:
        """Train the stages that the output folder still lacks, and write the checkpoint and its metrics there."""
        from tracetrain.runs.resumable import ResumableTraining
        from tracetrain.trainers.staged import StagedTrainer

        # The recipe does not show a loss or a class that a script brings, so the script is part of that run.
        is_standard = not trainer.compute_loss_func and (type(trainer) is StagedTrainer or bool(trainer.recipe.trainer))
        script = None if is_standard else source_digest("__main__:main")
        if self.is_finished(script):
            return
        if self._destination and self._is_main:
            self._destination.prepare()
        options = self._options
        ResumableTraining(trainer, self._plan, script, options.output, options.checkpoint_seconds).complete()
        self._has_trained = True

    def report(self) -> None:
        """Print the fold's metrics, and push if that was asked for."""
        if not self._is_main:
            return
        folder = self._options.output
        say(f"Saved the model in {folder}." if self._has_trained else f"{folder} already holds this run.")
        if self._plan.held_out:
            print((folder / METRICS_FILE).read_text(), end="")
        if self._destination:
            print(push(folder, self._destination))

    def _start_torch(self) -> Hardware:
        with imports_without_gc():
            import tracetrain.trainers.staged  # noqa: F401
            from tracetrain.hardware import find_hardware, use_threads

        use_threads(self._options.threads)
        return find_hardware(self._execution)
