"""What `check` gives to a CI server, a pull request and a commit hook."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from lxml import etree
from markdown_it import MarkdownIt

from tracedata.formats.junit import read_results

pytestmark = pytest.mark.usefixtures("plant")


def test_junit_fails_for_a_finding_and_skips_a_known_gap(tracefit, refused, edit):
    tracefit("check", "--junit", "out/check.xml")
    assert {one.outcome for one in read_results(Path("out/check.xml"))} == {"passed"}
    edit("system.csv", "SYS-3,", "SYS-4,The valve shall close.\nSYS-3,")
    tracefit("check", "--write-baseline")
    edit("software.csv", "bell", "horn & ]]> \x01")
    tracefit("check", "--junit", "out/check.xml", expect=1)
    root = etree.parse("out/check.xml").getroot()
    assert (root.get("failures"), root.get("skipped")) == ("1", "1")
    (failure,) = root.iter("failure")
    assert failure.getparent().attrib == {"classname": "tracefit.suspect", "name": "SYS-2 -> SW-2 (software)"}
    assert "[-bell-]{+horn & ]]>" in failure.text
    assert "input files" in refused("check", "--junit", "system.csv")
    assert "its own file" in refused("check", "--junit", "a", "--markdown", "a")


def test_the_summary_keeps_users_text_as_text_and_fits_a_comment(tracefit, write, software, edit):
    tracefit("check", "--markdown", "summary.md")
    assert Path("summary.md").read_text() == "## tracefit check passed\n\n3 links. Findings: none.\n"
    write("software.csv", software | {f"SW-{at}": (f"Do thing {at}.", "") for at in range(5, 3000)})
    edit("software.csv", "bell", "``` @team ![a](b) <img>")
    tracefit("check", "--markdown", "summary.md", expect=1)
    summary = Path("summary.md").read_text()
    assert len(summary) < 65_536
    assert re.search(r"1 suspect, 2995 orphan.*@team.*and \d+ more", summary, re.DOTALL)
    assert "@team" not in re.sub("<pre>.*?</pre>", "", MarkdownIt().render(summary), flags=re.DOTALL)


def test_the_hook_stops_a_commit_with_a_finding(root, git, edit, command, monkeypatch):
    (hook,) = yaml.safe_load((root / ".pre-commit-hooks.yaml").read_text())
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
    monkeypatch.setenv("PATH", f"{Path(command).parent}{os.pathsep}{os.environ['PATH']}")
    git("init")
    Path(".git/hooks/pre-commit").write_text(f"#!/bin/sh\nexec {hook['entry']}\n")
    Path(".git/hooks/pre-commit").chmod(0o755)
    git("add", ".")
    git("commit", "-m", "start")
    edit("software.csv", "bell", "horn")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        git("commit", "-am", "reword")
    assert "1 suspect" in refusal.value.stderr


def test_the_documented_jobs_write_what_they_keep(root, tracefit, edit):
    edit("software.csv", "bell", "horn")
    blocks = re.findall("```yaml\n(.*?)```", (root / "docs" / "checking.md").read_text(), re.DOTALL)
    documents = [yaml.safe_load(block) for block in blocks]
    (github,) = (one["jobs"]["trace"] for one in documents if "jobs" in one)
    (gitlab,) = (one["trace"] for one in documents if "trace" in one)
    kept_by_github = github["steps"][-1]["with"]["path"].split()
    kept_by_gitlab = [*gitlab["artifacts"]["paths"], gitlab["artifacts"]["reports"]["junit"]]
    for lines, kept in (
        ([one.get("run", "") for one in github["steps"]], kept_by_github),
        (gitlab["script"], kept_by_gitlab),
    ):
        assert any("#subdirectory=light" in line for line in lines)
        for _, *arguments in (shlex.split(line) for line in lines if line.startswith("tracefit ")):
            tracefit(*arguments, expect=int(arguments[0] == "check"))
        for name in kept:
            Path(name).unlink()
