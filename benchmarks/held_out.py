"""Each benchmark with a ranker that was fitted without its family, on the projects of experiments/ranker.toml."""

from collections.abc import Iterator
from pathlib import Path

from sweeps.configs.config import load_config
from sweeps.plan import Sweep
from tracedata.project import Project
from tracerank.method import Task
from tracerank.ranker.method import Ranker


def held_out_rankers() -> Iterator[tuple[Project, Ranker, Task]]:
    config = load_config(str(Path(__file__).parent / "experiments" / "ranker.toml"))
    for unit in Sweep(config).units:
        if unit.protocol == "cross-project" and unit.method.name == "ranker":
            yield unit.dataset.project, unit.build([]), unit.make_fold().outer.task
