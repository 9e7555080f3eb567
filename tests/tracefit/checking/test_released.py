"""The files in released/ were written by version 0.1.0, findings.json by its `check --json`."""

import json
import shutil
from pathlib import Path

import pytest

from tracedata.decisions.log import DecisionLog
from tracefit.matrix.check.result import check


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_every_record_opens_whole_and_means_what_it_did(states, matrix):
    records = DecisionLog(Path()).read()
    written = [json.loads(line) for line in Path("decisions.jsonl").read_bytes().splitlines()]
    assert [one.model_dump(mode="json", exclude_none=True) for one in records] == written
    assert len({one.action for one in records}) == 7
    assert states("software") == {
        ("S1", "T1"): "imported",
        ("S4", "T4"): "imported",
        ("S1", "T5"): "rejected",
        ("S2", "T2"): "accepted",
        ("S2", "T6"): "disputed",
        ("S4", "T8"): "deferred",
        ("S4", "T5"): "accepted",
        ("S5", "T7"): "suspect",
        ("S5", "T3"): "reopened",
    }
    rationales = [one.rationale for side in matrix("software").exempt for one in side.values()]
    assert rationales == ["Hardware only.", "Derived: für die Wartung."]


def test_the_findings_are_the_same_and_the_baseline_excuses_them_all(tracefit, findings):
    before, log = json.loads(Path("findings.json").read_text()), Path("decisions.jsonl").read_bytes()
    assert (findings(), check().closed_since_baseline) == (set(), 0)
    tracefit("init")
    assert (findings(), Path("decisions.jsonl").read_bytes()) == (set(), log)
    Path("tracefit-baseline.json").unlink()
    assert findings() == {(one["kind"], one["source"], one["target"]) for one in before["findings"]}
    after = json.loads(tracefit("check", "--json", expect=1).stdout)
    assert before.keys() <= after.keys()
    assert (after["links"], after["reopened_rejections"]) == (before["links"], before["reopened_rejections"])


def test_an_older_decision_says_that_its_wording_is_unknown_unless_init_could_still_keep_it(tracefit, edit):
    tracefit("init")
    edit("software.csv", "the bell", "the horn")
    result = check()
    assert [one.changes for one in result.in_baseline if one.kind == "suspect"] == [
        ("S5: the earlier wording is unknown",)
    ]
    assert result.findings[0].changes == ("T2: Ring the [-bell-]{+horn+} on a motor fault.",)


def test_older_links_turn_suspect_by_an_attribute_once_init_has_recorded_it(tracefit, findings, edit, configure):
    configure('suspect_attributes = ["Safety"]')
    assert "cannot turn suspect by an attribute until" in tracefit("check").stdout
    tracefit("init")
    assert (findings(), check().unwatched_links) == (set(), 0)
    edit("system.csv", "fails.,SIL2", "fails.,SIL3")
    assert findings() == {("suspect", "S2", "T2")}


def test_older_decisions_follow_a_new_prefix_even_to_a_reworded_text(tracefit, states, edit):
    before = states("software")
    for name, old, new in (
        ("software.csv", "\nT", "\nSW-"),
        ("tests.csv", ",T1", ",SW-1"),
        ("tests.csv", ",T2", ",SW-2"),
    ):
        edit(name, old, new)
    edit("software.csv", "Ring the bell on a motor fault", "Make a noise")
    tracefit("init", "--accept-renames")
    expected = {(source, target.replace("T", "SW-")): state for (source, target), state in before.items()}
    assert states("software") == expected | {("S2", "SW-2"): "suspect"}
    assert states("tests") == {("SW-1", "V1"): "imported", ("SW-2", "V2"): "suspect"}
