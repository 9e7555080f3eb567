"""From a specification, a repository and test results to a report, on the greenhouse example."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import lxml.html
import openpyxl
import pytest

from tracedata.workspace.lookup import open_workspace
from tracefit.review.session import Review

HEATER = "GH-3", "climate.py::heater_is_on"
DRY_SOIL = "GH-4", "tests/test_controller.py::test_bed_with_dry_soil_needs_water"
STORM = "GH-2", "climate.py::is_stormy"
GAPS = {("uncovered", id_, None) for id_ in ("GH-3", "GH-4", "GH-8")}
AT_FIRST = {*GAPS, ("dangling", "GH-12", "supervision.py::alarm_message")}


@pytest.fixture(autouse=True)
def greenhouse(tmp_path, monkeypatch, root, tracefit):
    shutil.copytree(root / "examples" / "greenhouse", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    tracefit("init", "requirements.md", "code", "--reviewer", "first")


@pytest.fixture
def accept():
    def run(ends, action="accept"):
        review = Review(open_workspace([]), None, "first")
        review.decide(review.levels[ends[1].startswith("tests/")], action, ends, "")

    return run


def _verdicts(page):
    ids = lxml.html.parse(page).xpath("//*[@id='verification']//b[starts-with(., 'GH-')]")
    return {id_.text: id_.getnext().text for id_ in ids}


def test_the_walk_of_the_docs(tracefit, findings, edit):
    failed = ("failed", None, "tests/test_controller.py::test_pump_stops_on_an_empty_tank")
    skipped = ("skipped", None, "tests/test_controller.py::test_silent_sensor_is_noticed")
    assert findings("--results", "junit.xml") == {*AT_FIRST, failed, skipped}

    tracefit("suggest", "-o", "suggested.csv")
    with Path("suggested.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["rank"], row["predicted"]) == ("1", "1")]
    assert {HEATER, DRY_SOIL} <= {(row["source_id"], row["target_id"]) for row in rows}

    tracefit("review", "--export", "queue.xlsx", "--reviewer", "first")
    workbook = openpyxl.load_workbook("queue.xlsx")
    header, *questions = workbook.active.iter_rows()
    for question in questions:
        if any(set(ends) <= {cell.value for cell in question} for ends in (HEATER, DRY_SOIL)):
            question[[cell.value for cell in header].index("answer")].value = "accept"
    workbook.save("queue.xlsx")
    tracefit("review", "--import", "queue.xlsx", "--reviewer", "first")

    tracefit("export", "-o", "links.patch")
    subprocess.run(["git", "apply", "links.patch"], check=True)
    assert "# Implements: GH-3\ndef heater_is_on" in Path("code/climate.py").read_text()
    assert "0 links" in tracefit("export", "-o", "links.patch").stderr

    edit("code/supervision.py", "GH-12", "GH-7")
    edit("code/watering.py", "tank_litres >= 0", "tank_litres > 0")
    run_tests = [sys.executable, "-B", "-m", "pytest", "--junitxml", "../junit.xml", "tests"]
    subprocess.run(run_tests, cwd="code", check=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    mended = ("suspect", "GH-5", "watering.py::pump_runs")
    assert findings("--results", "junit.xml") == {("uncovered", "GH-8", None), mended, skipped}

    tracefit("report", "--results", "junit.xml", "-o", "report.html")
    expected = {f"GH-{number}": "verified" if number < 7 else "untested" for number in range(1, 9)}
    assert _verdicts("report.html") == expected


def test_the_report_shows_a_failing_requirement(tracefit):
    tracefit("report", "--results", "junit.xml", "-o", "report.html")
    assert _verdicts("report.html")["GH-5"] == "failing"


def test_a_marked_class_has_the_results_of_its_tests(findings):
    tests = "# GH-8\nclass TestHistory:\n    def test_keeps(self): ...\n    def test_forgets(self): ...\n"
    Path("code/tests/test_history.py").write_text(tests)
    case = '<testcase classname="tests.test_history.TestHistory" name="{}">{}</testcase>'
    for failure, kinds in (("", set()), ("<failure/>", {"failed"})):
        cases = case.format("test_keeps", "") + case.format("test_forgets", failure)
        Path("history.xml").write_text(f"<testsuite>{cases}</testsuite>")
        found = findings("--results", "history.xml")
        assert {kind for kind, _, test in found if kind == "unread" or str(test).endswith("::TestHistory")} == kinds


def test_a_link_turns_suspect_only_when_its_functions_code_changes(findings, edit, accept):
    accept(HEATER)
    before = findings()
    edit("code/climate.py", "def is_stormy(wind_speed):\n", "def is_stormy(\n    wind_speed,\n):  # in m/s\n\n")
    edit("code/climate.py", "HOT, STORM", "import math\n\ndef other(): ...\n\nHOT, STORM")
    assert findings() == before
    edit("code/climate.py", "wind_speed > STORM", "wind_speed >= STORM")
    edit("code/climate.py", "<= THAW", "< THAW")
    assert {one for one in findings() if one[0] == "suspect"} == {("suspect", *STORM), ("suspect", *HEATER)}


def test_reports_that_quote_a_marker_are_no_code(tracefit, edit):
    edit("code/climate.py", "Implements: GH-2", "@llr GH-2")
    edit("code/climate.py", "> STORM", ">= STORM")
    edit("code/climate.py", "def is_stormy(wind_speed):", "def is_stormy(wind_speed):  # @llr GH-2")
    before = open_workspace([]).levels[1].requirements.ids
    listed = tracefit("check", "--junit", "code/found.xml", "--markdown", "code/found.md", expect=1)
    Path("code/found.txt").write_text(listed.stdout)
    Path("code/found.json").write_text(tracefit("check", "--json", expect=1).stdout)
    tracefit("report", "-o", "code/found.html")
    assert all("@llr" in Path(f"code/found.{ending}").read_text() for ending in ("xml", "txt", "json", "html"))
    assert open_workspace([]).levels[1].requirements.ids == before


def test_a_moved_function_keeps_its_decisions(tracefit, findings, edit, accept):
    accept(HEATER)
    accept(("GH-1", HEATER[1]), "reject")
    before = findings()
    kept, start, moved = Path("code/climate.py").read_text().partition("def heater_is_on")
    Path("code/climate.py").write_text(kept)
    Path("code/heating.py").write_text(start + moved)
    Path("code/watering.py").rename("code/beds.py")
    assert findings() == before
    tracefit("init", "--reviewer", "first")
    tracefit("export", "-o", "links.csv")
    assert "GH-3,heating.py::heater_is_on,accepted" in Path("links.csv").read_text()
    tracefit("suggest", "--method", "vsm", "--all", "-o", "open.csv")
    assert "GH-1,heating.py" not in Path("open.csv").read_text()
    assert "GH-2,heating.py" in Path("open.csv").read_text()


def test_a_function_that_moves_and_changes_is_suspect(findings, edit):
    Path("code/watering.py").rename("code/beds.py")
    edit("code/beds.py", "tank_litres >= 0", "tank_litres > 0")
    assert ("suspect", "GH-5", "beds.py::pump_runs") in findings()


def test_a_deleted_function_or_marker_leaves_its_requirement_uncovered(findings, edit):
    edit("code/climate.py", "# Implements: GH-1\n", "")
    edit(
        "code/climate.py",
        "# Implements: GH-2\ndef is_stormy(wind_speed):\n    return wind_speed > STORM",
        "",
    )
    assert findings() >= {("uncovered", "GH-1", None), ("uncovered", "GH-2", None)}


def test_code_with_no_requirement_is_a_finding_only_if_asked_for(findings, edit):
    assert findings() == AT_FIRST
    edit("tracefit.toml", "format = 1\n", "format = 1\ncode_needs_requirement = true\n")
    assert ("orphan", None, HEATER[1]) in findings()


def test_by_file_an_edit_anywhere_in_it_counts(tracefit, findings, edit):
    Path("decisions.jsonl").unlink()
    tracefit("init", "requirements.md", "code", "--unit", "file", "--force", "--reviewer", "first")
    edit("code/climate.py", "<= THAW", "< THAW")
    assert {one[1:] for one in findings() if one[0] == "suspect"} == {("GH-1", "climate.py"), ("GH-2", "climate.py")}


def test_a_pattern_names_the_specifications_of_several_components(tracefit):
    for name in ("pump", "vent"):
        Path(name).mkdir()
        Path(name, "spec.md").write_text(f"### The {name}\n`dsn~{name}~1`\n\nThe {name} shall work.\n")
    tracefit("init", "*/spec.md", "code", "--force", "--reviewer", "first")
    assert [len(level.requirements) for level in open_workspace([]).levels] == [2, 9, 7]
    assert json.loads(tracefit("inspect", "--json").stdout)["requirements"] == 18
