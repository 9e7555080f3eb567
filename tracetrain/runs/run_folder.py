"""A training run's output folder: whose it is, and whether the run has finished."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tracedata.support.errors import UserError
from tracedata.support.storage import read_versioned_json, write_json
from tracerank.rules import Rule
from tracetrain.runs.plan import RunPlan

RUN_FILE = "run.json"
METRICS_FILE = "metrics.json"
RULE_FILE = "rule.json"
_RUN_FORMAT = 1


def read_run(folder: Path) -> dict[str, Any]:
    return read_versioned_json(folder / RUN_FILE, _RUN_FORMAT)


def write_run(folder: Path, plan: RunPlan, finished: bool, **hardware: object) -> None:
    record = {"format": _RUN_FORMAT, "finished": finished, "identity": plan.identity(), **plan.public_facts()}
    write_json(folder / RUN_FILE, {**record, **hardware})


def read_rule(folder: Path) -> Rule:
    stored = read_versioned_json(folder / RULE_FILE, _RUN_FORMAT)
    return Rule(stored["kind"], stored["value"])


def write_rule(folder: Path, rule: Rule) -> None:
    write_json(folder / RULE_FILE, {"format": _RUN_FORMAT, **asdict(rule)})


def is_finished(folder: Path, plan: RunPlan) -> bool:
    """Whether the folder holds this run's result. A folder that holds anything else is refused."""
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")] if folder.exists() else []
    if not names:
        return False
    if RUN_FILE not in names:
        raise UserError(f"{folder} holds files that are not from a training run. Choose a new or empty --output.")
    run = read_run(folder)
    if differing := [key for key, value in plan.identity().items() if run["identity"].get(key) != value]:
        raise UserError(f"{folder} holds a different run (other {', '.join(differing)}). Choose another --output.")
    return bool(run["finished"])


@contextmanager
def claimed(folder: Path, plan: RunPlan) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another process is training in {folder}. Wait for it, or choose another --output.") from None
    with lock:
        if is_finished(folder, plan):
            raise UserError(f"Another process has just finished this run in {folder}.")
        write_run(folder, plan, finished=False)
        yield
