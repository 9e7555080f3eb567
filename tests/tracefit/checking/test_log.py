"""The decision log, and what `check` makes of it."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from tracedata.decisions.log import Decision, DecisionLog
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project

GAPS = {("uncovered", "S2", None), ("orphan", None, "T2"), ("orphan", None, "T3")}
LOG = Path("decisions.jsonl")


def test_only_links_and_rationales_close_gaps(here, tracefit, findings, decide, tiny_encoder):
    tracefit("suggest", "--encoder", tiny_encoder, "-o", "out.csv")
    decide("defer", "S2", "T2")
    decide("reject", "S2", "T3")
    before = {path: path.read_bytes() for path in here.iterdir()}
    assert findings() == GAPS
    assert {path: path.read_bytes() for path in here.iterdir()} == before
    decide("accept", "S2", "T2")
    with pytest.raises(UserError, match="needs a rationale"):
        decide("no-parent", target="T3")
    decide("no-parent", target="T3", rationale="Derived.")
    assert findings() == set()
    known = load_project("tracefit.toml").known
    assert (known.pairs.tolist(), known.is_link.tolist()) == ([[0, 0], [1, 1], [1, 2]], [True, True, False])
    tracefit("suggest", "--encoder", tiny_encoder, "--all", "-o", "out.csv")
    assert [line[:5] for line in Path("out.csv").read_text().splitlines()[1:]] == ["S1,T2", "S2,T1"]


def test_a_change_reopens_what_was_decided_on_it(here, findings, decide, edit, states):
    decide("accept", "S2", "T2")
    decide("reject", "S1", "T2")
    decide("no-parent", target="T3", rationale="Derived.")
    edit("system.csv", "The pump shall stop.", '"The  pump\nshall stop. "')
    assert findings() == set()
    edit("system.csv", "S1,Stop", "S1,Halt")
    edit("software.csv", "logs", "drops")
    assert findings() == {("suspect", "S1", "T1"), ("orphan", None, "T3")}
    assert states() == {("S1", "T1"): "suspect", ("S1", "T2"): "reopened", ("S2", "T2"): "accepted"}
    decide("defer", "S1", "T1")
    assert ("suspect", "S1", "T1") in findings()
    decide("accept", "S1", "T1", who="second")
    edit("software.csv", "T2,Sound the alarm bell.,\n", "")
    gaps = {("orphan", None, "T3"), ("uncovered", "S2", None), ("lost", "S1", "T2")}
    assert findings() == gaps | {("dangling", "S2", "T2")}
    decide("reject", "S2", "T2")
    assert findings() == gaps


def test_init_again_records_new_links_and_clears_no_suspicion(here, tracefit, refused, findings, edit):
    edit("software.csv", "bell.,", "bell.,S2 S9")
    edit("software.csv", "Cut", "Start")
    assert "1 imported link cannot turn suspect" in tracefit("check", expect=1).stdout
    assert "--force" in refused("init", "system.csv", "software.csv")
    tracefit("init", "system.csv", "software.csv", "--force")
    edit("software.csv", "bell", "horn")
    assert findings() - GAPS == {("suspect", "S1", "T1"), ("suspect", "S2", "T2"), ("dangling", "S9", "T2")}


def test_disagreement_stays_until_someone_settles_it_and_undo_brings_it_back(here, findings, decide, undo, states):
    decide("reject", "S2", "T2")
    decide("accept", "S2", "T2")
    assert states()["S2", "T2"] == "accepted"
    decide("reject", "S2", "T2", who="second")
    assert findings() == GAPS | {("disputed", "S2", "T2")}
    decide("accept", "S2", "T2", who="third")
    assert states()["S2", "T2"] == "accepted"
    undo("third")
    assert states()["S2", "T2"] == "disputed"
    undo()
    expected, lines = states(), LOG.read_text().splitlines(keepends=True)
    assert expected["S2", "T2"] == "rejected"
    for seed in range(10):
        LOG.write_text("".join(random.Random(seed).sample(lines * 2, 2 * len(lines))))
        assert states() == expected


def test_a_baseline_excuses_known_gaps_and_no_later_change(here, tracefit, refused, findings, edit):
    edit("software.csv", "Cut", "Start")
    tracefit("check", "--write-baseline")
    assert findings() == set()
    edit("software.csv", "Start", "Reverse")
    edit("system.csv", "S2,", "S3,,Vent.\nS2,")
    assert findings() == {("suspect", "S1", "T1"), ("uncovered", "S3", None)}
    assert "not written by tracefit" in refused("check", "--write-baseline", "--baseline", "system.csv")


def test_two_branches_merge_without_conflict(here, git, decide, findings):
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "start")
    for branch, answers in (("one", ("accept", "accept")), ("two", ("accept", "reject"))):
        git("checkout", "-b", branch, "main")
        for action, target in zip(answers, ("T2", "T3"), strict=True):
            decide(action, "S2", target, who=branch)
        git("add", ".")
        git("commit", "-m", branch)
    git("merge", "one", "-m", "merge")
    assert findings() == {("disputed", "S2", "T3"), ("orphan", None, "T3")}


def test_a_line_torn_anywhere_loses_nothing_else(here, decide, tracefit, refused, states):
    decide("accept", "S2", "T2", rationale='Größe "}')
    whole, log = LOG.read_bytes(), DecisionLog(here)
    kept, last = log.read()
    start = whole.index(b"\n") + 1
    for end in range(start + 1, len(whole) - 1):
        LOG.write_bytes(whole[:end] + b"\n" + whole[start:])
        assert (DecisionLog(here).read(), end) == ([kept, last], end)
    LOG.write_bytes(whole[:-20])
    log.append([last])
    assert "line 2: cut short" in tracefit("check", expect=1).stderr
    assert states()["S2", "T2"] == "accepted"
    for line, message in ((b"<<<<<<< ours\n", "line 3 is not a decision"), (b'{"format":3,"x":1}\n', "newer tracefit")):
        LOG.write_bytes(whole + line)
        assert message in refused("check")


def test_what_two_writers_confirmed_survives_their_death(here):
    code = (
        "import sys; from pathlib import Path; from tracedata.decisions.log import *\n"
        "while True:\n"
        "    one = Decision(who=sys.argv[1], action='accept', source='S2', target='T2', rationale='x' * 9000)\n"
        "    DecisionLog(Path()).append([one]); print(one.id, flush=True)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, who], stdout=subprocess.PIPE, text=True) for who in "ab"]
    confirmed = {writer.stdout.readline().strip() for _ in range(100) for writer in writers}
    for writer in writers:
        writer.kill()
    confirmed |= {id_ for writer in writers for id_ in writer.communicate()[0].split()}
    assert len(confirmed) >= 200
    assert confirmed <= {one.id for one in DecisionLog(here).read()}


def test_a_log_that_stays_open_reads_as_a_new_one_does(tmp_path):
    log, path = DecisionLog(tmp_path), tmp_path / "decisions.jsonl"
    one, two, three = (
        Decision(who="first", action="accept", source="S", target=target).model_dump_json() + "\n" for target in "ABC"
    )
    for content in (one, one + two + one, one + two + one + three[:40], one + two + one + three, three + two, ""):
        path.write_text(content)
        anew = DecisionLog(tmp_path)
        assert (log.read(), log.torn) == (anew.read(), anew.torn)
    path.write_text(one)
    log.read()
    path.write_text(one + two + "<<<<<<< HEAD\n")
    with pytest.raises(UserError, match="line 3"):
        log.read()
    path.write_text(one)
    assert len(log.read()) == 1
