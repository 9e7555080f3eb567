"""The wording that decisions saw, and how it differs from today's."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracedata.decisions.changes import changes
from tracedata.decisions.difference import as_marked_text, difference
from tracefit.matrix.check.result import check

STORE = Path("wordings.jsonl")


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("Stop, then wait.", "Stop then wait.", "Stop [-,-] then wait."),
        ("level ≤ 5 m", "level ≥ 5\nm", "level [-≤-]{+≥+} 5 m"),
        ("shall stop", "shall not stop", "shall {+not+} stop"),
        ("a " * 30 + "b", "a " * 30 + "c", "a " * 8 + "… " + "a " * 8 + "[-b-]{+c+}"),
    ],
)
def test_a_small_change_looks_small(before, after, marked):
    assert as_marked_text(difference(before, after)) == marked


def test_a_removed_word_stays_apart_from_the_one_before():
    assert [text for _, text in difference("If so then stop", "If so, stop")] == ["If so", " then ", ", ", "stop"]


@given(*[st.text("ab ,\n", max_size=30).filter(str.strip)] * 2)
def test_the_pieces_make_up_both_texts(before, after):
    pieces = difference(before, after)
    assert "".join(text for kind, text in pieces if kind != "removed") == after
    assert "".join("".join(text.split()) for kind, text in pieces if kind != "added") == "".join(before.split())


def test_a_suspect_link_is_compared_with_what_its_decision_saw(plant, tracefit, edit, matrix):
    edit("software.csv", "bell", "horn")
    tracefit("init")
    edit("software.csv", "motor fault", "pump fault")
    own = matrix()
    decision = own.outdated(own.pair("SYS-2", "SW-2"))
    (change,) = changes(own, decision)
    assert decision.rationale == "The bell is the alarm."
    assert str(change) == "SW-2: The controller shall ring the [-bell-]{+horn+} on a [-motor-]{+pump+} fault."


def test_nothing_is_stored_twice_and_the_log_holds_no_text(plant, tracefit, decide):
    before = STORE.read_bytes()
    tracefit("init")
    decide("accept", "SYS-2", "SW-2", who="second")
    assert STORE.read_bytes() == before
    assert "shall" not in Path("decisions.jsonl").read_text()


def test_the_wordings_of_two_branches_merge(plant, git, tracefit, edit, decide):
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "start")
    for branch, name, old, ends in (
        ("one", "software.csv", "bell", ("SYS-2", "SW-2")),
        ("two", "system.csv", "fill", ("SYS-3", "SW-3")),
    ):
        git("checkout", "-b", branch, "main")
        edit(name, old, f"{old} {branch}")
        tracefit("init")
        decide("accept", *ends)
        git("commit", "-am", branch)
    git("merge", "one", "-m", "merge")
    assert check().ok
    edit("software.csv", " one", "")
    edit("system.csv", " two", "")
    assert [f"[-{word}-]" in one.changes[0] for word, one in zip(("one", "two"), check().findings, strict=True)] == [
        True
    ] * 2


@pytest.mark.parametrize("case", ["kept", "ignored", "ignored before git init", "outside"])
def test_git_ignores_the_wordings_if_it_does_not_keep_the_exports(tmp_path, monkeypatch, tracefit, write, git, case):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    write("system.csv", {"S1": "The pump shall stop."})
    write(export := "../software.csv" if case == "outside" else "software.csv", {"T1": ("A secret.", "S1")})
    Path(".gitignore").write_text("soft*.csv\nother/wordings.jsonl" if "ignored" in case else "*.log")
    if case != "ignored before git init":
        git("init")
    tracefit("init", "system.csv", export)
    git("init")
    git("add", ".")
    assert "secret" in STORE.read_text()
    assert (STORE.name in git("ls-files"), "decisions.jsonl" in git("ls-files")) == (case == "kept", True)


def test_acknowledging_keeps_the_wordings_out_of_git_too(plant, tracefit, git, edit):
    git("init")
    Path(".gitignore").write_text("*.csv\n")
    edit("software.csv", "SW-2,The controller shall ring the bell on a motor fault.,\n", "")
    tracefit("acknowledge", "--all")
    assert git("check-ignore", STORE.name)


def test_a_store_that_git_tracks_already_is_pointed_out(plant, tracefit, git):
    git("init")
    git("add", STORE.name)
    Path(".gitignore").write_text("*.csv\n")
    assert "git rm --cached wordings.jsonl" in tracefit("init").stderr


def test_a_damaged_or_newer_store_is_refused_in_one_line(plant, refused, edit):
    edit("software.csv", "bell", "horn")
    whole = STORE.read_text()
    for line, message in (("=======\n", "is not a wording"), ('{"format":2}\n', "newer tracefit")):
        STORE.write_text(whole + line)
        assert message in refused("check")
