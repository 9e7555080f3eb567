"""results.csv, a row for each outer fold. It is enough to rebuild a report, all but the curves and the trials."""

import json
from pathlib import Path
from typing import Any

from sweeps.report.results import CONFUSION, METRIC_NAMES
from tracedata.benchmarks.families import family_of
from tracedata.benchmarks.registry import benchmarks
from tracedata.formats.tabular.tables import csv_table, named_rows, write_rows
from tracedata.support.errors import UserError

RESULTS_FILE = "results.csv"
_DESCRIPTION = ("method", "model", "dataset", "protocol", "seed", "fold", "status", "seconds")
_MEASURES = (*METRIC_NAMES, *CONFUSION)
_DETAILS = ("settings", "rule", "failed_trials", "oracle_f1", "oracle_f2")
_COLUMNS = (*_DESCRIPTION, *_MEASURES, *_DETAILS)


def write_results(folder: Path, folds: list[dict[str, Any]]) -> None:
    write_rows(folder / RESULTS_FILE, _COLUMNS, map(_row, folds))


def read_results(folder: Path) -> list[dict[str, Any]]:
    folds = []
    for place, cells in named_rows(csv_table(folder / RESULTS_FILE), _COLUMNS, []):
        try:
            folds.append(_fold(cells))
        except ValueError as error:
            raise UserError(f"{place}: {error}. Restore the file that the sweep wrote.") from None
    if not folds:
        raise UserError(f"{folder / RESULTS_FILE} lists no fold. Restore the file that the sweep wrote.")
    return folds


def manifest_from(folder: Path, folds: list[dict[str, Any]]) -> dict[str, Any]:
    """What the rows tell of a sweep whose sweep.json is gone."""
    return {
        "title": folder.resolve().name,
        "note": f"Rebuilt from {RESULTS_FILE} alone. See the config for its objective and any sampling of pairs.",
        "folds": max(2, *(fold["fold"] for fold in folds)),
        "objective": "f2",
        "sample_pairs": None,
        "benchmarks": [*{fold["dataset"] for fold in folds} & benchmarks().keys()],
    }


def families_of(folds: list[dict[str, Any]]) -> dict[str, str]:
    """By the data sets' names, for a sweep that has not noted them."""
    return {fold["dataset"]: family_of(fold["dataset"]) for fold in folds}


def _row(fold: dict[str, Any]) -> list[object]:
    cells = [fold.get(name, "") for name in _DESCRIPTION]
    if fold["status"] != "done":
        return cells + [""] * (len(_MEASURES) + len(_DETAILS))
    failed = sum(trial["outcome"] not in ("complete", "pruned", "collapsed") for trial in fold["trials"])
    details = (
        json.dumps(fold["settings"]),
        "{kind} {value:g}".format(**fold["rule"]),
        failed,
        *fold["oracle"].values(),
    )
    return [*cells, *(fold["metrics"][name] for name in _MEASURES), *details]


def _fold(cells: dict[str, str]) -> dict[str, Any]:
    fold: dict[str, Any] = {name: cells[name] for name in _DESCRIPTION}
    fold |= {"seed": int(cells["seed"]), "fold": int(cells["fold"])}
    if fold["status"] == "done":
        fold["metrics"] = {name: float(cells[name]) for name in _MEASURES}
        fold["oracle"] = {name: float(cells[f"oracle_{name}"]) for name in ("f1", "f2")}
        fold["settings"] = json.loads(cells["settings"])
    return fold
