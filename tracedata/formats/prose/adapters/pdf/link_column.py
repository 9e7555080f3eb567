"""A column of parents beside tagged paragraphs, as in a table that has neither borders nor a header."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tracedata.formats.prose.adapters.pdf.lines import Line
from tracedata.formats.prose.adapters.pdf.page import Word
from tracedata.formats.prose.rules.ids import Ids, names_requirement, shape_of

_IDS = Ids()


def with_links_below(lines: Sequence[Line]) -> list[Line]:
    """What stands in that column becomes a labelled line after its paragraph, and no part of its sentence."""
    starts = [at for at, line in enumerate(lines) if _IDS.is_one(line.text.partition(" ")[0].strip("[]:"))]
    rows = {start: _row(lines[start:end]) for start, end in pairwise([*starts, len(lines)])}
    by_column: dict[int, list[int]] = defaultdict(list)
    for start, row in rows.items():
        if (left := _column_of(row)) is not None:
            by_column[round(left)].append(start)
    result = list(lines)
    # Ids may line up by chance, but not in the middle of sentences that leave their column free.
    found = [
        (start, left - 1)
        for left, same in by_column.items()
        if len(same) > 1 and any(line.text[:1].islower() for start in same for line in rows[start][1:2])
        for start in same
    ]
    for start, cut in sorted(found, reverse=True):
        result[start : start + len(rows[start])] = _parted(rows[start], cut)
    return result


def _row(lines: Sequence[Line]) -> Sequence[Line]:
    """The first line, and those that hang below it."""
    end = next((at for at, line in enumerate(lines) if at and line.left < lines[0].left + line.size), len(lines))
    return lines[:end]


def _column_of(row: Sequence[Line]) -> float | None:
    tag, *words = _whole_words(row[0])
    for before, word in pairwise(words):
        id_ = word.text.rstrip(",;")
        if _IDS.is_one(id_) and names_requirement(id_) and shape_of(id_) != shape_of(tag.text.strip("[]:")):
            is_free = not any(one.left < word.left - 1 < one.right for line in row[1:] for one in line.words)
            return word.left if is_free and word.left - before.right > 0.36 * word.size else None
    return None


def _whole_words(line: Line) -> list[Word]:
    words = [line.words[0]]
    for word in line.words[1:]:
        if word.left - words[-1].right > 0.1 * word.size:
            words.append(word)
        else:
            words[-1] = replace(words[-1], text=words[-1].text + word.text, right=word.right)
    return words


def _parted(row: Sequence[Line], cut: float) -> Iterator[Line]:
    for line in row:
        if words := [word for word in line.words if word.left < cut]:
            yield Line(words, line.page, cut - line.size)
    ids = [word for line in row for word in _whole_words(line) if word.left >= cut and not word.is_struck]
    if ids:
        text = " ".join(("Links:", *(word.text for word in ids)))
        below = replace(ids[0], text=text, left=row[0].left, baseline=row[-1].baseline + 2 * row[-1].size)
        yield Line([below], row[-1].page, 2 * below.right)
