"""A text is read as its author sees it, so that a change to it shows."""

import zipfile
from pathlib import Path

import pytest
import xlwt

LEVELS = ("system.csv", "software.csv")
STRUCK = {"font_strikeout": True}


def test_a_change_that_is_only_in_the_formatting_makes_a_link_suspect(cli):
    def save(text):
        cli.workbook("software.xlsx", S=[["ID", "Text", "Parent"], ["SW-1", text, "SYS-1"]])

    for before, after, read in [
        ("Stop in 52 s.", ["Stop in ", ("5", STRUCK), "2 s."], "Stop in 2 s."),
        ("Take 103 samples.", ["Take 10", ("3", {"font_script": 1}), " samples."], "Take 10^3 samples."),
        ("Keep it £ 5.", ["Keep it ", ("£", {"font_name": "Symbol"}), " 5."], "Keep it ≤ 5."),
    ]:
        save(before)
        cli.init("system.csv", "software.xlsx")
        save(after)
        assert len(cli.findings("suspect")) == 1
        assert cli.texts("software.xlsx") == {"SW-1": read}


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("Stop in <s>5</s>2 s.", "Stop in 2 s."),
        ("Stop in <del>5</del>2 s.", "Stop in 2 s."),
        ('<p>Stop in <span style="text-decoration: line-through">5</span>2 s.</p>', "Stop in 2 s."),
        ("Take 10<sup>3</sup> of H<sub>2</sub>O.", "Take 10^3 of H_2O."),
        ("level <min and flow >0.<br>Log <ALARM_ID>.", "level <min and flow >0.\nLog <ALARM_ID>."),
    ],
)
def test_markup_in_a_cell(cli, cell, read):
    cli.write(software=[["ID", "Text"], ["SW-1", cell]])
    assert cli.texts("software.csv") == {"SW-1": read}


def test_a_text_or_parent_that_is_struck_in_xhtml_does_not_cover(cli, reqif_text):
    rows = [["SW-1", "<p><s>It shall stop.</s></p>", "SYS-1"], ["SW-2", "Go.", "<p><s>SYS-2</s> SYS-3</p>"]]
    cli.write(software=[["ID", "Text", "Parent"], *rows])
    assert cli.init(*LEVELS) == {"SYS-3>SW-2"}
    texts = {"a": "Heat.", "b": "<del>Sample.</del>", "c": "In <s>5</s>2 s."}
    one = {key: (key, "Requirement", {"ReqIF.ForeignID": key, "ReqIF.Text": text}) for key, text in texts.items()}
    relations = [("b", "a", "Satisfies"), ("c", "a", "Satisfies")]
    Path("a.reqif").write_text(reqif_text({"High": [one["a"]], "Low": [one["b"], one["c"]]}, relations))
    assert cli.init("a.reqif") == {"a>c"}
    assert cli.texts("a.reqif")["c"] == "In 2 s."


def test_a_revision_history_is_not_taken_for_requirements(cli):
    history = [["Rev", "Date", "Description"], ["A1", "2024-01-02", "The first issue of this document, for SYS-1."]]
    changes = [["ID", "Date", "Description"], ["SW-1", "2024-01-02", "Reworded after the review."]]
    cli.workbook(
        "software.xlsx",
        Cover=history,
        Changelog=changes,
        S=[["Kürzel", "Wortlaut"], ["SW-1", "Sie muss den Fühler zehnmal abfragen."]],
    )
    assert list(cli.texts("software.xlsx")) == ["SW-1"]
    cli.init("system.csv", "software.xlsx")
    assert cli.findings("unread") == []


def test_requirements_about_a_history_are_read(cli):
    cli.workbook("software.xlsx", History=[["ID", "Text", "Version"], ["SW-1", "It shall keep ten alarms.", "2"]])
    assert list(cli.texts("software.xlsx")) == ["SW-1"]


def test_a_sheet_of_requirements_that_was_not_understood_is_a_finding(cli):
    sheets = {"S": [["ID", "Text"], ["SW-1", "It shall stop."]], "More": [["It shall also ring the bell."]]}
    cli.workbook("software.xlsx", **sheets)
    cli.init("system.csv", "software.xlsx")
    assert "More" in cli.findings("unread")[0]


def test_tables_below_each_other_keep_their_own_columns(cli):
    rows = [["ID", "Text", "Parent"], ["SW-1", "It shall stop.", "SYS-1"], [], ["Satisfies", "Req ID", "Description"]]
    cli.write(software=[*rows, ["SYS-2", "SW-2", "It shall ring."]])
    assert cli.init(*LEVELS) == {"SYS-1>SW-1", "SYS-2>SW-2"}


def test_a_symbolic_link_is_followed_anew(cli):
    cli.write(old="ID,Text,Parent\nSW-1,Stop in 5 s.,SYS-1\n", new="ID,Text,Parent\nSW-1,Stop in 2 s.,SYS-1\n")
    Path("latest.csv").symlink_to("old.csv")
    cli.init("system.csv", "latest.csv")
    Path("latest.csv").unlink()
    Path("latest.csv").symlink_to("new.csv")
    assert len(cli.findings("suspect")) == 1


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "cp1252"])
@pytest.mark.parametrize("text", ["A naïve user shall not be harmed.", "Größe über 40 °C: Tür öffnen, Lüfter prüfen."])
def test_a_code_page_is_named_with_a_sample_and_can_be_set(cli, encoding, text):
    Path("software.csv").write_bytes(f'ID,Text\rSW-1,"{text}"\r'.encode(encoding))
    cli.init(*LEVELS)
    assert "software.csv is not Unicode, and was read as" in cli.said
    assert "--encoding" in cli.said
    assert cli.run("check", expect=1).stderr == ""
    assert encoding != "cp1252" or cli.texts()["SW-1"] == text
    cli.init(*LEVELS, "--encoding", encoding)
    assert cli.texts()["SW-1"] == text


