"""The paragraphs and tables of all pages, in order. What a page break has parted is joined again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from tracedata.formats.prose.adapters.pdf.aligned_tables import is_header, with_aligned_tables
from tracedata.formats.prose.adapters.pdf.extraction import pages_of
from tracedata.formats.prose.adapters.pdf.lines import (
    Line,
    add_drawn_bullets,
    in_reading_order,
    lines_of,
    with_side_heads_first,
)
from tracedata.formats.prose.adapters.pdf.link_column import with_links_below
from tracedata.formats.prose.adapters.pdf.margins import take_out_margins
from tracedata.formats.prose.adapters.pdf.page import Page, Rule, merged
from tracedata.formats.prose.adapters.pdf.paragraphs import Typesetting
from tracedata.formats.prose.adapters.pdf.passages import Passage, TableRow
from tracedata.formats.prose.adapters.pdf.ruled_tables import SLACK, Band, Cell, take_out_bands
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids
from tracedata.formats.prose.rules.outline import BULLET, NUMBER
from tracedata.support.errors import UserError

_UNMAPPED = re.compile("[\x00-\x1f\ufffd\ue000-\uf8ff]")
_FEW_WORDS = 10  # such as a stamp on a scan


def passages_of(content: bytes, path: Path) -> list[Passage]:
    pages = list(pages_of(content, path))
    passages = [Passage("margin", 0, text) for text in take_out_margins(pages)]
    unreadable = [page for page in pages if _is_unreadable(page)]
    for page in unreadable:
        page.words = []
    if not any(page.words for page in pages):
        raise UserError(f"{path} is scanned, or has no text layer that can be read. Run OCR on it, as with ocrmypdf.")
    passages += [Passage("scan", page.number) for page in unreadable]
    passages += [Passage("turned", page.number, page.turned.strip()) for page in pages if wording.force(page.turned)]
    stream = list(with_aligned_tables(_stream(pages), {page.number: page.horizontals for page in pages}))
    typesetting = Typesetting([line for one in stream for line in (one.lines if isinstance(one, Band) else [one])])
    for kind, group in groupby(stream, key=type):
        run: list[Any] = list(group)
        if kind is Line:
            passages += _paragraphs(with_links_below(with_side_heads_first(run)), typesetting)
        else:
            passages += (one for bands in _tables(run) for one in _table(bands, typesetting))
    return passages


def _is_unreadable(page: Page) -> bool:
    text = "".join(word.text for word in page.words)
    is_picture = len(page.words) < _FEW_WORDS and page.picture_area > 0.6 * page.width * page.height
    return is_picture or (len(page.words) >= _FEW_WORDS and 3 * len(_UNMAPPED.findall(text)) > len(text))


def _stream(pages: Sequence[Page]) -> list[Line | Band]:
    bands, stacked = {}, set[tuple[int, ...]]()
    rights: dict[int, list[float]] = defaultdict(list)
    for page in pages:
        add_drawn_bullets(page)
        bands[page.number] = take_out_bands(page, stacked)
        rights[round(page.width)] += [max(word.right for word in page.words)] if page.words else []
    # On some pages no line is full, and on a few one sticks out.
    edges = {width: sorted(found)[int(0.8 * len(found))] for width, found in rights.items() if found}
    stream: list[Line | Band] = []
    for page in pages:
        waiting = bands[page.number][::-1]
        for line in in_reading_order(lines_of(page.words, page.number, edges.get(round(page.width), 0)), page):
            while waiting and waiting[-1].top < line.baseline:
                stream.append(waiting.pop())
            stream.append(line)
        stream += reversed(waiting)
    return stream


def _paragraphs(lines: Sequence[Line], typesetting: Typesetting) -> Iterator[Passage]:
    indents: list[float] = []  # of the lists that are open
    for line in lines:
        start, *others = line.segments(1)
        if (
            others
            and line.text[:1].isupper()
            and ":" not in (name := Line(start, line.page).text)
            and labels.role_of(name)
        ):
            line.text = line.text.replace(name, f"{name}:", 1)  # only a gap sets it apart from its value
    for paragraph in typesetting.paragraphs(lines):
        first, text = paragraph[0], typesetting.text(paragraph)
        number = NUMBER.match(text)
        is_item = bool(BULLET.match(text) or (number and number[2]))
        indents = [left for left in indents if left < first.left - 3]
        level = len(indents)
        indents += [first.left] * is_item
        stands_out = all(line.is_bold for line in paragraph) or first.size > 1.12 * typesetting.size
        is_struck = any(word.is_struck for line in paragraph for word in line.words)
        whole = typesetting.text(paragraph, with_struck=True) if is_struck else ""
        yield Passage("text", first.page, text, whole, level, first.size, stands_out)


def _texts(band: Band) -> list[str]:
    return [" ".join(line.text for line in cell.lines) for cell in band.cells]


def _tables(bands: Sequence[Band]) -> Iterator[list[Band]]:
    table, widest = list(bands[:1]), bands[0]
    for band in bands[1:]:
        before, texts = table[-1], _texts(band)
        is_next_page = band.page != before.page
        if texts == _texts(table[0]) and len(texts) > 1 and (is_next_page or is_header(texts)):
            before.bottom = before.bottom if is_next_page else band.bottom
            continue  # the header again
        if is_next_page and [cell.lines[0].text for cell in band.cells if cell.lines] == _texts(table[0]):
            for cell in band.cells:
                del cell.lines[0]  # the header again, with no border below it
            if not any(texts := _texts(band)):
                continue
        if band.page != widest.page:
            _line_up(band, widest)
        if is_next_page and (len(table) > 1 or any(map(wording.force, _texts(before)))) and _is_rest_of(before, band):
            for cell, rest in zip(before.cells, band.cells, strict=True):
                cell.lines += rest.lines
            before.page, before.bottom = band.page, band.bottom
            continue
        is_near = is_next_page or not band.is_ruled or band.top - before.bottom < 2 * SLACK
        is_new = is_header(texts) and (len(band.cells) > len(widest.cells) or not band.is_ruled)
        if is_new or not (is_near and (_fits(band, widest) or _fits(widest, band))):
            yield table
            table, widest = [], band
        table.append(band)
        widest = band if len(band.cells) > len(widest.cells) else widest
    yield table


def _line_up(band: Band, widest: Band) -> None:
    """Left and right pages have other margins."""
    shift = widest.cells[0].left - band.cells[0].left
    if len(band.cells) == len(widest.cells) and (_fits(band, widest, shift) or not (band.is_ruled and widest.is_ruled)):
        for cell, like in zip(band.cells, widest.cells, strict=True):
            cell.left, cell.right = like.left, like.right


def _fits(band: Band, other: Band, shift: float = 0) -> bool:
    """Whether each border between its cells is one of the other's."""
    return all(any(abs(cell.left + shift - one.left) <= SLACK for one in other.cells) for cell in band.cells[1:])


