"""CSV tables, as people save them and as tracefit writes them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from tracedata.errors import UserError
from tracedata.storage import write_atomically
from tracedata.text import MAX_FILE_BYTES, read_text

_SEPARATORS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 50
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no"), False),
}


def read_rows(
    path: Path, columns: Sequence[str], left_out: list[str], aliases: Mapping[str, str] | None = None
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the place and the cells, by column name, of each row below the header that has `columns`."""
    text = read_text(path)
    separator, header_row, header = _find_header(path, text, columns, aliases or {})
    row_number, headings = 0, header
    try:
        for row_number, raw in enumerate(_split(text, separator, strict=True), start=1):
            cells = [cell.strip() for cell in raw]
            place = f"{path} row {row_number}"
            if not any(cells):
                continue
            if row_number < header_row:
                left_out.append(f"{place}: above the header")
            elif row_number == header_row:
                headings = cells
            elif cells == headings:
                left_out.append(f"{place}: repeats the header")
            elif any(cells[len(header) :]):
                raise UserError(f"{place}: more cells than headings. Quote text that holds {separator!r}.")
            else:
                yield place, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error as error:
        raise UserError(f"{path} row {row_number + 1}: {error}. Check its quotation marks.") from None


def read_flag(cells: Mapping[str, str], column: str, place: str) -> bool:
    try:
        return _FLAGS[cells[column].casefold()]
    except KeyError:
        raise UserError(f"{place}: {column} is '{cells[column]}'. Write 1 or 0.") from None


def as_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    write_atomically(path, text.getvalue())


def _split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _find_header(
    path: Path, text: str, columns: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    missing = list(columns)
    for separator in _SEPARATORS:
        rows = islice(_split(text, separator, strict=False), _ROWS_SEARCHED_FOR_HEADER)
        for row_number, row in enumerate(rows, start=1):
            names = [re.sub(r"[\s_-]+", "_", cell.strip().casefold()) for cell in row]
            names = [name if aliases.get(name) in names else aliases.get(name, name) for name in names]
            missing = min(missing, [column for column in columns if column not in names], key=len)
            if missing:
                continue
            if twice := [column for column in columns if names.count(column) > 1]:
                raise UserError(f"{path} row {row_number}: two columns are named '{twice[0]}'. Rename one.")
            while not names[-1]:
                names.pop()
            return separator, row_number, names
    raise UserError(f"{path} has no column '{missing[0]}'. It needs a header row with {', '.join(columns)}.")
