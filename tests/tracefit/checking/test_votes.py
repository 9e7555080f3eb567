"""No decision loses, hides or overrules another unseen."""

import csv
from pathlib import Path

import pytest

from tracedata.decisions.changes import why_in_doubt
from tracedata.support.errors import UserError
from tracefit.matrix.check.result import check

pytestmark = pytest.mark.usefixtures("plant")
BELL, IMPORTED = ("SYS-2", "SW-2"), ("SYS-1", "SW-1")


def voters(matrix, ends):
    return [(one.who, one.action, one.rationale) for one in matrix.votes(matrix.pair(*ends))]


def test_the_last_of_ones_own_answers_counts_and_all_are_in_the_history(decide, undo, matrix, states):
    decide("reject", *BELL)
    decide("accept", *BELL)
    decide("reject", *BELL)
    undo()
    assert states()[BELL] == "accepted"
    assert [(one.decision.action, one.fate) for one in matrix().history(BELL)] == [
        ("accept", "replaced"),
        ("reject", "replaced"),
        ("accept", "stands"),
        ("reject", "undone"),
    ]


@pytest.mark.parametrize("who", ["first", "second", "third"])
def test_deferring_a_dispute_withdraws_no_vote(decide, matrix, states, who):
    decide("reject", *BELL, who="second", rationale="Too quiet.")
    decide("defer", *BELL, who=who)
    own = matrix()
    assert (states()[BELL], [one.who for one in own.deferred[own.pair(*BELL)]]) == ("disputed", [who])
    assert why_in_doubt(own, own.pair(*BELL)) == "first accepts (The bell is the alarm.), second rejects (Too quiet.)"


def test_a_deferral_marks_a_suspect_or_imported_link_and_revives_no_rejected_one(decide, edit, matrix, states):
    edit("software.csv", "bell", "horn")
    before = states()
    for ends in (marked := [BELL, IMPORTED, ("SYS-1", "SW-4")]):
        decide("defer", *ends)
    assert states() == before
    assert set(map(matrix().ends, matrix().deferred)) == set(marked)
    decide("accept", *BELL, who="second")
    assert BELL not in map(matrix().ends, matrix().deferred)


def test_a_decision_made_on_a_stale_view_overrules_nothing_unseen(decide, edit, matrix, states):
    seen = matrix().seen(BELL)
    rejection = decide("reject", *BELL, who="second")
    assert [one.id for one in matrix().unseen(BELL, seen, "third")] == [rejection.id]
    decide("accept", *BELL, who="third", seen=seen)
    assert states()[BELL] == "disputed"
    decide("accept", *BELL, who="third", seen=matrix().seen(BELL))
    assert states()[BELL] == "accepted"


def test_accepting_again_keeps_ones_own_rationale(decide, edit, matrix):
    decide("accept", *BELL)
    edit("software.csv", "bell", "horn")
    decide("accept", *BELL)
    assert voters(matrix(), BELL) == [("first", "accept", "The bell is the alarm.")]
    decide("reject", *BELL)
    assert voters(matrix(), BELL) == [("first", "reject", None)]


def test_neither_a_second_approver_nor_settling_a_dispute_hides_the_first(decide, matrix):
    decide("accept", *BELL, who="second", rationale="Agreed.")
    decide("reject", *BELL, who="third")
    decide("accept", *BELL, who="fourth")
    own = matrix()
    assert [one.who for one in own.approvals(own.pair(*BELL))] == ["first", "second", "fourth"]
    assert own.approvals(own.pair(*IMPORTED)) == []


def test_an_export_names_every_approver_and_no_importer(tracefit, decide):
    decide("accept", *BELL, who="second", rationale="Agreed.")
    tracefit("export", "--with-imported", "-o", "links.csv")
    imported, bell, _ = csv.DictReader(Path("links.csv").read_text("utf-8-sig").splitlines())
    assert (imported["who"], bell["who"]) == ("", "first; second")
    assert bell["rationale"] == "first: The bell is the alarm.; second: Agreed."


def test_withdrawing_the_acceptance_of_a_changed_import_makes_it_suspect_again(decide, edit, states):
    edit("software.csv", "2 s", "5 s")
    decide("accept", *IMPORTED)
    decide("withdraw", *IMPORTED)
    assert states()[IMPORTED] == "suspect"
    with pytest.raises(UserError, match="nothing to withdraw"):
        decide("withdraw", *BELL, who="second")


def test_a_rationale_that_contradicts_a_link_is_a_finding_until_it_is_withdrawn(decide, undo, findings):
    decide("accept", "SYS-3", "SW-4")
    decide("no-child", "SYS-1", rationale="Hardware.")
    assert findings() == {("contradiction", "SYS-3", "SW-4"), ("contradiction", *IMPORTED)}
    decide("withdraw", target="SW-4", who="second")
    decide("withdraw", "SYS-1")
    assert findings() == set()
    undo("second")
    assert findings() == {("contradiction", "SYS-3", "SW-4")}


def test_lapses_are_said_until_they_are_answered(tracefit, decide, edit):
    decide("defer", "SYS-2", "SW-4")
    edit("software.csv", "flash", "main")
    assert sorted(one.action for one in check().lapses) == ["defer", "no-parent", "reject"]
    said = tracefit("check", expect=1).stdout
    assert "(lapsed)   SYS-1 -> SW-4: SW-4 changed after first rejected it on" in said
    assert "each start in [-flash-]{+main+} memory" in said
    decide("reject", "SYS-1", "SW-4", who="second")
    decide("defer", "SYS-2", "SW-4", who="second")
    decide("no-parent", target="SW-4")
    assert (check().lapses, check().ok) == ([], True)
