"""No link is invented, and none is lost without a finding."""

import datetime
import re
from pathlib import Path

import openpyxl
import pytest

LEVELS = ("system.csv", "software.csv")
LINKED = (*LEVELS, "--links", "links.csv")
BOOK = ("system.csv", "software.xlsx")
HEADER = ["ID", "Text", "Parent"]
STRUCK = {"font_strikeout": True}
ALL = {"SYS-1>SW-1", "SYS-2>SW-2", "SYS-3>SW-3"}


def with_column(heading, *cells):
    return [["ID", "Text", heading], *([f"SW-{n}", f"It shall do job {n}.", cell] for n, cell in enumerate(cells, 1))]


def test_an_empty_cell_in_a_links_sheet_is_not_filled_unasked(cli):
    cli.workbook("links.xlsx", Trace=[["System", "Software"], ["SYS-1", "SW-1"], ["", "SW-2"]])
    given = (*LEVELS, "--links", "links.xlsx")
    assert re.search("row 3: .*--fill-down.*'SYS-1'.*--no-fill-down", cli.refused("init", *given))
    assert cli.init(*given, "--no-fill-down") == {"SYS-1>SW-1"}
    assert cli.init(*given, "--fill-down") == {"SYS-1>SW-1", "SYS-1>SW-2"}


def test_a_parent_alone_in_its_row_is_not_given_to_the_row_above(cli):
    cli.write(software="ID,Text,Parent\nSW-1,It shall sample.,SYS-1\n,,SYS-2\n")
    assert re.search("row 3: .*--fill-down", cli.refused("init", *LEVELS))
    assert cli.init(*LEVELS, "--fill-down") == {"SYS-1>SW-1", "SYS-2>SW-1"}
    assert cli.init(*LEVELS, "--no-fill-down") == {"SYS-1>SW-1"}
    assert "SYS-2" in cli.findings("unread")[0]


def test_in_a_saved_project_a_guess_is_a_finding(cli):
    cli.write(software="ID,Text,Parent\nSW-1,It shall sample.,SYS-1\n")
    cli.init(*LEVELS)
    cli.write(software="ID,Text,Parent\nSW-1,It shall sample.,SYS-1\n,,SYS-2\n")
    assert cli.check()["links"] == 1
    assert "--fill-down" in cli.findings("unread")[0]


def test_a_merged_cell_counts_for_each_of_its_rows(cli):
    def merge(sheet):
        sheet.merge_range("C2:C3", "SYS-1")
        sheet.merge_range("A5:A6", "SW-4")
        sheet.merge_range("B5:B6", "It shall vent.")

    cli.workbook("software.xlsx", merge, S=[*with_column("Parent", "", "", ""), ["", "", "SYS-2"], ["", "", "SYS-3"]])
    assert cli.init(*BOOK) == {"SYS-1>SW-1", "SYS-1>SW-2", "SYS-2>SW-4", "SYS-3>SW-4"}
    assert cli.texts("software.xlsx")["SW-4"] == "It shall vent."
    rows = [["System", "Software"], ["", "SW-1"], ["", "SW-2"], ["", "SW-3"]]
    cli.workbook("links.xlsx", lambda sheet: sheet.merge_range("A2:A3", "SYS-1"), Trace=rows)
    assert cli.init(*LEVELS, "--links", "links.xlsx") == {"SYS-1>SW-1", "SYS-1>SW-2"}


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("answer", ("reject", "reject", "reject"), set()),
        ("answer", ("accept", "", "defer"), {"SYS-1>SW-1"}),
        ("is_link", ("1", "0", "0"), {"SYS-1>SW-1"}),
        ("Linked?", ("no", "Yes", "no"), {"SYS-2>SW-2"}),
        ("Confirmed", ("x", "", ""), {"SYS-1>SW-1"}),
        ("Status", ("Approved", "Deleted", "Rejected"), {"SYS-1>SW-1"}),
        ("label", ("1E+00", "0E+00", "1.00"), {"SYS-1>SW-1", "SYS-3>SW-3"}),
        ("Type", ("satisfies", "conflicts with", "duplicates"), {"SYS-1>SW-1"}),
        ("Coverage", ("full", "partial", "none"), {"SYS-1>SW-1", "SYS-2>SW-2"}),
        ("Seen", ("yes", "yes", "yes"), ALL),
    ],
)
def test_a_column_that_says_which_rows_are_links(cli, heading, cells, expected):
    cli.write(
        links=[["source_id", "target_id", heading], *([f"SYS-{n}", f"SW-{n}", c] for n, c in enumerate(cells, 1))]
    )
    assert cli.init(*LINKED) == expected


