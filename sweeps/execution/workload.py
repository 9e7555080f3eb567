"""Before a sweep starts: whether every setting and split can run, and how much work they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sweeps.configs.space import Point
from sweeps.plan import Unit
from sweeps.protocols import Fold
from tracedata.support.errors import UserError, say
from tracedata.support.storage import digest
from tracerank.method import Method, Task


@dataclass(frozen=True)
class Workload:
    steps: dict[str, int]  # of progress, by unit: the inner folds of every trial, and the refit
    fits: int  # at most: later stages share more when outer folds agree on a winner
    unshared_fits: int


def check_units(units: Sequence[Unit]) -> Workload:
    by_method = {unit.method.name: unit for unit in units}
    settings_of = cache(lambda name: _distinct_runs(by_method[name]))
    steps, fits, unshared = {}, 0, 0
    seen: set[tuple[str, str]] = set()
    for unit, fold in _with_folds(units):
        runs = settings_of(unit.method.name)
        trials = [unit.method.trial_count(stage) for stage in range(len(runs))]
        inner = fold.inner if any(trials) or unit.rule_search else []
        for position, split in enumerate((fold.outer, *inner)):
            is_new = (key := (unit.method.name, split.task.digest)) not in seen
            seen.add(key)
            for method in (method for methods in runs for method in methods) if is_new else ():
                _check(unit, method, split.task, is_inner=position > 0)
            if position:
                # A first stage is shared by the outer folds. A later one rests on their winners.
                counts = [_run_count(unit, stage, methods) for stage, methods in enumerate(runs)]
                fits += counts[0] * is_new + sum(counts[1:])
        steps[unit.name] = sum(trials) * len(inner) + 1
        fits += len(runs)
        unshared += max(sum(trials), 1) * len(inner) + len(runs)
    return Workload(steps, fits, max(fits, unshared))


def _with_folds(units: Sequence[Unit]) -> Iterator[tuple[Unit, Fold]]:
    """The methods share each fold, and only one is in memory at a time."""
    sharing: dict[object, list[Unit]] = {}
    for unit in units:
        sharing.setdefault((unit.dataset, unit.group, unit.fold, *unit.other_projects), []).append(unit)
    for members in sharing.values():
        fold = members[0].make_fold()
        yield from ((unit, fold) for unit in members)


def _check(unit: Unit, method: Method, task: Task, is_inner: bool) -> None:
    try:
        method.check(task)
    except UserError as error:
        place = f"{unit.method.name} on {unit.dataset.name} under {unit.protocol}"
        if is_inner and unit.protocol == "cross-project" and not task.others:
            raise UserError(f"{place}: validating it needs three unrelated data sets. Add one.") from None
        raise UserError(f"{place}{', in an inner fold' if is_inner else ''}: {error}") from None


def _distinct_runs(unit: Unit) -> list[list[Method]]:
    """For each stage, the runs that its grid takes. Of a range, they are its two ends."""
    config = unit.method
    stage_count = unit.build(config.first_points()).stage_count
    if len(config.search) > stage_count:
        raise UserError(f"{config.name} has {stage_count} stage(s), but {len(config.search)} are searched.")
    stages = []
    for stage in range(stage_count):
        earlier, grid = [config.space(at).grid()[0] for at in range(stage)], config.space(stage).grid()
        methods = [unit.build([*earlier, point]).first_stages(stage + 1) for point in grid]
        for name in _unnoticed_settings(grid, methods):
            say(f"{config.name}: every value of {name} gives the same identity(), so they all share one result.")
        runs = {}
        for method in methods:
            method = method.with_epochs(1) if method.contains_shorter_runs else method
            runs[digest(method.identity())] = method
        stages.append(list(runs.values()))
    return stages


def _unnoticed_settings(grid: list[Point], methods: list[Method]) -> Iterator[str]:
    """A user's method may have left one out of its identity, or the config may misspell it."""
    identities = [digest(method.identity()) for method in methods]
    for name in grid[0]:
        by_value: dict[object, list[str]] = {}
        for point, identity in zip(grid, identities, strict=True):
            by_value.setdefault(point[name], []).append(identity)
        first, *others = by_value.values()
        if others and all(other == first for other in others):
            yield name


def _run_count(unit: Unit, stage: int, runs: list[Method]) -> int:
    """On one inner split. A stage with nothing to choose is trained there if anything above it is validated."""
    config = unit.method
    if trials := config.trial_count(stage):
        return trials if config.space(stage).has_range else min(trials, len(runs))
    return int(bool(unit.rule_search) or any(map(config.trial_count, range(stage, len(config.search)))))
