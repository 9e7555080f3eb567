"""The review workbook, the report and the exports."""

import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from lxml import etree, html

from tracedata.workspace.lookup import load_project


def sheets(path):
    book = openpyxl.load_workbook(path)
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    return {sheet.title: [list(row) for row in sheet.iter_rows(min_row=2, values_only=True)] for sheet in book}


def test_the_report_over_three_levels(here, tracefit, refused, decide, edit):
    Path("tests.csv").write_text("ID,Text,Verifies\nV1,Run the pump.,T1\n")
    tracefit("init", "system.csv", "software.csv", "tests.csv", "--force")
    decide("accept", "S2", "T2")
    decide("no-parent", target="T3", rationale="=HYPERLINK(1)")
    edit("software.csv", "bell", "horn")
    tracefit("report", "-o", "report.html")
    book, page = sheets("report.xlsx"), html.parse("report.html")
    assert [row[2:7] for row in book["Coverage"][:2]] == [[2, 1, 1, 0, 0], [3, 1, 1, 1, 0]]
    assert [(row[1], row[3], row[5]) for row in book["Backward"]] == [
        *(("T1", "S1", "imported"), ("T2", "S2", "suspect"), ("T3", None, "no parent"), ("V1", "T1", "imported"))
    ]
    assert book["Impact"][0] == ["system", "S1", 2, None, "T1, V1"]
    assert book["Rationales"][0][3] == "=HYPERLINK(1)"
    assert len(page.xpath("//script")) == 1
    assert "The alarm shall sound <script>alert(1)</script>." in page.xpath("//td//text()")
    assert not page.xpath("//@src | //@href[not(starts-with(., '#') or starts-with(., 'data:'))]")
    tracefit("report", "-o", "report.html")
    Path("mine.xlsx").write_text("mine")
    assert "would be replaced" in refused("report", "-o", "mine.html")


def test_the_report_doubts_a_wrong_link(tracefit, root, tiny_encoder, tmp_path):
    folder, project = shutil.copytree(root / "examples" / "level-crossing", tmp_path / "p"), load_project("example")
    wrong = project.sources.ids[0], project.targets.ids[-10]
    (folder / "links.csv").write_text((folder / "links.csv").read_text() + ",".join(wrong))
    tracefit("report", folder, "--implausible", "--encoder", tiny_encoder, "-o", tmp_path / "r.xlsx")
    doubted = [(row[0], row[2]) for row in sheets(tmp_path / "r.xlsx")["Implausible"]]
    assert wrong in doubted
    assert len(doubted) < len(project.known) / 2


def test_tables_hold_only_approved_links(here, tracefit, refused, decide, edit):
    decide("accept", "S2", "T2", rationale="=1+1")
    decide("accept", "S2", "T3")
    decide("reject", "S1", "T2")
    edit("software.csv", "logs", "drops")
    assert "Not exported: 1 suspect" in tracefit("export", "-o", "out.csv").stderr
    (row,) = Path("out.csv").read_text().splitlines()[1:]
    assert row.startswith("S2,T2,accepted,first,")
    assert row.endswith(",'=1+1")
    tracefit("export", "--with-imported", "-o", "out.xlsx")
    assert [row[:3] for row in sheets("out.xlsx")["Links"]] == [["S1", "T1", "imported"], ["S2", "T2", "accepted"]]
    for name in ("system.csv", "./software.csv", "decisions.jsonl", "tracefit.toml"):
        assert "input files" in refused("export", "-o", name)
    assert "not read from ReqIF" in refused("export", "-o", "out.reqif")


def schema_errors(content):
    import reqif
    import xmlschema

    schema = xmlschema.XMLSchema(Path(reqif.__file__).parent / "reqif_schema" / "reqif.xsd", allow="local")
    return [error.reason for error in schema.iter_errors(etree.fromstring(content))]


def without_additions(content):
    root = etree.fromstring(content)
    for added in root.xpath("//*[starts-with(@IDENTIFIER, 'tracefit-')]"):
        added.getparent().remove(added)
    for empty in root.xpath("//*[local-name() = 'SPEC-RELATIONS'][not(*)]"):
        empty.getparent().remove(empty)
    return etree.tostring(root, method="c14n")


@pytest.mark.parametrize("origin", ["no relations", "downward relations", "packed", "real"])
def test_a_reqif_copy_gains_the_relations_and_nothing_else(
    origin, tracefit, decide, reqif_text, tmp_path, monkeypatch, request
):
    from reqif.parser import ReqIFParser

    monkeypatch.chdir(tmp_path)
    modules = {
        name: [(f"{name}{at}", "Item", {"ReqIF.ForeignID": f"{at}", "ReqIF.Text": f"Größe {at}"}) for at in (1, 2)]
        for name in ("High", "Low")
    }
    content = reqif_text(modules, [("High1", "Low1", "refined by")] * (origin == "downward relations")).encode()
    if origin == "real":
        content = (request.getfixturevalue("shared") / "formats" / "reqif" / "pror_traceability.reqif").read_bytes()
    suffix = ".reqifz" if origin == "packed" else ".reqif"
    Path(f"in{suffix}").write_bytes(content)
    if origin == "packed":
        with zipfile.ZipFile("in.reqifz", "w") as archive:
            archive.writestr("a.reqif", content)
            archive.writestr("picture.png", "pixels")
    tracefit("init", f"in{suffix}", *(("--select=High", "--select=Low") if origin != "real" else ()))
    before = load_project("tracefit.toml")
    new = before.matrix()[~before.matrix().is_link].pairs[0]
    decide("accept", before.sources.ids[new[0]], before.targets.ids[new[1]])
    tracefit("export", "-o", f"out{suffix}")
    copy = Path(f"out{suffix}").read_bytes()
    if origin == "packed":
        with zipfile.ZipFile("out.reqifz") as archive:
            copy = archive.read("a.reqif")
            assert archive.read("picture.png") == b"pixels"

    assert without_additions(copy) == without_additions(content)
    assert schema_errors(copy) == schema_errors(content)
    assert origin == "real" or not schema_errors(copy)
    relations = ReqIFParser.parse_from_string(copy.decode()).core_content.req_if_content.spec_relations
    assert len(relations) == len(before.known) + 1
    assert len(load_project(f"out{suffix}").known) == len(relations)
    shutil.move(f"out{suffix}", f"in{suffix}")
    assert "with 0 relations added" in tracefit("export", "-o", f"again{suffix}").stderr
