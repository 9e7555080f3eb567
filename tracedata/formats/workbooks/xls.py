"""The .xls files of Excel 97 to 2003."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from tracedata.formats.document import Document
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import Table
from tracedata.formats.workbooks.sheets import Font, Sheet, Text, Workbook, shown_number, text_of_runs
from tracedata.support.errors import UserError
from tracedata.support.text import read_bytes

MAX_BYTES = 128 * 2**20  # it is held in memory


def read_xls(document: Document, reading: Reading) -> list[Table]:
    content, workbook = read_bytes(document.path, MAX_BYTES), Workbook(document)
    if content[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):  # as Jira and Polarion export it
        raise UserError(f"{document.path} is HTML or XML. Give it the ending .html, or save it in Excel as .xlsx.")
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
        return [_read_sheet(book, at, workbook) for at in range(book.nsheets)]
    except UserError:
        raise
    except Exception as error:  # the library passes on whatever its parts raise
        raise UserError(
            f"{document.path} is damaged, encrypted or not a .xls file ({str(error)[:60]}). Save it again as .xlsx."
        ) from None


def _read_sheet(book: Any, index: int, workbook: Workbook) -> Table:
    source = book.sheet_by_index(index)
    sheet = Sheet(workbook, source.name, is_hidden=bool(source.visibility))
    for row in range(source.nrows):
        workbook.take(source.row_len(row))
        for at, kind in enumerate(source.row_types(row)):
            if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                sheet.put(row + 1, at, _text(book, source, row, at))
    for row, about in source.rowinfo_map.items():
        if about.hidden:
            (sheet.folded_rows if about.outline_level else sheet.hidden_rows).add(row + 1)
    sheet.hidden_columns = {at for at, about in source.colinfo_map.items() if about.hidden and not about.outline_level}
    sheet.merges = [(first + 1, end, at) for first, end, at, _ in source.merged_cells]
    book.unload_sheet(index)
    return sheet.table()


def _text(book: Any, source: Any, row: int, at: int) -> Text:
    cell = source.cell(row, at)
    style = book.xf_list[cell.xf_index]
    if cell.ctype == xlrd.XL_CELL_TEXT:
        text = cell.value
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        text = str(bool(cell.value))
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        text = xlrd.error_text_from_code.get(cell.value, "#N/A")
    else:
        number_format = "d-m-y" if cell.ctype == xlrd.XL_CELL_DATE else book.format_map[style.format_key].format_str
        text = shown_number(cell.value, number_format or "General", bool(book.datemode))
    if not (runs := source.rich_text_runlist_map.get((row, at))):
        return text_of_runs([(text, _font(book, style.font_index)._replace(script=""))])
    units = text.encode("utf-16-le")  # in which the runs are counted
    return text_of_runs(
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), _font(book, font))
        for (start, font), (end, _) in pairwise([(0, style.font_index), *runs, (len(units) // 2, 0)])
    )


def _font(book: Any, index: int) -> Font:
    font = book.font_list[index]
    return Font(bool(font.struck_out), {1: "^", 2: "_"}.get(font.escapement, ""), font.name == "Symbol")
