"""Which reader takes a file. Each is imported only when it is needed."""

from pathlib import Path

from tracedata.formats.document import Document, Fields
from tracedata.formats.tabular.items import read_items
from tracedata.formats.tabular.tables import Table, csv_table
from tracedata.support.errors import UserError
from tracedata.support.text import check_file, read_bytes, read_text

WORKBOOKS = (".xlsx", ".xlsm")
_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pdf"), ".docx"),
    ".sdoc": "JSON, with `strictdoc export --formats=json`",
    ".zip": ".reqifz, or unpack it",
    **dict.fromkeys((".yml", ".yaml"), "a table, or give the Doorstop folder that holds it"),
}


def read_document(path: Path, fields: Fields, only_links: bool = False) -> Document:
    """With `only_links`, no table is searched for requirements."""
    suffix = path.suffix.casefold()
    if path.is_dir():
        from tracedata.formats import coest, doorstop

        folders = doorstop.doorstop_folders(path)
        return doorstop.read_doorstop(path, folders, fields) if folders else coest.read_folder(path)
    if suffix in (".reqif", ".reqifz") or (suffix == ".xml" and _mentions_reqif(path)):
        from tracedata.formats.reqif.reader import read_reqif

        return read_reqif(path, fields)
    if suffix == ".xml":
        from tracedata.formats import coest, markup

        return coest.read_xml(path, markup.parse_xml(read_bytes(path), path))
    if suffix == ".json":
        from tracedata.formats.json_exports import read_json_export

        return read_json_export(path, fields)
    if suffix == ".txt" and (content := read_text(path)).lstrip().startswith("%"):
        from tracedata.formats import coest

        return coest.read_answer_blocks(path, content)
    document = Document(path)
    return from_tables(document, read_tables(path, document.skipped), fields, only_links)


def from_tables(document: Document, tables: list[Table], fields: Fields, only_links: bool) -> Document:
    if only_links:
        document.other_tables = [table for table in tables if table.rows] or tables[:1]
    else:
        read_items(document, tables, fields)
    return document


def read_tables(path: Path, skipped: list[str]) -> list[Table]:
    suffix = path.suffix.casefold()
    if suffix in _SAVE_AS:
        raise UserError(f"{path}: tracefit does not read {suffix} files. Save it as {_SAVE_AS[suffix]}.")
    if suffix in WORKBOOKS:
        from tracedata.formats.tabular.excel import read_sheets

        return read_sheets(path)
    if suffix in (".docx", ".docm"):
        from tracedata.formats.prose.word import read_word_tables

        tables, notes = read_word_tables(path)
        skipped += notes
        return tables
    return [csv_table(path)]


def _mentions_reqif(path: Path) -> bool:
    check_file(path)
    with path.open("rb") as file:
        return b"REQ-IF" in file.read(8192).replace(b"\0", b"")
