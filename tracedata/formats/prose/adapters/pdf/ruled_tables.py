"""Tables whose cells have borders."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tracedata.formats.prose.adapters.pdf.lines import Line, lines_of
from tracedata.formats.prose.adapters.pdf.page import Page, Rule, Word, merged
from tracedata.formats.prose.rules import labels
from tracedata.formats.prose.rules.ids import Ids

SLACK = 4.0  # between strokes that are meant to meet
_MOST_RULES = 600  # each way; more make a drawing


@dataclass(eq=False)
class Cell:
    """One that spans rows is in each of them."""

    left: float
    right: float
    words: list[Word] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


@dataclass(eq=False)
class Band:
    """A row, or as much of it as is on one page."""

    cells: list[Cell]
    page: int
    top: float
    bottom: float
    is_ruled: bool = True
    is_open: bool = False  # it has no border above

    @property
    def lines(self) -> list[Line]:
        return [line for cell in self.cells for line in cell.lines]


def take_out_bands(page: Page, stacked: set[tuple[int, ...]]) -> list[Band]:
    """Their words leave the page. `stacked` gathers the borders of the tables whose rows have none."""
    page.horizontals = [rule for rule in merged(page.horizontals, SLACK) if rule.end - rule.start > 10]
    verticals = [rule for rule in merged(page.verticals, SLACK) if rule.end - rule.start > 8]
    if not verticals or max(len(verticals), len(page.horizontals)) > _MOST_RULES:
        return []
    verticals = _without_frame(verticals, page)
    horizontals = [one for one in page.horizontals if any(_meet(one, other) for other in verticals)]
    bands = list(_bands(horizontals, verticals, page.number))
    _fill(bands, page)
    # Where only the columns have borders, the rows are found as in a table that has none.
    stacked |= {_borders(band) for band in bands if _is_stack_of_rows(band)}
    for above, band in reversed([*pairwise(bands)]):
        if not band.lines and band.top - above.bottom < SLACK:
            above.bottom = band.bottom  # an empty row does not end its table
    bands = [band for band in bands if band.lines and _borders(band) not in stacked]
    taken = {id(word) for band in bands for cell in band.cells for word in cell.words}
    page.words = [word for word in page.words if id(word) not in taken]
    return bands


def _fill(bands: Sequence[Band], page: Page) -> None:
    words = sorted(page.words, key=_height)
    for band in bands:
        lefts = [cell.left for cell in band.cells]
        for word in words[bisect_left(words, band.top, key=_height) : bisect_left(words, band.bottom, key=_height)]:
            if lefts[0] < word.middle < band.cells[-1].right:
                band.cells[bisect_right(lefts, word.middle) - 1].words.append(word)
    for cell in {cell for band in bands for cell in band.cells if cell.words}:
        padding = min(min(word.left for word in cell.words) - cell.left, 6)
        cell.lines = lines_of(cell.words, page.number, cell.right - padding)


def _borders(band: Band) -> tuple[int, ...]:
    return tuple(round(cell.left) for cell in band.cells)


def _is_stack_of_rows(band: Band) -> bool:
    """Not if several ids stand beside one text, nor if a row has many lines."""
    first, *others = band.cells
    has_header = bool(first.lines) and labels.role_of(first.lines[0].text) == "id"
    entries = first.lines[has_header:]
    if has_header and entries and any(line.text.endswith(".") for cell in others for line in cell.lines[2:]):
        return True
    if len(entries) < 2 or not all(Ids().is_one(line.text) for line in entries):
        return False
    starts = (sum(line.text[:1].isupper() and " " in line.text for line in cell.lines) for cell in others)
    return max(starts, default=0) >= len(entries)


def _height(word: Word) -> float:
    return word.baseline - 0.3 * word.size


def _meet(horizontal: Rule, vertical: Rule) -> bool:
    return horizontal.covers(vertical.at, vertical.at, SLACK) and vertical.covers(horizontal.at, horizontal.at, SLACK)


def _without_frame(verticals: Sequence[Rule], page: Page) -> list[Rule]:
    """A border around the page, or a bar in its margin."""
    tall = [rule for rule in verticals if rule.end - rule.start > 0.7 * page.height]
    crossings = [sum(_meet(one, rule) for one in page.horizontals) for rule in tall[:2]]
    is_frame = len(tall) <= 2 and all(count <= 4 for count in crossings)
    return [rule for rule in verticals if not (is_frame and rule in tall)]


def _bands(horizontals: Sequence[Rule], verticals: Sequence[Rule], page: int) -> Iterator[Band]:
    ends = [Rule(end, 0, 0) for rule in verticals for end in (rule.start, rule.end)]
    heights = [rule.at for rule in merged([*ends, *(Rule(one.at, 0, 0) for one in horizontals)], SLACK)]
    above: Band | None = None
    for top, bottom in pairwise(heights):
        middle = (top + bottom) / 2
        xs = [rule.at for rule in verticals if rule.covers(middle, middle)]
        upper, lower = ([one for one in horizontals if abs(one.at - at) <= SLACK] for at in (top, bottom))
        if xs and (border := next((one for one in upper or lower if one.covers(xs[0], xs[-1], SLACK)), None)):
            # A table need not have borders at its sides.
            xs = [border.start] * (border.start < xs[0] - 15) + xs + [border.end] * (border.end > xs[-1] + 15)
        spans = [(left, right) for left, right in pairwise(xs) if right - left > 2 * SLACK]
        reaching = {(cell.left, cell.right): cell for cell in above.cells} if above else {}
        closed = {span for span in spans if any(one.covers(*span, 1.5 * SLACK) for one in upper)}
        cells = [(span not in closed and reaching.get(span)) or Cell(*span) for span in spans]
        if above and cells == above.cells:
            above.bottom = bottom
            continue
        if above:
            yield above
        above = Band(cells, page, top, bottom, is_open=not closed) if cells else None
    if above:
        yield above
