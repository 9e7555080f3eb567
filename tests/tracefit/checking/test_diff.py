"""What `diff` says of two exports, and of git revisions."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("plant")
REVISION = {
    ("reworded", "SW-2", "SW-2", "SYS-2 accepted"),
    ("renamed", "SW-1", "R-1", "SYS-1 imported"),
    ("removed", "SW-3", None, "SYS-3 accepted"),
    ("added", None, "SW-5", ""),
}


@pytest.fixture
def revise(write, software):
    def run(name):
        rows = {"R-1": software["SW-1"], "SW-2": (software["SW-2"][0].replace("bell", "horn"), "")}
        write(name, rows | {"SW-4": software["SW-4"], "SW-5": ("Kick the watchdog.", "")})

    return run


@pytest.fixture
def diff(tracefit):
    def run(*arguments):
        changes = json.loads(tracefit("diff", *arguments, "--json").stdout)["changes"]
        reached = (", ".join(f"{link['source']} {link['status']}" for link in one["links"]) for one in changes)
        return {(one["kind"], one["old_id"], one["new_id"], own) for one, own in zip(changes, reached, strict=True)}

    return run


def test_two_exports_with_the_links_that_the_project_has_on_them(plant, tracefit, revise, diff, edit):
    revise("next.csv")
    before = {path: path.read_bytes() for path in plant.iterdir()}
    assert diff("software.csv", "next.csv") == REVISION
    said = tracefit("diff", "software.csv", "next.csv").stdout
    assert "ring the [-bell-]{+horn+} on" in said
    assert said.endswith("1 renamed, 1 reworded, 0 with other attributes, 1 unchanged. This reaches 3 links.\n")
    edit("next.csv", "2 s", "5 s")
    assert "1 renamed (1 of them reworded too), 1 reworded" in tracefit("diff", "software.csv", "next.csv").stdout
    revise("next.csv")
    assert diff("next.csv", "next.csv") == set()
    assert {path: path.read_bytes() for path in plant.iterdir()} == before


def test_git_revisions_leave_the_repository_as_it_is(git, revise, diff, refused, monkeypatch):
    git("init")
    git("add", ".")
    git("commit", "-m", "start")
    revise("software.csv")
    status = git("status", "--porcelain")
    now = {
        (*one[:3], one[3].replace("2 accepted", "2 suspect").replace("3 accepted", "3 dangling")) for one in REVISION
    }
    assert diff("HEAD") == diff("HEAD:software.csv", "software.csv") == now
    assert git("status", "--porcelain") == status
    git("commit", "-am", "revise")
    assert diff("HEAD~1", "HEAD") == now
    assert "no file, folder or git revision" in refused("diff", "v9", "HEAD")
    assert "not in the git revision" in refused("diff", "HEAD:other.csv", "software.csv")
    assert "Name two exports" in refused("diff", "HEAD", "software.csv")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert diff("HEAD~1", "--project", "..") == now


def test_a_changed_attribute_a_moved_link_and_a_split(tracefit, write, software):
    rows = {id_: (*row, "Draft") for id_, row in software.items()}
    write("old.csv", rows, ("Parent", "Status"))
    rows["SW-1"] = (rows["SW-1"][0], "SYS-2", "Approved")
    rows["SW-3"] = ("The display shall draw the level as a bar.", "", "Draft")
    rows["SW-8"] = ("The display shall print the volume in litres.", "", "Draft")
    write("new.csv", rows, ("Parent", "Status"))
    said = " ".join(tracefit("diff", "old.csv", "new.csv").stdout.split())
    for part in (
        "Status went from 'Draft' to 'Approved'",
        "merged from SW-3",
        "linked SYS-2 -> SW-1 (imported) unlinked SYS-1",
    ):
        assert part in said


def test_the_two_exports_of_cfe(tracefit, shared, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    exports = (shared / "formats" / "csv" / name for name in ("jira_cfe_2020.csv", "jira_cfe.csv"))
    counts = json.loads(tracefit("diff", *exports, "--json").stdout)["counts"]
    assert (counts["added"] + counts["renamed"], counts["removed"] + counts["renamed"]) == (21, 7)
    assert counts["reworded"] == 45
