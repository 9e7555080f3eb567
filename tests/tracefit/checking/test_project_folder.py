"""Finding a saved project, and saying what is wrong with its file."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("plant")


def test_init_takes_a_project_in_another_folder(plant, tracefit, refused, edit, findings, monkeypatch):
    edit("software.csv", "SW-2", "SRS-2")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert f"{plant} has one" in refused("check")
    tracefit("init", "..", "--accept-renames")
    assert (findings(".."), list(Path().iterdir())) == (set(), [])


@pytest.mark.parametrize("table", ["", "[settled]", "[fields]"])
def test_a_setting_at_the_end_of_the_file_is_sent_to_the_top(refused, table):
    with Path("tracefit.toml").open("a") as file:
        file.write(f'{table}\nsuspect_attributes = ["Safety"]\n')
    assert "'suspect_attributes' stands below a [table]" in refused("check")


def test_a_moved_export_is_to_be_changed_in_the_project_file(refused):
    Path("software.csv").rename("software-b.csv")
    assert "change it in tracefit.toml" in refused("check")


def test_a_link_to_an_old_id_names_the_new_one(tracefit, edit):
    edit("system.csv", "SYS-1", "TOP-1")
    for _ in ("before the rename is recorded", "and after"):
        assert "(software.csv row 2); SYS-1 is now TOP-1" in tracefit("check", expect=1).stdout
        tracefit("init", "--accept-renames")


def test_diff_is_silent_about_what_was_settled(tracefit, edit):
    edit("software.csv", "SW-4,", ",The controller shall keep a diary.,\nSW-4,")
    assert "unread: " in tracefit("diff", "software.csv", "software.csv").stderr
    (unread,) = json.loads(tracefit("inspect", "--json").stdout)["unread"]
    with Path("tracefit.toml").open("a") as file:
        file.write(f'[settled]\n{unread["key"]} = "A joke."\n')
    assert not tracefit("diff", "software.csv", "software.csv").stderr


def test_git_is_offered_no_lock_file(git, tracefit):
    git("init")
    tracefit("init")
    assert ".lock" not in git("status", "--short")
