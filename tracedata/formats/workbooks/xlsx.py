"""Excel's .xlsx, streamed. openpyxl's streaming mode would not tell of merged cells, hidden rows or struck words."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from tracedata.formats.document import Document
from tracedata.formats.markup import open_archive, stream_xml
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.id_lists import NOT_CALCULATED
from tracedata.formats.tabular.tables import MAX_COLUMNS, Table
from tracedata.formats.workbooks.sheets import PLAIN, Font, Sheet, Text, Workbook, shown_number, text_of_runs
from tracedata.support.errors import UserError

_ESCAPED = re.compile(r"_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_SCRIPTS = {"superscript": "^", "subscript": "_"}
_TRUE = ("1", "true")
# The built-in formats that change how an id reads. Those from 14 on are dates and times.
_FORMATS = {1: "0", 2: "0.00"} | dict.fromkeys((*range(14, 23), *range(27, 37), 45, 46, 47, *range(50, 59)), "d-m-y")

Runs = list[tuple[str, Font | None]]  # None stands for the cell's own font


class _Style(NamedTuple):
    font: Font = PLAIN
    number_format: str = "General"


def read_xlsx(document: Document, reading: Reading) -> list[Table]:
    with open_archive(document.path, ("",)) as archive:
        try:
            return _Reader(archive, document).tables()
        except (KeyError, IndexError, ValueError, OverflowError) as error:
            raise UserError(f"{document.path} is not a readable workbook ({error}). Save it again as .xlsx.") from None


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, document: Document) -> None:
        self._archive, self._workbook = archive, Workbook(document)
        self._members = {name.casefold().replace("\\", "/"): name for name in archive.namelist()}
        self._strings: list[Text | Runs] = []
        self._styles: dict[str | None, _Style] = {}
        self._counts_from_1904 = False

    def tables(self) -> list[Table]:
        starts = [target for kind, target in self._related("").values() if kind == "officeDocument"]
        main = starts[0] if starts else "xl/workbook.xml"
        sheets = []
        for element in self._stream(main, "sheet", "workbookPr"):
            self._counts_from_1904 |= element.get("date1904") in _TRUE
            if key := next((str(value) for name, value in element.items() if str(name).endswith("}id")), None):
                sheets.append((element.get("name", ""), element.get("state", "visible") != "visible", key))
        related = self._related(main)
        for kind, target in related.values():
            if kind == "sharedStrings":
                self._strings = [_string(element) for element in self._stream(target, "si")]
            elif kind == "styles":
                self._read_styles(target)
        return [
            self._read_sheet(related[key][1], Sheet(self._workbook, name, is_hidden))
            for name, is_hidden, key in sheets
            if related[key][0] == "worksheet"
        ]

    def _stream(self, member: str, *names: str) -> Iterator[etree._Element]:
        with self._archive.open(self._members[member.casefold()]) as file:
            yield from stream_xml(file, f"{self._workbook.document.path}/{member}", names)

    def _related(self, member: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each member that this one refers to."""
        folder, name = posixpath.split(member)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")).casefold() not in self._members:
            return {}
        return {
            one.get("Id", ""): (
                one.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, one.get("Target", ""))).lstrip("/"),
            )
            for one in self._stream(listing, "Relationship")
        }

    def _read_styles(self, member: str) -> None:
        formats, fonts = dict(_FORMATS), list[Font]()
        for group in self._stream(member, "numFmts", "fonts", "cellXfs"):
            formats |= {int(one.get("numFmtId", 0)): one.get("formatCode", "") for one in group.iterfind("{*}numFmt")}
            fonts += map(_font, group.iterfind("{*}font"))
            for at, one in enumerate(group.iterfind("{*}xf")):
                font = fonts[int(one.get("fontId", 0))] if int(one.get("fontId", 0)) < len(fonts) else PLAIN
                if (style := _Style(font, formats.get(int(one.get("numFmtId", 0)), "General"))) != _Style():
                    self._styles |= dict.fromkeys((str(at), *[None] * (at == 0)), style)

    def _read_sheet(self, member: str, sheet: Sheet) -> Table:
        number = 0
        for element in self._stream(member, "row", "col", "mergeCell", "autoFilter"):
            name = str(element.tag).rpartition("}")[2]
            if name == "row":
                number = int(element.get("r") or number + 1)
                self._read_row(element, number, sheet)
            elif name == "col" and element.get("hidden") in _TRUE and element.get("outlineLevel", "0") == "0":
                columns = range(int(element.get("min", 1)) - 1, min(int(element.get("max", 1)), MAX_COLUMNS))
                self._workbook.take(len(columns))
                sheet.hidden_columns.update(columns)
            elif name == "mergeCell":
                sheet.merges.append(_area(element))
            elif name == "autoFilter":
                _fold_filtered(element, sheet)
        for kind, target in self._related(member).values():
            for element in self._stream(target, "autoFilter") if kind == "table" else ():
                _fold_filtered(element, sheet)
        return sheet.table()

    def _read_row(self, row: etree._Element, number: int, sheet: Sheet) -> None:
        if row.get("hidden") in _TRUE or row.get("ht") == "0":
            (sheet.hidden_rows if row.get("outlineLevel", "0") == "0" else sheet.folded_rows).add(number)
        at = -1
        for cell in row:
            at = _column(address.rstrip("0123456789")) if (address := cell.get("r")) else at + 1
            if len(cell):
                sheet.put(number, at, self._text(cell))

    def _text(self, cell: etree._Element) -> Text:
        kind, style, last = cell.get("t"), self._styles.get(cell.get("s")) or _DEFAULT, cell[-1]
        if not str(last.tag).endswith("v"):
            last = next(cell.iterchildren("{*}is", "{*}v"), last)
        value = None if str(last.tag).endswith("f") else last.text
        if kind == "s" and value:
            content = self._strings[int(value)]
        elif str(last.tag).endswith("is"):
            content = _string(last)
        elif not value:
            content = Text(NOT_CALCULATED * (kind != "str" and cell.find("{*}f") is not None))
        elif kind == "b":
            content = Text(str(value in _TRUE))
        elif kind in (None, "n"):
            is_whole = value.isdecimal() and len(value) < 16 and value[0] != "0" and style.number_format == "General"
            content = Text(
                value if is_whole else shown_number(float(value), style.number_format, self._counts_from_1904)
            )
        else:
            content = Text(_unescaped(value).strip())
        if isinstance(content, Text):
            return content if style.font == PLAIN else text_of_runs([(content.live, style.font._replace(script=""))])
        return text_of_runs((text, font or style.font) for text, font in content)


