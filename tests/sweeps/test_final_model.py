"""`tracefit sweep train`."""

import shutil
from pathlib import Path

import pytest

import tracefit as library
from sweeps.configs.config import load_config
from sweeps.execution.worker import work_on
from sweeps.final_model import most_chosen
from sweeps.plan import Sweep
from sweeps.report.results import CONFUSION
from sweeps.store.folder import SweepFolder
from tracetrain.recipe import load_recipe

CONFIG = """
datasets = ["project"]
complete = true
sample_pairs = 48
folds = 2
seeds = [3]
model = "base"
max_length = 24
methods = [
    { name = "vsm" },
    { name = "probe", method = "linear-probe", search = [{ learning_rate = [0.02, 0.003], epochs = [1, 2] }] },
]
"""


@pytest.fixture(autouse=True)
def project_and_model(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("released.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def swept(text):
    Path("sweep.toml").write_text(text)
    sweep, folder = Sweep(load_config("sweep.toml")), SweepFolder(Path("out"))
    folder.claim({})
    for unit in sweep.units:
        work_on(unit, folder)
    return [folder.record(unit.name) for unit in sweep.units if unit.method.name == "probe"]


TRAIN = ("sweep", "train", "sweep.toml", "--output", "out", "--save-to", "model")


def test_the_model_is_what_train_gives_with_the_chosen_settings_on_every_pair(tracefit):
    (chosen,), _ = most_chosen(swept(CONFIG))
    assert "training on 128 pairs" in tracefit(*TRAIN).stderr
    (stage,) = load_recipe("model/recipe.toml").stages
    assert {"learning_rate": stage.learning_rate, "epochs": stage.epochs} == chosen
    by_hand = ("train", "--data", "project", "--complete", "--seed", 3, "--recipe", "model/recipe.toml")
    tracefit(*by_hand, "--output", "by-hand")
    assert Path("model/model.safetensors").read_bytes() == Path("by-hand/model.safetensors").read_bytes()
    assert "already holds this run" in tracefit(*TRAIN).stderr
    assert (
        "Wrote 128 pairs"
        in tracefit("suggest", "project", "--no-links", "--all", "--model", "model", "-o", "s.csv").stderr
    )


def test_it_learns_from_the_other_projects_that_the_folds_did(tracefit, write_project):
    write_project("pumps")
    shutil.copytree("project", "twin")
    records = swept(
        CONFIG.replace('method = "linear', 'first_pass = "vsm", train_on = ["pumps", "twin"], method = "linear')
    )
    told = tracefit(*TRAIN).stderr
    assert "also training on its 2 links" in told
    assert "twin" not in told
    assert f"chosen by {most_chosen(records)[1]} of 2 folds" in told


def test_most_folds_decide_then_inner_scores_and_never_outer_ones():
    def fold(rate, inner, outer):
        trials = [
            {"stage": 1, "outcome": "complete", "values": [1 - inner]},
            {"stage": 2, "outcome": "complete", "values": [inner, inner]},
            {"stage": 2, "outcome": "pruned", "values": [1 - inner]},
        ]
        return {"settings": [{"learning_rate": rate}], "trials": trials, "metrics": {"f2": outer}}

    folds = [fold(1, 0.2, 0.9), fold(2, 0.4, 0.1)]
    assert most_chosen(folds) == ([{"learning_rate": 2}], 1)
    assert most_chosen([*folds, fold(1, 0.1, 0.0)]) == ([{"learning_rate": 1}], 2)


def test_what_cannot_give_one_model_is_refused(refused):
    Path("sweep.toml").write_text(CONFIG)
    assert "holds no sweep" in refused(*TRAIN)
    shutil.copytree("finished", "out")
    assert "no finished fold of probe on project" in refused(*TRAIN)
    assert "Only a fine-tuning recipe" in refused(*TRAIN, "--methods", "vsm")
    wider = CONFIG.replace('"vsm"', '"standard"').replace('["project"]', '["project", "example"]')
    Path("sweep.toml").write_text(wider + 'protocols = ["pairs", "new-sources"]')
    assert "one of standard, probe with --methods" in refused(*TRAIN)
    assert "one of project, example with --datasets" in refused(*TRAIN, "--methods", "probe")
    narrowed = (*TRAIN, "--methods", "probe", "--datasets", "project")
    assert "one of pairs, new-sources with --protocol" in refused(*narrowed)
    assert "only under pairs, new-sources" in refused(*narrowed, "--protocol", "cross-project")
    assert "no finished fold" in refused(*narrowed, "--protocol", "pairs")
    assert not Path("model").exists()


def test_a_table_of_pairs_is_swept_and_trained_on_its_own_rows_alone(tracefit):
    library.load_dataset("project", complete=True)["train"].shuffle(seed=0).select(range(90)).to_csv("pairs.csv")
    records = swept(CONFIG.replace('["project"]\ncomplete = true\nsample_pairs = 48', '["pairs.csv"]'))
    assert sum(record["metrics"][count] for record in records for count in CONFUSION) == 90
    assert "training on 90 pairs" in tracefit(*TRAIN).stderr
