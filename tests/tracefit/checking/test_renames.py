"""Decisions go with their texts, whatever becomes of the ids."""

import csv
import random
import shutil
from pathlib import Path

import pytest

from tracedata.decisions.log import DecisionLog
from tracefit.matrix.check.result import check

LOG = Path("decisions.jsonl")


def renamed(states, ids):
    return {tuple(ids.get(id_, id_) for id_ in ends): state for ends, state in states.items()}


def offers(matrix):
    return {matrix.ends(pair): offer.ends for pair, offer in matrix.offers.items()}


def test_a_new_prefix_loses_no_decision_and_hides_no_change(plant, tracefit, edit, findings, states, matrix):
    ids = {f"SW-{number}": f"SRS-0{number}" for number in range(1, 5)}
    expected, log = renamed(states(), ids) | {("SYS-1", "SRS-01"): "suspect"}, LOG.read_bytes()
    edit("software.csv", "SW-", "SRS-0")
    edit("software.csv", "2 s", "5 s")
    assert "4 ids look renamed" in tracefit("init").stderr
    assert (states(), LOG.read_bytes()) == (expected, log)
    assert findings() == {("suspect", "SYS-1", "SRS-01"), *(("renamed", None, id_) for id_ in ids.values())}
    assert "4 renamed ids recorded" in tracefit("init", "--accept-renames").stderr
    assert (states(), findings()) == (expected, {("suspect", "SYS-1", "SRS-01")})
    assert LOG.read_bytes().startswith(log)
    assert check().findings[0].changes[0].startswith("SRS-01 (was SW-1): ")
    (entry,) = matrix().history(("SYS-2", "SRS-02"))
    assert matrix().ledger.as_written[entry.decision.id].ends == ("SYS-2", "SW-2")
    assert matrix().new == (set(), set())


def test_any_run_of_renumberings_keeps_each_decision_with_its_text(plant, tracefit, write, software, states):
    start, generator = states(), random.Random(0)
    for _ in range(12):
        ids = dict(zip(software, (f"SW-{number}" for number in generator.sample(range(1, 7), 4)), strict=True))
        write("software.csv", {ids[id_]: row for id_, row in software.items()})
        assert states() == renamed(start, ids)
        if options := generator.choice([None, ["init"], ["init", "--accept-renames"]]):
            tracefit(*options)
        LOG.write_text("".join(generator.sample(lines := LOG.read_text().splitlines(keepends=True), len(lines))))
        assert states() == renamed(start, ids)


def test_both_levels_and_their_files_may_be_renamed_at_once(plant, tracefit, findings, states):
    expected = {
        (source.replace("SYS", "HL"), target.replace("SW", "LL")): one for (source, target), one in states().items()
    }
    for old, new in (("system.csv", "high.csv"), ("software.csv", "low.csv")):
        Path(new).write_text(Path(old).read_text().replace("SYS-", "HL-").replace("SW-", "LL-"))
    tracefit("init", "high.csv", "low.csv", "--force", "--accept-renames")
    assert (states(), findings()) == (expected, set())


def test_a_nearly_unchanged_text_is_suspect_and_the_rename_can_be_declined(plant, tracefit, edit, findings):
    edit("software.csv", "SW-2,The controller shall ring the bell", "X-77,The controller shall ring the horn")
    assert findings() == {("renamed", None, "X-77"), ("suspect", "SYS-2", "X-77")}
    tracefit("acknowledge", "--all")
    assert ("renamed", None, "X-77") in findings()
    tracefit("acknowledge", "SW-2")
    assert findings() == {("uncovered", "SYS-2", None), ("orphan", None, "X-77")}


@pytest.mark.parametrize("word", ["bell", "horn"])
def test_an_item_that_was_there_before_is_no_rename_of_its_deleted_twin(
    plant, tracefit, write, software, findings, word
):
    software["SW-5"] = (software["SW-2"][0].replace("bell", word), "")
    write("software.csv", software)
    tracefit("init")
    del software["SW-2"]
    write("software.csv", software)
    assert findings() == {("dangling", "SYS-2", "SW-2"), ("uncovered", "SYS-2", None), ("orphan", None, "SW-5")}


@pytest.mark.parametrize("twin", ["undecided", "decided", "decided and reworded"])
def test_a_removed_item_gives_no_decision_to_a_like_one_that_was_renamed(
    plant, tracefit, write, software, decide, states, twin
):
    software["SW-5"] = (software["SW-2"][0].replace("bell", "horn"), "")
    write("software.csv", software)
    tracefit("init")
    if twin != "undecided":
        decide("accept", "SYS-3", "SW-5")
    if twin == "decided and reworded":
        software["SW-5"] = (software["SW-5"][0].replace("horn", "siren"), "")
    write("software.csv", {id_.replace("SW", "R"): row for id_, row in software.items() if id_ != "SW-2"})
    assert ("SYS-2", "R-5") not in states()
    tracefit("init", "--accept-renames")
    assert ("SYS-2", "R-5") not in states()


