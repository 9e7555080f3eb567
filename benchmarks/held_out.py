"""Each project of a sweep in experiments/, with a ranker that was fitted without its family."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sweeps.configs.config import load_config
from sweeps.plan import Sweep
from tracedata.project import Project
from tracerank.method import Task
from tracerank.ranker.method import Ranker


def held_out_rankers(experiment: str = "ranker") -> Iterator[tuple[Project, Ranker, Task]]:
    config = load_config(str(Path(__file__).parent / "experiments" / f"{experiment}.toml"))
    for unit in Sweep(config).units:
        if unit.protocol == "cross-project" and unit.method.name == "ranker":
            ranker, task = unit.build([]), unit.make_fold().outer.task
            yield unit.dataset.project, replace(ranker, weights=ranker.ranking(task).weights), Task(task.texts)
