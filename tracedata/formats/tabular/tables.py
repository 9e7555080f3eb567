"""Tables of text cells, and CSV as people save it and as tracefit writes it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tracedata.formats import vocabulary
from tracedata.support.errors import UserError
from tracedata.support.storage import write_atomically
from tracedata.support.text import MAX_FILE_BYTES, read_text

if TYPE_CHECKING:
    from tracedata.formats.document import Document
    from tracedata.formats.settings import Reading

_ROWS_AT_ONCE = 2**14
HEADER_ROWS = 50  # that are searched for a header
MAX_COLUMNS = 16_384  # Excel's

MAX_CELLS = 50_000_000
HIDDEN = "is in a hidden row. Show or delete the row, or pass --read-hidden"

_SEPARATORS = ",;\t|"
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "ja", "wahr"), True),
    **dict.fromkeys(("false", "no", "n", "nein", "falsch"), False),
}
_ONE_OR_ZERO = re.compile(r"\+?0*([01])([.,]0*)?(e[+-]?0+)?")  # in any of a spreadsheet's number formats


class Row(NamedTuple):
    number: int
    place: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Cells as a reader of the file sees them. A single cell goes by its row's number and its column, from 0."""

    origin: str  # the file, and its sheet or table
    rows: list[tuple[int, list[str]]]  # those with live or struck text, each after its number
    name: str = ""  # of a sheet
    section: str = ""
    separator: str = ""
    places: Mapping[int, str] = field(default_factory=dict)  # of rows that are found by line or page instead
    merged: Set[tuple[int, int]] = frozenset()  # cells that are one with the cell above, whose text they repeat
    struck: Mapping[tuple[int, int], str] = field(default_factory=dict)  # text that `rows` leaves out
    hidden_rows: Set[int] = frozenset()
    hidden_columns: Set[int] = frozenset()
    is_hidden: bool = False

    @property
    def title(self) -> str:
        """The name of its sheet, unless that says nothing, or else of its file."""
        if self.name and not re.fullmatch(r"(?i)(sheet|tabelle) ?\d*", self.name):
            return self.name
        return re.split(r"[/\\]", self.origin)[-1].partition(".")[0]

    def place(self, number: int) -> str:
        return self.places.get(number) or f"{self.origin} row {number}"

    def body(self, start: int, width: int, skipped: list[str]) -> Iterator[Row]:
        """Each row from `start` on, with at least `width` cells. The row before it is the header."""
        if width * len(self.rows) > MAX_CELLS:
            raise UserError(f"{self.origin} spans over the limit of {MAX_CELLS:,} cells. Delete what is unused.")
        header = self.rows[start - 1][1] if start and sum(map(bool, self.rows[start - 1][1])) >= min(width, 2) else []
        skipped += [f"{self.place(number)}: above the header" for number, _ in self.rows[: start - bool(header)]]
        named = max((at + 1 for at, name in enumerate(header) if name), default=width)
        for number, cells in islice(self.rows, start, None):
            place = self.place(number)
            if cells == header:
                skipped.append(f"{place}: repeats the header")
            elif self.separator and any(cells[named:]):
                raise UserError(f"{place}: more cells than headings. Quote text that holds {self.separator!r}.")
            else:
                yield Row(number, place, cells if len(cells) >= width else cells + [""] * (width - len(cells)))


def read_csv(document: Document, reading: Reading) -> list[Table]:
    return [csv_table(document.path, reading.encoding, document.assumed)]


def csv_table(path: Path, encoding: str | None = None, assumed: list[str] | None = None) -> Table:
    text = read_text(path, encoding=encoding, assumed=assumed)
    if text.count("\0", 0, 4096) > 8:
        raise UserError(f"{path} is not text. Give it its true ending, such as .xlsx, or save it as CSV.")
    separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator))
    rows, number = [], 0
    try:
        for number, raw in enumerate(_split(text, separator, strict=True), start=1):
            if len(raw) > MAX_COLUMNS:
                raise UserError(f"{path} row {number} is over the limit of {MAX_COLUMNS} columns. Split it.")
            if any(cells := [cell.strip().rstrip("\0") for cell in raw]):
                rows.append((number, cells))
    except csv.Error as error:
        raise UserError(f"{path} row {number + 1}: {error}. Check its quotation marks.") from None
    return Table(str(path), rows, separator=separator)


def named_rows(table: Table, columns: Sequence[str], skipped: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The place and the cells by column name of each row, for the tables that tracefit itself writes."""
    missing = list(columns)
    for start, (number, cells) in enumerate(table.rows[:HEADER_ROWS], start=1):
        names = [vocabulary.plain(cell).replace(" ", "_") for cell in cells]
        if not (missing := min(missing, [column for column in columns if column not in names], key=len)):
            if twice := [column for column in columns if names.count(column) > 1]:
                raise UserError(f"{table.origin} row {number}: two columns are named '{twice[0]}'. Rename one.")
            rows = table.body(start, len(names), skipped)
            return ((row.place, dict(zip(names, row.cells, strict=False))) for row in rows if any(row.cells))
    raise UserError(f"{table.origin} has no column '{missing[0]}'. It needs a header row with {', '.join(columns)}.")


def as_flag(cell: str) -> bool | None:
    number = _ONE_OR_ZERO.fullmatch(cell := cell.casefold())
    return number[1] == "1" if number else _FLAGS.get(cell)


def read_flag(cell: str, column: str, place: str) -> bool:
    if (flag := cell == "1" if cell in ("0", "1") else as_flag(cell)) is None:
        raise UserError(f"{place}: {column} is '{cell}'. Write 1 or 0.")
    return flag


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    write_columns(path, header, list(zip(*rows, strict=True)))


def write_columns(path: Path, header: Sequence[str], columns: Sequence[Sequence[object]]) -> None:
    """A text is quoted once however often it occurs, and numbers are not looked at one by one."""

    def line(cells: Iterable[object]) -> str:
        csv.writer(text := io.StringIO(), lineterminator="\n").writerow(cells)
        return text.getvalue()

    @lru_cache(maxsize=2**16, typed=True)
    def quoted(cell: object) -> str:
        return line([as_cell(cell) if isinstance(cell, str) else cell, ""]).removesuffix(",\n")

    content = bytearray(line(header).encode())
    for start in range(0, len(columns[0]) if columns else 0, _ROWS_AT_ONCE):
        parts = (column[start : start + _ROWS_AT_ONCE] for column in columns)
        fields = [map(repr if set(map(type, part)) <= {int, float} else quoted, part) for part in parts]
        content += "\n".join([*map(",".join, zip(*fields, strict=True)), ""]).encode()
    write_atomically(path, content)


def _split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many headings it sets apart in one row, and then how many rows it gives one width."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(_split(text[: 2**18], separator, strict=False), HEADER_ROWS)
    rows = [row[:200] for row in rows if len(row) > 1]
    roles = ("id", "text", "title", "source", "target")
    named = max((sum(bool(vocabulary.best(role, row)) for role in roles) for row in rows), default=0)
    return named if named > 1 else 0, max(Counter(map(len, rows)).values(), default=0)
