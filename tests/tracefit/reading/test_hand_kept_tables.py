"""What people write into their lists, and the habits of less common tools."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("[DELETED] It shall sing.", ""),
        ("Requirement deleted in rev B", ""),
        ("Deleted (see CR-12)", ""),
        ("TBD", ""),
        ("Intentionally left blank", ""),
        ("It shall sing.", "Superseded by SW-9"),
        ("It shall sing.", "Out of scope"),
    ],
)
@pytest.mark.parametrize("name", ["software.csv", "software.md"])
def test_an_item_that_says_it_is_given_up_does_not_cover_unseen(cli, name, text, status):
    rows = [("SW-1", "Deleted files shall be kept.", "SYS-1, SYS-2", ""), ("SW-2", text, "SYS-3", status)]
    cli.write(software=[("ID", "Text", "Parent", "Status"), *rows])
    lines = (f"{id_}: {own}\n\nParent: {up}\n\nStatus: {state or 'New'}\n\n" for id_, own, up, state in rows)
    Path("software.md").write_text("".join(lines))
    cli.init("system.csv", name)
    findings = cli.findings()
    assert any("SW-2" in one or "SYS-3" in one for one in findings)
    assert not any("SW-1" in one for one in findings)


@pytest.mark.parametrize("answers", [("OK", "NOK"), ("agreed", "disagreed"), ("keep", "false positive")])
def test_a_reviewers_words_are_not_passed_over(cli, answers):
    cli.write(links="source_id,target_id,Review\nSYS-1,SW-1,{}\nSYS-2,SW-2,{}\n".format(*answers))
    files = "system.csv", "software.csv", "--links", "links.csv"
    assert "--label-field 'Review'" in cli.refused("init", *files)
    assert cli.init(*files, "--label-field", "Review") == {"SYS-1>SW-1"}


def test_sentences_without_ids_get_ids_that_survive_an_insertion(cli):
    cli.write(wishes="Requirement,Priority\nIt shall stop.,High\nIt shall log.,Low\n")
    before = cli.inspect("wishes.csv")["items"]
    assert [(one["text"], one["id_is_generated"]) for one in before] == [
        ("It shall stop.", True),
        ("It shall log.", True),
    ]
    cli.write(wishes="Requirement,Priority\nIt shall heat.,Low\nIt shall stop.,High\nIt shall log.,Low\n")
    assert list(cli.texts("wishes.csv"))[1:] == [one["id"] for one in before]


def test_a_parent_task_by_its_number_or_with_its_kind(cli):
    cli.write(
        issues="#,Tracker,Parent task,Subject,Assignee\n1,Epic,,Firing,\n2,Task,1,Heat,\n3,Task,Epic #1: Firing,Log,\n"
    )
    assert cli.inspect("issues.csv")["links"] == 2


def test_a_step_with_an_id_of_its_own_belongs_to_its_test(cli):
    header = "Test #,Test Case Name,Row Type,Test Step Description,Expected Result\n"
    cli.write(tests=header + "2,Stop,TestCase,,\n7,,>TestStep,Press stop,It cools\n8,,>TestStep,Wait,It is cold\n")
    assert cli.texts("tests.csv") == {"2": "Press stop\nIt cools\nWait\nIt is cold"}


def test_a_page_that_is_named_as_a_workbook_is_told_its_ending(cli):
    Path("issues.xls").write_text("<html><table><tr><td>Key</td><td>Summary</td></tr></table></html>")
    assert "ending .html" in cli.refused("inspect", "issues.xls")


def test_tests_that_have_names_and_no_ids(cli):
    cli.write(
        tests="TEST CASE,Pre-requisites,Test Step(s),Expected Result (ER)\nStop a firing,It is hot,Press,It cools\n"
    )
    (item,) = cli.inspect("tests.csv")["items"]
    assert (item["title"], item["text"]) == ("Stop a firing", "It is hot\nPress\nIt cools")


def test_a_shared_reference_is_no_id_and_a_count_is_no_link(cli):
    rows = "".join(f"TS_{n},Handbook,Check zone {n} of the kiln,{n + 1}\n" for n in (1, 2, 3))
    cli.write(tests=f"Test Scenario ID,Reference,Description,Number of Test Cases\n{rows}")
    found = cli.inspect("tests.csv")
    assert ([one["id"] for one in found["items"]], found["unresolved"]) == (["TS_1", "TS_2", "TS_3"], [])


def test_a_column_of_dependencies_is_not_the_text(cli):
    cli.write(wishes="No.,Functional Requirement,Dependent Requirement\n1,It shall stop.,It shall have power.\n")
    assert cli.texts("wishes.csv") == {"1": "It shall stop."}
