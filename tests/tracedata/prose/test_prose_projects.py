"""Documents, as a user meets them on the command line."""

import csv
import json
import shutil

import pytest

TEXTS = [
    "The kiln shall hold its temperature.",
    "The kiln shall stop when the door opens.",
    "It shall record a firing.",
]


@pytest.mark.parametrize(
    ("name", "count", "links"),
    [
        ("formats/docx/hs_requirements_to_design.docx", 60, 0),
        ("formats/docx/cfe_requirements.docx", 33, 0),
        ("formats/docx/reqv_sss.docx", 10, 0),
        ("formats/docx/reqv_srs.docx", 10, 15),
        ("formats/docx/ut_requirements.docx", 14, 0),
        ("formats/docx/costudy_srs.docx", 30, 0),
        ("formats/docx/sch_test_report.docx", 4, 62),
        ("formats/pdf/sch_requirements.pdf", 49, 0),
        ("formats/prose/clickhouse_atomic_insert.md", 21, 0),
        ("formats/prose/brs_uefi.adoc", 24, 0),
        ("formats/prose/onap_resiliency.rst", 59, 0),
        ("cases/word-numbering/a.docx", 3, 0),
        ("cases/word-tags/blocks.docx", 3, 3),
        ("cases/word-tags/inline.docx", 3, 3),
        *((f"cases/markup/{name}", 3, 0) for name in ("a.adoc", "a.rst", "list.md", "table.md")),
    ],
)
def test_real_documents(tracefit, shared, name, count, links):
    found = json.loads(tracefit("inspect", shared / name, "--json").stdout)
    assert (found["requirements"], found["links"] + found["unresolved_links"]) == (count, links)


def exported(tracefit, folder):
    tracefit("export", "-o", folder / "links.csv", "--with-imported")
    return {(row["source_id"], row["target_id"]) for row in csv.DictReader((folder / "links.csv").open())}


def test_a_pdf_and_a_test_report_lead_to_a_report(tracefit, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("pdf/sch_requirements.pdf", "docx/sch_test_report.docx"):
        shutil.copy(shared / "formats" / name, tmp_path)
    tracefit("init", "sch_requirements.pdf", "sch_test_report.docx")
    tracefit("report", "-o", "report.html")
    links = exported(tracefit, tmp_path)
    assert (len(links), len({source for source, _ in links})) == (62, 48)
    page = (tmp_path / "report.html").read_text()
    assert all(source in page and target in page for source, target in links)


def test_inspect_names_the_rule_and_the_place(tracefit, tmp_path):
    (tmp_path / "a.md").write_text(f"# Kiln\n\n{TEXTS[0]}\n")
    shown = tracefit("inspect", tmp_path / "a.md", "--items").stdout
    assert all(part in shown for part in ("sentences without ids", "(generated)", "a.md line 3", TEXTS[0]))


@pytest.fixture
def numbered(word, tmp_path, monkeypatch):
    def save(texts):
        paragraphs = (word.paragraph(text, numbered=(1, 1)) for text in texts)
        (tmp_path / "system.docx").write_bytes(word.file(*paragraphs, lists=[("%1", "%1.%2")]))

    monkeypatch.chdir(tmp_path)
    save(TEXTS)
    return save


def test_a_link_by_automatic_number_is_suspect_after_an_insertion(tracefit, numbered, tmp_path):
    rows = "".join(f"SW-{n},Step {n} shall be taken.,1.{n}\n" for n in (1, 2, 3))
    (tmp_path / "software.csv").write_text(f"id,text,parent\n{rows}")
    tracefit("init", "system.docx", "software.csv")
    tracefit("check")
    assert len(exported(tracefit, tmp_path)) == 3
    numbered(["The kiln shall be painted blue.", *TEXTS])
    assert "3 suspect" in tracefit("check", expect=1).stdout
    assert exported(tracefit, tmp_path) == set()


def test_a_decision_follows_its_text_and_not_its_automatic_number(tracefit, numbered, tmp_path):
    (tmp_path / "software.csv").write_text("id,text\n" + "".join(f"SW-{n},Step {n} is taken.\n" for n in (1, 2, 3)))
    tracefit("init", "system.docx", "software.csv")
    (tmp_path / "answers.csv").write_text("source_id,target_id,answer\n1.1,SW-1,accept\n1.2,SW-2,accept\n")
    tracefit("review", "--import", "answers.csv")
    numbered(["The kiln shall be painted blue.", *TEXTS])
    assert "Their decisions follow them" in tracefit("check", expect=1).stdout
    assert exported(tracefit, tmp_path) == {("1.2", "SW-1"), ("1.3", "SW-2")}


def test_a_table_in_a_document_may_be_the_file_of_links(tracefit, word, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "system.md").write_text(f"[SYS-1] {TEXTS[0]}\n\n[SYS-2] {TEXTS[1]}")
    (tmp_path / "software.md").write_text(f"[SW-1] {TEXTS[2]}")
    (tmp_path / "matrix.docx").write_bytes(word.file("Matrix", word.table(("System", "Software"), ("SYS-2", "SW-1"))))
    tracefit("init", "system.md", "software.md", "--links", "matrix.docx")
    assert exported(tracefit, tmp_path) == {("SYS-2", "SW-1")}
