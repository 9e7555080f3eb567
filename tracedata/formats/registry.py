"""Which reader takes a file. A new format is one module and one line here; it is imported only when it is needed."""

import re
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from tracedata.formats.document import Document
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.text import check_file, read_text

if TYPE_CHECKING:
    from tracedata.formats.tabular.tables import Table

_PROSE = (".docx", ".docm", ".md", ".markdown", ".rst", ".adoc", ".asciidoc", ".html", ".htm", ".xhtml", ".pdf")
# By ending. Each is `(path, reading) -> Document`.
READERS = {
    ".reqif": "reqif.reader:read_reqif",
    ".reqifz": "reqif.reader:read_reqif",
    ".json": "json_exports:read_json_export",
    **dict.fromkeys((*_PROSE, ".txt", ".sdoc"), "prose.reader:read_prose"),
}
# The same, for .xml files by their root element. Any other is taken for CoEST's.
XML_READERS = {
    "REQ-IF": "reqif.reader:read_reqif",
    **dict.fromkeys(("suite", "sections", "testsuite", "testsuites", "testcases", "project"), "tool_xml:read_tool_xml"),
}
# By ending, for files of tables. Each is `(document, reading) -> list[Table]`, and notes on the document what it
# leaves out. Where a format has both kinds of reader, this one reads it as a file of links. Any other ending is CSV.
TABLE_READERS = {
    ".csv": "tabular.tables:read_csv",
    ".xlsx": "workbooks.xlsx:read_xlsx",
    ".xlsm": "workbooks.xlsx:read_xlsx",
    ".xls": "workbooks.xls:read_xls",
    ".ods": "workbooks.ods:read_ods",
    **dict.fromkeys(_PROSE, "prose.reader:read_tables"),
}
# Each is `(folder, reading) -> Document | None`, and the first that gives a document has the folder.
FOLDER_READERS = ["doorstop:read_doorstop", "code.reader:read_code", "prose.folders:read_folder", "coest:read_folder"]

_SAVE_AS = {
    **dict.fromkeys((".xlsb", ".fods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".doc", ".odt", ".rtf"), ".docx"),
    ".zip": ".reqifz, or unpack it",
    **dict.fromkeys((".yml", ".yaml"), "a table, or give the Doorstop folder that holds it"),
}
_FIRST_ELEMENT = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)", re.DOTALL)


def read_document(path: Path, reading: Reading, only_links: bool = False) -> Document:
    """With `only_links`, no table is searched for requirements."""
    if path.is_dir():
        found: Document = next(filter(None, (_load(entry)(path, reading) for entry in FOLDER_READERS)))
    elif entry := _reader_of(path, only_links):
        found = _load(entry)(path, reading)
    else:
        document = Document(path)
        found = from_tables(document, tables_of(document, reading), reading, only_links)
    return found


def from_tables(document: Document, tables: list[Table], reading: Reading, only_links: bool) -> Document:
    from tracedata.formats.tabular.items import read_items

    if only_links:
        document.other_tables = [table for table in tables if table.rows] or tables[:1]
    else:
        read_items(document, tables, reading, may_lack_ids=True)
    return document


def tables_of(document: Document, reading: Reading) -> list[Table]:
    suffix = document.path.suffix.casefold()
    if suffix in _SAVE_AS:
        raise UserError(f"{document.path}: tracefit does not read {suffix} files. Save it as {_SAVE_AS[suffix]}.")
    tables: list[Table] = _load(TABLE_READERS.get(suffix, TABLE_READERS[".csv"]))(document, reading)
    return tables


def read_tables(path: Path, skipped: list[str]) -> list[Table]:
    """Of a file that tracefit wrote, such as a queue or scored pairs."""
    document = Document(path)
    tables = tables_of(document, Reading())
    skipped += [*document.skipped, *map(str, document.unread)]
    return tables


def is_reqif(path: Path) -> bool:
    return path.is_file() and _reader_of(path, only_links=False) == READERS[".reqif"]


def _reader_of(path: Path, only_links: bool) -> str | None:
    suffix = path.suffix.casefold()
    if suffix == ".xml":
        return XML_READERS.get(_root_name(path), "coest:read_xml")
    if suffix == ".txt" and read_text(path).lstrip().startswith("%"):
        return "coest:read_answer_blocks"
    return None if only_links and suffix in TABLE_READERS else READERS.get(suffix)


def _root_name(path: Path) -> str:
    check_file(path)
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"")  # which leaves the ASCII of UTF-16
    return next((found[1].decode() for found in _FIRST_ELEMENT.finditer(start) if found[1]), "")


def _load(entry: str) -> Any:
    return resolve_name(f"tracedata.formats.{entry}")
