"""A training run's output folder: whose it is, and whether the run has finished."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from tracedata.support.errors import UserError
from tracedata.support.locks import locked
from tracedata.support.storage import read_versioned_json, write_json

RUN_FILE = "run.json"
METRICS_FILE = "metrics.json"
_RUN_FORMAT = 1


def read_run(folder: Path) -> dict[str, Any]:
    return read_versioned_json(folder / RUN_FILE, _RUN_FORMAT)


def write_run(folder: Path, record: dict[str, Any], finished: bool) -> None:
    write_json(folder / RUN_FILE, {"format": _RUN_FORMAT, "finished": finished, **record})


def began_in_fp32(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file() and read_run(folder).get("precision", "fp32") == "fp32"


def is_finished(folder: Path, identity: dict[str, object]) -> bool:
    """Whether the folder holds this run's result. A folder that holds anything else is refused."""
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")] if folder.exists() else []
    if not names:
        return False
    if RUN_FILE not in names:
        raise UserError(f"{folder} holds files that are not from a training run. Choose a new or empty --output.")
    run = read_run(folder)
    if differing := [key for key, value in identity.items() if run["identity"].get(key) != value]:
        raise UserError(f"{folder} holds a different run (other {', '.join(differing)}). Choose another --output.")
    return bool(run["finished"])


@contextmanager
def claimed(folder: Path, record: dict[str, Any]) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder / ".lock", wait=False))
        except Timeout:
            raise UserError(
                f"Another process is training in {folder}. Wait for it, or choose another --output."
            ) from None
        if is_finished(folder, record["identity"]):
            raise UserError(f"Another process has just finished this run in {folder}.")
        write_run(folder, record, finished=False)
        yield
