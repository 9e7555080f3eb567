"""What the report says, read from its workbook."""

import hashlib
import re
from pathlib import Path

import openpyxl
import pytest

from tracefit.matrix.check.result import check

pytestmark = pytest.mark.usefixtures("plant")
DAY = r"\d{4}-\d\d-\d\d"


@pytest.fixture
def report(tracefit):
    def run(*options):
        tracefit("report", "-o", "report.html", *options)
        tables = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook("report.xlsx")}
        return {name: [dict(zip(own[0], row, strict=True)) for row in own[1:]] for name, own in tables.items()}

    return run


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def facts(book):
    return dict(cells(book["Summary"], "What", "Value"))


def test_every_approver_is_named_and_an_import_is_no_approval(report, decide):
    decide("accept", "SYS-2", "SW-2", who="second", rationale="Agreed.")
    book = report()
    imported, accepted, _ = book["Forward"]
    assert (imported["By"], imported["Origin"]) == (None, "Stated in software.csv row 2, and approved by no reviewer")
    assert re.fullmatch(f"first, {DAY}\nsecond, {DAY}", accepted["By"])
    assert accepted["Rationale"] == "first: The bell is the alarm.\nsecond: Agreed."
    assert facts(book)["Links"] == "3: 2 accepted by a reviewer, 1 only stated in the files, 0 suspect"
    assert {"Prepared by", "Reviewed by", "Approved by"} <= facts(book).keys()
    assert "importer" not in Path("report.html").read_text()


def test_rejections_are_listed_even_where_a_colleague_overruled_them(report, decide):
    for action, who in (("reject", "second"), ("accept", "third")):
        decide(action, "SYS-2", "SW-2", who=who, rationale=f"By {who}.")
    decide("reject", "SYS-3", "SW-3", who="second", rationale="Only a bar.")
    book = report()
    assert cells(book["Rejections"], "Parent", "Child", "State", "Detail") == [
        ("SYS-1", "SW-4", "rejected", "Stated as a link in software.csv row 5"),
        ("SYS-2", "SW-2", "overruled", None),
        ("SYS-3", "SW-3", "disputed", None),
    ]
    assert book["Rejections"][1]["By"].startswith("Rejected: second, ")
    assert cells(book["Decisions"][-3:], "Who", "Action", "Today") == [
        ("second", "reject", "replaced"),
        ("third", "accept", "stands"),
        ("second", "reject", "stands"),
    ]


def test_a_revision_shows_its_differences_lapses_renames_and_losses(report, tracefit, edit, decide, write, software):
    decide("defer", "SYS-3", "SW-1")
    del software["SW-3"]
    write("software.csv", software)
    for old, new in (("bell", "horn"), ("flash", "main"), ("SW-1", "SW-9")):
        edit("software.csv", old, new)
    tracefit("init", "--accept-renames", "--reviewer", "second")
    tracefit("acknowledge", "SW-3", "--rationale", "Moved to hardware.")
    book = report()
    suspect = book["Findings"][0]
    assert cells([suspect], "State", "Level", "Rationale") == [
        ("suspect", "system → software", "The bell is the alarm.")
    ]
    assert suspect["Child's text"] == "The controller shall ring the horn on a motor fault."
    assert suspect["What changed"] == "SW-2: The controller shall ring the bell horn on a motor fault."
    assert "<del>bell </del><ins>horn </ins>" in Path("report.html").read_text()
    assert book["Forward"][1]["By"].endswith("before the change")
    assert cells(book["Undecided"], "Parent", "Child", "State") == [
        ("SYS-3", "SW-9", "deferred"),
        ("SYS-1", "SW-4", "lapsed"),
        (None, "SW-4", "lapsed"),
    ]
    assert cells(book["Revisions"], "Id", "Child", "State", "Detail", "Rationale") == [
        ("SW-9", None, "renamed", "It was SW-1", None),
        ("SYS-3", "SW-3", "gone", None, "Moved to hardware."),
    ]
    assert book["Revisions"][1]["Child's text"].startswith("The display shall draw")


def test_its_gaps_are_those_of_check_with_derived_items_and_two_parent_levels(report, write, software, tracefit):
    rows = {id_: (*row, "no") for id_, row in software.items()} | {"SW-5": ("Kick the watchdog.", "", "yes")}
    write("software.csv", rows, ("Parent", "Derived"))
    write("tests.csv", {"V-1": ("Fill the tank.", "SYS-1"), "V-2": ("Block it.", "SW-2"), "V-3": ("Look.", "")})
    tracefit("init", "system.csv", "software.csv", "tests.csv", "--force")
    book = report()
    shown = {(row["State"], row["Id"]) for row in book["Forward"] + book["Backward"]}
    assert {one for one in shown if one[0] in ("uncovered", "orphan")} == {
        (one.kind, one.source or one.target) for one in check().findings
    }
    assert cells(book["Rationales"], "Id", "State") == [("SW-4", "no parent"), ("SW-5", "derived")]
    assert cells(book["Coverage"], "Level", "Traced to", "Linked", "With a rationale", "Gaps", "Need no link here") == [
        ("system", "software", 3, 0, 0, 0),
        ("software", "system", 3, 2, 0, 0),
        ("software", "tests", 1, 0, 4, 0),
        ("tests", "software", 1, 0, 1, 1),
        ("system", "tests", 1, 0, 0, 2),
        ("tests", "system", 1, 0, 1, 1),
    ]
    assert "2 other pairs of levels are left out" in facts(report("tracefit.toml#software"))["Scope"]


