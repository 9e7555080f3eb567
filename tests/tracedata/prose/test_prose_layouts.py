"""Layouts that real specifications and test plans use."""

import io

import pytest
from reportlab.pdfgen.canvas import Canvas

from tracedata.formats.document import Item, name_of
from tracedata.formats.registry import read_document
from tracedata.formats.settings import Reading

STOP, SOUND = "The kiln shall stop.", "The horn shall sound."
TESTS = {
    "headings": "## TC-1: Stop\n**Requirement:** SYS-1\n\n**Steps:** Press stop.\n\n**Result:** Failed\n"
    "## TC-2: Sound\n**Requirement ID:** SYS-2\n\n**Steps:** Open the door.\n\n**Status:** Pass\n",
    "labels": "Test ID: TC-1\nRequirement ID: SYS-1\nSteps: Press stop.\nVerdict: Failed\n\n"
    "Test ID: TC-2\nTests: SYS-2\nSteps: Open the door.\nActual result: It sounded.\nPass/Fail: Pass\n",
    "cards": "| Test case ID | TC-1 |\n|-|-|\n| Requirement ID | SYS-1 |\n| Steps | Press stop. |\n"
    "| Result | Failed |\n\n| Requirement ID | SYS-2 |\n|-|-|\n| Test case ID | TC-2 |\n| Steps | Open the door. |\n"
    "| Pass/Fail | Pass |\n",
    "tables below headings": "## TC-1 Stop\n| Item | Detail |\n|-|-|\n| Requirement | SYS-1 |\n"
    "| Steps | Press stop. |\n| Result | Failed |\n\n## TC-2 Sound\n| Item | Detail |\n|-|-|\n"
    "| Requirement ID | SYS-2 |\n| Steps | Open the door. |\n| Result | Pass |\n",
}


@pytest.fixture
def below_system(tmp_path):
    """The links and the unread lines of a Markdown file, where another file has SYS-1 and SYS-2."""

    def read(text):
        (tmp_path / "a.md").write_text(text, "utf-8")
        document = read_document(tmp_path / "a.md", Reading())
        upper = [Item(id_, STOP, "") for id_ in ("SYS-1", "SYS-2")]
        document.finish({item.id: item for item in (*upper, *document.items)})
        links = {(name_of(one.upper), name_of(one.lower)) for one in document.references}
        return links, [one.content for one in document.unread]

    return read


@pytest.mark.parametrize("layout", TESTS)
def test_a_test_links_to_the_requirement_that_it_names_and_has_its_result(prose, layout):
    read = prose("a.md", TESTS[layout])
    assert read.texts == {"TC-1": "Steps: Press stop.", "TC-2": "Steps: Open the door."}
    assert read.links == {("SYS-1", "TC-1"), ("SYS-2", "TC-2")}
    assert [item.result for item in read.document.items] == ["Failed", "Pass"]


def test_requirements_below_a_use_case_are_not_its_links(prose):
    text = f"# Test Bench\n## UC-1 Firing\nA potter fires.\n\nRequirement ID: FR-1\n\nDescription: {STOP}\n"
    assert prose("a.md", text).texts == {"UC-1": "A potter fires.", "FR-1": STOP}


@pytest.mark.parametrize(
    "line", ["Upstream trace: SYS-1", "Maps to: SYS-1", "HLR: SYS-1", "Traceability: → SYS-1", "Parent – SYS-1"]
)
def test_any_label_that_says_so_gives_links(prose, line):
    read = prose("a.md", f"[SW-1] {STOP}\n\n{line}\n")
    assert (read.texts, read.links, read.unread) == ({"SW-1": STOP}, {("SYS-1", "SW-1")}, [])


@pytest.mark.parametrize("line", ["Related: SYS-1", "Epic: SYS-1, SYS-2", "(SYS-1)"])
def test_a_line_of_another_files_ids_is_reported(below_system, line):
    assert below_system(f"[SW-1] {STOP}\n\n{line}\n") == (set(), [f"SW-1 {line}"])


