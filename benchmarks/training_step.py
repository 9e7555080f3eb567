"""Seconds per training step, beside a stock Trainer with dynamic padding and the same frozen layers.

    python benchmarks/training_step.py [--model ID] [--max-length N] [--stages two-stage:1 standard:1 ...]

Each side trains on the same random sample of cm1-subset's pairs. tracefit runs two epochs of it: the
first computes the frozen layers, and the second shows what every later epoch costs.
"""

import gc
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from harness import parser_for
from stock import StockTraining
from transformers import TrainerCallback

from tracedata.splits import stratified_parts
from tracedata.workspace.lookup import load_project
from tracerank.encoders.model_files import find_model
from tracetrain.cross_encoder.loading import load_for_training
from tracetrain.data.pair_dataset import PairDataset
from tracetrain.hardware import find_hardware
from tracetrain.options import Execution
from tracetrain.recipe import load_recipe
from tracetrain.trainers.arguments import command_arguments
from tracetrain.trainers.callbacks import report_progress
from tracetrain.trainers.staged import StagedTrainer

STAGES = ["two-stage:1", "two-stage:2", "standard:1", "half-frozen:1", "linear-probe:1"]


class Stopwatch(TrainerCallback):
    def __init__(self) -> None:
        self.moments: list[float] = []

    def on_step_end(self, *args, **kwargs) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.moments.append(time.perf_counter())

    on_train_begin = on_step_end


def seconds_per_step(trainer, epochs: int) -> np.ndarray:
    """The mean step of each epoch."""
    trainer.add_callback(stopwatch := Stopwatch())
    trainer.train()
    return np.diff(stopwatch.moments).reshape(epochs, -1).mean(axis=1)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--data", default="cm1-subset")
    parser.add_argument("--max-length", type=int, default=128)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--stages", nargs="+", default=STAGES)
    options = parser.parse_args()

    project, files = load_project(options.data), find_model(options.model)
    matrix = project.matrix()
    parts = min(len(matrix) // (32 * options.steps), len(matrix.links))
    sample = matrix[stratified_parts(matrix.is_link, parts, seed=0) == 0]
    sample = sample[np.argsort(~sample.is_link, kind="stable")[: 32 * options.steps]]
    stock = StockTraining(files, project.texts, options.max_length)

    print(f"{options.model}, {options.data}, {options.max_length} tokens, {options.steps} steps")
    print("| stage | stock | first epoch | later epochs | ratio, first | ratio, later |\n" + "| --- " * 6 + "|")
    for name in options.stages:
        recipe_name, number = name.split(":")
        recipe = load_recipe(recipe_name, max_length=options.max_length)
        stage = recipe.stages[int(number) - 1]
        trainer = stock.trainer(load_for_training(files, 0), stage.model_copy(update={"epochs": 1}), sample)
        (usual,) = seconds_per_step(trainer, 1)
        del trainer
        gc.collect()
        recipe = recipe.model_copy(update={"stages": (stage.model_copy(update={"epochs": 2}),)})
        with tempfile.TemporaryDirectory() as folder:
            args = command_arguments(Path(folder), 0, Execution(), find_hardware(Execution()))
            model, pairs = load_for_training(files, 0), PairDataset(project.texts, sample)
            trainer = StagedTrainer(
                model, args, None, pairs, processing_class=stock.tokenizer, recipe=recipe.resolved()
            )
            report_progress(trainer, None)
            first, later = seconds_per_step(trainer, 2)
        del trainer, model
        cells = f"{usual:.2f} s | {first:.2f} s | {later:.3f} s | {usual / first:.2f}× | {usual / later:.2f}×"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