@pytest.mark.parametrize("cells", [("1", "0"), ("yes", "no"), ("x", "")])
def test_a_column_of_yes_and_no_under_another_name_stops(cli, cells):
    cli.write(links=[["System", "Software", "Keep"], ["SYS-1", "SW-1", cells[0]], ["SYS-2", "SW-2", cells[1]]])
    assert "--label-field 'Keep'" in cli.refused("init", *LINKED)
    assert cli.init(*LINKED, "--label-field", "Keep") == {"SYS-1>SW-1"}
    assert cli.init(*LINKED, "--label-field", "none") == {"SYS-1>SW-1", "SYS-2>SW-2"}


def test_a_real_review_queue_gives_only_its_accepted_rows(cli, tiny_encoder):
    cli.init(*LEVELS)
    cli.run("review", "--export", "queue.xlsx", "--encoder", tiny_encoder)
    sheet = (book := openpyxl.load_workbook("queue.xlsx"))["Review"]
    header, first = ([cell.value for cell in row] for row in sheet[1:2])
    pair = f"{first[header.index('source_id')]}>{first[header.index('target_id')]}"
    for answer, expected in (("reject", set()), ("accept", {pair})):
        sheet.cell(2, header.index("answer") + 1, answer)
        book.save("queue.xlsx")
        assert cli.init(*LEVELS, "--links", "queue.xlsx") == expected
        assert cli.findings("unread") == []


def test_scored_pairs_are_not_taken_for_links(cli):
    cli.write(links="source_id,target_id,score\nSYS-1,SW-1,0.9\nSYS-1,SW-2,0.1\n")
    assert "'score' may say which rows are links" in cli.refused("init", *LINKED)


@pytest.mark.parametrize(
    ("cell", "parents", "reported"),
    [
        ("SYS-1, SYS-2 - partial", "12", ""),
        ("SYS-2 - Log alarms\nSYS-3", "23", ""),
        ("SYS-1 - SYS-2", "12", ""),
        ("SYS-1 - SYS-3", "13", "may take in 'SYS-2'"),
        ("SYS-1..SYS-3", "13", "may take in 'SYS-2'"),
        ("SYS-1 to SYS-3", "13", "may take in 'SYS-2'"),
        ("SYS-1/SYS-2 & SYS-3", "123", ""),
        ("[SYS-1] [SYS-2][SYS-3]", "123", ""),
        ("SYS-1 (partly, at night) SYS-2 (fully)", "12", ""),
        ("• SYS-1: Heat, 2 or 3 zones\n• SYS-3: Log", "13", ""),
        ("Partly: SYS-2", "2", ""),
        ("https://tracker.example/browse/SYS-2", "2", ""),
        ("SYS\u20112", "2", ""),
        ("SYS-1 (replaces SYS-2)", "1", "'SYS-2' stands within other words"),
        ("SYS-1; not SYS-2", "1", "'SYS-2' stands within other words"),
        ("SYS-1, SYS-2 (deleted)", "1", "'SYS-2' is marked 'deleted'"),
        ("SYS-1, SYS-2?", "1", "'SYS-2' is marked '?'"),
    ],
)
def test_each_id_in_a_parent_cell_is_a_link_or_a_finding(cli, cell, parents, reported):
    cli.write(software=with_column("Parent", cell))
    assert cli.init(*LEVELS) == {f"SYS-{n}>SW-1" for n in parents}
    assert [reported in one for one in cli.findings("unread")] == [True] * bool(reported)
    assert not cli.findings("dangling")


def test_an_unknown_id_that_begins_like_a_known_one_dangles(cli):
    cli.write(software=with_column("Parent", "SYS-1-2", "SYS-2.1", "SYS-30"))
    assert cli.init(*LEVELS) == set()
    assert len(cli.findings("dangling")) == 3