def test_an_unread_row_is_said_once_and_stays_in_the_report(report, tracefit, edit, configure):
    edit("system.csv", "SYS-3,", ",The valve shall close on a leak.\nSYS-3,")
    said = tracefit("check", expect=1)
    assert (said.stdout.count("The valve"), said.stderr) == (1, "")
    assert "The valve" not in tracefit("report", "-o", "report.html").stderr
    assert cells(report()["Findings"], "State", "Place", "In the baseline") == [("unread", "system.csv row 4", None)]
    configure(f'settled = {{ {check().findings[0].state} = "A draft." }}')
    assert tracefit("check").output == "3 links. Findings: none.\n"
    book = report()
    assert (book["Findings"], cells(book["Left out"], "State", "Reason given")) == ([], [("settled", "A draft.")])

    edit("tracefit.toml", "settled", "# settled")
    tracefit("check", "--write-baseline")
    book = report()
    assert cells(book["Findings"], "State", "In the baseline") == [("unread", "yes")]
    assert (facts(book)["Findings"], facts(book)["Known gaps in the baseline"]) == ("None", "1 unread")


def test_it_names_the_commit_and_whatever_differs_from_it(report, git, edit, reqif_text):
    assert facts(report())["Git commit"].startswith("None")
    git("init")
    git("add", "system.csv", "software.csv", "tracefit.toml", "decisions.jsonl")
    git("commit", "-m", "start")
    commit = git("rev-parse", "HEAD").strip()
    assert facts(report())["Git commit"] == commit
    edit("software.csv", "bell", "horn")
    book = report()
    assert facts(book)["Git commit"] == f"{commit} (not committed as read: software.csv)"
    row = next(row for row in book["Inputs"] if row["What"] == "software.csv")
    assert row["Version"] == f"SHA-256 {hashlib.sha256(Path('software.csv').read_bytes()).hexdigest()}"
    assert re.fullmatch(f"{commit[:12]} of {DAY}, and changed since", row["Last commit"])


def test_it_names_the_revision_that_a_document_states(report, tracefit, reqif_text):
    content = reqif_text({"High": [("a", "Item", {"ReqIF.ForeignID": "SYS-1", "ReqIF.Text": "It shall stop."})]})
    Path("system.reqif").write_text(content)
    tracefit("init", "system.reqif", "software.csv", "--force")
    assert "2020-01-01" in facts(report())["system.reqif"]


def test_impact_lists_everything_however_many_cells_that_takes(report, tracefit, write):
    ids = [f"SOFTWARE-REQUIREMENT-NUMBER-{at}" for at in range(1200)]
    write("software.csv", {id_: (f"Do thing {id_[28:]}.", "SYS-1") for id_ in ids})
    rows = [row for row in report()["Impact"] if row["Id"] == "SYS-1"]
    assert len(rows) > 1
    assert ", ".join(row["Below"] for row in rows).split(", ") == ids


def test_each_requirement_is_verified_failing_or_untested(report, tracefit, git):
    Path("src").mkdir()
    Path("src/pump.py").write_text("def stop():\n    # SYS-1\n    return 0\n\n\ndef helper():\n    return 1\n")
    tests = (
        f"def test_{name}():\n    # {id_}\n    assert {name}()\n"
        for name, id_ in (("stop", "SYS-1"), ("ring", "SYS-2"))
    )
    Path("src/test_pump.py").write_text("\n\n".join(tests))
    Path("junit.xml").write_text(
        '<testsuite><testcase classname="test_pump" name="test_stop"/>'
        '<testcase classname="test_pump" name="test_ring"><failure message="silent"/></testcase></testsuite>'
    )
    Path("decisions.jsonl").unlink()
    tracefit("init", "system.csv", "src", "--force")
    assert "Verification" not in report()
    git("init")
    git("add", ".")
    git("commit", "-m", "start")
    book = report("--results", "junit.xml")
    assert cells(book["Verification"], "Id", "State", "Test", "Result") == [
        ("SYS-1", "verified", "test_pump.py::test_stop", "passed"),
        ("SYS-2", "failing", "test_pump.py::test_ring", "failed"),
        ("SYS-3", "untested", None, None),
    ]
    assert book["Verification"][1]["Detail"].startswith("silent")
    assert facts(book)["Verification"] == "1 verified, 1 untested, 1 failing"
    assert book["Forward"][0]["Child's text"] == "pump.py, line 1"
    assert "orphan" not in {row["State"] for row in book["Backward"]}

    before = dict(cells(book["Inputs"], "What", "Version"))
    assert "junit.xml" in before
    assert "not committed" not in before["Git commit"]
    Path("src/more.py").write_text("def more():\n    return 2\n")
    after = dict(cells(report()["Inputs"], "What", "Version"))
    assert after["src"] != before["src"]
    assert after["Git commit"].endswith("(not committed as read: src)")


def test_attributes_have_columns(report, write, software):
    write("software.csv", {id_: (*row, "SIL 2") for id_, row in software.items()}, ("Parent", "Safety level"))
    assert {row["Safety level"] for row in report()["Backward"]} == {"SIL 2"}
