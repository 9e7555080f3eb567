"""Deciding and checking with no model."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest

from tracedata.decisions.log import Decision, DecisionLog, last_to_undo
from tracedata.decisions.matrix import read_matrices
from tracedata.workspace.lookup import open_workspace

PLANT = {
    "SYS-1": "The pump shall stop when the tank is full.",
    "SYS-2": "The alarm shall sound when the pump fails.",
    "SYS-3": "The operator shall see the fill level at all times.",
}
CONTROLLER = {
    "SW-1": ("The controller shall cut the motor within 2 s after the upper float switch closes.", "SYS-1"),
    "SW-2": ("The controller shall ring the bell on a motor fault.", ""),
    "SW-3": ("The display shall draw the level as a bar, and shall print the volume in litres beside it.", ""),
    "SW-4": ("The controller shall log the time of each start in flash memory.", "SYS-1"),
}


@pytest.fixture
def write():
    """A CSV file from {id: text} or {id: (text, parent, ...)}."""

    def run(name, rows, more=("Parent",)):
        rows = [[id_, *([row] if isinstance(row, str) else row)] for id_, row in rows.items()]
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["ID", "Text", *more][: len(rows[0])], *rows])

    return run


@pytest.fixture
def software():
    return dict(CONTROLLER)


@pytest.fixture
def plant(tmp_path, monkeypatch, tracefit, write, decide):
    """A finished review, with an import, acceptances, a rejected import and a rationale."""
    monkeypatch.chdir(tmp_path)
    write("system.csv", PLANT)
    write("software.csv", CONTROLLER)
    tracefit("init", "system.csv", "software.csv", "--reviewer", "importer")
    decide("accept", "SYS-2", "SW-2", rationale="The bell is the alarm.")
    decide("accept", "SYS-3", "SW-3")
    decide("reject", "SYS-1", "SW-4")
    decide("no-parent", target="SW-4", rationale="For maintenance.")
    return tmp_path


@pytest.fixture
def matrix():
    return lambda level=None: read_matrices(open_workspace([]), level)[0]


@pytest.fixture
def states(matrix):
    def run(level=None):
        own = matrix(level)
        return {own.ends(pair): state for pair, state in own.states.items()}

    return run


@pytest.fixture
def decide(matrix):
    def run(action, source=None, target=None, who="first", level=None, **details):
        DecisionLog(Path()).append([decision := matrix(level).decide(who, action, (source, target), **details)])
        return decision

    return run


@pytest.fixture
def undo():
    def run(who="first"):
        last = last_to_undo((log := DecisionLog(Path())).read(), who)
        log.append([Decision(who=who, action="undo", level=last.level, replaces=(last.id,))])

    return run


@pytest.fixture
def configure():
    """Put a line at the top of tracefit.toml."""
    return lambda line: (path := Path("tracefit.toml")).write_text(f"{line}\n{path.read_text()}")


@pytest.fixture
def git(require):
    require(shutil.which("git"), "git")

    def run(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return run
