"""Excel workbooks, with each cell as Excel shows it."""

import re
import warnings
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from tracedata.formats.markup import check_xml, open_archive
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError

MAX_CELLS = 50_000_000
_PARSED = re.compile(r"xl/(worksheets/)?[^/]*\.xml")
_PADDED = re.compile(r'(?:"([^"]*)"|((?:\\.)*))(0+)(?:\.(0+))?')  # such as 000, 0.00 and "REQ-"000


def read_sheets(path: Path) -> list[Table]:
    with open_archive(path, ("",)) as archive, path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions
        for name in filter(_PARSED.fullmatch, archive.namelist()):
            with archive.open(name) as member:
                check_xml(member, f"{path}/{name}")
        try:
            sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
            tables, room = [], MAX_CELLS
            for sheet in sheets:
                sheet.reset_dimensions()  # many exporters declare them wrongly
                rows = []
                for number, cells in enumerate(sheet.iter_rows(), start=1):
                    if (room := room - max(len(cells), 10)) < 0:
                        raise UserError(f"{path} spans over the limit of {MAX_CELLS:,} cells. Delete what is unused.")
                    if any(row := ["" if cell.value is None else _shown(cell) for cell in cells]):
                        rows.append((number, row[: max(at for at, cell in enumerate(row) if cell) + 1]))
                tables.append(Table(f"{path} sheet '{sheet.title}'", rows, sheet.title))
        except UserError:
            raise
        except Exception as error:  # the library passes on whatever its parts raise
            raise UserError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from None
    return tables


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return str(unescape(value)).strip()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if padded := _PADDED.fullmatch(cell.number_format):
        decimals = len(padded[4] or "")
        if round(value, decimals) == value:
            prefix = padded[1] or padded[2].replace("\\", "") if padded[1] != "" else ""
            return f"{prefix}{value:0{len(padded[3]) + decimals + bool(decimals)}.{decimals}f}"
    return f"{value:.15g}"
