"""A sweep's chosen settings, trained on all the data. Its folds' own models saw only a part, and are not kept."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sweeps.configs.config import MethodConfig
from sweeps.configs.space import Point, spelt_settings
from sweeps.plan import Sweep, Unit
from sweeps.store.folder import SweepFolder
from tracedata.support.errors import UserError, say
from tracetrain.method import FineTuning
from tracetrain.recipe import Recipe
from tracetrain.runs.command import Options
from tracetrain.runs.run import TrainingRun


def train_final_model(sweep: Sweep, folder: SweepFolder, protocol: str | None, destination: Path) -> None:
    folder.manifest()  # refuses a folder that is not a sweep's
    units = _units_of_one_result(sweep, protocol)
    unit, records = units[0], [folder.record(one.name) for one in units if folder.is_done(one.name)]
    if not records:
        raise UserError(
            f"{folder.path} has no finished fold of {unit.method.name} on {unit.dataset.name} as the config stands. "
            "Run the sweep first, and give the same --model and --seeds here."
        )
    settings, votes = most_chosen(records)
    recipe = _recipe(sweep, unit.method, settings)
    assert recipe
    run = TrainingRun(_options(unit, destination), recipe, lambda name: sweep.dataset(name).project)
    say(
        f"{unit.method.name} on {unit.dataset.name}: {spelt_settings(settings)} "
        f"(chosen by {votes} of {len(units)} folds; {len(records)} are finished)."
    )
    if unit.rule_search:
        say("The model keeps its recipe's own decision rule, not the one that the sweep fitted on inner folds.")
    if not run.is_finished():
        run.train(run.standard_trainer())
    run.report()


def most_chosen(records: Sequence[dict[str, Any]]) -> tuple[list[Point], int]:
    """The settings that the most folds chose, and how many did. Inner scores break a tie; outer ones play no part."""
    voters: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        voters.setdefault(json.dumps(record["settings"], sort_keys=True), []).append(record)
    winners = max(voters.values(), key=lambda folds: (len(folds), fmean(map(_inner_score, folds))))
    return winners[0]["settings"], len(winners)


def _inner_score(record: dict[str, Any]) -> float:
    """Of the winner of the last stage that was searched."""
    finished = [
        (trial["stage"], fmean(trial["values"])) for trial in record["trials"] if trial["outcome"] == "complete"
    ]
    return max(finished, default=(0, 0.0))[1]


def _units_of_one_result(sweep: Sweep, protocol: str | None) -> list[Unit]:
    recipes = [method.name for method in sweep.config.methods if _recipe(sweep, method, method.first_points())]
    if not (units := [unit for unit in sweep.units if unit.method.name in recipes]):
        raise UserError("Only a fine-tuning recipe gives a model. Name one with --methods, or add one to the config.")
    _check_one("--methods", (unit.method.name for unit in units))
    _check_one("--datasets", (unit.dataset.name for unit in units))
    if protocol and protocol not in (protocols := dict.fromkeys(unit.protocol for unit in units)):
        raise UserError(f"--protocol {protocol}: {units[0].method.name} runs only under {', '.join(protocols)}.")
    units = [unit for unit in units if protocol in (None, unit.protocol)]
    _check_one("--protocol", (unit.protocol for unit in units))
    return units


def _check_one(option: str, names: Iterable[str]) -> None:
    if len(distinct := dict.fromkeys(names)) > 1:
        raise UserError(f"A model comes from one result. Choose one of {', '.join(distinct)} with {option}.")


def _recipe(sweep: Sweep, method: MethodConfig, settings: Sequence[Point]) -> Recipe | None:
    built = sweep.build(method.model_copy(update={"first_pass": None}), settings)
    return built.recipe if isinstance(built, FineTuning) else None


def _options(unit: Unit, destination: Path) -> Options:
    sweep = unit.sweep
    data = next(name for name in sweep.config.datasets if sweep.dataset(name) is unit.dataset)
    # Without train_on, the other projects are there for the first pass alone.
    offered = [] if unit.method.first_pass and not unit.method.train_on else unit.other_projects
    others = [name for name in offered if unit.dataset.others_among([sweep.dataset(name)])]
    execution = sweep.config.execution.model_dump()
    return Options(destination, data, train_on=others, seed=unit.seed, **execution)
