"""The thesis's nested search from a cold cache: `tracefit sweep run` beside a stock Trainer for each Optuna trial.

    python benchmarks/nested_search.py [--method two-stage] [--max-length N] [--pairs N] [--model ID]

Both sides search the whole grid of every stage on the same 4 × 3 folds of one seed, in one process.
The usual way keeps its best stage-1 models in memory, so it does not train them again for stage 2. Its outer folds
share nothing and cost the same, so only --usual-folds of them are run, and the time is scaled to four.
"""

import copy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from harness import TRACEFIT, parser_for

from sweeps.configs.config import load_config
from sweeps.plan import Sweep, Unit
from tracerank.metrics import measure
from tracerank.rules import LIKELIER_CLASS
from tracerank.scored import ScoredPairs


def usual_search(unit: Unit) -> float:
    import optuna
    from stock import StockTraining

    from tracetrain.cross_encoder.loading import load_for_training

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    fold, method = unit.make_fold(), unit.build([])
    stock = StockTraining(method.files, fold.outer.task.texts, method.recipe.max_length)
    base = load_for_training(method.files, unit.seed)

    def f2(model, split) -> float:
        scored = ScoredPairs(split.truth.pairs, stock.score(model, split.truth))
        return measure(scored, LIKELIER_CLASS.links(scored), split.truth)["f2"]

    def search_stage(chosen: list[dict], starts: list) -> tuple[dict, list]:
        space = unit.method.space(len(chosen))
        grid = {name: space.values(name) for name in space.dimensions}
        best = {"value": -1.0}

        def objective(trial: optuna.Trial) -> float:
            point = {name: trial.suggest_categorical(name, values) for name, values in grid.items()}
            stage = unit.build([*chosen, point]).recipe.stages[len(chosen)]
            models, values = [copy.deepcopy(start) for start in starts], []
            for model, split in zip(models, fold.inner, strict=True):
                trainer = stock.trainer(model, stage, split.task.labels)
                trainer.train()
                values.append(f2(model, split))
            if fmean(values) > best["value"]:
                best.update(value=fmean(values), point=point, models=models)
            return fmean(values)

        optuna.create_study(direction="maximize", sampler=optuna.samplers.GridSampler(grid)).optimize(objective)
        return best["point"], best["models"]

    chosen, starts = [], [base] * len(fold.inner)
    for _ in method.recipe.stages:
        point, starts = search_stage(chosen, starts)
        chosen.append(point)
    for stage in unit.build(chosen).recipe.stages:
        trainer = stock.trainer(base, stage, fold.outer.task.labels)
        trainer.train()
    return f2(base, fold.outer)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--method", default="two-stage")
    parser.add_argument("--max-length", type=int, default=128)
    parser.add_argument("--pairs", type=int, default=640, help="at 640, an inner fit has ten steps an epoch")
    parser.add_argument("--usual-folds", type=int, default=1, choices=range(1, 5))
    options = parser.parse_args()
    config = load_config("two_stage_thesis", options.model, ["0"], [options.method])
    methods = [config.methods[0].model_copy(update={"max_length": options.max_length})]
    config = config.model_copy(update={"sample_pairs": options.pairs, "methods": methods})
    sweep = Sweep(config)  # downloads are not timed

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "config.toml").write_text(config.to_toml())
        started = time.perf_counter()
        command = [*TRACEFIT, "sweep", "run", path, "--output", Path(folder) / "out"]
        subprocess.run([*command, "--workers", "1"], check=True, stdout=subprocess.DEVNULL)
        ours = time.perf_counter() - started
    import stock  # noqa: F401  (imports are paid once, so they stay out of the scaled time)

    started = time.perf_counter()
    for unit in sweep.units[: options.usual_folds]:
        print(f"usual way, fold {unit.fold}: F2 {usual_search(unit):.3f}", file=sys.stderr)
    usual = (time.perf_counter() - started) * len(sweep.units) / options.usual_folds
    print(f"{options.method}, {options.model}, {options.pairs} pairs, {options.max_length} tokens")
    print(f"usual way {usual:.0f} s; tracefit {ours:.0f} s; {usual / ours:.1f}×")


if __name__ == "__main__":
    main()