def test_a_list_of_pairs_is_a_table_of_links(below_system):
    pairs = "# Traceability\n- SW-1 → SYS-1\n- SW-2: SYS-1, SYS-2\n- SYS-2 → SW-1 → TC-1\n"
    links, unread = below_system(f"[SW-1] {STOP}\n\n[SW-2] {SOUND}\n\n{pairs}")
    assert links == {("SYS-1", "SW-1"), ("SYS-1", "SW-2"), ("SYS-2", "SW-2")}
    assert unread == ["SYS-2 → SW-1 → TC-1"]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (f"- ✅ FR-1: {STOP}\n- FR-2: {SOUND}", ["FR-1", "FR-2"]),
        (f"REQ#1: {STOP}\n\nREQ#2: {SOUND}", ["REQ#1", "REQ#2"]),
        (f"# Requirements\nFR-1: {STOP}\n## Speed\n- NFR-1 Pages load in a second.", ["FR-1", "NFR-1"]),
        (f"4.1 - Req 1: {STOP}\n\n4.1 - Req 2: {SOUND}", ["Req 1", "Req 2"]),
        (f"FR-1: {STOP}\n\nint16 Index. It must be unique.\n\nint32 Count. It must be even.", ["FR-1"]),
    ],
)
def test_tags(prose, text, ids):
    assert list(prose("a.md", text).texts) == ids


def test_a_heading_that_says_requirement_takes_its_scenarios(prose):
    text = f"# Kiln\n## Requirements\n### Requirement: Stop\n{STOP}\n#### Scenario: Hot\n- WHEN it is too hot\n"
    (item,) = prose("a.md", text).items.values()
    assert (item.title, item.text) == ("Stop", f"{STOP}\nScenario: Hot\n- WHEN it is too hot")


def test_the_steps_of_an_example_are_no_requirements(prose):
    story = "### Stimulus/Response Sequences\n- The potter presses the red key.\n"
    assert list(prose("a.md", f"# Kiln\n## System Features\n{story}### Rules\n{STOP}\n").texts.values()) == [STOP]


def test_a_lettered_clause_keeps_its_whole_list(prose):
    text = f"## 5.2 Kiln\na. {STOP}\n\nb. The vent shall close:\n\n1. at once;\n2. fully.\n"
    assert prose("a.md", text).texts["5.2.b"] == "The vent shall close:\n1. at once;\n2. fully."


@pytest.mark.parametrize(
    "rows",
    [
        [("SW-1", STOP, "SYS-1")],
        [("SW-1", "Stopping", "High"), (STOP, "", ""), ("Traces to: SYS-1", "", "")],
        [("Stopping", "SW-1"), ("Description", STOP), ("Covers", "SYS-1")],
        [("Name and goal", "Stopping"), ("Unique identifier", "SW-1"), ("Description", STOP), ("Covers", "SYS-1")],
    ],
)
def test_a_table_for_one_requirement(prose, word, rows):
    read = prose("a.docx", word.file(word.table(*rows)))
    assert read.texts["SW-1"].endswith(STOP)
    assert (len(read.texts), read.links, read.unread) == (1, {("SYS-1", "SW-1")}, [])


def test_a_history_may_have_only_numbers_and_dates(prose, word):
    history = word.table(("No.", "Date", "Description", "By"), ("1", "2020-01-01", "First issue for the review", "AB"))
    assert prose("a.docx", word.file(history, f"[SW-1] {STOP}")).texts == {"SW-1": STOP}


def test_the_text_is_the_one_column_that_binds(prose):
    row = "| SW-{} | The kiln shall stop within {} seconds. | It is watched during a whole firing. |\n"
    read = prose("a.md", "| Name | Description | Validation |\n|-|-|-|\n" + row.format(1, 4) + row.format(2, 5))
    assert read.texts["SW-2"] == "The kiln shall stop within 5 seconds."


def test_a_table_in_an_annex_defines_no_more_of_a_series(prose):
    annex = "# Annex A\n| | Design |\n|-|-|\n| SW-1 | The relay and its driver board |\n"
    text = f"| ID | Text |\n|-|-|\n| SW-1 | {STOP} |\n\n{annex}| SW-9 | The horn and its driver board |\n"
    assert prose("a.md", text).texts == {"SW-1": STOP}