def test_remarks_in_most_cells_do_not_hide_a_column(cli):
    cli.write(software=with_column("Satisfies", "SYS-1 (partial)", "SYS-2 (partial)", "SYS-3"))
    assert cli.init(*LEVELS) == ALL


@pytest.mark.parametrize("heading", ["HLR", "Source Requirement", "HLR ID", "System", "Origin", "Lastenheft"])
def test_a_column_full_of_the_other_levels_ids_holds_links(cli, heading):
    cli.write(software=with_column(heading, "SYS-1", "SYS-2", "SYS-3"))
    assert cli.init(*LEVELS) == ALL
    assert cli.findings() == []


def test_numbers_that_happen_to_be_ids_make_no_links(cli):
    cli.write(system="ID,Text\n1,It shall heat.\n2,It shall stop.\n", software=with_column("Priority", "1", "2"))
    assert cli.init(*LEVELS) == set()
    cli.write(software=with_column("HLR", "1", "2"))
    assert cli.init(*LEVELS) == {"1>SW-1", "2>SW-2"}


@pytest.mark.parametrize("heading", ["Old parent", "Parent (previous)", "Replaces", "See also"])
def test_a_column_that_is_not_in_force_is_one_finding_until_it_is_settled(cli, heading):
    cli.write(software=[[*HEADER, heading], ["SW-1", "It shall.", "SYS-1", "SYS-2"], ["SW-2", "It must.", "", "SYS-3"]])
    assert cli.init(*LEVELS) == {"SYS-1>SW-1"}
    (finding,) = cli.findings("unread")
    assert heading in finding
    cli.run("report", "-o", "report.html")
    assert heading in Path("report.html").read_text("utf-8")
    key = re.search(r"key (\w{12})", finding)[1]
    with Path("tracefit.toml").open("a") as file:
        file.write(f'\n[settled]\n{key} = "It is history."\n')
    assert cli.findings("unread") == []
    assert cli.run("check", expect=1).stderr == ""
    cli.init(*LEVELS, "--link-field", "Parent")
    assert cli.findings("unread") == []


def test_the_baseline_settles_what_is_unread_even_after_rows_move(cli):
    rows = with_column("Parent", "SYS-1", "SYS-2", "SYS-3")
    cli.write(software=[*rows, ["", "It shall also ring the bell.", ""]])
    cli.init(*LEVELS)
    assert len(cli.findings()) == 1
    cli.run("check", "--write-baseline")
    cli.write(software=[rows[0], ["", "It shall also ring the bell.", ""], *rows[1:]])
    assert cli.findings() == []


def test_a_hidden_sheet_is_no_coverage(cli):
    sheets = {"Software": with_column("Parent", "SYS-1", ""), "Old": [["Parent", "Child"], ["SYS-2", "SW-2"]]}
    cli.workbook("software.xlsx", lambda _, old: old.hide(), **sheets)
    assert cli.init(*BOOK) == {"SYS-1>SW-1"}
    assert "hidden" in cli.findings("unread")[0]
    assert cli.init(*BOOK, "--read-hidden") == {"SYS-1>SW-1", "SYS-2>SW-2"}


def test_hidden_and_deleted_rows_are_no_coverage(cli):
    def hide(sheet):
        for row in (1, 2):
            sheet.set_row(row, options={"hidden": True})

    rows = with_column("Parent", "SYS-1", "SYS-2", "SYS-3", "SYS-3")
    statuses = ("Status", "Deleted", "Approved", "deleted", "Approved")
    cli.workbook("software.xlsx", hide, S=[[*row, status] for row, status in zip(rows, statuses, strict=True)])
    assert cli.init(*BOOK) == {"SYS-3>SW-4"}
    (finding,) = cli.findings("unread")
    assert "'SW-2' is in a hidden row" in finding
    assert cli.init(*BOOK, "--read-hidden") == {"SYS-2>SW-2", "SYS-3>SW-4"}


