"""The commands as Python functions."""

import json
import subprocess
import sys

import pytest

import tracefit as library
from tracefit import UserError


@pytest.fixture(scope="module")
def ranked():
    return library.suggest("example", method="vsm", no_links=True, all_pairs=True)


def test_every_public_name_has_a_docstring():
    assert all(getattr(library, name).__doc__ for name in dir(library))
    with pytest.raises(AttributeError):
        library.sugest  # noqa: B018


def test_a_loaded_project_stands_for_its_files(ranked):
    project = library.load_project("example")
    assert (len(project.sources), len(project.targets), len(project.known.links)) == (25, 70, 78)
    assert library.suggest(project, method="vsm", no_links=True, all_pairs=True).equals(ranked)
    with pytest.raises(UserError, match="read already"):
        library.suggest(project, id_field="key")
    with pytest.raises(TypeError, match="id_feld"):
        library.suggest("example", id_feld="key")


def test_a_frame_is_measured_as_the_command_measures_its_file(tracefit, ranked, tmp_path):
    ranked.to_csv(path := tmp_path / "scores.csv", index=False)
    printed = json.loads(tracefit("evaluate", "example", path, "--json").stdout)
    assert 0 < printed["f2"] < 1
    assert library.evaluate("example", ranked) == library.evaluate(library.load_project("example"), path) == printed


def test_a_datasets_labels_are_the_known_pairs(ranked):
    data = library.load_dataset("example", fold="1/4")
    found = library.suggest(data, method="vsm", all_pairs=True)
    held_out = set(zip(data["test"]["source_id"], data["test"]["target_id"], strict=True))
    assert set(zip(found["source_id"], found["target_id"], strict=True)) == held_out
    whole = library.suggest(library.load_dataset("example")["train"], method="vsm", all_pairs=True)
    assert whole["score"].tolist() == pytest.approx(ranked["score"].tolist())


def test_a_call_leaves_the_callers_process_as_it_was(tiny_encoder):
    program = f"""
import gc, os, sys, tracefit
state = lambda: (gc.isenabled(), gc.get_freeze_count(), list(sys.path), dict(os.environ))
before = state()
assert not {{"numpy", "torch"}} & sys.modules.keys()
tracefit.suggest("example", encoder={tiny_encoder!r}, prefix="not cached: ")
assert state() == before
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.fixture
def mentioning(write_project):
    return write_project(
        sources="id,text\nSYS-1,Stop the pump.\nSYS-12,Sound the alarm.\n",
        targets="id,text\nT-1,Sound the loud alarm.\nT-2,Stop the pump at once.\nT-3,Verifies SYS-12 by hand.\n",
        links="source_id,target_id\nSYS-1,T-2\n",
    )


def test_a_pair_whose_text_names_the_other_comes_first_with_that_reason(mentioning, tiny_encoder):
    found = library.suggest(mentioning, encoder=tiny_encoder)
    assert found[found["mention"] != ""].drop(columns="score").to_numpy().tolist() == [
        ["SYS-12", "T-3", 1, 1, "T-3 names SYS-12"]
    ]
    assert "mention" not in library.suggest("example", method="vsm")


def test_a_mention_is_no_part_of_a_measured_score(mentioning):
    found = library.suggest(mentioning, method="vsm", train_on=["example"], no_links=True).set_index("mention")
    assert found.loc["T-3 names SYS-12", ["score", "rank", "predicted"]].tolist() == [0, 1, 0]
