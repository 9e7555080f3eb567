"""What stands on a page. Lengths are in points, from the top left corner of the page as it is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True)
class Word:
    """Or the part of one that has a look of its own."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False
    is_fixed_width: bool = False
    is_struck: bool = False
    follows_space: bool = True
    order: int = 0  # in the file

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


class Rule(NamedTuple):
    """A horizontal or vertical stroke."""

    at: float
    start: float
    end: float

    def covers(self, start: float, end: float, slack: float = 0) -> bool:
        return self.start - slack <= start and end <= self.end + slack


@dataclass
class Page:
    number: int
    width: float
    height: float
    words: list[Word] = field(default_factory=list)
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    dots: list[tuple[float, float]] = field(default_factory=list)  # small shapes, which may be bullets
    picture_area: float = 0
    turned: str = ""  # text that runs another way than the rest, such as a watermark


def merged(rules: Iterable[Rule], within: float) -> list[Rule]:
    """Pieces of one stroke become one, and so do the two strokes of a double border. They come in order."""
    groups: list[list[Rule]] = []
    for rule in sorted(rules):
        if groups and rule.at - groups[-1][0].at <= within:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    result: list[Rule] = []
    for group in groups:
        at, first = (group[0].at + group[-1].at) / 2, len(result)
        for _, start, end in sorted(group, key=lambda rule: rule.start):
            if len(result) > first and start <= result[-1].end + within:
                result[-1] = Rule(at, result[-1].start, max(end, result[-1].end))
            else:
                result.append(Rule(at, start, end))
    return result
