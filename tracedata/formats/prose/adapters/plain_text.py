"""Plain text: paragraphs between empty lines, underlined headings, and tables drawn with bars."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from tracedata.formats import vocabulary
from tracedata.formats.document import Document
from tracedata.formats.prose.blocks import Block, Row
from tracedata.formats.prose.rules import wording
from tracedata.formats.prose.source import Source
from tracedata.formats.registry import tables_of
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import HEADER_ROWS
from tracedata.support.errors import UserError

_UNDERLINE = re.compile(r"([=~^*-])\1{2,}")
_RULING = re.compile(r"[+|][-=+|: ]+")
_PAGE_END = re.compile(r".*\[Page \d+\]\s*")
_Lines = list[tuple[int, str]]


def is_table(path: Path, reading: Reading) -> bool:
    """As a spreadsheet's "Text (tab delimited)" is."""
    try:
        rows = [cells for table in tables_of(Document(path), reading) for _, cells in table.rows]
    except UserError:
        return False
    for cells in rows[:HEADER_ROWS]:
        names = [cell for cell in cells if cell and len(cell) < 40]
        is_named = vocabulary.best("id", names) and (vocabulary.best("text", names) or vocabulary.best("title", names))
        if (
            len(names) > 1
            and cells[0]
            and (is_named or vocabulary.chosen([*reading.fields.id, *reading.fields.text], names))
        ):
            return True
    return (
        len(rows) > 1
        and len({len(cells) for cells in rows}) == 1
        and len(rows[0]) > 1
        and all(" " not in cells[0] for cells in rows[1:])
    )


def read_blocks(path: Path, source: Source) -> list[Block]:
    lines = list(_without_page_breaks(source.text(path)))
    groups = groupby(
        lines,
        key=lambda line: (
            (line[1].strip()[:1] in ("|", "+") and line[1].strip()[-1] in "|+") if line[1].strip() else None
        ),
    )
    underlines: list[str] = []
    blocks: list[Block] = []
    for is_drawn, group in groups:
        if is_drawn:
            blocks.append(_table(list(group), path))
        elif is_drawn is not None:
            blocks += _paragraphs(list(group), path, underlines)
    return blocks


def _without_page_breaks(text: str) -> Iterator[tuple[int, str]]:
    """As in an RFC, where a footer and a header stand around each form feed."""
    is_header = False
    for number, line in enumerate(text.split("\n"), start=1):
        if _PAGE_END.fullmatch(line[-200:]):
            is_header = True
        elif is_header and line.strip():
            is_header = False
        else:
            yield number, line.rstrip()


def _paragraphs(lines: _Lines, path: Path, underlines: list[str]) -> Iterator[Block]:
    while len(lines) > 1 and _UNDERLINE.fullmatch(lines[0][1].strip()):
        lines = lines[1:]
    number, first = lines[0][0], lines[0][1].strip()
    if len(lines) > 1 and (underline := _UNDERLINE.fullmatch(lines[1][1].strip())) and len(first) < 100:
        underlines += [underline[1]] * (underline[1] not in underlines)
        yield Block("heading", first, str(path), number, underlines.index(underline[1]) + 1)
        lines = lines[2:]
    elif marked := re.fullmatch(r"(#{1,6}) (.*)", first):
        yield Block("heading", marked[2], str(path), number, len(marked[1]))
        lines = lines[1:]
    if lines:
        text = "\n".join(line.strip() for _, line in lines)
        stands_out = len(lines) == 1 and (text.isupper() or (len(text) < 40 and wording.topic_of(text) != ""))
        yield Block("paragraph", text, str(path), lines[0][0], is_bold=stands_out)


def _table(lines: _Lines, path: Path) -> Block:
    rows: list[Row] = []
    is_open = False
    for number, line in lines:
        if _RULING.fullmatch(line.strip()):
            is_open = False
            continue
        cells = [cell.strip() for cell in line.strip()[1:-1].split("|")]
        if is_open and not cells[0] and len(cells) == len(rows[-1].cells):
            rows[-1].cells = [f"{above} {cell}".strip() for above, cell in zip(rows[-1].cells, cells, strict=True)]
        else:
            rows.append(Row(cells, f"{path} line {number}"))
        is_open = True
    return Block("table", "", str(path), lines[0][0], rows=rows)
