"""The whole two-stage command from a cold cache, beside a script that does the same with stock Trainers.

    python benchmarks/whole_command.py [--model ID] [--max-length N]

Both start as new processes, train on three folds, score the fourth and save the model.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from tracedata.lookup import load_project
from tracerank.model_files import find_model
from train.plan import plan_run
from train.recipe import load_recipe


def stock_run(options: argparse.Namespace) -> None:
    from stock import StockTraining

    from train.encoders import load_for_training

    recipe = load_recipe("two-stage", model=options.model, max_length=options.max_length)
    plan = plan_run(load_project(options.data), recipe, seed=0, fold="1/4")
    stock, model = (StockTraining(plan.files, plan.project.texts, recipe.max_length), load_for_training(plan.files, 0))
    for stage in recipe.stages:
        trainer = stock.trainer(model, stage, plan.task.labels)
        trainer.train()
    stock.score(trainer, plan.held_out)
    trainer.save_model(options.stock_output)


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds and peak GB of a command that is given an output folder."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--data", default="cm1-subset")
    parser.add_argument("--max-length", type=int, default=128)
    parser.add_argument("--stock-output", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.stock_output:
        stock_run(options)
        return
    load_project(options.data), find_model(options.model)  # downloads are not timed
    shared = ["--model", options.model, "--data", options.data, "--max-length", str(options.max_length)]
    ours = timed([sys.executable, "-m", "tracefit", "train", *shared, "--fold", "1/4", "--output"])
    stock = timed([sys.executable, __file__, *shared, "--stock-output"])
    print(f"{options.model}, {options.data}, {options.max_length} tokens")
    for name, (seconds, peak) in (("stock", stock), ("tracefit", ours)):
        print(f"{name}: {seconds:.0f} s, {peak:.1f} GB")
    print(f"{stock[0] / ours[0]:.2f}×")


if __name__ == "__main__":
    main()
