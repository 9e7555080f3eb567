"""Files that are damaged or absurd get a message, not a traceback."""

import json
import zipfile

import pytest

from tracedata.formats.prose.adapters import grids
from tracedata.formats.registry import read_document
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError

STOP = "[SW-1] The pump shall stop.\n\n"


@pytest.mark.parametrize("odd", [{"a": 1}, "\ud800"])
@pytest.mark.parametrize("field", ["document", "section", "parent"])
def test_json_with_something_other_than_text(tmp_path, field, odd):
    values = {"document": "A", "section": "B", "parent": "SYS-1", field: odd}
    node = {"UID": "SW-1", "STATEMENT": "It shall stop.", "RELATIONS": [{"TYPE": "Parent", "VALUE": values["parent"]}]}
    document = {"TITLE": values["document"], "NODES": [{"TITLE": values["section"], "NODES": [node]}]}
    (path := tmp_path / "a.json").write_text(json.dumps({"DOCUMENTS": [document]}))
    with pytest.raises(UserError, match="Export it again"):
        read_document(path, Reading())


def test_an_archive_whose_offsets_point_before_its_start(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
    path.write_bytes(path.read_bytes()[:-4] + b"\x7f\0\0\0")
    with pytest.raises(UserError, match=r"a\.docx is damaged"):
        read_document(path, Reading())


def test_rows_that_keep_growing_wider_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "MAX_REPEATS", 100)
    (path := tmp_path / "a.html").write_text("<table>" + '<tr><td rowspan="999">x' * 20)
    with pytest.raises(UserError, match="span rows"):
        read_document(path, Reading())


@pytest.mark.parametrize("directive", ["include:: " + "x" * 300, "include:: loop", "csv-table::\n   :file: more.csv"])
def test_a_file_that_cannot_be_taken_in_is_unread(tmp_path, directive):
    (tmp_path / "loop").symlink_to("loop")
    (path := tmp_path / "a.rst").write_text(f"{STOP}.. {directive}\n")
    (unread,) = read_document(path, Reading()).unread
    assert directive.split()[-1] in unread.content
