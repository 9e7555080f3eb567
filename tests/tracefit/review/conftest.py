from pathlib import Path

import pytest

from tracedata.decisions.matrix import read_matrices
from tracedata.workspace.lookup import open_workspace

PUMP_CODE = '''\
def stop_pump(motor):
    """Stop the pump <b>at once</b>."""
    motor.speed = 0


def sound_alarm(bell):
    bell.ring(times=3)
'''


@pytest.fixture
def matrix():
    """The first pair of levels, as the files and the log have it now."""
    return lambda: read_matrices(open_workspace([]))[0]


@pytest.fixture
def state(matrix):
    def of(source, target):
        now = matrix()
        return now.states.get(now.pair(source, target))

    return of


@pytest.fixture
def start(tmp_path, monkeypatch, tracefit):
    """Initialise a project from the rows of two exports."""
    monkeypatch.chdir(tmp_path)

    def write(system, software):
        Path("system.csv").write_text("\n".join(system) + "\n")
        Path("software.csv").write_text("\n".join(software) + "\n")
        tracefit("init", "system.csv", "software.csv", "--reviewer", "importer")

    return write


@pytest.fixture
def long_project(start):
    """More rows on either side than any list shows at first."""
    parts = ["pump", "valve", "alarm", "door", "lamp", "fan", "brake"]
    start(
        ["ID,Text", *(f"S{at},The {parts[at % 7]} number {at} shall stop." for at in range(230))],
        ["ID,Text", *(f"T{at},Cut the power of {parts[at % 7]} number {at}." for at in range(230))],
    )


@pytest.fixture
def code_project(tmp_path, monkeypatch, tracefit):
    monkeypatch.chdir(tmp_path)
    Path("system.csv").write_text("ID,Text\nSYS-1,The pump shall stop.\nSYS-2,The alarm shall sound.\n")
    Path("src/tests").mkdir(parents=True)
    Path("src/pump.py").write_text(PUMP_CODE)
    Path("src/tests/test_pump.py").write_text("def test_pump_stops():\n    assert stop_pump(Motor()) is None\n")
    tracefit("init", "system.csv", "src")
