"""A sweep's TOML file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, field_validator, model_validator

from sweeps.configs.space import Dimension, Point, Space
from sweeps.protocols import ProtocolName
from tracedata.benchmarks.families import expand_collections
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings, read_toml
from tracedata.workspace.lookup import is_project_folder, split_level
from tracerank.rules import FScore, RuleKind
from tracetrain.options import Execution

type Objective = Literal["f2", "f1", "map", "average_precision"]

_BUILT_IN = Path(__file__).parent


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _expanded(names: list[str] | None) -> list[str] | None:
    return names and expand_collections(names)


class MethodConfig(Settings):
    name: str = Field(min_length=1)
    method: str | None = None  # a registered method, a recipe file or module:object, where `name` is only a label
    scores: str | None = None  # someone else's: a file, or a folder with one for each data set
    first_pass: str | None = None  # the method whose best candidates this one reads
    model: str | None = None
    max_length: int | None = None
    prefix: Annotated[list[str], BeforeValidator(_as_list), Field(max_length=2)] = Field(default_factory=list)
    datasets: list[str] | None = Field(None, min_length=1)  # of the config's, those that it is scored on
    protocols: list[ProtocolName] | None = Field(None, min_length=1)
    train_on: list[str] = Field(default_factory=list)
    leave_out: list[str] = Field(default_factory=list)
    rule: RuleKind | None = None
    cut: FScore | None = None
    sampler: Literal["grid", "tpe"] = "grid"
    trials: int = Field(20, ge=1)
    prune: bool = False
    drop_collapsed: bool = False
    search: list[dict[str, Dimension]] = Field(default_factory=list)

    _expand = field_validator("datasets", "train_on", "leave_out")(_expanded)

    @model_validator(mode="after")
    def _sampler_fits(self) -> Self:
        if self.sampler == "grid" and (self.prune or any(Space(space).has_range for space in self.search)):
            raise ValueError('ranges and pruning need sampler = "tpe"')
        return self

    def space(self, stage: int) -> Space:
        return Space(self.search[stage] if stage < len(self.search) else {})

    def first_points(self) -> list[Point]:
        return [self.space(stage).grid()[0] for stage in range(len(self.search))]

    def trial_count(self, stage: int) -> int:
        """0 where there is nothing to choose."""
        points = len(self.space(stage).grid())
        return 0 if points == 1 else points if self.sampler == "grid" else self.trials


class SlurmConfig(Settings):
    partition: str | None = None
    account: str | None = None
    gpus: int = Field(0, ge=0)
    cpus: int | None = Field(None, ge=1)
    memory: str | None = None
    time: str | None = None
    concurrency: int | None = Field(None, ge=1)
    setup: str = ""
    max_array_size: int = Field(1000, ge=1)
    sbatch_options: list[str] = Field(default_factory=list)


class SweepConfig(Settings):
    format: Literal[1] = 1
    title: str
    note: str = ""
    datasets: list[str] = Field(min_length=1)
    complete: bool = False
    sample_pairs: int | None = Field(None, ge=8)
    shuffle_rows: bool = False
    protocols: list[ProtocolName] = Field(["pairs"], min_length=1)
    folds: int = Field(4, ge=2)
    scored_folds: int | None = Field(None, ge=1)  # only the first so many are worked out
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field([0], min_length=1)
    objective: Objective = "f2"
    model: str | None = None
    max_length: int | None = None
    methods: list[MethodConfig] = Field(min_length=1)
    disk_budget_gb: float = Field(20.0, gt=0)
    processes_per_fit: int = Field(1, ge=1)
    execution: Execution = Execution()
    slurm: SlurmConfig = SlurmConfig()

    _expand = field_validator("datasets")(_expanded)

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        names = [method.name for method in self.methods]
        lists: dict[str, list[Any]] = {"datasets": self.datasets, "protocols": self.protocols, "seeds": self.seeds}
        for key, values in {**lists, "methods": names}.items():
            if len(set(values)) < len(values):
                raise ValueError(f"{key} names one twice")
        for method in self.methods:
            if unknown := {*(method.datasets or ()), *method.leave_out} - {*self.datasets}:
                raise ValueError(f"{method.name} names {unknown.pop()}, which is not among the config's datasets")
            if {*(method.protocols or ())} - {*self.protocols}:
                raise ValueError(f"{method.name} names a protocol that is not among the config's")
        return self

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def load_config(
    name: str,
    model: str | None = None,
    seeds: list[str] | None = None,
    methods: list[str] | None = None,
    datasets: list[str] | None = None,
) -> SweepConfig:
    """Read a TOML file, or a bundled config by its bare name. Paths in it may be relative to the file."""
    path = Path(name) if Path(name).is_file() or name.endswith(".toml") else _BUILT_IN / f"{name}.toml"
    if not path.is_file():
        bundled = ", ".join(sorted(config.stem for config in _BUILT_IN.glob("*.toml")))
        raise UserError(f"{name}: no such config. Give a TOML file or one of {bundled}.")
    config = SweepConfig.checked({"title": path.stem, **read_toml(path), **({"seeds": seeds} if seeds else {})}, name)
    known = [method.name for method in config.methods]
    if unknown := [method for method in methods or () if method not in known]:
        raise UserError(f"--methods {unknown[0]}: {name} has only {', '.join(known)}.")

    def beside(value: str | None) -> str | None:
        return str((path.parent / value).absolute()) if value and _is_input(path.parent / value) else value

    kept = [
        method.model_copy(
            update={
                "method": beside(method.method or method.name),
                "scores": method.scores and _scores_path(path.parent, method.scores),
                "model": model or beside(method.model or config.model),
                "max_length": method.max_length or config.max_length,
                "datasets": method.datasets and [*map(beside, method.datasets)],
                "train_on": [*map(beside, method.train_on)],
                "leave_out": [*map(beside, method.leave_out)],
            }
        )
        for method in config.methods
        if not methods or method.name in methods
    ]
    config = config.model_copy(update={"methods": kept, "datasets": [*map(beside, config.datasets)], "model": None})
    if not datasets:
        return config
    chosen = expand_collections(datasets)
    return _scored_on(config, [own if (own := beside(one) or one) in config.datasets else one for one in chosen])


def _scored_on(config: SweepConfig, datasets: list[str]) -> SweepConfig:
    """If they are all the config's own, the rest stay on offer as other projects. Else they replace the config's."""
    offered = config.datasets if {*datasets} <= {*config.datasets} else list(dict.fromkeys(datasets))
    methods = [
        method.model_copy(update={"datasets": own, "leave_out": [one for one in method.leave_out if one in offered]})
        for method in config.methods
        if (own := [one for one in dict.fromkeys(datasets) if one in (method.datasets or datasets)])
    ]
    if not methods:
        raise UserError(f"--datasets {datasets[0]}: every method names other data sets. Change the config.")
    return config.model_copy(update={"methods": methods, "datasets": offered})


def _scores_path(folder: Path, name: str) -> str:
    return str((folder / name if (folder / name).exists() else Path(name)).absolute())


def _is_input(path: Path) -> bool:
    """Whether it is a recipe, a model or a project, and not just an output folder with a method's name."""
    path = Path(split_level(str(path))[0])
    return path.is_file() or is_project_folder(path) or (path / "config.json").is_file()
