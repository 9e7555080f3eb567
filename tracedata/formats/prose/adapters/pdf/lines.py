"""From words to lines, in the order in which they are read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from statistics import median_high

from tracedata.formats.markup import as_script
from tracedata.formats.prose.adapters.pdf.page import Page, Word

_LEAST_COLUMN_LINES = 3


class Line:
    """`edge` is how far to the right it could have run."""

    __slots__ = ("baseline", "edge", "is_bold", "is_fixed_width", "left", "page", "right", "size", "text", "words")

    def __init__(self, words: Iterable[Word], page: int, edge: float = 0) -> None:
        self.words, self.page = sorted(words, key=lambda word: word.left), page
        letters = Counter[float]()
        for word in self.words:
            letters[word.size] += len(word.text)
        largest = max(word.size for word in self.words if word.text[0].isalnum() or word is self.words[-1])
        self.size = letters.most_common(1)[0][0]
        self.baseline = next(word.baseline for word in self.words if word.size == max(largest, self.size))
        self.left, self.right = self.words[0].left, max(word.right for word in self.words)
        self.edge = max(edge, self.right)
        lettered = [word for word in self.words if any(map(str.isalpha, word.text))] or self.words
        self.is_bold = all(word.is_bold for word in lettered)
        self.is_fixed_width = all(word.is_fixed_width for word in lettered)
        self.text = self.joined(with_struck=False)

    def joined(self, with_struck: bool) -> str:
        pieces: list[str] = []
        before, is_apart = None, False
        for word in self.words:
            if before:
                if word.text == before.text and word.left - before.left < 0.1 * word.size:
                    continue  # printed twice, to look bold
                is_apart |= word.left - before.right > (0.03 if word.follows_space else 0.25) * word.size
                is_apart |= (
                    word.follows_space
                    and word.left - before.right > -0.3 * word.size
                    and not self._sign(word)
                    and not self._sign(before)
                )
            before = word
            if with_struck or not word.is_struck:
                sign = "" if is_apart or not pieces else self._sign(word)
                pieces.append(as_script(sign, word.text) if sign else " " * is_apart + word.text)
                is_apart = False
        return "".join(pieces).strip()

    def _sign(self, word: Word) -> str:
        raised = (self.baseline - word.baseline) / self.size
        return "" if word.size > 0.9 * self.size else "^" if raised > 0.15 else "_" if raised < -0.05 else ""

    def segments(self, least_gap: float = 0.9) -> list[list[Word]]:
        """Its words, parted at gaps of at least that many times the size of the font."""
        segments = [[self.words[0]]]
        for word in self.words[1:]:
            if word.left - segments[-1][-1].right > least_gap * self.size:
                segments.append([])
            segments[-1].append(word)
        return segments


def lines_of(words: Iterable[Word], page: int, edge: float = 0) -> list[Line]:
    groups: list[list[Word]] = []
    main = None
    for word in sorted(words, key=lambda word: word.baseline):
        # A raised word is nearer to its line than half the size of the font.
        if main and word.baseline - main.baseline <= 0.5 * max(word.size, main.size):
            groups[-1].append(word)
            main = word if word.size > main.size else main
        else:
            groups.append([main := word])
    return [Line(group, page, edge) for group in groups]


def add_drawn_bullets(page: Page) -> None:
    """A browser draws them as shapes."""
    words = sorted(page.words, key=lambda word: word.baseline) if page.dots else []
    for x, y in page.dots:
        low, high = (bisect_left(words, y + down, key=lambda word: word.baseline) for down in (0, 8))
        near = [word for word in words[low:high] if x - 3 < word.right and word.left < x + 2 * word.size]
        if near and (first := min(near, key=lambda word: word.left)).left > x + 5:
            page.words.append(Word("•", x, x + 2, first.baseline, first.size, order=first.order))


def in_reading_order(lines: Sequence[Line], page: Page) -> Iterator[Line]:
    """Where the page has two columns, the left one comes first."""
    starts = [line.words[0] for line in lines]
    starts += (word for line in lines for before, word in pairwise(line.words) if not _follows(before, word))
    lefts = Counter(round(word.left) for word in starts if 0.42 < word.left / page.width < 0.6)
    middle = max(lefts, key=lefts.__getitem__, default=page.width / 2)
    middle = min((left for left in lefts if middle - left < 30), default=middle) - 1  # paragraphs may be indented

    def crosses(line: Line) -> bool:
        return any(one.left < middle < other.left and _follows(one, other) for one, other in pairwise(line.words))

    for is_crossed, group in groupby(lines, key=crosses):
        run = list(group)
        words = [] if is_crossed else [word for line in run for word in line.words]
        left, right = [word for word in words if word.left < middle], [word for word in words if word.left >= middle]
        # The file holds a table row by row, and columns one after the other.
        if left and right and max(word.order for word in left) < min(word.order for word in right):
            columns = [lines_of(side, page.number, median_high(_ends(side, page))) for side in (left, right)]
            if len(columns[0]) >= _LEAST_COLUMN_LINES and columns[0][-1].baseline > columns[1][0].baseline + 1:
                run = columns[0] + columns[1]
        yield from run


def _follows(before: Word, word: Word) -> bool:
    """In the file."""
    return 0 <= word.order - before.order < len(before.text) + 4


def _ends(words: Iterable[Word], page: Page) -> list[float]:
    """Of its longest lines."""
    ends = sorted(line.right for line in lines_of(words, page.number))
    return ends[-max(len(ends) // 4, 1) :]


def with_side_heads_first(lines: Iterable[Line]) -> list[Line]:
    """An id or label beside the middle of a paragraph goes before it, as it does in the file."""
    result: list[Line] = []
    for line in lines:
        head, *others = line.segments()
        at = len(result)
        while at and result[at - 1].page == line.page and _is_beside(head, result[at - 1]):
            at -= 1
        if at < len(result) and _follows(head[-1], result[at].words[0]):
            first = result[at]
            moved = (replace(word, baseline=first.baseline) for word in head)
            result[at] = Line([*moved, *first.words], first.page, first.edge)
            result += [Line(chain(*others), line.page, line.edge)] if others else []
        else:
            result.append(line)
    return result


def _is_beside(head: Sequence[Word], line: Line) -> bool:
    return head[-1].right < line.left and head[-1].order < line.words[0].order
