"""Tables without borders between their columns. One is known by a line of column names, and by the gutters below it."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from tracedata.formats import vocabulary
from tracedata.formats.prose.adapters.pdf.lines import Line, lines_of
from tracedata.formats.prose.adapters.pdf.page import Rule
from tracedata.formats.prose.adapters.pdf.ruled_tables import Band, Cell
from tracedata.formats.prose.rules import labels, wording

_LEAST_GUTTER = 0.45  # times the size of the font; a space is about 0.28
_FLUSH = 0.3  # points
_SECTION = re.compile(r"[\dA-H][\d.]*")
_Gutter = list[tuple[float, float]]  # what is still free between two column names


def with_aligned_tables(stream: Sequence[Line | Band], rules: Mapping[int, Sequence[Rule]]) -> Iterator[Line | Band]:
    """`rules` are the horizontal ones, by page."""
    at = 0
    while at < len(stream):
        header, at = stream[at], at + 1
        if not isinstance(header, Line) or not (gutters := _gutters_of_header(header)):
            yield header
            continue
        body: list[Line] = []
        names = [gutter[0][1] for gutter in gutters]  # where each begins
        while at < len(stream) and isinstance(line := stream[at], Line):
            if line.text == header.text:
                if line.page == header.page or abs(line.left - header.left) > 2:
                    break  # another table, or one that the margins of this page have moved
                at += 1
                continue
            narrowed = [_narrowed(gutter, line) for gutter in gutters]
            if not all(narrowed) or _is_heading(line, (body or [header])[-1]):
                break
            gutters, at = narrowed, at + 1
            body.append(line)
        cuts = [_cut(gutter, name, body) for gutter, name in zip(gutters, names, strict=True)]
        rows = [[header], *_rows_of(body, cuts[0], rules)]
        yield from (
            _bands_of(rows, [header.left - 1, *cuts, max(one.right for one in (header, *body))]) if body else [header]
        )


def is_header(names: Sequence[str]) -> bool:
    if len(names) < 2 or not all(map(wording.is_title, names)) or any(":" in name for name in names):
        return False
    if len(names) == 2 and _SECTION.fullmatch(names[0]):  # LaTeX leaves a wide gap after a heading's number
        return False
    roles = {labels.role_of(name) for name in names}
    has_id = bool(vocabulary.best("id", names)) or "id" in roles
    has_text = bool(vocabulary.best("text", names)) or bool(roles & {"text", "title"})
    is_history = bool({"version", "revision", "rev", "issue"} & set(map(vocabulary.plain, names))) and len(names) > 2
    return is_history or (has_id and has_text) or (has_text and bool(roles & {"link", "source"}))


def _gutters_of_header(line: Line) -> list[_Gutter]:
    if len(line.words) > 30 or len(segments := line.segments(_LEAST_GUTTER)) < 2:
        return []
    names = [Line(segment, line.page).text for segment in segments]
    return [[(one[-1].right, other[0].left)] for one, other in pairwise(segments)] if is_header(names) else []


def _narrowed(gutter: _Gutter, line: Line) -> _Gutter:
    for left, right in _spans(line, gutter[-1][1]):
        gutter = [
            (a, b) for start, end in gutter for a, b in ((start, min(end, left)), (max(start, right), end)) if b - a > 2
        ]
    return gutter


def _cut(gutter: _Gutter, name: float, body: Sequence[Line]) -> float:
    """Where cells begin flush with the column's name, or else at the widest strip that is free."""
    is_flush = any(abs(word.left - name) < _FLUSH for line in body for word in line.words)
    is_at_name = is_flush and gutter[-1][1] > name - _FLUSH
    return (gutter[-1] if is_at_name else max(gutter, key=lambda free: free[1] - free[0]))[1] - 1


def _spans(line: Line, column: float) -> Iterator[tuple[float, float]]:
    """However narrow the gap before it, a word that is flush with the column's name begins a cell."""
    for segment in line.segments(_LEAST_GUTTER):
        flush = (at for at, word in enumerate(segment) if at and abs(word.left - column) < _FLUSH)
        for start, end in pairwise([0, *flush, len(segment)]):
            yield segment[start].left, segment[end - 1].right


def _is_heading(line: Line, before: Line) -> bool:
    is_apart = line.page != before.page or line.baseline - before.baseline > 1.7 * line.size
    return line.size > 1.12 * before.size or (
        is_apart and line.is_bold and len(line.segments(2)) == 1 and " " in line.text
    )


def _rows_of(lines: Sequence[Line], first_cut: float, rules: Mapping[int, Sequence[Rule]]) -> list[list[Line]]:
    """Each has one entry in the first column, which may stand at its top or in its middle."""
    entries = [at for at, line in enumerate(lines) if line.left < first_cut]
    wrapped = {at for last, at in pairwise(entries) if at - last < 4 and _is_wrapped(lines[last], lines[at], first_cut)}
    anchors = [at for at in entries if at not in wrapped]
    ends = [entries[bisect_left(entries, at) - 1] for at in anchors[1:]]  # of the entry before each
    beside = [next((word.text for word in lines[at].words if word.left > first_cut), "x") for at in anchors]
    is_at_top = anchors[:1] == [0] and 10 * sum(text[0].islower() for text in beside) <= len(beside)

    def cleft_above(at: int) -> tuple[bool, bool, float]:
        before, line = lines[at - 1], lines[at]
        borders = (one for one in rules.get(line.page, ()) if one.start < first_cut < one.end)
        return (
            before.page == line.page and any(before.baseline < one.at < line.baseline for one in borders),
            not any(segment[0].text[0].islower() for segment in line.segments()),
            round(line.baseline - before.baseline) if before.page == line.page else math.inf,
        )

    starts = [
        0,
        *(
            at if is_at_top else max(range(at, last, -1), key=cleft_above)
            for last, at in zip(ends, anchors[1:], strict=True)
        ),
    ]
    return [list(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def _is_wrapped(before: Line, line: Line, first_cut: float) -> bool:
    last = [word for word in before.words if word.left < first_cut][-1]
    return last.text.endswith(("-", "_")) or (line.text[:1].islower() and not before.text[:1].islower())


def _bands_of(rows: Sequence[Sequence[Line]], cuts: Sequence[float]) -> Iterator[Band]:
    inner = cuts[1:-1]
    edges = [0.0] * (len(inner) + 1)
    for word in (word for row in rows for line in row for word in line.words):
        column = bisect_right(inner, word.left)
        edges[column] = max(edges[column], word.right)
    for row in rows:
        cells = [Cell(left, right) for left, right in pairwise(cuts)]
        for page in dict.fromkeys(line.page for line in row):
            words = [word for line in row if line.page == page for word in line.words]
            for at, cell in enumerate(cells):
                cell.lines += lines_of(
                    (word for word in words if bisect_right(inner, word.left) == at), page, edges[at]
                )
        yield Band(cells, row[0].page, row[0].baseline, row[-1].baseline, is_ruled=False)
