import csv

import pytest

HEAD = 'datasets = ["example"]\nsample_pairs = 96\nmodel = "tiny-random"\nmax_length = 24\n'
TWO_STAGE = """
[[methods]]
name = "two-stage"
search = [
    { learning_rate = [1e-2, 1e-3], epochs = [1, 3], batch_size = 16 },
    { learning_rate = [1e-3, 1e-4], batch_size = 16 },
]
"""

# A method from another package, as users add one. Its `act` setting makes it misbehave.
PLUGIN = """
import os
import pathlib
import time
from dataclasses import dataclass

import numpy as np

from tracerank.method import Fitted, Method
from tracerank.rules import Rule
from tracerank.scored import ScoredPairs


@dataclass
class Overlap(Method):
    settings: dict

    def identity(self):
        return ["overlap", self.settings]

    def fit(self, task):
        act, gate = self.settings.get("act"), pathlib.Path(os.environ.get("OVERLAP_GATE", "no gate"))
        if gate.exists():
            gate.with_name(f"waiting-{os.getpid()}").touch()
        while gate.exists():
            time.sleep(0.05)
        if act == "exhaust":
            raise MemoryError
        if act == "crash":
            raise KeyError("a bug")
        if act == "die":
            os._exit(9)
        words = [[set(text.lower().split()) for text in side] for side in (task.texts.sources, task.texts.targets)]

        def score(pairs):
            pairs = pairs[::-1]
            shares = np.array([len(words[0][s] & words[1][t]) / len(words[1][t]) for s, t in pairs])
            return ScoredPairs(pairs, shares * np.nan if act == "diverge" else shares)[shares > 0]

        return Fitted(score, Rule("threshold", self.settings.get("cut", 0.2)))


def build(setup):
    return Overlap(dict(setup.settings))
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    from sweeps import registry

    (info := tmp_path / "site" / "overlap-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: overlap\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tracefit.methods]\noverlap = overlap:build\n")
    (info.parent / "overlap.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    registry._factory.cache_clear()


@pytest.fixture(scope="session")
def write_config(tmp_path_factory):
    def write(settings="", methods=TWO_STAGE, head=HEAD):
        (path := tmp_path_factory.mktemp("config") / "sweep.toml").write_text(f"{head}{settings}\n{methods}")
        return path

    return write


@pytest.fixture(scope="session")
def results():
    """A sweep's results.csv without its timings."""

    def read(folder):
        rows = csv.DictReader((folder / "results.csv").read_text().splitlines())
        return [{name: value for name, value in row.items() if name != "seconds"} for row in rows]

    return read


@pytest.fixture(scope="session")
def scores():
    return lambda folder: {path.name: path.read_text() for path in (folder / "scores").glob("*.csv")}


@pytest.fixture(scope="session")
def reference(tracefit, write_config, tmp_path_factory):
    """The two-stage search, run once with nothing going wrong: its config and its folder."""
    config, folder = write_config(), tmp_path_factory.mktemp("reference")
    tracefit("sweep", "run", config, "--output", folder)
    return config, folder
