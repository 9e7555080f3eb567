"""A config as a list of units: one for each data set, protocol, seed, method and outer fold."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from sweeps.configs.config import MethodConfig, SweepConfig
from sweeps.configs.space import Point
from sweeps.given_scores import read_given_scores
from sweeps.protocols import Dataset, Fold, ProtocolName, make_fold
from sweeps.registry import build_method
from sweeps.store.folder import SweepFolder
from sweeps.store.records import FitStore
from tracedata.benchmarks.families import is_listed
from tracedata.pair_table import load_project_or_table
from tracedata.support.errors import UserError
from tracedata.support.plugins import is_reference, source_digest
from tracedata.support.storage import digest
from tracedata.workspace.lookup import EXAMPLE
from tracerank.method import Method, Setup
from tracerank.rerank.second_pass import SecondPass
from tracerank.rules import RuleSearch

# Raise this when the same config would give other splits, choices or metrics.
_SWEEP_VERSION = 1


@dataclass(frozen=True, eq=False)
class Unit:
    sweep: Sweep
    dataset: Dataset
    protocol: ProtocolName
    seed: int
    method: MethodConfig
    fold: int  # from 1
    bf16_on_cpu: bool = True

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

    @property
    def rule_search(self) -> RuleSearch | None:
        return self.sweep.rule_searches[self.method.name]

    @property
    def other_projects(self) -> list[str]:
        """Those on offer to learn from. The scored one's relatives are still among them."""
        peers = self.sweep.config.datasets if self.protocol == "cross-project" else []
        names = dict.fromkeys([*peers, *self.sweep.train_on[self.method.name]])
        return [name for name in names if name not in self.method.leave_out]

    def make_fold(self) -> Fold:
        others = [*map(self.sweep.dataset, self.other_projects)]
        return make_fold(self.protocol, self.dataset, others, self.sweep.config.folds, self.fold - 1, self.seed)

    def build(self, stages: Sequence[Point]) -> Method:
        return self.sweep.build(self.method, stages, self.bf16_on_cpu)

    def store(self, folder: SweepFolder) -> FitStore:
        return FitStore(folder.path, self.group, self.sweep.config.disk_budget_gb)

    def release_finished_weights(self, folder: SweepFolder) -> None:
        if all(folder.is_done(unit.name) for unit in self.sweep.units if unit.group == self.group):
            self.store(folder).release_weights()


class Sweep:
    """Building one fetches the data and the models."""

    def __init__(self, config: SweepConfig) -> None:
        self.config = config
        self.dataset = cache(self._load_dataset)
        self._given_scores = cache(lambda path, names: read_given_scores(Path(path), [*map(self.dataset, names)]))
        self.datasets = list(map(self.dataset, config.datasets))
        self.method_keys: dict[str, str] = {}
        self.model_names: dict[str, str] = {}
        self.rule_searches: dict[str, RuleSearch | None] = {}
        self.sources: dict[str, tuple[str, ...]] = {}
        self.train_on: dict[str, list[str]] = {}
        for method in config.methods:
            default = self.build(method, method.first_points())
            rule_search = self.rule_searches[method.name] = default.rule_to_fit(method.rule, method.cut)
            where = {"method", "scores", "model", "datasets", "protocols", "train_on"}
            search = method.model_dump(mode="json", exclude=where, exclude_defaults=True)
            order = [list(space) for space in method.search]  # it breaks ties
            train_on = self.train_on[method.name] = method.train_on or self._default_others(default)
            others = [self.dataset(name).digest for name in train_on]
            settings = (
                search,
                order,
                others,
                rule_search and asdict(rule_search),
                config.objective,
                config.processes_per_fit,
            )
            names = (method.method or method.name, method.first_pass or "")
            sources = self.sources[method.name] = tuple(map(source_digest, filter(is_reference, names)))
            self.method_keys[method.name] = digest(default.identity(), *settings, *sources)
            self.model_names[method.name] = default.model_name
        self.units = [
            Unit(self, self.dataset(name), protocol, seed, method, fold)
            for name, protocol, seed, method in product(config.datasets, config.protocols, config.seeds, config.methods)
            if name in (method.datasets or [name]) and protocol in (method.protocols or [protocol])
            for fold in range(1, 2 if protocol == "cross-project" else config.folds + 1)[: config.scored_folds]
        ]

    def build(self, method: MethodConfig, stages: Sequence[Point], bf16_on_cpu: bool = True) -> Method:
        name = method.method or method.name
        execution = {**self.config.execution.model_dump(), "bf16_on_cpu": bf16_on_cpu}
        setup = Setup(name, method.model, method.max_length, tuple(stages), execution, method.cut)
        if method.scores:
            built: Method = self._given_scores(method.scores, tuple(method.datasets or self.config.datasets))
        else:
            built = build_method(replace(setup, prefixes=tuple(method.prefix)))
        if not method.first_pass:
            return built
        first = build_method(Setup(method.first_pass, execution=execution, goal=method.cut))
        return SecondPass(first, built, blends=first.is_calibrated, shares_others=bool(method.train_on))

    def _default_others(self, method: Method) -> list[str]:
        if not method.needs_other_projects:
            return []
        if all(dataset.others_among(self.datasets) for dataset in self.datasets):
            return self.config.datasets
        return [*self.config.datasets, EXAMPLE]

    def _load_dataset(self, given: str) -> Dataset:
        project = load_project_or_table(given, self.config.complete or (is_listed(given) and not Path(given).exists()))
        if not project.complete:
            raise UserError(f"A sweep needs the whole answer of {given}. If no link is missing, set complete = true.")
        if not len(project.known.links):
            raise UserError(f"{given} has no links to measure against. List them in links.csv.")
        if self.config.shuffle_rows:
            project = project.shuffled(seed=0)
        namesakes = sum(Path(name).name == Path(given).name for name in self.config.datasets)
        return Dataset(given if namesakes > 1 else Path(given).name, project, self.config.sample_pairs)
