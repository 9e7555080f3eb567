"""OpenDocument spreadsheets, as LibreOffice saves them."""

import re
from collections.abc import Iterator

from lxml import etree

from tracedata.formats.document import Document
from tracedata.formats.markup import open_archive, stream_xml
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import MAX_COLUMNS, Table
from tracedata.formats.workbooks.sheets import PLAIN, Font, Sheet, Text, Workbook, text_of_runs
from tracedata.support.errors import UserError

_OFFICE, _TABLE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "style", "text")
)
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def read_ods(document: Document, reading: Reading) -> list[Table]:
    path, reader = document.path, _Reader(Workbook(document))
    with open_archive(path, ("content.xml", "styles.xml", "manifest.xml")) as archive:
        names = archive.namelist()
        is_encrypted = "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml")
        if is_encrypted or "content.xml" not in names:
            raise UserError(f"{path} is encrypted, or not a .ods file. Save it again without a password.")
        for member in (name for name in ("styles.xml", "content.xml") if name in names):
            with archive.open(member) as file:
                for element in stream_xml(file, f"{path}/{member}", ("style", "table-column", "table-row", "table")):
                    reader.take(element)
    return reader.tables


class _Reader:
    def __init__(self, workbook: Workbook) -> None:
        self.tables: list[Table] = []
        self._workbook, self._sheet = workbook, Sheet(workbook, "")
        self._styles: dict[str | None, dict[str, str]] = {}  # the properties of each, with those that it inherits
        self._column_styles: list[str | None] = []
        self._number = 0

    def take(self, element: etree._Element) -> None:
        if element.tag == f"{_STYLE}style":
            own = {etree.QName(name).localname: str(value) for child in element for name, value in child.items()}
            inherited = self._styles.get(element.get(f"{_STYLE}parent-style-name", ""), {})
            self._styles[element.get(f"{_STYLE}name", "")] = inherited | own
        elif next(element.iterancestors(f"{_TABLE}table-cell", f"{_TABLE}shapes"), None) is not None:
            return  # of a table in a drawing
        elif element.tag == f"{_TABLE}table-column":
            start = len(self._column_styles)
            count = min(_count(element, "number-columns-repeated"), MAX_COLUMNS - start)
            self._column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * count
            if element.get(f"{_TABLE}visibility") == "collapse" and not _is_folded(element):
                self._sheet.hidden_columns.update(range(start, start + count))
        elif element.tag == f"{_TABLE}table-row":
            self._read_row(element)
        elif element.tag == f"{_TABLE}table":
            self._sheet.name = element.get(f"{_TABLE}name", "")
            self._sheet.is_hidden = self._styles.get(element.get(f"{_TABLE}style-name"), {}).get("display") == "false"
            self.tables.append(self._sheet.table())
            self._sheet, self._column_styles, self._number = Sheet(self._workbook, ""), [], 0

    def _read_row(self, row: etree._Element) -> None:
        sheet, cells, at = self._sheet, list[tuple[int, Text]](), 0
        numbers = range(self._number + 1, self._number + 1 + _count(row, "number-rows-repeated"))
        self._number += len(numbers)
        for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
            count = _count(cell, "number-columns-repeated")
            if cell.tag == f"{_TABLE}table-cell" and any(text := self._text(cell, row, at)):
                cells += ((column, text) for column in range(at, min(at + count, MAX_COLUMNS + 1)))
                if (span := _count(cell, "number-rows-spanned")) > 1:
                    sheet.merges.append((numbers[0], numbers[0] + span - 1, at))
            at += count
        if cells and len(numbers) * (cells[-1][0] + 10) > self._workbook.room:
            self._workbook.take(self._workbook.room + 1)  # at once, and not after filling the memory
        visibility = row.get(f"{_TABLE}visibility", "visible")
        for number in numbers if cells else ():
            for column, text in cells:
                sheet.put(number, column, text)
            if visibility != "visible":
                (sheet.folded_rows if visibility == "filter" or _is_folded(row) else sheet.hidden_rows).add(number)

    def _text(self, cell: etree._Element, row: etree._Element, at: int) -> Text:
        style = cell.get(f"{_TABLE}style-name") or row.get(f"{_TABLE}default-cell-style-name")
        style = style or (self._column_styles[at] if at < len(self._column_styles) else None)
        font = self._font(style, PLAIN)._replace(script="")
        if date := cell.get(f"{_OFFICE}date-value"):
            return text_of_runs([(date.removesuffix("T00:00:00").replace("T", " "), font)])
        paragraphs = cell.iterchildren(f"{_TEXT}p", f"{_TEXT}h")
        runs = [run for paragraph in paragraphs for run in (*self._runs(paragraph, font), ("\n", PLAIN))]
        return text_of_runs(runs or [(cell.get(f"{_OFFICE}value") or cell.get(f"{_OFFICE}string-value") or "", font)])

    def _runs(self, element: etree._Element, font: Font) -> Iterator[tuple[str, Font]]:
        font = self._font(element.get(f"{_TEXT}style-name"), font)
        yield _SPACES.get(str(element.tag)) or element.text or "", font
        for child in element:
            if child.tag != f"{_OFFICE}annotation":
                yield from self._runs(child, font)
            yield child.tail or "", font

    def _font(self, style: str | None, around: Font) -> Font:
        if not (properties := self._styles.get(style)):
            return around
        line, position = properties.get("text-line-through-style"), properties.get("text-position")
        script = around.script if position is None else _script(position)
        name = properties.get("font-name")
        is_symbol = around.is_symbol if name is None else name == "Symbol"
        return Font(around.is_struck if line is None else line != "none", script, is_symbol)


def _script(position: str) -> str:
    return "_" if position.startswith(("sub", "-")) else "" if re.match(r"0+%|$", position) else "^"


def _is_folded(element: etree._Element) -> bool:
    return next(element.iterancestors(f"{_TABLE}table-row-group", f"{_TABLE}table-column-group"), None) is not None


def _count(element: etree._Element, name: str) -> int:
    text = element.get(f"{_TABLE}{name}", "")
    return max(int(text[:9]), 1) if text.isdecimal() else 1
