"""A config as a list of units: one for each data set, protocol, seed, method and outer fold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from pathlib import Path

from sweeps.config import MethodConfig, ProtocolName, SweepConfig
from sweeps.folder import SweepFolder
from sweeps.protocols import Dataset, Fold, make_fold
from sweeps.registry import build_method
from sweeps.space import Point
from sweeps.store import FitStore
from tracedata.errors import UserError
from tracedata.lookup import load_project
from tracedata.storage import digest
from tracerank.method import Method, Setup, StagedMethod

# Raise this when the same config would give other splits, choices or metrics.
_SWEEP_VERSION = 1


@dataclass(frozen=True, eq=False)
class Unit:
    sweep: "Sweep"
    dataset: Dataset
    protocol: ProtocolName
    seed: int
    method: MethodConfig
    fold: int  # from 1

    @cached_property
    def group(self) -> str:
        """A key for the splits, which every method of this data set, protocol and seed shares."""
        others = [other.digest for other in self.sweep.datasets] if self.protocol == "cross-project" else None
        return digest(self.dataset.digest, self.protocol, others or self.sweep.config.folds, self.seed)[:12]

    @cached_property
    def name(self) -> str:
        """Ends in a hash of all that the result depends on, so a stale result is never found."""
        key = digest(_SWEEP_VERSION, self.sweep.method_keys[self.method.name], self.dataset.name, self.group, self.fold)
        words = (self.method.name, self.dataset.name, self.protocol, f"seed{self.seed}", f"fold{self.fold}", key[:12])
        return "_".join(re.sub(r"[^A-Za-z0-9]+", "-", word)[:40].strip("-") for word in words)

    def describe(self) -> dict[str, str | int]:
        return {
            "name": self.name,
            "method": self.method.name,
            "model": self.sweep.model_names[self.method.name],
            "dataset": self.dataset.name,
            "protocol": self.protocol,
            "seed": self.seed,
            "fold": self.fold,
        }

    def make_fold(self) -> Fold:
        sweep = self.sweep
        return make_fold(self.protocol, self.dataset, sweep.datasets, sweep.config.folds, self.fold - 1, self.seed)

    def build(self, stages: Sequence[Point]) -> Method:
        return self.sweep.build(self.method, stages)

    def store(self, folder: SweepFolder) -> FitStore:
        return FitStore(folder.path, self.group, self.sweep.config.disk_budget_gb)

    def release_finished_weights(self, folder: SweepFolder) -> None:
        if all(folder.is_done(unit.name) for unit in self.sweep.units if unit.group == self.group):
            self.store(folder).release_weights()


@dataclass(frozen=True)
class Workload:
    steps: dict[str, int]  # of progress, by unit: the inner folds of every trial, and the refit
    fits: int  # at most: later stages share more when outer folds agree on a winner
    unshared_fits: int


class Sweep:
    """Building one fetches the data and the models."""

    def __init__(self, config: SweepConfig) -> None:
        self.config = config
        self.datasets = _load_datasets(config)
        self.method_keys: dict[str, str] = {}
        self.model_names: dict[str, str] = {}
        for method in config.methods:
            default = self.build(method, [method.space(stage).grid()[0] for stage in range(len(method.search))])
            search = method.model_dump(mode="json", exclude={"method", "model"}, exclude_defaults=True)
            order = [list(space) for space in method.search]  # it breaks ties
            settings = (search, order, repr(default.rule), config.objective, config.processes_per_fit)
            self.method_keys[method.name] = digest(default.identity(), *settings)
            self.model_names[method.name] = default.model_name
        self.units = [
            Unit(self, dataset, protocol, seed, method, fold)
            for dataset, protocol, seed, method in product(
                self.datasets, config.protocols, config.seeds, config.methods
            )
            for fold in range(1, 2 if protocol == "cross-project" else config.folds + 1)
        ]

    def build(self, method: MethodConfig, stages: Sequence[Point]) -> Method:
        execution = self.config.execution.model_dump()
        return build_method(
            Setup(method.method or method.name, method.model, method.max_length, tuple(stages), execution)
        )

    def check(self, units: Sequence[Unit]) -> Workload:
        """Try every setting and split of these units, and count the work."""
        counts = {method.name: self._count_runs(method) for method in self.config.methods}
        steps, fits, unshared = {}, 0, 0
        for _, group in groupby(units, key=lambda unit: unit.group):
            inner: dict[int, list[str]] = {}  # the training sets of each outer fold
            for name, members in groupby(group, key=lambda unit: unit.method.name):
                tasks = []
                for unit in members:
                    if unit.fold not in inner:
                        inner[unit.fold] = [split.task.digest for split in unit.make_fold().inner]
                    trials = sum(map(unit.method.trial_count, range(len(counts[name]))))
                    if trials and not inner[unit.fold]:
                        raise UserError(f"Searching {name} under cross-project needs three unrelated data sets.")
                    tasks += inner[unit.fold]
                    steps[unit.name] = trials * len(inner[unit.fold]) + 1
                    fits += len(counts[name])
                    unshared += trials * len(inner[unit.fold]) + len(counts[name])
                first, *later = counts[name]
                fits += first * len(set(tasks)) + sum(later) * len(tasks)
                # A fixed stage below a searched one is trained for the inner splits too.
                fits += sum(not runs and any(counts[name][at:]) for at, runs in enumerate(counts[name])) * len(tasks)
        return Workload(steps, fits, max(fits, unshared))

    def _count_runs(self, config: MethodConfig) -> list[int]:
        """The training runs that each stage's search makes on one inner split."""
        default = self.build(config, [])
        stage_count = default.stage_count if isinstance(default, StagedMethod) else 1
        if len(config.search) > stage_count:
            raise UserError(f"{config.name} has {stage_count} stage(s), but {len(config.search)} are searched.")
        counts = []
        for stage in range(stage_count):
            space, runs = config.space(stage), set()
            for point in space.grid():
                method = self.build(config, [*[{}] * stage, point])
                if isinstance(method, StagedMethod):
                    method = method.first_stages(stage + 1)
                    method = method.with_epochs(1) if method.contains_shorter_runs else method
                runs.add(digest(method.identity()))
            trials = config.trial_count(stage)
            counts.append(trials if space.has_range else min(trials, len(runs)))
        return counts


def _load_datasets(config: SweepConfig) -> list[Dataset]:
    names = [Path(name).name for name in config.datasets]
    datasets = []
    for given, name in zip(config.datasets, names, strict=True):
        project = load_project(given, config.complete)
        if not project.complete:
            raise UserError(f"Scoring {given} needs its whole answer. If no link is missing, set complete = true.")
        if not len(project.known.links):
            raise UserError(f"{given} has no links to measure against. List them in links.csv.")
        datasets.append(Dataset(name if names.count(name) == 1 else given, project, config.sample_pairs))
    return datasets