def test_sphinx_layout_is_no_requirement_and_a_needextend_is_reported(prose):
    layout = ".. grid-item::\n\n   Open the editor.\n\n.. needextend:: SW_1\n   :+links: SYS_1\n"
    read = prose("a.rst", f".. req:: Stop\n   :id: SW_1\n\n   {STOP}\n\n{layout}")
    assert read.texts == {"SW_1": STOP}
    assert len(read.unread) == 1
    assert "SYS_1" in read.unread[0]


def test_a_tag_that_only_a_style_sheet_sets_apart(prose):
    assert prose("a.html", f'<p><span class="tag">SW-1</span><span>{STOP}</span></p>').texts == {"SW-1": STOP}


def _drawn(*pages):
    """Each page is words, after their distances from the left and the top."""
    content = io.BytesIO()
    canvas = Canvas(content, pagesize=(595, 842))
    for page in pages:
        canvas.setFont("Courier", 10)  # each letter is 6 wide
        for left, top, text in page:
            canvas.drawString(left, 842 - top, text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def _rows(first, parents_at):
    """Three rows without borders, whose text ends at 298."""
    for at, number in enumerate(range(first, first + 3)):
        top = 240 + 24 * at
        yield from [(50, top, f"SW-{number}"), (100, top, f"The kiln shall hold zone {number} at its")]
        yield from [(parents_at, top, f"SYS-{number}"), (100, top + 12, "set point.")]


def _assert_rows(read, count):
    assert read.texts == {f"SW-{n}": f"The kiln shall hold zone {n} at its set point." for n in range(1, count + 1)}
    assert read.links == {(f"SYS-{n}", f"SW-{n}") for n in range(1, count + 1)}


@pytest.mark.parametrize(("has_header", "parents_at"), [(True, 302), (False, 310)])
def test_a_table_without_borders_below_a_latex_heading(prose, has_header, parents_at):
    heading = [(50, 200, "1"), (72, 200, "Requirements")]
    header = [(50, 228, "ID"), (100, 228, "Requirement"), (parents_at, 228, "Parent")] * has_header
    pages = ([*heading * (not at), *header, *_rows(1 + 3 * at, parents_at), (290, 700, str(at + 1))] for at in (0, 1))
    _assert_rows(prose("a.pdf", _drawn(*pages)), 6)


def test_a_page_header_may_end_in_a_date_and_the_pages_number(prose):
    def page(number):
        yield from [(50, 45, "Kiln works"), (50, 58, "Date: May 2020"), (400, 58, f"Page {number} of 3")]
        yield from [(50, 120, f"SW-{number}: The kiln shall hold zone {number}.")]

    read = prose("a.pdf", _drawn(*map(page, (1, 2, 3))))
    assert [item.attributes for item in read.items.values()] == [{}] * 3


@pytest.mark.parametrize("has_header", [True, False])
def test_a_row_runs_over_a_page_after_an_empty_row_or_alone(prose, pdf, has_header):
    long = "The kiln shall " + "heat and then " * 400 + "stop."
    above = [("ID", "Requirement"), ("SW-1", STOP), ("", "")] * has_header
    table = pdf.table([*above, ("SW-2", long)], (60, 400), ("GRID", (0, 0), (-1, -1), 0.5, "black"), splits_rows=True)
    table.repeatRows = int(has_header)
    assert prose("a.pdf", pdf.file(table)).texts["SW-2"] == long


def test_ids_with_colons_and_a_parent_in_each_bracket(prose):
    read = prose("a.md", f"KILN:SRS:1 {STOP} [KILN:PRS:1] [KILN:HAZ:4]\n\nKILN:SRS:2 {SOUND}")
    assert read.texts == {"KILN:SRS:1": STOP, "KILN:SRS:2": SOUND}
    assert read.links == {("KILN:PRS:1", "KILN:SRS:1"), ("KILN:HAZ:4", "KILN:SRS:1")}


def test_subheadings_divide_a_requirement_unless_they_head_others(prose):
    parts = "### Overview\nA potter fires.\n### When it is hot\nThe vent opens.\n"
    read = prose(
        "a.md", f"# Kiln\n## UC-1 Firing\n{parts}### Safety\nSee below.\n\nFR-1: {STOP}\n## Colours\nIt is blue."
    )
    assert read.texts == {"UC-1": "Overview:\nA potter fires.\nWhen it is hot:\nThe vent opens.", "FR-1": STOP}
