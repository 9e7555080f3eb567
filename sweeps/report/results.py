"""Fold records, grouped for comparison."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from sweeps.store.folder import SweepFolder

METRIC_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "f2": "F2",
    "map": "MAP",
    "average_precision": "AP",
}
CONFUSION = ("true_positives", "false_positives", "false_negatives", "true_negatives")


@dataclass
class MethodResults:
    """One method's folds on one data set under one protocol."""

    method: str
    model: str
    folds: list[dict[str, Any]] = field(default_factory=list)  # each with its `status`

    @property
    def done(self) -> list[dict[str, Any]]:
        return [fold for fold in self.folds if fold["status"] == "done"]

    @property
    def is_whole(self) -> bool:
        """Only then is a mean shown: the folds that fail are seldom a random few."""
        return len(self.done) == len(self.folds)

    def values(self, metric: str, seed: int | None = None) -> list[float]:
        return [fold["metrics"][metric] for fold in self.done if seed in (None, fold["seed"])]

    def mean(self, metric: str) -> float:
        return fmean(self.values(metric))

    def seed_means(self, metric: str) -> dict[int, float]:
        return {fold["seed"]: fmean(self.values(metric, fold["seed"])) for fold in self.done}


@dataclass
class Comparison:
    """The methods that saw the same splits."""

    dataset: str
    protocol: str
    methods: list[MethodResults]

    @property
    def whole(self) -> list[MethodResults]:
        return [results for results in self.methods if results.is_whole]

    @property
    def has_folds(self) -> bool:
        """Under cross-project, seeds repeat one split, which says nothing about other data."""
        return self.protocol != "cross-project" and all(len(results.folds) > 1 for results in self.methods)


def read_folds(manifest: dict[str, Any], folder: SweepFolder) -> list[dict[str, Any]]:
    folds = []
    for unit in manifest["units"]:
        status = folder.state(unit["name"])
        folds.append({**(folder.record(unit["name"]) if status == "done" else {}), **unit, "status": status})
    return folds


def group_folds(folds: list[dict[str, Any]]) -> list[Comparison]:
    groups: dict[tuple[str, str], dict[str, MethodResults]] = {}
    for fold in folds:
        methods = groups.setdefault((fold["dataset"], fold["protocol"]), {})
        model = (
            Path(fold["model"]).name if Path(fold["model"]).is_absolute() else fold["model"]
        )  # no paper wants a path
        methods.setdefault(fold["method"], MethodResults(fold["method"], model)).folds.append(fold)
    return [Comparison(*key, list(methods.values())) for key, methods in groups.items()]