def test_of_two_equal_candidates_neither_is_chosen_and_both_are_offered(plant, write, software, findings, matrix):
    software["A"] = software["B"] = software.pop("SW-2")
    write("software.csv", software)
    assert ("dangling", "SYS-2", "SW-2") in findings()
    assert offers(matrix()) == {("SYS-2", id_): ("SYS-2", "SW-2") for id_ in "AB"}


def test_a_decision_from_a_branch_with_the_old_ids_follows_too(plant, git, tracefit, edit, decide, states):
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "start")
    git("checkout", "-b", "review")
    decide("reject", "SYS-2", "SW-2")
    decide("accept", "SYS-3", "SW-1")
    git("commit", "-am", "review")
    git("checkout", "main")
    edit("software.csv", "SW-", "R")
    tracefit("init", "--accept-renames")
    git("commit", "-am", "rename")
    git("merge", "review", "-m", "merge")
    assert (states()["SYS-2", "R2"], states()["SYS-3", "R1"]) == ("rejected", "accepted")


def test_known_gaps_stay_known_under_new_ids(plant, tracefit, write, software, edit, findings):
    write("software.csv", software | {"SW-5": ("Kick the watchdog.", "")})
    tracefit("check", "--write-baseline")
    write("software.csv", software | {"R5": ("Kick the watchdog.", ""), "R6": ("Blink.", "")})
    assert findings() == {("orphan", None, "R6")}


@pytest.mark.parametrize("first_part", ["SW-3", "SW-7"])
def test_the_parts_of_a_split_are_offered_its_links_until_each_is_decided(
    plant, tracefit, write, software, decide, matrix, first_part
):
    del software["SW-3"]
    software[first_part] = ("The display shall draw the level as a bar.", "")
    software["SW-8"] = ("The display shall print the volume in litres.", "")
    software["SW-9"] = ("The display shall dim at night.", "")
    write("software.csv", software)
    tracefit("init")
    assert offers(matrix()) == {("SYS-3", id_): ("SYS-3", "SW-3") for id_ in {first_part, "SW-8"} - {"SW-3"}}
    decide("accept", "SYS-3", first_part)
    tracefit("acknowledge", "--all")
    assert list(offers(matrix())) == [("SYS-3", "SW-8")]
    decide("reject", "SYS-3", "SW-8")
    assert offers(matrix()) == {}


@pytest.mark.parametrize("merged", ["SW-3", "SW-9"])
def test_a_merged_requirement_is_offered_the_links_of_its_parts(plant, write, software, matrix, states, merged):
    software[merged] = (f"{software.pop('SW-2')[0]} {software.pop('SW-3')[0]}", "")
    write("software.csv", software)
    assert offers(matrix())["SYS-2", merged] == ("SYS-2", "SW-2")
    assert ("SYS-3", merged) in offers(matrix()) or states()["SYS-3", merged] == "suspect"


@pytest.mark.parametrize("prefix", ["c", "CFE-"])
def test_cfe_goes_to_its_later_export_with_no_decision_made_twice(
    tracefit, shared, tmp_path, monkeypatch, matrix, states, prefix
):
    monkeypatch.chdir(tmp_path)
    exports = [shared / "formats" / "csv" / name for name in ("jira_cfe_2020.csv", "jira_cfe.csv")]
    old, new = (list(csv.reader(path.read_text("utf-8").splitlines(keepends=True))) for path in exports)
    shutil.copyfile(exports[0], "jira.csv")
    tracefit("init", shared / "formats" / "docx" / "cfe_requirements.docx", "jira.csv")
    first = matrix()
    answers = (("accept", "SSR1"), ("reject", "SSR2"))
    DecisionLog(tmp_path).append([first.decide("a", action, (up, row[1])) for row in old[1:] for action, up in answers])
    with Path("jira.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([new[0], *([row[0], prefix + row[1][1:], *row[2:]] for row in new[1:])])
    tracefit("init", "--accept-renames")

    before, after = ({prefix + row[1][1:]: (row[0].split(), row[2].split()) for row in rows[1:]} for rows in (old, new))
    kept, found, last = before.keys() & after.keys(), states(), matrix()
    changed = {id_ for id_ in kept if before[id_] != after[id_]}
    assert (len(kept), len(changed)) == (376, 45)
    for id_ in kept:
        expected = ("suspect", "reopened") if id_ in changed else ("accepted", "rejected")
        assert (found["SSR1", id_], found["SSR2", id_]) == expected
        first = last.history(("SSR1", id_))[0].decision
        assert last.ledger.as_written[first.id].ends == ("SSR1", "c" + id_.removeprefix(prefix))
    # The 7 that were removed are lost, or suspect under the id of an added one that resembles them.
    carried = [found["SSR1", id_] for id_ in after.keys() - kept if ("SSR1", id_) in found]
    assert carried == ["suspect"] * (7 - len(last.dangling))
    assert all("[-" in one.changes[0] or "{+" in one.changes[0] for one in check().findings if one.kind == "suspect")
