"""What the workbook formats have in common: marked-up text, shown numbers, merged cells and hidden rows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tracedata.formats.document import Document
from tracedata.formats.markup import as_script
from tracedata.formats.prose.adapters.symbols import from_font
from tracedata.formats.tabular.tables import MAX_CELLS, MAX_COLUMNS, Table
from tracedata.support.errors import UserError

_PADDED = re.compile(r'(?:"([^"]*)"|((?:\\.)*))(0+)(?:\.(0+))?')  # such as 000, 0.00 and "REQ-"000


class Font(NamedTuple):
    is_struck: bool = False
    script: str = ""  # ^ for a superscript, _ for a subscript
    is_symbol: bool = False  # the font Symbol shows ≤ for £


PLAIN = Font()


class Text(NamedTuple):
    live: str
    struck: str = ""


def text_of_runs(runs: Iterable[tuple[str, Font]]) -> Text:
    live, struck = [], []
    for font, group in groupby(runs, key=lambda run: run[1]):
        text = "".join(part for part, _ in group)
        text = from_font("Symbol", text) if font.is_symbol else text
        if font.is_struck:
            struck.append(text.strip())
            live.append("\n" * ("\n" in text))  # so that the ids around a struck line stay apart
        else:
            live.append(as_script(font.script, text) if font.script else text)
    return Text("".join(live).strip(), " ".join(filter(None, struck)))


def shown_number(value: float, number_format: str, counts_from_1904: bool) -> str:
    """With the leading and trailing zeros that may be part of an id. A date is written as 2024-01-31."""
    if number_format != "General":
        if padded := _PADDED.fullmatch(number_format):
            decimals = len(padded[4] or "")
            if round(value, decimals) == value:
                prefix = padded[1] or padded[2].replace("\\", "") if padded[1] != "" else ""
                return f"{prefix}{value:0{len(padded[3]) + decimals + bool(decimals)}.{decimals}f}"
        elif _is_a_date_format(number_format) and 0 <= value < 2_900_000:
            from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

            when = from_excel(value, MAC_EPOCH if counts_from_1904 else WINDOWS_EPOCH)
            return str(when.date() if isinstance(when, datetime) and when.time() == time() else when)
    return f"{value:.15g}"


@lru_cache(maxsize=256)
def _is_a_date_format(number_format: str) -> bool:
    from openpyxl.styles.numbers import is_date_format

    return bool(is_date_format(number_format))


@dataclass
class Workbook:
    """Its sheets share one limit on cells."""

    document: Document
    room: int = MAX_CELLS

    def take(self, cells: int) -> None:
        self.room -= cells
        if self.room < 0:
            path = self.document.path
            raise UserError(f"{path} spans over the limit of {MAX_CELLS:,} cells. Delete what is unused.")


@dataclass
class Sheet:
    """Rows count from 1 and columns from 0."""

    workbook: Workbook
    name: str
    is_hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    folded_rows: set[int] = field(default_factory=set)  # by a filter or an outline, which are only ways to look
    hidden_columns: set[int] = field(default_factory=set)
    merges: list[tuple[int, int, int]] = field(default_factory=list)  # the first row, the last, and the first column
    _rows: dict[int, list[str]] = field(default_factory=dict)
    _struck: dict[tuple[int, int], str] = field(default_factory=dict)

    @property
    def origin(self) -> str:
        return f"{self.workbook.document.path} sheet '{self.name}'"

    def put(self, number: int, at: int, text: Text) -> None:
        if not (text.live or text.struck):
            return
        cells = self._rows.setdefault(number, [])
        if at < len(cells):
            cells[at] = text.live
        elif at >= MAX_COLUMNS:
            raise UserError(f"{self.origin} row {number} is over the limit of {MAX_COLUMNS} columns. Split it.")
        else:
            self.workbook.take(at + 1 - len(cells) if cells else at + 10)
            cells += [""] * (at - len(cells))
            cells.append(text.live)
        if text.struck:
            self._struck[number, at] = text.struck

    def table(self) -> Table:
        numbers, merged = sorted(self._rows), set[tuple[int, int]]()
        for first, last, at in self.merges:
            top = self._rows.get(first, [])
            text = Text(top[at] if at < len(top) else "", self._struck.get((first, at), ""))
            below = numbers[bisect_right(numbers, first) : bisect_left(numbers, last + 1)] if any(text) else []
            self.workbook.take(len(below))
            for number in below:
                self.put(number, at, text)
                merged.add((number, at))
        if count := len(self.folded_rows & self._rows.keys()):
            note = f"{self.origin}: {count} rows that a filter or a closed group hides are read like the others"
            self.workbook.document.assumed.append(note)
        return Table(
            self.origin,
            [(number, self._rows[number]) for number in numbers],
            self.name,
            merged=merged,
            struck=self._struck,
            hidden_rows=self.hidden_rows - self.folded_rows,
            hidden_columns=self.hidden_columns,
            is_hidden=self.is_hidden,
        )
