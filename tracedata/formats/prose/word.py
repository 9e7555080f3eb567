"""The tables of a Word file, with tracked changes as if accepted."""

import re
from pathlib import Path

from lxml import etree

from tracedata.formats.markup import open_archive, parse_xml
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError

MAX_BYTES = 64 * 2**20  # it is held as a tree, at up to thirty times that
_BODY = "word/document.xml"
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WIDEST = 64  # Word's own limit on columns


def read_word_tables(path: Path) -> tuple[list[Table], list[str]]:
    """The tables, and a note on requirements that stand outside them."""
    with open_archive(path, (_BODY,), MAX_BYTES) as archive:
        if _BODY not in archive.namelist():
            raise UserError(f"{path} is not a Word file. Save it again as .docx.")
        root = parse_xml(archive.read(_BODY), path)
    etree.strip_elements(root, "{*}moveFrom", "{*}Fallback", "{*}tabs")
    etree.strip_tags(root, "{*}sdt", "{*}sdtContent", "{*}customXml")
    tables: list[Table] = []
    headings: dict[int, str] = {}
    loose = 0
    for block in root.iterfind("{*}body/{*}*"):
        if block.tag.endswith("}tbl"):
            section = " / ".join(headings.values())
            tables.append(Table(f"{path} table {len(tables) + 1}", _rows(block), section=section))
        elif depth := re.fullmatch(r"(?i)(?:heading|.?berschrift) ?(\d)", _setting(block, "pPr", "pStyle") or ""):
            headings = {at: text for at, text in headings.items() if at < int(depth[1])} | {int(depth[1]): _text(block)}
        else:
            loose += " shall " in _text(block)
    return tables, [f"{path}: {loose} paragraph(s) with 'shall' stand outside any table"] * bool(loose)


def _rows(table: etree._Element) -> list[tuple[int, list[str]]]:
    rows, above = [], list[str]()
    for number, row in enumerate(table.iterfind("{*}tr"), start=1):
        if _setting(row, "trPr", "del") is not None:
            continue
        cells = [""] * _count(_setting(row, "trPr", "gridBefore"))
        for cell in row.iterfind("{*}tc"):
            continues = _setting(cell, "tcPr", "vMerge") in ("", "continue") and len(cells) < len(above)
            cells.append(above[len(cells)] if continues else "\n".join(filter(None, map(_text, cell.iter("{*}p")))))
            cells += [""] * (_count(_setting(cell, "tcPr", "gridSpan")) - 1)
        if any(above := cells):
            rows.append((number, cells))
    return rows


def _text(paragraph: etree._Element) -> str:
    parts = paragraph.iter("{*}t", *(f"{{*}}{name}" for name in _CHARACTERS))
    return "".join(_CHARACTERS.get(part.tag.rpartition("}")[2], part.text or "") for part in parts).strip()


def _setting(element: etree._Element, group: str, name: str) -> str | None:
    found = element.find(f"{{*}}{group}/{{*}}{name}")
    return None if found is None else str(found.get(found.tag.removesuffix(name) + "val", ""))


def _count(text: str | None) -> int:
    return min(int(text[:4]), _WIDEST) if text and text.isdecimal() else 0