def test_inspect_shows_each_item_as_it_was_read(cli):
    cli.write(software="ID,Text,ASIL,Rationale\nSW-1,<p>Stop.</p>,B,It is hot.\n")
    (item,) = cli.inspect("software.csv")["items"]
    assert (item["id"], item["text"], item["place"]) == ("SW-1", "Stop.", "software.csv row 2")
    assert (item["attributes"], item["notes"]) == ({"ASIL": "B"}, "It is hot.")
    assert "Stop.\n      | ASIL: B" in cli.run("inspect", "software.csv", "--items").stdout


def save_xls():
    book = xlwt.Workbook()
    sheet, struck = book.add_sheet("S"), xlwt.easyfont("struck_out on")
    for row, cells in enumerate([["ID", "Text", "Parent"], ["SW-1"], [], ["SW-3", "It shall hide.", "SYS-2"]]):
        for at, cell in enumerate(cells):
            sheet.write(row, at, cell)
    sheet.write_rich_text(
        1, 1, ["In ", ("5", struck), "2 s, take 10", ("3", xlwt.easyfont("escapement superscript")), "."]
    )
    sheet.write(2, 0, 7, xlwt.easyxf(num_format_str="000"))
    sheet.write(2, 1, "One\nand two.")
    sheet.write_merge(1, 2, 2, 2, "SYS-1")
    sheet.row(3).hidden = True
    for at, cell in enumerate(["SW-4", "It shall be gone.", "SYS-2"]):
        sheet.write(4, at, cell, xlwt.easyxf("font: struck_out on"))
    old = book.add_sheet("Old")
    old.visibility = 1
    for row, at, cell in [(0, 0, "Parent"), (0, 1, "Child"), (1, 0, "SYS-3"), (1, 1, "SW-1")]:
        old.write(row, at, cell)
    book.save("software.xls")
    return "software.xls"


def save_ods(*more_rows):
    def row(*cells, about=""):
        cells = (one if one.startswith("<t:") else f"<t:table-cell><x:p>{one}</x:p></t:table-cell>" for one in cells)
        return f'<t:table-row {about}>{"".join(cells)}<t:table-cell t:number-columns-repeated="16000"/></t:table-row>'

    text = 'In <x:span x:style-name="gone">5</x:span>2<x:s/>s, take 10<x:span x:style-name="up">3</x:span>.'
    lines = "<o:annotation><x:p>A comment.</x:p></o:annotation><x:p>One</x:p><x:p>and two.</x:p>"
    rows = [
        row("ID", "Text", "Parent"),
        row("SW-1", text, '<t:table-cell t:number-rows-spanned="2"><x:p>SYS-1</x:p></t:table-cell>'),
        row(
            "007",
            f"<t:table-cell>{lines}</t:table-cell>",
            "<t:covered-table-cell><x:p>SYS-3</x:p></t:covered-table-cell>",
        ),
        row("SW-3", "It shall hide.", "SYS-2", about='t:visibility="collapse"'),
        row("SW-4", "It shall be gone.", "SYS-2", about='t:default-cell-style-name="gone"'),
        *(row("x", about=about) for about in more_rows),
        row(about='t:number-rows-repeated="1048000"'),
    ]
    spaces = {"o": "office", "t": "table", "x": "text", "s": "style"}
    declared = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for one, name in spaces.items()
    )
    with zipfile.ZipFile("software.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            f"<o:document-content {declared}><o:automatic-styles>"
            '<s:style s:name="gone"><s:text-properties s:text-line-through-style="solid"/></s:style>'
            '<s:style s:name="up"><s:text-properties s:text-position="super 58%"/></s:style>'
            '<s:style s:name="off"><s:table-properties t:display="false"/></s:style></o:automatic-styles>'
            f'<o:body><o:spreadsheet><t:table t:name="S">{"".join(rows)}</t:table>'
            f'<t:table t:name="Old" t:style-name="off">{row("Parent", "Child")}{row("SYS-3", "SW-1")}</t:table>'
            "</o:spreadsheet></o:body></o:document-content>",
        )
    return "software.ods"


@pytest.mark.parametrize("save", [save_xls, save_ods])
def test_the_other_workbook_formats(cli, save):
    assert cli.init("system.csv", save()) == {"SYS-1>SW-1", "SYS-1>007"}
    assert cli.texts(save()) == {"SW-1": "In 2 s, take 10^3.", "007": "One\nand two."}
    assert ["hidden" in one for one in cli.findings("unread")] == [True, True]


def test_a_row_that_is_repeated_past_the_limit_is_refused(cli):
    assert "over the limit" in cli.refused("inspect", save_ods('t:number-rows-repeated="999999999"'))


@pytest.mark.parametrize("header", ["", "ID#,Rule\n"])
def test_an_id_is_never_taken_for_a_heading(cli, header):
    cli.write(software=f"{header}REQ-4,It must run the motor at half speed.\nREQ-5,It must stop the motor at once.\n")
    assert list(cli.texts("software.csv")) == ["REQ-4", "REQ-5"]
