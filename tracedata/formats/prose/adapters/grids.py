"""Rows of cells that span columns and rows, as a plain grid."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tracedata.formats.prose.blocks import Row
from tracedata.support.errors import UserError

MAX_SPAN = 64  # of columns, as in Word
MAX_REPEATS = 1_000_000  # of cells that span rows, in one table


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    struck: str = ""


def grid(rows: Iterable[Sequence[Cell]], places: Iterable[str]) -> list[Row]:
    """A cell that spans rows is repeated in each, and one that spans columns stands in the first."""
    result, repeats = [], 0
    reaching: dict[int, Cell] = {}  # down from above, by column
    for cells, place in zip(rows, places, strict=False):
        row, waiting = Row([], place), list(reversed(cells))
        while waiting or len(row.cells) in reaching:
            at = len(row.cells)
            if at in reaching:
                row.merged.append(at)
            cell = reaching.pop(at, None) or waiting.pop()
            if cell.rows > 1:
                reaching[at] = cell._replace(rows=cell.rows - 1)
            if cell.struck:
                row.struck[at] = cell.struck
            row.cells += [cell.text, *[""] * (min(cell.columns, MAX_SPAN) - 1)]
        if (repeats := repeats + len(row.merged)) > MAX_REPEATS:
            raise UserError(f"{place}: cells that span rows cover over {MAX_REPEATS:,} others. Correct the spans.")
        if any(row.cells) or row.struck:
            result.append(row)
    return result