def test_a_filter_hides_no_requirement_and_a_hidden_column_no_link(cli):
    def narrow(sheet):
        sheet.autofilter("A1:C4")
        sheet.filter_column_list("A", ["SW-1", "SW-3"])
        sheet.set_row(2, options={"hidden": True})

    rows = with_column("Parent", "SYS-1", "SYS-2", "SYS-3")
    cli.workbook("software.xlsx", narrow, S=rows)
    assert (cli.init(*BOOK), cli.findings()) == (ALL, [])
    assert "filter" in cli.said
    cli.workbook("software.xlsx", lambda sheet: sheet.set_column("C:C", options={"hidden": True}), S=rows)
    assert cli.init(*BOOK) == set()
    assert "'Parent'" in cli.findings("unread")[0]


def test_a_requirement_that_may_be_given_up_does_not_cover_unseen(cli):
    cli.write(
        software=[[*HEADER, "State"], ["SW-1", "It shall.", "SYS-1", "Obsolete"], ["SW-2", "(deleted)", "SYS-2", ""]]
    )
    cli.init(*LEVELS)
    assert [re.search("says '(.*?)'", one)[1] for one in cli.findings("unread")] == ["Obsolete", "deleted"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (["SW-2", "#REF!", "SYS-2"], "formula's error"),
        (["#REF!", "It shall stop.", "SYS-2"], "formula's error"),
        (["SW-2", "It shall stop.", "#N/A"], "formula's error"),
        ([(datetime.date(2024, 1, 2), {"num_format": "d-mmm"}), "It shall stop.", "SYS-2"], "is a date"),
        ([(45293, {"num_format": 16}), "It shall stop.", "SYS-2"], "is a date"),
        (["02-Jan", "It shall stop.", "SYS-2"], "is a date"),
        (["TBD", "It shall stop.", "SYS-2"], "placeholder"),
        (["", "Stop", "SYS-2"], "has no id"),
        (["", "- and stop", ""], "has no id"),
    ],
)
def test_a_broken_cell_is_no_coverage(cli, row, reason):
    cli.workbook("software.xlsx", S=[*with_column("Parent", "SYS-1"), row])
    assert cli.init(*BOOK) == {"SYS-1>SW-1"}
    assert reason in cli.findings("unread")[0]


def test_a_formula_without_a_stored_value_is_reported(cli):
    book = openpyxl.Workbook()
    for row in with_column("Parent", "SYS-1", "=C2"):
        book.active.append(row)
    book.save("software.xlsx")
    assert cli.init(*BOOK) == {"SYS-1>SW-1"}
    assert "no stored value" in cli.findings("unread")[0]


def test_struck_rows_and_parents_do_not_link(cli):
    rows = [
        HEADER,
        ["SW-1", "It shall sample.", ["SYS-1\n", ("SYS-2\n", STRUCK), "SYS-3"]],
        [("SW-2", STRUCK), ("It shall stop.", STRUCK), ("SYS-2", STRUCK)],
        ["SW-3", ("It shall halt.", STRUCK), "SYS-2"],
        ["SW-4", "It shall vent.", ("SYS-2", STRUCK)],
    ]
    cli.workbook("software.xlsx", S=rows)
    assert cli.init(*BOOK) == {"SYS-1>SW-1", "SYS-3>SW-1"}
    assert [one.split()[:2] for one in cli.findings()] == [["uncovered", "SYS-2"], ["orphan", "SW-4"]]


def test_levels_in_the_wrong_order_are_refused(cli):
    cli.write(software=with_column("Parent", "SYS-1", "SYS-2"))
    assert "'system' first" in cli.refused("init", *LEVELS[::-1])


def test_with_shared_ids_the_headings_say_which_end_is_which(cli):
    ids = "ID,Text\nR1,{0} one.\nR2,{0} two.\nR3,{0} three.\n"
    cli.write(system=ids.format("Upper"), software=ids.format("Lower"), links="Software,System\nR1,R2\nR2,R3\nR3,R3\n")
    assert cli.init(*LINKED) == {"R2>R1", "R3>R2", "R3>R3"}
    assert cli.inspect(*LEVELS, "links.csv")["links"] == cli.inspect()["links"] == 3
    cli.write(links="A,B\nR1,R2\n")
    assert "--keep-order" in cli.refused("init", *LINKED, "--force")


