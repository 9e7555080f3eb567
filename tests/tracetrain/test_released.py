"""What commit 938d5e5 wrote still opens.

released.zip holds a tiny project and model, and for three recipes a finished run and one stopped at a checkpoint.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

from tracerank.method import Setup
from tracetrain.method import fine_tuning

RUN = ("train", "--data", "project", "--complete", "--model", "base", "--max-length", 24, "--fold", "1/4")
RECIPES = ["two-stage", "bi-encoder", "recommended"]


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("released.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def scores_in(path):
    rows = csv.DictReader(Path(path).read_text().splitlines())
    return {(row["source_id"], row["target_id"]): float(row["score"]) for row in rows}


@pytest.mark.parametrize("name", RECIPES)
def test_a_stopped_run_resumes_and_a_new_one_gives_the_same_weights(tracefit, name):
    stored = ("--recipe", f"{name}/finished/recipe.toml")
    assert "already holds this run" in tracefit(*RUN, *stored, "--output", f"{name}/finished").stderr
    assert "Resuming from" in tracefit(*RUN, *stored, "--output", f"{name}/stopped").stderr
    tracefit(*RUN, *stored, "--precision", "fp32", "--output", f"{name}/new")
    expected, *ours = (
        safetensors.torch.load_file(f"{name}/{run}/model.safetensors") for run in ("finished", "stopped", "new")
    )
    # Softmax ignores a key's bias, so Adam moves it by rounding noise, which differs between processors.
    for weights in ours:
        assert weights.keys() == expected.keys()
        for key in (key for key in expected if not key.endswith("key.bias")):
            torch.testing.assert_close(weights[key], expected[key], atol=3e-6, rtol=0)


@pytest.mark.parametrize("name", RECIPES)
def test_a_checkpoint_scores_as_it_did(tracefit, name):
    tracefit("suggest", "project", "--no-links", "--all", "--model", f"{name}/finished", "-o", "all.csv")
    ours, expected = scores_in("all.csv"), scores_in(f"{name}/finished/scores.csv")
    assert {pair: ours[pair] for pair in expected} == pytest.approx(expected, abs=1e-5)


def test_the_built_in_recipes_keep_their_keys():
    for name, identity in json.loads(Path("identities.json").read_text()).items():
        recipe = "recommended/finished/recipe.toml" if name == "recommended" else name
        assert fine_tuning(Setup(recipe, model="base", max_length=24)).identity() == identity
