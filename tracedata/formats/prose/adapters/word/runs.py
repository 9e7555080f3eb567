"""The text of one paragraph, as Word shows it."""

from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from lxml import etree

from tracedata.formats.markup import as_script
from tracedata.formats.prose.adapters.symbols import from_font
from tracedata.formats.prose.adapters.word.equations import M, equation_text
from tracedata.formats.prose.adapters.word.styles import Styles, W, is_on, properties_of, whole_number
from tracedata.formats.prose.source import UNSEEN

_CHARACTERS = {f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
_SIGNS = {"superscript": "^", "subscript": "_"}
_GONE = (f"{W}del", f"{W}moveFrom")
_COUNTING_FIELDS = ("SEQ", "AUTONUM", "LISTNUM")


@dataclass(slots=True)
class Text:
    live: str = ""
    whole: str = ""  # with what is struck through or deleted
    struck: str = ""
    hidden: str = ""
    is_bold: bool = True
    size: float = 0
    is_counted: bool = False
    is_contents: bool = False  # an entry of a table of contents
    footnotes: list[tuple[str, str]] = field(default_factory=list)  # the kind and id of each
    boxes: list[etree._Element] = field(default_factory=list)


class _Look(NamedTuple):
    font: str
    size: float
    sign: str  # of a superscript or subscript
    is_bold: bool
    is_struck: bool
    is_hidden: bool


class Runs:
    def __init__(self, styles: Styles, read_hidden: bool) -> None:
        self._styles, self._read_hidden = styles, read_hidden
        self._look = cache(self._resolve)

    def _resolve(self, style: str, *own: tuple[str, str]) -> _Look:
        styles = self._styles
        about = {**styles.base, **styles[style], **styles[dict(own).get("rStyle", "")], **dict(own)}
        size, sign = whole_number(about.get("sz"), 20) / 2, _SIGNS.get(about.get("vertAlign", ""), "")
        flags = is_on(about, "b"), is_on(about, "strike", "dstrike"), is_on(about, "vanish")
        return _Look(about.get("rFonts", ""), size, sign, *flags)

    def with_hidden(self) -> Runs:
        return Runs(self._styles, read_hidden=True)

    def text(self, paragraph: etree._Element, style: str) -> Text:
        text, pieces = Text(), list[tuple[str, str]]()
        self._collect(paragraph, style, text, pieces)
        for sign, same in groupby(pieces, key=lambda piece: piece[0]):  # Word splits runs anywhere
            joined = "".join(piece for _, piece in same)
            text.live += as_script(sign, joined) if sign else joined
        text.live = UNSEEN.sub("", text.live).strip()
        return text

    def _collect(self, parent: etree._Element, style: str, text: Text, pieces: list[tuple[str, str]]) -> None:
        for child in parent:
            if child.tag == f"{W}r":
                self._run(child, style, text, pieces)
            elif child.tag in _GONE:
                text.whole += "".join(part.text or "" for part in child.iter(f"{W}t", f"{W}delText"))
            elif child.tag in (f"{M}oMath", f"{M}oMathPara"):
                pieces.append(("", equation_text(child)))
            elif child.tag != f"{W}pPr":
                _note_field(child.get(f"{W}instr", ""), text, pieces)
                self._collect(child, style, text, pieces)

    def _run(self, run: etree._Element, style: str, text: Text, pieces: list[tuple[str, str]]) -> None:
        look = self._look(style, *properties_of(run[0] if len(run) and run[0].tag == f"{W}rPr" else None).items())
        content = ""
        for child in run:
            tag = child.tag
            if tag == f"{W}t":
                content += from_font(look.font, child.text or "")
            elif tag in _CHARACTERS:
                content += _CHARACTERS[tag]
            elif tag == f"{W}sym":
                content += _symbol(child)
            elif tag == f"{W}instrText":
                _note_field(child.text or "", text, pieces)
            elif tag in (f"{W}footnoteReference", f"{W}endnoteReference"):
                text.footnotes.append((tag[len(W) : -len("Reference")], child.get(f"{W}id", "")))
            elif tag != f"{W}rPr" and len(child):
                text.boxes += (box for box in child.iter(f"{W}txbxContent") if next(box.iterancestors(f"{W}r")) is run)
        text.whole += content
        if look.is_struck:
            text.struck += content
        elif look.is_hidden and not self._read_hidden:
            text.hidden += content
        else:
            pieces.append((look.sign, content))
            if any(map(str.isalpha, content)):
                text.is_bold &= look.is_bold
                text.size = text.size or look.size


def _note_field(instruction: str, text: Text, pieces: list[tuple[str, str]]) -> None:
    words = instruction.split()
    if words and words[0].startswith(_COUNTING_FIELDS) and sum(len(piece) for _, piece in pieces[:20]) < 20:
        text.is_counted = True
    text.is_contents |= (
        words[:1] == ["PAGEREF"]
        and "_Toc" in instruction
        and bool(pieces)
        and "\t" in pieces[-1][1] + pieces[-min(2, len(pieces))][1]
    )


def _symbol(element: etree._Element) -> str:
    try:
        character = chr(int(element.get(f"{W}char", "")[-4:], 16))
    except ValueError:
        return "\ufffd"
    return from_font(element.get(f"{W}font", ""), character.encode(errors="replace").decode())
