"""From lines to paragraphs, by their spacing, their look and where they end."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

from tracedata.formats.prose.adapters.pdf.lines import Line
from tracedata.formats.prose.rules.ids import Ids
from tracedata.formats.prose.rules.outline import BULLET, NUMBER

_BROKEN = re.compile(r"([^\W\d_]+)-$")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_JOINT = re.compile(r"\w[-‐/_]$")
_ENDS = (".", "!", "?", ":", ";")
_WIDE_LEADING = 1.45  # times the size of the font, where no paragraph shows the document's own


class Typesetting:
    """The habits of one document."""

    def __init__(self, lines: Sequence[Line]) -> None:
        sizes = Counter[float]()
        for line in lines:
            sizes[line.size] += len(line.text)
        self.size = max(sizes, key=sizes.__getitem__, default=10)
        wraps = [
            (a, b)
            for a, b in pairwise(lines)
            if a.page == b.page and b.text[:1].islower() and not a.text.endswith(_ENDS)
        ]
        leadings = [(b.baseline - a.baseline) / b.size for a, b in wraps if b.baseline > a.baseline and _is_full(a, b)]
        self._leading = max(median(leadings) if leadings else _WIDE_LEADING, 1.15)
        self._words = set(_WORD.findall(" ".join(line.text for line in lines).casefold()))
        verdicts = [self._is_one_word(a.text, b.text) for a, b in wraps if _BROKEN.search(a.text[-40:])]
        self._hyphenates = verdicts.count(True) > verdicts.count(False)

    def paragraphs(self, lines: Iterable[Line]) -> Iterator[list[Line]]:
        paragraph: list[Line] = []
        for line in lines:
            if paragraph and not self._goes_on(paragraph[-1], line):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        if paragraph:
            yield paragraph

    def text(self, paragraph: Sequence[Line], with_struck: bool = False, line_end: str = "\n") -> str:
        pieces: list[str] = []
        before = paragraph[0]
        for line in paragraph:
            if not (text := line.joined(True) if with_struck else line.text):
                continue
            if pieces and _JOINT.search(pieces[-1][-2:]) and not re.match(r"(and|or|und|oder) ", text):
                is_one = self._is_one_word(pieces[-1], text)
                pieces[-1] = pieces[-1][:-1] if is_one or (is_one is None and self._hyphenates) else pieces[-1]
            elif pieces and not self._is_cut_word(before, line):
                pieces.append(line_end)
            pieces.append(text)
            before = line
        return "".join(pieces)

    def _is_one_word(self, before: str, after: str) -> bool | None:
        """Whether a hyphen at the end of a line only breaks a word. None if the document does not tell."""
        first, second = _BROKEN.search(before[-40:]), _WORD.match(after)
        if not (first and second and after[0].islower()):
            return False
        one, two = (f"{first[1]}{sign}{second[0]}".casefold() in self._words for sign in ("", "-"))
        return one if one != two else None

    def _is_cut_word(self, before: Line, line: Line) -> bool:
        """As an id or a name is, in a column that is too narrow for it."""
        if before.edge - before.right > 1.3 * before.size or before.edge - before.left > 12 * before.size:
            return False
        whole = before.text + line.text
        is_id = bool(re.search(r"[\d_]", whole)) and before.text[-1:] not in ",;" and not Ids().is_one(line.text)
        return " " not in whole and (is_id or whole.casefold() in self._words)

    def _goes_on(self, before: Line, line: Line) -> bool:
        if abs(line.size - before.size) > 0.12 * line.size and not (line.is_fixed_width or before.is_fixed_width):
            return False
        number = NUMBER.match(line.text)
        is_open = not before.text.endswith(_ENDS)
        if BULLET.match(line.text) or (number and not (is_open and _is_full(before, line) and number[1])):
            return False
        is_mid_sentence = is_open and (line.text[:1].islower() or bool(_JOINT.search(before.text[-2:])))
        is_mid_sentence |= self._is_cut_word(before, line)
        if line.page != before.page or line.baseline < before.baseline:
            return is_mid_sentence or (_is_full(before, line) and is_open and line.is_bold == before.is_bold)
        spacing = (line.baseline - before.baseline) / max(line.size, before.size) / self._leading
        if is_mid_sentence:
            return spacing < 1.2 or (_is_full(before, line) and spacing < 1.9)
        is_indented = not is_open and line.left > before.left + line.size and not _is_hanging(before, line)
        return (
            spacing < 1.2 and _is_full(before, line) and not is_indented and (line.is_bold <= before.is_bold or is_open)
        )


def _is_full(before: Line, line: Line) -> bool:
    """Whether the first word of the next line would not have fitted."""
    end = next((one for one, following in pairwise(line.words) if following.follows_space), line.words[-1])
    return before.right + end.right - line.left + 1.5 * line.size > before.edge


def _is_hanging(before: Line, line: Line) -> bool:
    return any(abs(word.left - line.left) < 1 for word in before.words[1:6])
