"""The stream of blocks that every adapter makes of its format, and that the rules read."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["heading", "paragraph", "item", "code", "note", "table", "directive", "break"]
# What a heading says of its section. An aside is a glossary, a list of references or a table of contents.
Topic = Literal["", "requirements", "background", "aside", "history", "annex"]
MARGIN = "margin"  # the style of a page's header or footer


class Section(NamedTuple):
    titles: tuple[str, ...] = ()
    number: str = ""  # of the nearest heading
    topic: Topic = ""


@dataclass(slots=True)
class Row:
    cells: list[str]
    place: str
    merged: list[int] = field(default_factory=list)  # columns whose cell is one with the cell above
    struck: dict[int, str] = field(default_factory=dict)  # by column; `cells` leaves it out
    is_hidden: bool = False
    is_counted: bool = False  # the word processor supplies a number in it


@dataclass(slots=True, eq=False)
class Block:
    """A break ends whatever requirement is open. A directive is a requirement that the format itself marks."""

    kind: Kind
    text: str  # with the source's line breaks; of a directive, its title
    origin: str  # the file, with the page or paragraph where it has no lines
    line: int = 0
    level: int = 0  # of a heading, its depth; otherwise how many lists it stands in
    style: str = ""  # a paragraph style, a class, or the name of a directive
    number: str = ""  # of a heading or list item, as in "2.1" and "a)"
    is_counted: bool = False  # the word processor supplies the number, or a number within the text
    is_bold: bool = False
    size: float = 0  # of the font, where only the look tells a heading
    rows: list[Row] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)  # a directive's options
    inner: list[Block] = field(default_factory=list)  # a directive's body
    section: Section = field(default_factory=Section)

    @property
    def place(self) -> str:
        return f"{self.origin} line {self.line}" if self.line else self.origin


def one_line(text: str) -> str:
    return " ".join(text.split())
