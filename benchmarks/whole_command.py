"""The whole two-stage command from a cold cache, beside a script that does the same with stock Trainers.

    python benchmarks/whole_command.py [--model ID] [--max-length N]

Both start as new processes, train on three folds, score the fourth and save the model.
"""

import argparse
import sys
import tempfile

from harness import TRACEFIT, parser_for, timed

from tracedata.workspace.lookup import load_project
from tracerank.encoders.model_files import find_model
from tracetrain.recipe import load_recipe
from tracetrain.runs.plan import plan_run


def stock_run(options: argparse.Namespace) -> None:
    from stock import StockTraining

    from tracetrain.cross_encoder.loading import load_for_training

    recipe = load_recipe("two-stage", model=options.model, max_length=options.max_length)
    plan = plan_run(load_project(options.data), recipe, seed=0, fold="1/4")
    stock, model = (StockTraining(plan.files, plan.project.texts, recipe.max_length), load_for_training(plan.files, 0))
    for stage in recipe.stages:
        trainer = stock.trainer(model, stage, plan.task.labels)
        trainer.train()
    stock.score(model, plan.held_out)
    model.save_pretrained(options.stock_output)


def main() -> None:
    parser = parser_for(__doc__)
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
    with tempfile.TemporaryDirectory() as folder:
        ours = timed([*TRACEFIT, "train", *shared, "--fold", "1/4", "--output", f"{folder}/ours"])
        stock = timed([sys.executable, __file__, *shared, "--stock-output", f"{folder}/stock"])
    print(f"{options.model}, {options.data}, {options.max_length} tokens")
    for name, (seconds, peak) in (("stock", stock), ("tracefit", ours)):
        print(f"{name}: {seconds:.0f} s, {peak:.1f} GB")
    print(f"{stock[0] / ours[0]:.2f}×")


if __name__ == "__main__":
    main()
