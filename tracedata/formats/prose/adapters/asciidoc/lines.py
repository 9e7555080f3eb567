"""What AsciiDoc does to lines before it looks at their structure, and to the text within a line."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import NamedTuple

from tracedata.formats.markup import as_script
from tracedata.formats.prose.source import Source

_ATTRIBUTE = re.compile(r":(!?)([\w-]+)(!?):(?:\s+(.*))?")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([^\[]*)\[(.*)\]")
_INCLUDE = re.compile(r"include::([^\[]+)\[(.*)\]")
_REFERENCE = re.compile(r"(?<!\\)\{([\w-]+)\}")
_BUILT_IN = {"nbsp": " ", "sp": " ", "empty": "", "zwsp": "", "plus": "+", "deg": "°", "lt": "<", "gt": ">", "amp": "&"}
_MAX_VALUE = 2000  # of an attribute, which could otherwise double with each line
_ANCHOR = re.compile(r"\[\[[\w:.-]{1,200}(?:,[^\]]{0,200})?\]\]|\[#[\w:.-]{1,200}\](?!#)")
_STRUCK = re.compile(r"\[\.?line-through\](##|#|\*)(.{1,5000}?)\1", re.DOTALL)
_CODE = re.compile(r"`\+?([^`]{1,2000}?)\+?`|(?:stem|latexmath|asciimath|pass):\w*\[([^\]]{0,2000})\]")
_LINK = re.compile(
    r"<<([\w:./#-]{1,200})(?:,\s*([^>]{0,300}))?>>|(?:xref:|link:|(?=https?:))([^\s\[]{1,500})\[([^\]]{0,300})\]"
)
_EMPHASIS = re.compile(
    r"(?:\[\.[\w.-]+\])?(?:(\*\*|__|##)(.{1,2000}?)\1|(?<![\w*])([*_#])(?=\S)(.{1,2000}?)(?<=\S)\3(?!\w))", re.DOTALL
)
_SCRIPT = re.compile(r"\^([^\s^]{1,40})\^|~([^\s~]{1,40})~(?!\d)")


class Line(NamedTuple):
    text: str
    origin: str
    number: int


def lines_of(path: Path, source: Source, attributes: dict[str, str]) -> Iterator[Line]:
    """With includes, conditions and attributes carried out, and without comments."""
    conditions: list[bool] = []
    fence = ""
    with source.within(path):
        for number, text in enumerate(source.text(path).split("\n"), start=1):
            text = text.rstrip()
            if condition := _CONDITION.fullmatch(text):
                word, names, rest = condition.groups()
                found = [name in attributes for name in re.split("[,+]", names)]
                holds = word == "ifeval" or (all(found) if "+" in names else any(found)) == (word == "ifdef")
                if word == "endif":
                    conditions = conditions[:-1]
                elif not rest or word == "ifeval":
                    conditions.append(holds and conditions[-1:] != [False])
                if word in ("endif", "ifeval") or not (rest and holds):
                    continue
                text = rest
            if conditions[-1:] == [False]:
                source.leave_out_hidden(f"{path} line {number}", text, "this text is switched off by a condition")
                continue
            if text == fence or (not fence and re.fullmatch(r"/{4,}|-{4,}|\.{4,}", text)):
                fence = "" if fence else text
            if "////" in (fence[:4], text[:4]) or (not fence and text.startswith("//")):
                continue
            text = _REFERENCE.sub(lambda found: attributes.get(found[1], _BUILT_IN.get(found[1], found[0])), text)
            if not fence and (entry := _ATTRIBUTE.fullmatch(text)):
                attributes[entry[2]] = (entry[4] or "")[:_MAX_VALUE]
                if entry[1] or entry[3]:
                    del attributes[entry[2]]
            elif not fence and (include := _INCLUDE.fullmatch(text)):
                if included := source.locate(include[1], path, f"{path} line {number}"):
                    yield from lines_of(included, source, attributes)
            else:
                yield Line(text, str(path), number)


def struck_in(text: str) -> str:
    return " ".join(found[2] for found in _STRUCK.finditer(text))


def plain(text: str, with_struck: bool = False) -> str:
    """Without inline markup."""
    kept: list[str] = []

    def keep(found: re.Match[str]) -> str:
        kept.append(found[1] or found[2] or "")
        return f"\0{len(kept) - 1}\0"

    text = _CODE.sub(keep, _STRUCK.sub(r"\2" if with_struck else "", _ANCHOR.sub("", text)))
    text = _LINK.sub(lambda found: found[2] or found[1] or found[4] or found[3], text)
    for _ in range(2):  # such as bold within italics
        text = _EMPHASIS.sub(lambda found: found[2] or found[4], text)
    text = _SCRIPT.sub(lambda found: as_script("^" if found[1] else "_", found[1] or found[2]), text)
    text = re.sub(r"&#?\w+;", lambda found: unescape(found[0]), re.sub(r"(?m) \+$", "", text))
    return re.sub(r"\0(\d+)\0", lambda found: kept[int(found[1])], text).strip()