def _is_rest_of(before: Band, band: Band) -> bool:
    if len(before.cells) != len(band.cells) or not _fits(band, before):
        return False
    wordiest = max(_texts(band), key=lambda text: (" " in text or text.endswith("."), len(text)))
    is_cut = band.is_open or wordiest[:1].islower()
    if not band.cells[0].lines:
        return is_cut or not all(line.is_bold for line in band.lines)
    is_id_cut = _texts(before)[0].endswith((".", "-", "_")) and not Ids().leading(_texts(band)[0])
    is_id_cut &= not max(_texts(before), key=len).endswith(".")
    return is_id_cut or (is_cut and (not before.cells[0].lines or len(band.cells) == 1))


def _table(bands: Sequence[Band], typesetting: Typesetting) -> Iterator[Passage]:
    """A row that holds a heading is text between two tables, as in what requirements tools print."""
    filled = [cell for band in bands for cell in band.cells if cell.lines]
    lefts = [rule.at for rule in merged((Rule(cell.left, 0, 0) for cell in filled), SLACK)]
    if len(lefts) < 2:
        yield from (one for band in bands for one in _paragraphs(band.lines, typesetting))
        return
    header = bands[0] if is_header([text for text in _texts(bands[0]) if text]) else None
    for is_text, group in groupby(bands[bool(header) :], key=lambda band: header and _holds_heading(band, typesetting)):
        if is_text:
            for band in group:
                yield from _paragraphs(max((cell.lines for cell in band.cells), key=_length), typesetting)
        else:
            own = list(group)
            rows = list(_rows([header, *own] if header else own, lefts, typesetting))
            yield Passage("table", own[0].lines[0].page, rows=rows)


def _length(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _holds_heading(band: Band, typesetting: Typesetting) -> bool:
    filled = sorted((cell.lines for cell in band.cells if cell.lines), key=_length)
    is_alone = all(len(lines) == 1 and lines[0].text.isdigit() for lines in filled[:-1])
    return is_alone and any(line.size > 1.2 * typesetting.size for line in filled[-1])


def _rows(bands: Sequence[Band], lefts: Sequence[float], typesetting: Typesetting) -> Iterator[TableRow]:
    above: list[Cell] = []
    for band in bands:
        row = TableRow(min(line.page for line in band.lines), [""] * len(lefts), [""] * len(lefts), [])
        for cell in (cell for cell in band.cells if cell.lines):
            at = min(range(len(lefts)), key=lambda at: abs(lefts[at] - cell.left))
            paragraphs = (typesetting.text(one, line_end=" ") for one in typesetting.paragraphs(cell.lines))
            row.cells[at] = "\n".join(filter(None, paragraphs))
            row.struck[at] = " ".join(word.text for line in cell.lines for word in line.words if word.is_struck)
            row.merged.extend([at] * (cell in above))
        above = band.cells
        yield row
