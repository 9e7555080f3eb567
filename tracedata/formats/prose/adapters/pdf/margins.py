"""Page headers, footers and numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tracedata.formats.prose.adapters.pdf.lines import Line, lines_of
from tracedata.formats.prose.adapters.pdf.page import Page
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids

_MARGIN, _MOST_LINES = 0.14, 6  # of the page's height; at each end
_LEAST_PAGES = 3  # of a header that names its chapter
_PAGE_NUMBER = re.compile(r"(?i)[-– ]*((page|seite|p\.) )?(\d+|[ivx]+)( ?(/|of|von) ?\d+)?[-– ]*")


def take_out_margins(pages: Sequence[Page]) -> list[str]:
    """Lines at the top or bottom that recur in one place, and lie outside the text of every page. Gives their texts."""
    ends = [(page, list(_outermost(page, is_top))) for page in pages for is_top in (True, False)]
    alike: dict[str, list[tuple[float, Line]]] = defaultdict(list)
    for _, lines in ends:
        for height, line in lines:
            alike[_likeness(line)].append((height, line))
    recurring = {line for same in alike.values() for line in _recurring(same, len(pages))}
    recurring |= {lines[0][1] for page, lines in ends if len(pages) == 1 and lines and _stands_alone(lines, page)}
    # A label or a table's header may recur too. It is no margin if text of its own kind stands as far out elsewhere.
    body = [height for _, lines in ends for height, line in lines if line not in recurring and _is_body(line)]
    top, bottom = min((h for h in body if h >= 0), default=1e9), max((h for h in body if h < 0), default=-1e9)
    texts: dict[str, str] = {}
    for page, lines in ends:
        found: list[Line] = []
        for height, line in lines:
            is_outside = bottom + 2 < height < top - 2
            if line in recurring and (is_outside or _is_never_body(line, len(alike[_likeness(line)]), len(pages))):
                found = [
                    one for _, one in lines[: lines.index((height, line)) + 1] if one in recurring or not _is_body(one)
                ]
            elif _is_body(line):
                break
        gone = {id(word) for line in found for word in line.words}
        page.words = [word for word in page.words if id(word) not in gone] if gone else page.words
        texts |= {_likeness(line): line.text for line in found if _likeness(line) not in texts}
    return list(texts.values())


def _outermost(page: Page, is_top: bool) -> Iterator[tuple[float, Line]]:
    """From the edge inwards, each after its distance from the edge, which is negative at the bottom."""
    limit = _MARGIN * page.height
    words = (word for word in page.words if (word.baseline if is_top else page.height - word.baseline) < limit)
    for line in lines_of(words, page.number)[:: 1 if is_top else -1][:_MOST_LINES]:
        if _heads_table(line):
            return
        yield line.baseline - page.height * (not is_top), line


def _likeness(line: Line) -> str:
    """Only a number that counts with the pages may differ: requirements that are worded alike differ in others."""
    if _PAGE_NUMBER.fullmatch(line.text):
        return "#"
    return (
        line.text
        if _is_body(line) and Ids().leading(line.text)
        else "".join(sorted(re.sub(r"\d+|\b[ivx]+\b", "#", line.text).split()))
    )


def _recurring(same: Sequence[tuple[float, Line]], pages: int) -> Iterator[Line]:
    by_height: dict[int, int] = defaultdict(int)
    for height, _ in same:
        by_height[round(height)] += 1
    for height, line in same:
        count = sum(by_height.get(round(height) + off, 0) for off in (-1, 0, 1))
        if count >= min(_LEAST_PAGES, max(2, pages - 1)) or _PAGE_NUMBER.fullmatch(line.text):
            yield line


def _stands_alone(lines: Sequence[tuple[float, Line]], page: Page) -> bool:
    """Where there is no other page to compare with."""
    height, line = lines[0]
    is_apart = len(lines) == 1 or abs(lines[1][0] - height) > 2.5 * line.size
    is_furniture = bool(_PAGE_NUMBER.fullmatch(Line(line.segments()[-1], 1).text)) or not (
        _is_body(line) or Ids().leading(line.text)
    )
    return abs(height) < 0.06 * page.height and is_apart and is_furniture


def _is_body(line: Line) -> bool:
    is_sentence = line.text.endswith((".", ":", ";", ",")) or (line.text[:1].islower() and "/" not in line.text)
    return is_sentence or bool(
        wording.force(line.text) or labels.label_of(line.text) or Ids().is_one(line.text.strip("[]:"))
    )


def _is_never_body(line: Line, count: int, pages: int) -> bool:
    return (not _is_body(line) and 2 * count > pages and not line.text.isdigit()) or (
        count == pages > 3 and not labels.label_of(line.text)
    )


def _heads_table(line: Line) -> bool:
    roles = {labels.role_of(" ".join(word.text for word in segment)) for segment in line.segments(0.6)}
    return "text" in roles and len(line.words) > 1 and not _PAGE_NUMBER.fullmatch(line.text)
