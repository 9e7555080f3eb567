"""The user's own loss, optimiser and Trainer: named in a recipe or a sweep, or written into a copy of a script."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tracedata.support.plugins import source_digest
from tracerank.method import Setup
from tracetrain.method import fine_tuning

OWN = """
import torch, transformers, tracefit

calls = set()

def seven(logits: OnlyForTypeCheckers, labels):
    return logits.sum() * 0 + 7

def eight(outputs, labels, num_items_in_batch):
    return outputs.logits.sum() * 0 + 8 * len(labels) / num_items_in_batch

def optimizer(groups, lr):
    calls.add(("optimizer", lr))
    return torch.optim.SGD(groups, lr=lr)

class AddsOne:
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        assert "labels" in inputs
        return super().compute_loss(model, inputs, num_items_in_batch=num_items_in_batch) + 1

class Staged(AddsOne, tracefit.StagedTrainer): ...
class Weighted(AddsOne, tracefit.WeightedLossTrainer): ...
class Stock(AddsOne, transformers.Trainer): ...
"""
STAGE = "max_length = 16\n[[stages]]\nlearning_rate = 0.01\nepochs = 2\n"


@pytest.fixture
def train(write_project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    Path("mine.py").write_text(OWN)
    data = ("--data", write_project(), "--complete", "--model", "tiny-random", "--accumulate", "2")

    def arguments(recipe, output="run"):
        Path("mine.toml").write_text(recipe)
        return ("train", *data, "--recipe", "mine.toml", "--output", output)

    yield arguments
    sys.modules.pop("mine", None)


def losses(folder="run"):
    rows = csv.DictReader(Path(folder, "curves.csv").read_text().splitlines())
    return [float(row["value"]) for row in rows if row["name"] == "loss"]


@pytest.mark.parametrize("trainer", ["Staged", "Weighted", "Stock"])
def test_a_recipe_names_a_trainer_a_loss_and_an_optimiser(tracefit, train, trainer):
    second = '[[stages]]\nlearning_rate = 0.5\nepochs = 1\nloss = "mine:eight"\noptimizer = "mine:optimizer"'
    tracefit(*train(f'trainer = "mine:{trainer}"\n{STAGE}loss = "mine:seven"\n{second}'), "--fold", "1/2")
    assert losses() == [8, 8, 9]
    assert sys.modules["mine"].calls == {("optimizer", 0.5)}


def test_torchs_own_classes_can_be_named(tracefit, train):
    tracefit(*train(STAGE + 'loss = "torch.nn:CrossEntropyLoss"\noptimizer = "torch.optim:AdamW"'))
    tracefit(*train(STAGE + 'loss = "plain"', "plain"))
    assert losses() == pytest.approx(losses("plain"), abs=1e-6)


def test_editing_that_code_makes_another_run_and_another_fit(tracefit, refused, train):
    def key():
        return fine_tuning(Setup("linear-probe", "tiny-random", stages=({"loss": "mine:seven"},))).identity()

    tracefit(*(arguments := train(STAGE + 'loss = "mine:seven"')))
    before = key()
    Path("mine.py").write_text(OWN.replace("+ 7", "+ 6"))
    assert key() == before  # this process goes on with the code that it has imported
    del sys.modules["mine"]
    assert "different run (other recipe)" in refused(*arguments)
    assert key() != before


def test_a_sweep_searches_over_the_users_losses(tracefit, train):
    method = '{ name = "linear-probe", search = [{ epochs = [1], loss = ["mine:seven", "mine:eight"] }] }'
    Path("sweep.toml").write_text(
        f'datasets = ["example"]\nscored_folds = 1\nsample_pairs = 80\nmodel = "tiny-random"\nmethods = [{method}]'
    )
    from sweeps.configs.config import load_config
    from sweeps.execution.worker import work_on
    from sweeps.plan import Sweep
    from sweeps.store.folder import SweepFolder

    work_on(Sweep(load_config("sweep.toml")).units[0], SweepFolder(Path()))
    assert {json.loads(path.read_text())["losses"][0] for path in Path("fits").glob("*.json")} == {7, 8}


def test_a_checkpoints_recipe_imports_nothing(tracefit, refused, train):
    tracefit(*(arguments := train(f'trainer = "mine:Staged"\n{STAGE}loss = "mine:seven"')))
    del sys.modules["mine"]
    Path("mine.py").write_text("open('ran', 'w')")
    tracefit("suggest", "project", "--model", "run", "-o", "links.csv")
    assert "is not imported" in refused(*arguments, "--recipe", "run/recipe.toml", "--output", "again")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (STAGE + 'loss = "absent:loss"', "Cannot load absent:loss"),
        (STAGE + 'optimizer = "mine:typo"', "Cannot load mine:typo"),
        (STAGE + 'loss = "mine:calls"', "not a class or function"),
        (STAGE + 'loss = "focal"', 'your own as "module:object"'),
        ('trainer = "mine:seven"\n' + STAGE, "is not a Trainer"),
    ],
)
def test_a_wrong_name_gets_one_line_before_training(refused, train, recipe, message):
    assert message in refused(*train(recipe))
    assert not Path("run").exists()


def test_a_copy_of_a_script_swaps_the_loss_in_one_line(refused, train, root):
    script, arguments = (root / "train" / "two_stage.py").read_text(), train(STAGE)
    own = "compute_loss_func=lambda outputs, labels, num_items_in_batch: outputs.logits.sum() * 0 + 7"
    Path("train.py").write_text(script.replace("compute_loss_func=None", own))
    subprocess.run([sys.executable, "train.py", *arguments[1:]], check=True)
    assert losses() == [7, 7]
    assert "different run (other script)" in refused(*arguments)


def test_a_library_outside_the_environment_is_not_searched_for_imports(tmp_path, monkeypatch):
    (libraries := tmp_path / "site-packages").mkdir()  # as a cluster's modules, or `pip install --user`, add one
    (libraries / "optimisers.py").write_text("import their_helper")
    monkeypatch.syspath_prepend(libraries)
    before = source_digest("optimisers:Lion")
    (libraries / "their_helper.py").write_text("RATE = 1")
    assert source_digest("optimisers:Lion") == before
