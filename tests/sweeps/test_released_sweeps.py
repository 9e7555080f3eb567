"""Sweeps of commit 938d5e5 still open.

released.zip holds a tiny project, model and config, their finished sweep, and one that was stopped during a fit.
"""

import json
import shutil
from pathlib import Path

import pytest

from sweeps.configs.config import load_config
from sweeps.execution.worker import work_on
from sweeps.plan import Sweep
from sweeps.store.folder import SweepFolder


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("released.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def fits_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("fits/*")}


def test_a_finished_sweep_gives_its_results_again_and_trains_nothing(tracefit, results):
    before = results(Path("finished"))
    assert "6 done, 0 running" in tracefit("sweep", "status", "--output", "finished").stdout
    assert "| two-stage | base | 2/2 |" in tracefit("sweep", "report", "--output", "finished").stdout
    assert results(Path("finished")) == before
    assert "6 units, 0 to do" in tracefit("sweep", "run", "sweep.toml", "--output", "finished").stderr


def test_a_stopped_sweep_goes_on_from_its_fits_to_the_same_results(tracefit):
    assert "3 done, 0 running, 1 failed, 2 pending" in tracefit("sweep", "status", "--output", "stopped").stdout
    assert "3 of 6 folds have no result" in tracefit("sweep", "report", "--output", "stopped").stdout
    before, stopped, finished = fits_in("stopped"), SweepFolder(Path("stopped")), SweepFolder(Path("finished"))
    for unit in Sweep(load_config("sweep.toml")).units:
        work_on(unit, stopped)
        ours, theirs = stopped.record(unit.name), finished.record(unit.name)
        assert (ours["settings"], ours["metrics"]) == (theirs["settings"], pytest.approx(theirs["metrics"]))
    assert before.items() < fits_in("stopped").items()
    assert fits_in("stopped").keys() == fits_in("finished").keys()


def test_a_finished_sweep_gives_a_model(tracefit):
    tracefit("sweep", "train", "sweep.toml", "--output", "finished", "--save-to", "model")
    assert json.loads(Path("model/run.json").read_text())["finished"]
