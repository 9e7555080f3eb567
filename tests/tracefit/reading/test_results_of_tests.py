"""`check --results`, and result columns."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

CASES = "ID,Text,Verifies,{}\nTC-1,Heat it up.,SYS-1,{}\nTC-2,Open the door.,SYS-2,{}\nTC-10,Fire it.,SYS-3,{}\n"
FAILURE, SKIP = '<failure message="too hot&#10;at line 3"/>', "<skipped/>"


def junit(*cases, suite='name="all"', name="junit.xml"):
    """Each case is its attributes and its content."""
    body = "".join(f"<testcase {about}>{content}</testcase>" for about, content in cases)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"<testsuites><testsuite {suite}>{body}</testsuite></testsuites>")
    return "--results", name


def outcomes(cli, *options):
    found = cli.check(*options)
    return [(one["kind"], one["target"]) for one in found["findings"]], found["verified"]


def write_code(files):
    for name, content in files.items():
        (path := Path("repo", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("Result", ("PASS", "FAIL", "")),
        ("Status", ("Passed", "Failed", "Untested")),
        ("Execution Status", ("PASS", "FAIL", "UNEXECUTED")),
        ("Ergebnis", ("i.O.", "n.i.O.", "offen")),
        ("Pass/Fail", ("✓", "✗", "")),
    ],
)
def test_a_result_column_decides_what_is_verified(cli, heading, words):
    cli.write(tests=CASES.format(heading, *words))
    cli.init("system.csv", "tests.csv")
    assert outcomes(cli) == ([("failed", "TC-2"), ("not-run", "TC-10")], {"verified": 1, "failing": 1, "untested": 1})


def test_a_file_in_which_every_test_fails_verifies_nothing(cli):
    cli.write(runs=CASES.format("Status", "FAIL", "FAIL", "FAIL"))
    cli.init("system.csv", "runs.csv")
    assert outcomes(cli)[1] == {"failing": 3}
    cli.run("report", "-o", "report.xlsx")
    rows = [row for sheet in openpyxl.load_workbook("report.xlsx") for row in sheet.values]
    assert {cell for row in rows if "failing" in row for cell in row} >= {"SYS-1", "SYS-2", "SYS-3"}


@pytest.mark.parametrize("words", [("To Do", "In Progress", "Done"), ("Draft", "Approved", "Blocked")])
def test_the_status_of_a_workflow_is_no_result(cli, words):
    cli.write(tests=CASES.format("Status", *words))
    cli.init("system.csv", "tests.csv")
    assert outcomes(cli) == ([], {})


def test_one_failed_step_or_run_fails_its_test(cli):
    steps = "TC-1,Heat,1,Heat it.,Pass,SYS-1\n,,2,Wait.,Fail,\nTC-2,Door,1,Open it.,Pass,SYS-2;SYS-3\n"
    cli.write(tests=f"ID,Title,Step,Action,Step Result,Verifies\n{steps}")
    cli.init("system.csv", "tests.csv")
    assert outcomes(cli) == ([("failed", "TC-1")], {"verified": 2, "failing": 1})
    cli.write(tests=CASES.format("Result", "Pass", "Pass", "Pass") + "TC-1,Heat it up.,SYS-1,Fail\n")
    cli.init("system.csv", "tests.csv")
    assert outcomes(cli)[0] == [("failed", "TC-1")]


def test_a_result_beside_a_link_is_the_tests(cli):
    cli.write(tests="ID,Text\nTC-1,Heat it up.\nTC-2,Open the door.\n")
    cli.write(links="Test,Requirement,Result\nTC-1,SYS-1,Pass\nTC-2,SYS-2,Fail\nTC-1,SYS-3,Pass\n")
    cli.init("system.csv", "tests.csv", "--links", "links.csv")
    assert outcomes(cli) == ([("failed", "TC-2")], {"verified": 2, "failing": 1})


def test_results_find_the_tests_of_a_table_by_their_ids(cli):
    cli.write(tests=CASES.format("Owner", "", "", ""))
    cli.init("system.csv", "tests.csv")
    assert outcomes(cli) == ([], {})
    by_property = '<properties><property name="test_id" value="TC-2"/></properties>'
    results = junit(('name="test_tc_10_fires"', FAILURE), ('name="door"', by_property + SKIP), ('name="other"', ""))
    assert outcomes(cli, *results)[0] == [("failed", "TC-10"), ("skipped", "TC-2"), ("not-run", "TC-1")]
    assert "(too hot); it tests SYS-3" in cli.findings("failed", *results)[0]
    results = junit(*((f'name="[TC-{number}] works"', "") for number in (1, 2, 10)))
    assert outcomes(cli, *results) == ([], {"verified": 3})


def test_a_failure_counts_wherever_it_stands(cli):
    cli.write(tests=CASES.format("Result", "Pass", "Fail", "Pass"))
    cli.init("system.csv", "tests.csv")
    junit(('name="TC-1"', ""), ('name="TC-2"', ""), ('name="TC-10"', SKIP), name="runs/linux.xml")
    junit(('name="TC-1"', "<error/>"), ('name="TC-10"', ""), ('name="unknown"', FAILURE), name="runs/windows.xml")
    assert outcomes(cli, "--results", "runs")[0] == [("failed", "TC-1"), ("failed", "TC-2"), ("failed", None)]


def test_a_requirement_is_verified_through_its_children(cli):
    cli.write(software="ID,Text,Parent\nSW-1,Sample.,SYS-1\nSW-2,Cut.,SYS-1;SYS-2\nSW-3,Write.,SYS-3\n")
    cli.write(tests="ID,Text,Verifies,Result\nT-1,Heat.,SW-1,Fail\nT-2,Open.,SW-2,Pass\nT-3,Fire.,SW-3,Skipped\n")
    cli.init("system.csv", "software.csv", "tests.csv")
    assert outcomes(cli)[1] == {"verified": 2, "failing": 2, "untested": 2}


def test_a_real_run_of_pytest(cli):
    tests = (
        'import pytest\n\n\nclass TestHeat:\n    @pytest.mark.parametrize("x", [1, "a.b/c"])\n'
        "    def test_holds(self, x):\n"
        "        # @llr SYS-1\n        assert x\n\n\nclass TestDoor:\n    def test_holds(self):\n        # @llr SYS-2\n"
        "        assert not helper()\n\n\n@pytest.mark.skip\ndef test_logs():\n    # @llr SYS-3\n    pass\n\n\n"
        "def test_left_out():\n    # @llr SYS-3\n    pass\n\n\ndef helper():\n    return 1\n"
    )
    write_code({"tests/test_kiln.py": tests})
    options = ["-k", "not left_out", "--junitxml=../junit.xml", "-p", "no:cacheprovider", "--disable-plugin-autoload"]
    subprocess.run([sys.executable, "-B", "-m", "pytest", *options], cwd="repo", capture_output=True, check=False)
    cli.init("system.csv", "repo")
    found, verified = outcomes(cli, "--results", "junit.xml")
    assert [(kind, id_.partition("::")[2]) for kind, id_ in found] == [
        *(("failed", "TestDoor.test_holds"), ("skipped", "test_logs"), ("not-run", "test_left_out"))
    ]
    assert verified == {"verified": 1, "failing": 1, "untested": 1}


def three(template, *names):
    """Three tests, with a marker for each requirement."""
    return "\n".join(f"// @llr SYS-{at}\n{template.replace('NAME', name)}\n" for at, name in enumerate(names, start=1))


NAMES = ("heats", "heatsUp", "logs")
JAVA = {
    "src/test/java/kiln/KilnTest.java": f"package kiln;\nclass KilnTest {{\n{three('@Test void NAME() {}', *NAMES)}}}"
}
SCRIPT = {
    "test/kiln.test.js": f"describe('the kiln', () =>"
    f" {{\n{three('it(`NAME`, () => {});', 'heats', 'heats up', 'logs')}}});"
}
RUNNERS = {
    "Maven": (JAVA, 'classname="kiln.KilnTest" name="{}"', ("heats", "heatsUp(int)[2]")),
    "Gradle": (JAVA, 'classname="kiln.KilnTest" name="{}()"', ("heats", "heatsUp")),
    "nextest": (
        {
            "kiln/src/heat/mod.rs": f"#[cfg(test)]\n"
            f"mod tests {{\n{three('#[test] fn NAME() {}', 'heats', 'heats_up', 'logs')}}}"
        },
        'classname="kiln" name="heat::tests::{}"',
        ("heats", "heats_up"),
    ),
    "gotestsum": (
        {"heat/kiln_test.go": f"package heat\n{three('func TestNAME(t *testing.T) {}', 'Heats', 'HeatsUp', 'Logs')}"},
        'classname="example.org/kiln/heat" name="{}"',
        ("TestHeats", "TestHeatsUp/at_night"),
    ),
    "GoogleTest": (
        {"test/kiln_test.cpp": three("TEST_P(Kiln, NAME) {}", *NAMES)},
        'classname="All/Kiln" status="run" name="{}/0"',
        ("heats", "heatsUp"),
    ),
    "CTest": (
        {"test/kiln_test.cpp": three("TEST(Kiln, NAME) {}", *NAMES)},
        'classname="Kiln.{0}" name="Kiln.{0}"',
        NAMES,
    ),
    "dotnet": (
        {
            "Kiln.Tests/HeatTests.cs": "namespace Kiln.Tests { class HeatTests {\n"
            + three("[Fact] void NAME() {}", *NAMES)
            + "} }"
        },
        'classname="Kiln.Tests.HeatTests" name="{}"',
        ("heats", "heatsUp(degrees: 1.5)"),
    ),
    "Jest": (SCRIPT, 'classname="the kiln {0}" name="the kiln {0}"', ("heats", "heats up")),
    "Vitest": (SCRIPT, 'classname="test/kiln.test.js" name="the kiln &gt; {}"', ("heats", "heats up")),
    "Mocha": (SCRIPT, 'classname="{0}" name="the kiln {0}"', ("heats", "heats up")),
}


@pytest.mark.parametrize("unit", ["function", "file"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_each_runners_names_for_tests(cli, runner, unit):
    files, about, names = RUNNERS[runner]
    write_code(files)
    cli.init("system.csv", "repo", "--unit", unit)
    results = junit((about.format(names[0]), ""), (about.format(names[1]), FAILURE))
    if unit == "file":
        assert outcomes(cli, *results) == ([("failed", *files)], {"failing": 3})
    else:
        failed, never_run = cli.findings(None, *results)
        assert (failed[:6], failed[-5:], never_run[:7], never_run[-5:]) == ("failed", "SYS-2", "not-run", "SYS-3")


def test_a_result_that_fits_two_tests_counts_for_neither(cli):
    write_code(
        {f"tests/{name}/test_a.py": "def test_it():\n    # @llr SYS-1, SYS-2, SYS-3\n    pass\n" for name in "xy"}
    )
    cli.init("system.csv", "repo")
    found, verified = outcomes(cli, *junit(('classname="test_a" name="test_it"', "")))
    assert ([kind for kind, _ in found], verified) == (["unread", "not-run", "not-run"], {"untested": 3})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html/>", "is not JUnit XML"),
        ("<testsuite><testcase", "not valid XML"),
        ("", "not valid XML"),
        (None, "no such file"),
    ],
)
def test_a_file_that_holds_no_results_is_refused(cli, content, message):
    cli.init("system.csv", "software.csv")
    if content is not None:
        Path("junit.xml").write_text(content)
    assert message in cli.refused("check", "--results", "junit.xml")


def test_a_suspect_link_verifies_nothing(cli):
    system = "ID,Text\nSYS-1,The kiln shall stop within 40 ms.\nSYS-2,The door shall lock.\n"
    software = "ID,Text,Parent\nSW-1,Cut the heater.,SYS-1\nSW-2,Engage the bolt at 60 degrees.,SYS-2\n"
    tests = "ID,Text,Verifies,Result\nTC-1,Trip it.,SW-1,Pass\nTC-2,Pull the door.,SW-2,Pass\n"
    cli.write(system=system, software=software, tests=tests)
    cli.init("system.csv", "software.csv", "tests.csv")
    assert outcomes(cli)[1] == {"verified": 4}
    cli.write(system=system.replace("40", "30"), software=software.replace("60", "50"))
    assert outcomes(cli)[1] == {"verified": 1, "untested": 3}
    cli.run("report", "-o", "report.xlsx")
    details = {row[1]: row[7] for row in openpyxl.load_workbook("report.xlsx")["Verification"].values}
    assert details["SYS-1"].endswith("its link to SW-1 is suspect")
    assert details["SW-2"].startswith("The link is suspect.")
    cli.write(tests=tests.replace("SW-2,Pass", "SW-2,Fail"))
    assert outcomes(cli)[1] == {"verified": 1, "untested": 1, "failing": 2}


def test_a_baseline_written_without_results_keeps_the_known_failures(cli):
    cli.write(tests=CASES.format("Owner", "a", "b", "c"))
    cli.init("system.csv", "tests.csv")
    results = junit(('name="test_tc_1"', FAILURE), ('name="test_tc_2"', ""), ('name="test_tc_10"', ""))
    cli.run("check", *results, "--write-baseline")
    cli.run("check", "--write-baseline")
    assert cli.check(*results)["in_baseline"] == 1