def test_a_test_may_verify_two_levels(cli):
    cli.write(software=with_column("Parent", "SYS-1"), tests="ID,Text,Verifies\nT-1,Heat it up.,SYS-2;SW-1\n")
    assert cli.init(*LEVELS, "tests.csv") == {"SYS-1>SW-1", "SYS-2>T-1", "SW-1>T-1"}


def test_all_id_clashes_are_listed_with_a_way_past_them(cli):
    cli.write(software="ID,Text\nSW-1,One.\nSW-2,Two.\nSW-1,Uno.\nSW-2,Dos.\n")
    assert re.search("row 4: 'SW-1'.*row 5: 'SW-2'.*--id-clashes number", cli.refused("init", *LEVELS))
    assert len(cli.texts(*LEVELS, "--id-clashes", "number")) == 7
    cli.init(*LEVELS, "--id-clashes", "first")
    assert len(cli.findings("unread")) == 2


def test_marks_in_a_matrix_and_beside_the_requirements(cli):
    cli.write(links=",SYS-1,SYS-2\nSW-1,x,\nSW-2,partly,x\nSW-3,,x\n")
    assert cli.init(*LINKED) == {"SYS-1>SW-1", "SYS-2>SW-2", "SYS-2>SW-3"}
    assert "'partly' is no mark" in cli.findings("unread")[0]
    cli.write(software="ID,Text,SYS-1,SYS-2\nSW-1,It shall sample.,x,\nSW-2,It shall stop.,,X\n")
    assert cli.init(*LEVELS) == {"SYS-1>SW-1", "SYS-2>SW-2"}


def test_a_row_that_no_level_can_take_is_a_finding(cli):
    rows = "SYS-1,It shall heat.,System,\nSW-1,It shall sample.,Software,SYS-1\nSW-2,It shall stop.,,SYS-1\n"
    cli.write(all="ID,Text,Type,Parent\n" + rows)
    cli.init("all.csv", "--select", "System", "--select", "Software")
    assert "no type" in cli.findings("unread")[0]
    cli.write(all="ID,Text,Parent\nSYS-1,It shall heat.,\nSW-1,It shall sample.,SYS-1\n,It shall also stop the fan.,\n")
    cli.init("all.csv")
    assert "has no id" in cli.findings("unread")[0]


@pytest.mark.parametrize(
    ("folder", "inputs", "links", "findings"),
    [
        ("two-parent-documents", ["."], 3, []),
        ("doors-next-core-artifacts", ["a.reqif"], 3, []),
        ("doorstop-derived", ["."], 2, ["orphan SW003"]),
        ("doorstop-workbook", ["req.xlsx", "sw.xlsx"], 3, []),
        ("indented-titles", ["tree.csv"], 3, []),
        ("a-row-for-each-step", ["system.csv", "tests.csv"], 2, ["uncovered SYS-3"]),
        ("continuation-rows", ["system.csv", "tests.csv"], 2, ["uncovered SYS-3"]),
    ],
)
def test_the_shared_cases(cli, shared, folder, inputs, links, findings):
    assert len(cli.init(*(shared / "cases" / folder / name for name in inputs))) == links
    assert [" ".join(one.split()[:2]) for one in cli.findings()] == findings


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cases/rival-id-columns/a.csv", (3, 0, 0)),
        ("cases/numbers-of-another-list/tests.csv", (3, 0, 0)),
        ("cases/placeholder-ids/a.xlsx", (3, 0, 2)),
        ("formats/xlsx/gmat_requirements.xlsx", (1138, 0, 18 + 2)),
        ("formats/xlsx/reqm2_requirements.ods", (68, 0, 1)),
        ("formats/csv/d365_ado_upload.csv", (95 + 695 + 2337, 3032, 0)),
        ("formats/test_tools/qtest_export.xls", (5, 0, 0)),
        ("formats/test_tools/testrail_export.xml", (5, 0, 0)),
    ],
)
def test_the_shared_tables(cli, shared, name, expected):
    found = cli.inspect(shared / name)
    assert (found["requirements"], found["links"], len(found["unread"])) == expected
