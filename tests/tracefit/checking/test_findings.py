"""What a clean check rules out."""

import json
import re
from pathlib import Path

import pytest

from tracedata.support.errors import UserError
from tracefit.matrix.check.result import check

pytestmark = pytest.mark.usefixtures("plant")


def test_deleting_a_row_with_its_own_parent_is_a_finding_until_acknowledged(
    tracefit, write, software, findings, decide
):
    decide("accept", "SYS-1", "SW-2")
    write("software.csv", {id_: row for id_, row in software.items() if id_ != "SW-1"})
    tracefit("init")
    (finding,) = check().findings
    assert finding[:4] == ("dangling", "software", "SYS-1", "SW-1")
    assert finding.target_text == software["SW-1"][0]
    tracefit("acknowledge", "SW-1", "--rationale", "Moved to hardware.", "--reviewer", "second")
    assert findings() == set()


def test_every_decision_that_lost_an_end_is_a_finding_and_holds_again_if_the_item_returns(
    tracefit, refused, write, software, findings, states
):
    before, without = states(), {id_: row for id_, row in software.items() if id_ != "SW-4"}
    lost = {("dangling", "SYS-1", "SW-4"), ("lost", None, "SW-4")}
    write("software.csv", without)
    assert findings() == lost
    assert "No link or decision has lost 'SW-1'" in refused("acknowledge", "SW-4", "SW-1")
    assert "or pass --all" in refused("acknowledge")
    assert findings() == lost
    tracefit("acknowledge", "--all")
    assert findings() == set()
    write("software.csv", software)
    tracefit("init")
    assert states() == before
    write("software.csv", without)
    assert findings() == lost


def test_acknowledging_does_not_excuse_a_link_that_the_files_still_hold(tracefit, refused, edit, findings):
    edit("system.csv", "SYS-1,The pump shall stop when the tank is full.\n", "")
    tracefit("acknowledge", "SYS-1")
    assert findings() == {("dangling", "SYS-1", "SW-1"), ("orphan", None, "SW-1")}
    assert "software.csv row 2 still names 'SYS-1'" in refused("acknowledge", "SYS-1")


@pytest.mark.parametrize("settled_in", ["project file", "baseline"])
def test_an_unread_row_is_a_finding_until_it_is_settled(tracefit, edit, configure, settled_in):
    edit("system.csv", "SYS-3,", ",The valve shall close on a leak.\nSYS-3,")
    (finding,) = check().findings
    assert (finding.kind, finding.place) == ("unread", "system.csv row 4")
    if settled_in == "baseline":
        tracefit("check", "--write-baseline")
    else:
        configure(f'settled = {{ {re.search(r"key (.{12})", finding.detail)[1]} = "A draft." }}')
    edit("system.csv", "SYS-1,", ",The lamp shall blink.\nSYS-1,")
    assert [one.place for one in check().findings] == ["system.csv row 2"]


def test_only_the_named_attributes_make_a_link_suspect_even_if_they_are_named_later(
    tracefit, write, software, decide, configure, findings
):
    def revise(safety, owner):
        rows = {id_: (*row, safety if id_ == "SW-2" else "", owner) for id_, row in software.items()}
        write("software.csv", rows, ("Parent", "Safety level", "Owner"))

    revise("SIL 1", "north")
    decide("accept", "SYS-2", "SW-2")
    configure('suspect_attributes = ["safety Level"]')
    revise("SIL  1", "south")
    assert findings() == set()
    revise("SIL 3", "south")
    assert [one.changes for one in check().findings] == [("SW-2: safety Level went from 'SIL 1' to 'SIL 3'",)]
    tracefit("check", "--write-baseline")
    revise("SIL 4", "south")
    Path("wordings.jsonl").unlink()
    assert [one.changes for one in check().findings] == [("SW-2: safety Level is now 'SIL 4'",)]
    decide("accept", "SYS-2", "SW-2")
    assert findings() == set()


def test_a_misspelt_attribute_is_a_finding(write, software, configure):
    write("software.csv", {id_: (*row, "Approved") for id_, row in software.items()}, ("Parent", "Status"))
    configure('suspect_attributes = ["Statsu"]')
    (finding,) = check().findings
    assert "Did you mean 'Status'?" in finding.detail


def test_a_derived_item_is_no_orphan(write, software, findings):
    rows = {**software, "SW-5": ("Kick the watchdog.", ""), "SW-6": ("Blink the lamp.", "")}
    write(
        "software.csv",
        {id_: (*row, "yes" if id_ == "SW-5" else "no") for id_, row in rows.items()},
        ("Parent", "Derived"),
    )
    assert findings() == {("orphan", None, "SW-6")}


def test_a_link_or_a_rationale_in_any_parent_level_will_do(write, findings, decide, states):
    tests = {"V-1": ("Fill the tank.", "SYS-1"), "V-2": ("Block the motor.", "SW-2"), "V-3": ("Look.", "")}
    write("tests.csv", tests | {"V-4": ("Listen.", "")})
    with Path("tracefit.toml").open("a") as file:
        file.write('\n[[levels]]\nname = "tests"\nfiles = ["tests.csv"]\nparent = ["software", "system"]\n')
    assert {one for one in findings() if one[0] == "orphan"} == {("orphan", None, "V-3"), ("orphan", None, "V-4")}
    decide("no-parent", target="V-3", rationale="A smoke test.", level="tests")
    decide("accept", "SYS-2", "V-4", level="tests:system")
    assert {one[1:] for one in findings()} == {(id_, None) for id_ in ("SYS-3", "SW-1", "SW-3", "SW-4")}
    before = states("tests:system")
    Path("tracefit.toml").write_text(
        Path("tracefit.toml").read_text().replace('"software", "system"', '"system", "software"')
    )
    assert states("tests") == before
    decide("accept", "SW-1", "V-3", level="tests:software")
    assert ("contradiction", "SW-1", "V-3") in findings()


def test_python_gets_the_findings_as_data_and_nothing_is_printed(plant, tracefit, edit, capfd, monkeypatch):
    edit("software.csv", "bell", "horn")
    (listed,) = json.loads(tracefit("check", "--json", expect=1).stdout)["findings"]
    monkeypatch.chdir(plant.parent)
    capfd.readouterr()
    result = check(plant)
    (finding,) = result.findings
    assert (result.ok, result.counts["suspect"], result.links) == (False, 1, 3)
    assert (finding.level, finding.source_text) == ("software", "The alarm shall sound when the pump fails.")
    assert listed["target_text"] == finding.target_text == "The controller shall ring the horn on a motor fault."
    with pytest.raises(UserError, match="There is no"):
        check(plant / "other.toml")
    assert capfd.readouterr() == ("", "")
