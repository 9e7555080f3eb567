"""Page headers, footers and numbers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracedata.formats.prose.adapters.pdf.lines import Line, lines_of
from tracedata.formats.prose.adapters.pdf.page import Page
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids

_MARGIN, _MOST_LINES = 0.14, 6  # of the page's height; at each end
_DEEP_MARGIN = 0.22  # where the page's number stands that far in
_LEAST_PAGES = 3  # of a header that names its chapter
_PAGE_NUMBER = re.compile(r"(?i)[-– ]*((page|seite|p\.) )?(\d+|[ivx]+)( ?(/|of|von) ?\d+)?[-– ]*")
_NAMED_PAGE = re.compile(r"(?i)\b(page|seite) (\d+|[ivx]+)\b")
_COUNTED_PAGE = re.compile(r"(?i)\b(page|seite) \w+ (of|von) \d+")
_LONE_NUMBER = re.compile(r"(?<![\w.-])(\d+(-\d+)?|[ivx]+)(?!\w|[.-]\w)")  # and no part of an id


class _Outer(NamedTuple):
    """A line near the top or bottom."""

    line: Line
    height: float  # from the nearer edge; negative at the bottom
    likeness: str  # its text without the page's number
    is_body: bool  # whether it reads like a part of the text
    is_apart: bool  # from the next line inwards


def take_out_margins(pages: Sequence[Page]) -> list[str]:
    """Lines at the top or bottom that recur in one place, and lie outside the text of every page. Gives their texts."""
    ends = [(page, list(_outermost(page, is_top))) for page in pages for is_top in (True, False)]
    alike: dict[str, list[_Outer]] = defaultdict(list)
    for one in (one for _, outer in ends for one in outer):
        alike[one.likeness].append(one)
    recurring = {one for same in alike.values() for one in _recurring(same, len(pages))}
    recurring.update(one for page, outer in ends for one in outer[:1] if len(pages) == 1 and _stands_alone(one, page))
    body = [one.height for _, outer in ends for one in outer if one.is_body and one not in recurring]
    top = min((height for height in body if height >= 0), default=math.inf)
    bottom = max((height for height in body if height < 0), default=-math.inf)

    def is_margin(one: _Outer) -> bool:
        is_on_most = 2 * len(alike[one.likeness]) > len(pages) and not one.line.text.isdigit()
        return one in recurring and (bottom + 2 < one.height < top - 2 or (is_on_most and not one.is_body))

    texts: dict[str, str] = {}
    for page, outer in ends:
        count = next((at for at, one in enumerate(outer) if one.is_body and not is_margin(one)), len(outer))
        while count and not (is_margin(last := outer[count - 1]) and (last.is_apart or not last.is_body)):
            count -= 1
        gone = {id(word) for one in outer[:count] for word in one.line.words}
        page.words = [word for word in page.words if id(word) not in gone] if gone else page.words
        for one in outer[:count]:
            texts.setdefault(one.likeness, one.line.text)
    return list(texts.values())


def _outermost(page: Page, is_top: bool) -> Iterator[_Outer]:
    """From the edge inwards."""
    limit, edge = _MARGIN * page.height, 0 if is_top else page.height
    deepest = _DEEP_MARGIN * page.height
    lines = lines_of((word for word in page.words if abs(word.baseline - edge) < deepest + 20), page.number)
    lines = lines if is_top else lines[::-1]
    numbered = [line for line in lines if _COUNTED_PAGE.search(line.text)]
    numbered += [line for line in lines[:1] if line.text.isdecimal()]
    limit = max([limit, *(depth for line in numbered if (depth := abs(line.baseline - edge)) < deepest)])
    for at, line in enumerate(lines[:_MOST_LINES]):
        label = labels.label_of(line.text)
        is_of_a_requirement = label and label.role in ("link", "text", "part")
        if abs(line.baseline - edge) > limit or is_of_a_requirement or _heads_table(line):
            return
        is_sentence = line.text.endswith((".", ":", ";", ",")) or (line.text[:1].islower() and "/" not in line.text)
        is_body = is_sentence or bool(wording.force(line.text) or label or Ids().is_one(line.text.strip("[]:")))
        is_body &= not (_PAGE_NUMBER.fullmatch(line.text) or (label and _COUNTED_PAGE.search(line.text)))
        is_apart = all(abs(inner.baseline - line.baseline) > 1.8 * line.size for inner in lines[at + 1 : at + 2])
        yield _Outer(line, line.baseline - edge, _likeness(line, is_body), is_body, is_apart)


def _likeness(line: Line, is_body: bool) -> str:
    """Requirements that are worded alike differ in other numbers. Left and right pages mirror their parts."""
    parts = (Line(segment, line.page).text for segment in line.segments())
    masked = (
        "#" if _PAGE_NUMBER.fullmatch(part) else (_NAMED_PAGE if is_body else _LONE_NUMBER).sub("#", part)
        for part in parts
    )
    return " ".join(sorted(masked))


def _recurring(same: Sequence[_Outer], pages: int) -> Iterator[_Outer]:
    heights = Counter(round(one.height) for one in same)
    for one in same:
        count = sum(heights[round(one.height) + off] for off in (-1, 0, 1))
        least = max(2, pages // 2) if one.is_body else min(_LEAST_PAGES, max(2, pages - 1))
        if count >= least or (one.likeness == "#" and one.is_apart):
            yield one


def _stands_alone(one: _Outer, page: Page) -> bool:
    """Where there is no other page to compare with."""
    is_furniture = one.likeness.startswith("#") or not (one.is_body or Ids().leading(one.line.text))
    return abs(one.height) < 0.06 * page.height and one.is_apart and is_furniture


def _heads_table(line: Line) -> bool:
    roles = {labels.role_of(Line(segment, line.page).text) for segment in line.segments(0.6)}
    return "text" in roles and len(roles) > 1
