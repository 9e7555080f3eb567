"""Where a text names an id of the other level, as in "verifies SYS-12"."""

import re
from collections.abc import Iterator

from tracedata.project import Requirements

# SYS-1.2 and OLD-SYS-1 are one token each, so neither names SYS-1. A full stop at the end is no part of it.
_TOKEN = re.compile(r"\w+(?:[-.~]\w+)*")
# A bare number or a plain word is far more often just that.
_LETTER, _ID_SIGN = re.compile(r"[^\W\d_]"), re.compile(r"[\d_~.-]")
_MOST_TOKENS = 4  # in an id, such as "REQ 12" or "SYS/3"


def mentions(sources: Requirements, targets: Requirements) -> list[tuple[int, int]]:
    if any(item.code for item in targets.items[:1]):  # ids in code are markers, and so links already
        return []
    downwards = _named_in(sources, targets)
    return sorted({*downwards, *((source, target) for target, source in _named_in(targets, sources))})


def _named_in(level: Requirements, other: Requirements) -> Iterator[tuple[int, int]]:
    """An id that both levels use is taken for the level's own."""
    positions = {
        id_.casefold(): at
        for at, (id_, item) in enumerate(zip(other.ids, other.items, strict=True))
        if _LETTER.search(id_) and _ID_SIGN.search(id_) and not item.id_is_generated and id_ not in level.positions
    }
    lengths = {len(_TOKEN.findall(id_)) for id_ in positions} & set(range(1, _MOST_TOKENS + 1))
    for at, text in enumerate(level.wordings) if lengths else ():
        spans = [token.span() for token in _TOKEN.finditer(text)]
        for length in lengths:
            for (start, _), (_, end) in zip(spans, spans[length - 1 :], strict=False):
                if (named := positions.get(text[start:end].casefold())) is not None:
                    yield at, named
