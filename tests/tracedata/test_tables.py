"""CSV, Excel and Word."""

import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracedata.support.errors import UserError

HIGH = "id,text\nS1,The pump shall stop on demand.\nS2,The alarm shall sound at once.\n"
LOW = {"T1": "Cut the power to the motor now.", "T2": "Ring the bell for ten seconds."}
LINKS = {("S1", "T1"), ("S1", "T2"), ("S2", "T2")}
T1, T2 = LOW.values()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(rows, start=1):
            for at, value in enumerate(row, start=1):
                value, format_ = value if isinstance(value, tuple) else (value, "General")
                cell = sheet.cell(number, at, value)
                cell.number_format = format_
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(content := io.BytesIO())
    return content.getvalue()


def archive(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return content.getvalue()


def word(*blocks):
    def cell(content):
        return f"<w:tc>{content if '<w:' in content else f'<w:p><w:r><w:t>{content}</w:t></w:r></w:p>'}</w:tc>"

    def block(rows):
        if isinstance(rows, str):
            return f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{rows}</w:t></w:r></w:p>'
        return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"

    body = "".join(map(block, blocks))
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return archive(**{"word/document.xml": f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'})


@pytest.mark.parametrize(
    "saved",
    [
        f'ID,Description,Parent\nT1,{T1},S1\nT2,{T2},"S1, S2"\n',
        f'Req. No.;Requirement;Traces to\nT1;{T1};S1\nT2;{T2};"S1\nS2"\n',
        f"Identifier,Primary Text,Satisfies\nT1,{T1},\nT1,{T1},S1\nT2,{T2},\"['S1', 'S2']\"\n",
        f"#,Requirement ID,Statement,Derived from,Test Method\n1,T1,{T1},S1,A1\n2,T2,{T2},S1 S2,A2\n",
        "Issue key,Issue id,Summary,Outward issue link (Refines),Outward issue link (Refines),"
        "Outward issue link (Blocks)\n"
        f"T1,10,{T1},S1,,S2\nT2,11,{T2},S1,S2,\n",
        f"ID,Type,Title,Description,Linked Work Items\nH1,Heading,Motor,,\n"
        f'T1,Requirement,{T1},,"refines: S1 - Stop, now"\n'
        f'T2,Requirement,,{T2},"refines: S1 - Stop, now, refines: S2 - Sound, relates to: S9 - Other"\n',
        f"Object Identifier\tObject Heading\tObject Text\tParents\nT0\tMotor\t\t\n"
        f"T1\t\t{T1}\tS1\nT2\t\t{T2}\tS1\nT2\t\t\tS2\n",
        f"Test ID,Requirement ID,Description\nT1,S1,{T1}\nT2,S1,{T2}\nT2,S2,{T2}\n",
        f"Requirements\nKürzel;Wortlaut;Verfeinert\nT1;<div><p>{T1}</p><!-- old --></div>;S1\nT2;{T2};S1,S2\n",
    ],
)
def test_each_tools_way_of_listing_parents(read, saved):
    levels, links, _ = read("high.csv", "low.csv", files={"high.csv": HIGH, "low.csv": saved})
    assert (levels[1], links) == (LOW, LINKS)


@pytest.mark.parametrize(
    "saved",
    [
        "S1,T1\nS1,T2\nS2,T2\n",
        "Software,System\nT1,S1\nT2,S1;S2\n",
        "Child ID;Parent ID\nT1;S1\nT2;S1\nT2;S2\n",
        f"Trace table\n\nSys,Sys text,SW,SW text\nS1,Stop,T1,{T1}\nS1,Stop,T2,{T2}\nS2,Sound,T2,{T2}\n",
        ",T1,T2\nS1,x,X\nS2,,✓\n",
        "T1,T2,ID\nx,X,S1\n,✓,S2\n",
        "Parent,Child\n<p>S1</p>,T1\nS1,T2\n<p><s>S1</s> S2</p>,T2\n",
        "Matrix, issue B\nId,Text,S1,S2,Total\nT1,Cut,1,0,1\nT2,Ring,1,1,2\n",
    ],
)
def test_each_form_of_a_links_file(read, saved):
    files = {"high.csv": HIGH, "low.csv": f"T1,{T1}\nT2,{T2}\n", "links.csv": saved}
    levels, links, workspace = read("high.csv", "low.csv", files=files, links=["links.csv"])
    assert (levels[1], links, workspace.dangling) == (LOW, LINKS, [])


def test_rival_columns_stop_and_name_the_option(read):
    files = {"high.csv": HIGH, "low.csv": f"ID,Old wording text,New wording text\nT1,{T2},{T1}\n"}
    with pytest.raises(UserError, match=r"'Old wording text' or 'New wording text'.*--text-field"):
        read("high.csv", "low.csv", files=files)
    assert read("high.csv", "low.csv", text_field="new wording text")[0][1] == {"T1": T1}
    with pytest.raises(UserError, match="--title-field 'Titel': no file has it"):
        read("high.csv", "low.csv", text_field="new wording text", title_field="Titel")


def test_ids_that_both_levels_use_are_not_turned_round(read):
    files = {"a.csv": "id,text\n1,One.\n2,Two.\n", "b.csv": "id,text\n1,Uno.\n3,Tres.\n"}
    files["links.csv"] = "source_id,target_id\n2,1\n1,2\n"
    _, links, workspace = read("a.csv", "b.csv", files=files, links=["links.csv"])
    assert (links, len(workspace.left_out)) == ({("2", "1")}, 1)


def test_only_a_type_that_says_nothing_else_makes_a_note(read):
    types = ["Image processing", "Information security", "Header parsing", "Information", "Heading 2", "Figures"]
    low = "id,text,type\n" + "".join(f"T{at},Log.,{name}\n" for at, name in enumerate(types))
    assert list(read("a.csv", "b.csv", files={"a.csv": HIGH, "b.csv": low})[0][1]) == ["T0", "T1", "T2"]


def test_angle_brackets_that_are_no_html_stay(read):
    text = "Keep <MISSION_DEFINED> if a<b and <script>x</script>."
    assert read("a.csv", "b.csv", files={"a.csv": HIGH, "b.csv": f"id,text\nT1,{text}\n"})[0][1] == {"T1": text}


def test_a_workbook_with_both_levels_links_and_a_cover(read):
    ids = ["007", (8, "000"), "1.10", (2.1, "0.00"), 12, (3, '"R-"00')]
    book = workbook(
        Cover=[["Pump"], ["Version", "Change"], ["1.0", "The first issue of this document."]],
        System=[["System requirements"], [], ["ID", "Text"], ["S1", "Stop."]],
        Software=[["ID", "Text"], *([id_, "=1+1"] for id_ in ids)],
        Trace=[["Parent", "Child"], ["S1", "007"], ["S1", (2.1, "0.00")]],
    )
    levels, links, workspace = read("all.xlsx", files={"all.xlsx": book})
    assert levels == [{"S1": "Stop."}, dict.fromkeys(["007", "008", "1.10", "2.10", "12", "R-03"], "=1+1")]
    assert links == {("S1", "007"), ("S1", "2.10")}
    assert any("sheet 'Cover': 3 rows" in note for note in workspace.left_out)
    with pytest.raises(UserError, match=r"several levels: 'part:System' \(1\).*--select"):
        read("all.xlsx", "low.csv", files={"low.csv": HIGH})
    assert read("all.xlsx", select=["sheet:software", "S"], keep_order=True)[0][1] == {"S1": "Stop."}


def test_the_tables_of_a_word_file(read):
    changed = (
        "<w:p><w:del><w:r><w:delText>Old.</w:delText></w:r></w:del><w:ins><w:r><w:t>New.</w:t></w:r></w:ins></w:p>"
    )
    merged = "<w:tcPr><w:vMerge/></w:tcPr><w:p/>"
    content = word(
        [["Term", "Definition"], ["Pump", "A machine that moves the water."]],
        "Motor",
        [["ID", "Requirement", "Parent"], ["T1", changed, "S1"], [merged, merged, "S2"]],
        [["T2", "Ring.", ""]],
        [["Requirement", "Heritage"], ["T3 Log it.", "No"]],
        [["ID", "T4"], ["Description", "Vent."]],
    )
    levels, links, workspace = read("high.csv", "low.docx", files={"high.csv": HIGH, "low.docx": content})
    assert levels[1] == {"T1": "New.", "T2": "Ring.", "T3": "Log it.", "T4": "Vent."}
    assert (links, workspace.levels[1].requirements.sections[0]) == ({("S1", "T1"), ("S2", "T1")}, "Motor")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", lambda: archive(**{"word/document.xml": " " * 20 * 2**20}), "unpacks to 20 MiB"),
        ("a.xlsx", lambda: archive(**{"xl/sheet.xml": " " * 20 * 2**20}), "unpacks to 20 MiB"),
        ("a.docx", lambda: archive(**{"word/document.xml": "<a>" * 300 + "</a>" * 300}), "past a limit"),
        ("a.xlsx", lambda: archive(**{"xl/workbook.xml": "<a>" * 300 + "</a>" * 300}), "past a limit"),
        ("a.xlsx", lambda: archive(**{"xl/workbook.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "document type"),
        ("a.xlsx", lambda: HIGH, "damaged, encrypted or not a .xlsx"),
        ("a.xlsx", lambda: archive(other="x"), "not a readable workbook"),
        ("a.csv", lambda: workbook(A=[["id"]]), "not text"),
        ("a.csv", lambda: "id,text\nS1," + "<div>" * 3000 + "x</div>", "too deeply nested"),
        ("a.xls", lambda: HIGH, "damaged, encrypted or not a .xls"),
        ("a.ods", lambda: archive(other="x"), "not a .ods file"),
        ("a.xlsb", lambda: "", "Save it as .xlsx"),
    ],
)
def test_damaged_and_oversized_files_are_refused(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, "high.csv", files={"high.csv": HIGH, name: content()})


texts = st.text(st.sampled_from('ab ,;|"\n=é字<&'), min_size=1).map(str.strip).filter(bool)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    high=st.lists(texts, min_size=1, max_size=4),
    low=st.lists(st.tuples(texts, st.sets(st.integers(0, 3))), min_size=1, max_size=5),
    separator=st.sampled_from([",", ";", "\t", "xlsx"]),
    joint=st.sampled_from([", ", ";", "\n", " "]),
)
def test_any_project_round_trips(read, high, low, separator, joint):
    sources = {f"{at:03}": text for at, text in enumerate(high)}
    parents = [[f"{at:03}" for at in chosen if at < len(high)] for _, chosen in low]
    tables = {
        "high": [["ID", "Text"], *sources.items()],
        "low": [
            ["Parents", "Text", "ID"],
            *([joint.join(parents[at]), one[0], f"1.{at}0"] for at, one in enumerate(low)),
        ],
    }
    files = {}
    for name, rows in tables.items():
        if separator == "xlsx":
            files[f"{name}.xlsx"] = workbook(Sheet=rows)
        else:
            csv.writer(saved := io.StringIO(), delimiter=separator).writerows(rows)
            files[f"{name}.csv"] = saved.getvalue()
    levels, links, _ = read(*files, files=files)
    assert levels == [sources, {f"1.{at}0": text for at, (text, _) in enumerate(low)}]
    assert links == {(parent, f"1.{at}0") for at, listed in enumerate(parents) for parent in listed}
