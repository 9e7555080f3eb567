"""Baselines and sentence encoders in sweeps, with fitted rules and other projects."""

import json

import pytest

from sweeps.configs.config import load_config
from sweeps.execution.worker import solve
from sweeps.plan import Sweep
from sweeps.protocols import assign_parts, fold_from_parts
from sweeps.store.fits import FitCache
from sweeps.store.folder import SweepFolder
from tracedata.pairs import Labels
from tracerank.method import Task


@pytest.fixture
def three_projects(write_project):
    def write(topic):
        words = [f"{topic}{letter}" for letter in "bckmnpqr"]
        return write_project(
            topic,
            sources="id,text\n" + "".join(f"S{n},the {words[n]} and {words[n + 4]}\n" for n in range(4)),
            targets="id,text\n" + "".join(f"T{n},a {word} unit\n" for n, word in enumerate(words)),
            links="source_id,target_id\n" + "".join(f"S{n % 4},T{n}\n" for n in range(8)),
        )

    names = [str(write(topic)) for topic in ("pump", "train", "plane")]
    return f'datasets = {json.dumps(names)}\ncomplete = true\nmodel = "tiny-random"\nmax_length = 24\n'


def test_every_kind_of_method_runs_across_projects(three_projects, write_config, tracefit, results, tmp_path):
    names = ("vsm", "forest", "classifier", "bi-encoder", "clusters")
    methods = "".join(f'[[methods]]\nname = "{name}"\n' for name in names)
    config = write_config('protocols = ["cross-project"]', methods, three_projects)
    summary = tracefit("sweep", "run", config, "--output", tmp_path / "out").stdout
    rows = results(tmp_path / "out")
    assert [row["method"] for row in rows] == [*names] * 3
    assert {row["f2"] for row in rows if row["method"] == "vsm"} == {"1.0"}
    assert all(float(row["oracle_f1"]) >= float(row["f1"]) for row in rows if row["rule"].startswith("threshold"))
    assert "racle" not in summary


def test_the_scored_project_is_never_trained_on(three_projects, write_config):
    first, second, _ = json.loads(three_projects.splitlines()[0].removeprefix("datasets = "))
    methods = f'[[methods]]\nname = "forest"\ntrain_on = ["{first}", "{second}"]'
    units = Sweep(load_config(str(write_config("folds = 2", methods, three_projects)))).units
    assert [len(unit.make_fold().outer.task.others) for unit in units] == [1, 1, 1, 1, 2, 2]


@pytest.mark.parametrize("name", ["vsm-feedback", "forest", "bi-encoder"])
def test_flipping_the_test_labels_changes_no_rule(write_config, tmp_path, name):
    unit = Sweep(load_config(str(write_config("", f'[[methods]]\nname = "{name}"')))).units[0]
    labels, outcomes = unit.dataset.labels, []
    parts = assign_parts("pairs", labels, 4, seed=0)
    for folder, flip in (("true", False), ("flipped", parts == 0)):
        whole = Task(unit.dataset.project.texts, Labels(labels.pairs, labels.is_link ^ flip))
        fits = FitCache(unit.store(SweepFolder(tmp_path / folder)))
        outcomes.append(solve(unit, fold_from_parts("pairs", whole, parts, 0), fits))
    true, flipped = outcomes
    assert (true.record["rule"], true.predicted.tolist()) == (flipped.record["rule"], flipped.predicted.tolist())
    assert true.record["oracle"] != flipped.record["oracle"]
