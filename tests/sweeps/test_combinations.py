"""Second passes, the user's own methods, and collections of projects."""

import shutil
import sys
from pathlib import Path

import pytest

from sweeps.configs.config import load_config
from sweeps.execution.worker import work_on
from sweeps.execution.workload import check_units
from sweeps.plan import Sweep
from sweeps.store.folder import SweepFolder
from tracedata.support.errors import UserError

OWN_METHOD = """
from tracerank.lexical import terms_of
from tracerank.method import Fitted, Method
from tracerank.rules import Rule

class Cosine(Method):
    is_calibrated = True

    def __init__(self, setup): ...

    def identity(self):
        return "cosine"

    def fit(self, task):
        return Fitted(terms_of(task.texts).tf_idf().score, Rule("threshold", 0.2))
"""


@pytest.fixture
def sweep_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sys.modules.pop("own_method", None)
    (tmp_path / "own_method.py").write_text(OWN_METHOD)

    def build(text):
        (tmp_path / "sweep.toml").write_text(text)
        return Sweep(load_config("sweep.toml"))

    return build


def test_a_second_pass_shares_the_fits_of_both_its_methods(sweep_of, tmp_path):
    sweep = sweep_of("""
        datasets = ["example"]
        scored_folds = 1
        sample_pairs = 80
        model = "tiny-random"
        methods = [
            { name = "linear-probe", search = [{ epochs = [1, 2] }] },
            { name = "vsm" },
            { name = "both", method = "linear-probe", first_pass = "vsm", search = [{ epochs = [1, 2] }] },
        ]""")
    folder, fits = SweepFolder(tmp_path), []
    for unit in sweep.units:
        work_on(unit, folder)
        fits.append(len([*tmp_path.glob("fits/*.json")]))
    probe, _, both = (folder.record(unit.name) for unit in sweep.units)
    assert fits[0] < fits[1] == fits[2]
    assert (both["metrics"], both["losses"]) == (probe["metrics"], probe["losses"])  # it reads all of a small project


def test_editing_the_users_own_method_makes_its_results_anew(sweep_of, tmp_path):
    config, folder = 'datasets = ["example"]\nmethods = [{ name = "own_method:Cosine" }]', SweepFolder(tmp_path)
    work_on(first := sweep_of(config).units[0], folder)
    assert folder.record(first.name)["metrics"]["true_positives"] > 0
    (tmp_path / "own_method.py").write_text(OWN_METHOD.replace("0.2", "0.3"))
    del sys.modules["own_method"]  # as in a new command
    work_on(second := sweep_of(config).units[0], folder)
    assert folder.record(second.name)["rule"]["value"] == 0.3
    assert len([*tmp_path.glob("fits/*.json")]) == 2


@pytest.fixture
def collection(write_project, root, tmp_path, monkeypatch):
    data = tmp_path / "data"
    shutil.copytree(root / "examples" / "level-crossing", data / "rail")
    for name in ("pump-a", "pump-b"):
        sides = {side: f"id,text\n{side}1,{name} stop\n{side}2,{name} alarm\n" for side in ("sources", "targets")}
        shutil.move(write_project(name, **sides, links="source_id,target_id\nsources1,targets1\n"), data / name)
    (data / "wide.csv").write_text("Our projects\nName;Family\nrail;rail\npump-a;pumps\npump-b;pumps\n")
    monkeypatch.setenv("TRACEFIT_DATA", str(data))
    return 'datasets = ["wide"]\nprotocols = ["cross-project"]\nmethods = [{ name = "own_method:Cosine" }]'


def test_a_collections_families_are_held_out_together_and_weigh_the_same(collection, sweep_of, tracefit, results):
    assert [len(unit.make_fold().outer.task.others) for unit in sweep_of(collection).units] == [2, 1, 1]
    summary = tracefit("sweep", "run", "sweep.toml", "--output", "out").stdout.splitlines()
    rail, *pumps = (float(row["f2"]) for row in results(Path("out")))
    cells = [cell.strip() for cell in next(line for line in summary if line.startswith("| cross-project")).split("|")]
    assert cells[3:5] + cells[8:9] == ["3", "2", f"{(rail + sum(pumps) / 2) / 2:.3f}"]


def test_the_wide_set_says_where_it_is_looked_for(sweep_of):
    with pytest.raises(UserError, match="TRACEFIT_DATA"):
        sweep_of('datasets = ["wide"]\nmethods = [{ name = "vsm" }]')


def test_a_searched_setting_that_the_method_does_not_notice_is_named(sweep_of, capsys):
    method = '{ name = "own_method:Cosine", search = [{ treshold = [0.1, 0.2] }] }'
    check_units(sweep_of(f'datasets = ["example"]\nmethods = [{method}]').units)
    assert "every value of treshold gives the same" in capsys.readouterr().err
