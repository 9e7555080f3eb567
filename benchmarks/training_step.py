"""Seconds per training step, beside a careful user's stock Trainer with the same frozen layers (see stock.py).

    python benchmarks/training_step.py [--model ID] [--max-length N] [--stages two-stage:1 standard:1 ...]

Each side trains two epochs on the same random sample of cm1-subset's pairs. The first includes tokenising and whatever
is cached, and the second shows what every later epoch costs. The last column is the arithmetic of tracefit's later
steps as a share of what one large matrix product reaches. On a busy machine, pass --cpu-time with one thread.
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
from tracetrain.fast.cpu_layers import WideLinear
from tracetrain.freezing import encoder_layers, freeze, frozen_depth
from tracetrain.hardware import Hardware, find_hardware
from tracetrain.options import Execution
from tracetrain.recipe import Stage, load_recipe
from tracetrain.trainers.arguments import command_arguments
from tracetrain.trainers.callbacks import report_progress
from tracetrain.trainers.staged import StagedTrainer

STAGES = ["two-stage:1", "two-stage:2", "standard:1", "half-frozen:1", "linear-probe:1"]


class Stopwatch(TrainerCallback):
    """It starts when it is made, and takes a lap at the end of each epoch."""

    def __init__(self, clock) -> None:
        self.clock, self.moments = clock, [clock()]

    def on_epoch_end(self, *args, **kwargs) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.moments.append(self.clock())

    def seconds_per_step(self, trainer) -> np.ndarray:
        """The mean step of each epoch."""
        trainer.add_callback(self)
        steps = trainer.train().global_step / 2
        return np.diff(self.moments) / steps


def matrix_rate(hardware: Hardware, clock) -> float:
    """Operations a second in the best of twenty large products, in training's precision, by oneDNN or by torch."""
    size, kind = 2048 if hardware.on_cpu else 8192, torch.float32 if hardware.precision == "fp32" else torch.bfloat16
    layers = [linear(size, size, device=hardware.device, dtype=kind) for linear in (WideLinear, torch.nn.Linear)]
    seconds = []
    with torch.no_grad():
        for layer in layers * 10:
            started = clock()
            layer(layer.weight)[0, 0].item()
            seconds.append(clock() - started)
    return 2 * size**3 / min(seconds)


def operations(model, stage: Stage, lengths: np.ndarray) -> float:
    """Of an epoch's products, once the frozen layers are cached. The last layer has next to none."""
    freeze(model, stage)
    tokens, attention, total = int(lengths.sum()), 4 * model.config.hidden_size * int((lengths**2).sum()), 0
    for layer in encoder_layers(model)[frozen_depth(model) : -1]:
        matrices = [weight for weight in layer.parameters() if weight.dim() == 2]
        total += sum(2 * tokens * one.numel() * (2 + one.requires_grad) for one in matrices) + 3 * attention
    return total


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--data", default="cm1-subset")
    parser.add_argument("--max-length", type=int, default=128)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--stages", nargs="+", default=STAGES)
    options = parser.parse_args()

    project, files = load_project(options.data), find_model(options.model)
    matrix = project.matrix()
    parts = min(len(matrix) // (32 * options.steps), len(matrix.links))
    sample = matrix[stratified_parts(matrix.is_link, parts, seed=0) == 0]
    sample = sample[np.argsort(~sample.is_link, kind="stable")[: 32 * options.steps]]
    stock = StockTraining(files, project.texts, options.max_length)

    clock, hardware = time.process_time if options.cpu_time else time.perf_counter, find_hardware(Execution())
    print(f"{options.model}, {options.data}, {options.max_length} tokens, {options.steps} steps, {hardware.precision}")
    print("| stage | stock, first epoch | later | tracefit, first epoch | later | ratio, first | later | of the rate |")
    print("| --- " * 8 + "|")
    for name in options.stages:
        recipe_name, number = name.split(":")
        recipe = load_recipe(recipe_name, max_length=options.max_length)
        stage = recipe.stages[int(number) - 1].model_copy(update={"epochs": 2})
        recipe, model = recipe.model_copy(update={"stages": (stage,)}).resolved(), load_for_training(files, 0)
        usual = Stopwatch(clock).seconds_per_step(stock.trainer(model, stage, sample))
        model = load_for_training(files, 0)
        gc.collect()
        with tempfile.TemporaryDirectory() as folder:
            stopwatch, pairs = Stopwatch(clock), PairDataset(project.texts, sample)
            args = command_arguments(Path(folder), 0, Execution(), hardware)
            trainer = StagedTrainer(model, args, None, pairs, processing_class=stock.tokenizer, recipe=recipe)
            report_progress(trainer, None)
            ours = stopwatch.seconds_per_step(trainer)
        batches = trainer.get_train_dataloader().batch_sampler
        lengths = batches.lengths[batches.order.batches(1)]
        rate = matrix_rate(hardware, clock)  # anew each time, since a shared machine's speed drifts
        share = operations(model, stage, lengths) / len(lengths) / ours[1] / rate
        del trainer, model
        cells = [*(f"{seconds:.3f} s" for seconds in (*usual, *ours)), *(f"{ratio:.2f}×" for ratio in usual / ours)]
        print(f"| {name} | {' | '.join(cells)} | {share:.0%} of {rate / 1e9:,.0f} GFLOP/s |", flush=True)


if __name__ == "__main__":
    main()
