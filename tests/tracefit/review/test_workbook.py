"""The queue as a workbook, and its answers."""

import shutil
from pathlib import Path

import openpyxl
import pytest


class Workbook:
    def __init__(self, path, tracefit):
        self.path, self.tracefit = path, tracefit

    def rows(self, rich_text=False):
        sheet = openpyxl.load_workbook(self.path, rich_text=rich_text).active
        assert not [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
        names, *rows = sheet.iter_rows(values_only=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def row(self, source, target, **options):
        return next(row for row in self.rows(**options) if (row["source_id"], row["target_id"]) == (source, target))

    def fill(self, source, target, **values):
        at, book = self.rows().index(self.row(source, target)), openpyxl.load_workbook(self.path)
        names = [cell.value for cell in book.active[1]]
        for name, value in values.items():
            book.active.cell(at + 2, names.index(name) + 1).value = value
        book.save(self.path)
        return self

    def hand_in(self, who="first"):
        return self.tracefit("review", "--import", self.path, "--reviewer", who).stderr


@pytest.fixture
def export(tracefit, tiny_encoder):
    def run(*options):
        path = Path(f"queue{len(list(Path().glob('*.xlsx')))}.xlsx")
        workbook = Workbook(path, tracefit)
        workbook.said = tracefit("review", "--encoder", tiny_encoder, "--export", path, *options).stderr
        return workbook

    return run


def test_answers_come_back_once(here, export, refused, findings, decide, state):
    queue = export("--rows", "9")
    assert queue.row("S1", "T3")["target_text"] == "=1+1 logs the time."
    queue.fill("S2", "T2", answer="maybe").fill("S1", "T3", answer="no parent", rationale="Derived.")
    assert "'maybe' is no answer" in refused("review", "--import", queue.path)
    assert len(findings()) == 3
    queue.fill("S2", "T2", answer="Accept").hand_in()
    assert findings() == set()
    decide("reject", "S2", "T2")
    assert "Recorded 0 answers. 2 were on record already." in queue.hand_in()
    assert state("S2", "T2") == "rejected"
    assert "may hold answers" in refused("review", "--export", queue.path)


@pytest.mark.parametrize("kept_in", ["one workbook", "three workbooks", "own tables"])
def test_accept_reject_accept_ends_accepted(here, export, state, tracefit, kept_in):
    queues = [export()] * 3 if kept_in == "one workbook" else [export() for _ in range(3)]
    for queue, answer in zip(queues, ("accept", "reject", "accept"), strict=True):
        if kept_in == "own tables":
            queue.path = Path("answers.csv")
            queue.path.write_text(f"source_id,target_id,answer\nS2,T2,{answer}\n")
        else:
            queue.fill("S2", "T2", answer=answer)
        assert "Recorded 1 answer." in queue.hand_in()
        assert state("S2", "T2") == f"{answer}ed"
    assert "Recorded 0 answers" in queues[-1].hand_in()


def test_a_workbook_settles_only_the_dispute_that_it_shows(here, export, decide, state):
    early, late = export(), export()
    early.fill("S2", "T2", answer="accept", rationale="It rings.").hand_in()
    decide("reject", "S2", "T2", who="second", rationale="Another bell.")
    assert "1 pair is disputed" in late.fill("S2", "T2", answer="accept").hand_in("third")
    early.hand_in()
    assert state("S2", "T2") == "disputed"
    queue = export()
    assert queue.rows()[0] == queue.row("S2", "T2")
    assert all(rationale in queue.rows()[0]["decisions"] for rationale in ("It rings.", "Another bell."))
    queue.fill("S2", "T2", answer="accept").hand_in()
    assert state("S2", "T2") == "accepted"


def test_a_table_of_ones_own_settles_a_dispute_only_if_it_was_saved_after_it(here, tracefit, decide, state):
    table = Workbook(Path("answers.csv"), tracefit)
    table.path.write_text("answer,source_id,target_id\naccept,S2,T2\n")
    table.hand_in()
    decide("reject", "S2", "T2", who="second")
    table.hand_in()
    assert state("S2", "T2") == "disputed"
    table.path.touch()
    table.hand_in()
    assert state("S2", "T2") == "accepted"


def test_an_answer_follows_a_corrected_id(here, export, matrix):
    export().fill("S2", "T2", answer="accept", target_id="T3").hand_in()
    (decision,) = matrix().decisions["S2", "T3"]
    assert (decision.action, decision.score) == ("accept", None)
    assert ("S2", "T2") not in matrix().decisions


def test_an_answer_follows_a_renamed_id_but_goes_to_no_twin_of_a_removed_one(here, export, edit, matrix):
    edit("software.csv", "T3,", "T4,Sound the alarm bell.,\nT3,")
    queue = export("--rows", "9").fill("S2", "T2", answer="accept").fill("S2", "T3", answer="reject")
    edit("software.csv", "T2,Sound the alarm bell.,\n", "")
    edit("software.csv", "T3,", "SW-3,")
    assert "T2 is not in the files" in queue.hand_in()
    assert [ends for ends in matrix().decisions if ends[0] == "S2"] == [("S2", "SW-3")]
    assert "Recorded 0 answers" in queue.hand_in()


def test_an_answer_to_an_older_text_is_not_taken(here, export, findings, edit):
    queue = export().fill("S2", "T2", answer="accept")
    edit("software.csv", "Sound", "Mute")
    assert "the text has changed since the workbook was written (T2)" in queue.hand_in()
    assert len(findings()) == 3


def test_a_workbook_of_format_1_is_still_checked_against_the_texts(here, tracefit, matrix, state, edit):
    rows = [f"accept,S2,{target},{' '.join(matrix().hashes(('S2', target)))}\n" for target in ("T2", "T3")]
    Path("old.csv").write_text("answer,source_id,target_id,hashes\n" + "".join(rows))
    edit("software.csv", "logs", "drops")
    assert "the text has changed" in Workbook(Path("old.csv"), tracefit).hand_in()
    assert (state("S2", "T2"), state("S2", "T3")) == ("accepted", None)


def test_a_suspect_link_shows_its_difference_and_can_be_deferred_or_confirmed(here, export, decide, edit, matrix):
    decide("accept", "S2", "T2", rationale="It rings.")
    edit("software.csv", "bell", "horn")
    queue = export()
    row = queue.rows(rich_text=True)[0]
    runs = [one for one in row["what_changed"] if not isinstance(one, str)]
    assert [one.text for one in runs if one.font.strike] == ["bell"]
    assert [one.text for one in runs if one.font.u] == ["horn"]
    assert row["decisions"].endswith(": It rings.")
    queue.fill("S2", "T2", answer="defer").hand_in()
    queue = export()
    assert queue.rows()[-1]["why"].startswith("suspect: T2 changed after first accepted it")
    assert "; deferred" in queue.rows()[-1]["why"]
    queue.fill("S2", "T2", answer="accept").hand_in()
    assert [(one.action, one.rationale) for one in matrix().decisions["S2", "T2"]] == [("accept", "It rings.")]


def test_rejecting_a_dangling_link_drops_it(here, export, edit, findings):
    edit("software.csv", "bell.,", "bell.,S9")
    assert ("dangling", "S9", "T2") in findings()
    export().fill("S9", "T2", answer="reject").hand_in()
    assert ("dangling", "S9", "T2") not in findings()


def test_it_is_sized_for_a_person_with_the_likeliest_first(long_project, export, refused, review):
    usual, larger = export(), export("--rows", "300")
    assert (len(usual.rows()), len(larger.rows())) == (200, 300)
    assert "--rows" in usual.said
    chances = [row["probability"] for row in larger.rows()]
    assert chances == sorted(chances, reverse=True)
    queue = (own := review()).queue(own.levels[0])
    asked_first = set(map(queue.matrix.ends, queue.ranking.candidates.pairs[queue.suggested[:50]].tolist()))
    assert asked_first <= {(row["source_id"], row["target_id"]) for row in usual.rows()}
    assert "--export" in refused("review", "--rows", "5")


def test_a_nearly_traced_project_is_asked_about_its_gaps_and_little_else(root, tmp_path, monkeypatch, export, findings):
    monkeypatch.chdir(shutil.copytree(root / "examples" / "level-crossing", tmp_path / "project"))
    Path("tracefit.toml").write_text(
        'format = 1\nlinks = ["links.csv"]\n'
        + "".join(f'[[levels]]\nname = "{name}"\nfiles = ["{name}.csv"]\n' for name in ("sources", "targets"))
    )
    rows, gaps = export().rows(), {source or target for _, source, target in findings()}
    assert len(gaps) == 5
    assert gaps <= {row[end] for row in rows for end in ("source_id", "target_id")}
    assert all(row["probability"] >= 0.1 or gaps & {row["source_id"], row["target_id"]} for row in rows)
    assert len(rows) < 100


def test_a_mention_comes_first_and_attributes_and_notes_have_columns(start, export):
    start(
        ["ID,Text,Safety level", "SYS-1,The pump shall stop.,SIL 2", "SYS-2,The alarm shall sound.,SIL 4"],
        ["ID,Text,Rationale", "SW-1,Stop the pump.,", "SW-3,Keep a record as SYS-2 asks.,For the audit."],
    )
    first = export().rows()[0]
    assert first["why"].startswith("mentioned: The text of SW-3 names SYS-2")
    assert (first["source (Safety level)"], first["target (notes)"]) == ("SIL 4", "For the audit.")


def test_code_and_tests_are_asked_about_as_code(code_project, export, findings):
    queue = export()
    row = queue.row("SYS-2", "pump.py::sound_alarm")
    assert row["target_text"] == "pump.py, line 6\ndef sound_alarm(bell):\n    bell.ring(times=3)"
    before = findings()
    for target in ("pump.py::stop_pump", "tests/test_pump.py::test_pump_stops"):
        queue.fill("SYS-1", target, answer="accept")
    queue.hand_in()
    assert before - findings() == {("uncovered", "SYS-1", None)}


def test_an_answer_that_fits_two_levels_must_name_one(code_project, tracefit, refused, findings):
    Path("answers.csv").write_text("source_id,target_id,answer,rationale\nSYS-1,,no child,Tested on the rig.\n")
    assert "fits the levels 'src' and 'src-tests'" in refused("review", "--import", "answers.csv")
    rows = "SYS-1,,no child,Tested on the rig.,src-tests\nSYS-1,pump.py::stop,accept,,\n"
    Path("answers.csv").write_text(f"source_id,target_id,answer,rationale,level\n{rows}")
    assert "'src-tests' is not under review" in tracefit("review", "#src", "--import", "answers.csv").stderr
    assert "row 3: pump.py::stop is not in the files" in tracefit("review", "--import", "answers.csv").stderr
    assert ("uncovered", "SYS-1", None) not in findings("#src-tests")
    assert ("uncovered", "SYS-1", None) in findings("#src")