_DEFAULT = _Style()


def _string(element: etree._Element) -> Text | Runs:
    if len(element) == 1 and not len(element[0]):
        return Text(_unescaped(element[0].text or "").strip())
    runs: Runs = []
    for child in element.iterchildren("{*}t", "{*}r"):
        properties = child.find("{*}rPr")
        text = child.findtext("{*}t", "") if len(child) else child.text or ""
        runs.append((_unescaped(text), None if properties is None else _font(properties)))
    return runs


def _font(element: etree._Element) -> Font:
    values = {str(child.tag).rpartition("}")[2]: child.get("val", "1") for child in element}
    is_symbol = "Symbol" in (values.get("name"), values.get("rFont"))
    return Font(values.get("strike") in _TRUE, _SCRIPTS.get(values.get("vertAlign", ""), ""), is_symbol)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _fold_filtered(element: etree._Element, sheet: Sheet) -> None:
    if any(len(column) for column in element.iterfind("{*}filterColumn")):
        first, last, _ = _area(element)
        sheet.folded_rows |= {number for number in sheet.hidden_rows if first < number <= last}


def _area(element: etree._Element) -> tuple[int, int, int]:
    """Its first and last row, and its first column."""
    corners = re.findall(r"([A-Z]+)\$?(\d+)", element.get("ref", "")[:40].upper()) or [("A", "0")]
    return int(corners[0][1]), int(corners[-1][1]), _column(corners[0][0])


@lru_cache(maxsize=MAX_COLUMNS)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"'{letters[:10]}' is no column")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1
