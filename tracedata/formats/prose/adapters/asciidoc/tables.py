"""AsciiDoc's tables, whose cells follow each other and fill rows of a given width."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence

from tracedata.formats.prose.adapters.asciidoc.lines import Line, plain, struck_in
from tracedata.formats.prose.adapters.grids import MAX_SPAN, Cell, grid
from tracedata.formats.prose.blocks import Row

# Before its bar, a cell may say how many columns and rows it spans, how it is aligned, and its style.
_BAR = re.compile(r"(?:(?<!\S)(?:(\d{1,3})?(?:\.(\d{1,3}))?([+*]))?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_NEW_LINE = re.compile(r"\n\s*\n|\n(?=\s*(?:[*-]+|\.+|\d+\.) )")


def rows_of(lines: Sequence[Line], options: Mapping[str, str], is_csv: bool) -> list[Row]:
    if is_csv or options.get("format") == "csv":
        found = (
            (line, next(csv.reader([line.text[: csv.field_size_limit()]], skipinitialspace=True)))
            for line in lines
            if line.text
        )
        return [Row([plain(cell) for cell in cells], f"{line.origin} line {line.number}") for line, cells in found]
    cells = list(_cells(lines))
    width = _width(options.get("cols", "")) or sum(cell.columns for line, cell in cells if line is cells[0][0])
    rows: list[list[Cell]] = []
    places, free, spanning = [], 0, list[Cell]()
    for line, cell in cells:
        if free <= 0:
            spanning = [one._replace(rows=one.rows - 1) for one in spanning if one.rows > 1]
            free = width - sum(one.columns for one in spanning)
            rows.append([])
            places.append(f"{line.origin} line {line.number}")
        rows[-1].append(cell)
        spanning.append(cell)
        free -= cell.columns
    return grid(rows, places)


def _width(columns: str) -> int:
    if columns.isdecimal():
        return min(int(columns[:3]), MAX_SPAN)
    repeats = (re.match(r"\s*(\d{1,2})\*", column) for column in re.split("[,;]", columns) if columns)
    return sum(int(times[1]) if times else 1 for times in repeats)


def _cells(lines: Sequence[Line]) -> Iterator[tuple[Line, Cell]]:
    found: list[tuple[Line, re.Match[str], list[str]]] = []
    for line in lines:
        bars = list(_BAR.finditer(line.text))
        if found:
            found[-1][2].append(line.text[: bars[0].start()] if bars else line.text)
        for bar, end in zip(bars, [*(one.start() for one in bars[1:]), len(line.text)], strict=False):
            found.append((line, bar, [line.text[bar.end() : end]]))
    for line, bar, parts in found:
        raw = "\n".join(parts).replace("\\|", "|")
        text = "\n".join(filter(None, (" ".join(plain(piece).split()) for piece in _NEW_LINE.split(raw))))
        times, is_span = max(int(bar[1] or 1), 1), bar[3] != "*"
        yield from [(line, Cell(text, times if is_span else 1, int(bar[2] or 1), struck_in(raw)))] * (
            1 if is_span else times
        )
