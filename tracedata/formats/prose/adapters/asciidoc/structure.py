"""The blocks of an AsciiDoc file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tracedata.formats.prose.adapters.asciidoc.lines import Line, lines_of, plain
from tracedata.formats.prose.adapters.asciidoc.tables import rows_of
from tracedata.formats.prose.adapters.directives import marks_requirement
from tracedata.formats.prose.blocks import Block, Kind
from tracedata.formats.prose.rules.ids import Ids, names_requirement
from tracedata.formats.prose.source import Source

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(.+)")
_FENCE = re.compile(r"[|,]={3,}|([-=*_.+])\1{3,}|--|```\w*")
_OPTIONS = re.compile(r"\[\[([^\[\],]+)(?:,[^\[\]]*)?\]\]|\[([^\[\]]*)\]")
_OPTION = re.compile(r"""\s*(?:([\w-]+)\s*=\s*)?("[^"]*"|'[^']*'|[^,]*),?""")
_ITEM = re.compile(r"\s*(\*{1,5}|-|\.{1,5}|\d{1,4}\.) +(.*)")
_TERM = re.compile(r"\s*(\S.{0,200}?)(?:::{1,3}|;;)(?: +(.*))?")
_NOTE = re.compile(r"NOTE|TIP|IMPORTANT|WARNING|CAUTION")


def read_blocks(path: Path, source: Source) -> list[Block]:
    attributes: dict[str, str] = {}
    blocks = list(_blocks(list(lines_of(path, source, attributes)), source, "paragraph"))
    header = blocks[1].text if len(blocks) > 1 and blocks[0].kind == "heading" and blocks[1].line == 2 else ""
    stated = re.search(r"(?m)^v(\d[\w.-]*)", header)
    source.document.revision = attributes.get("revnumber") or (stated[1] if stated else "")
    return blocks


def _blocks(lines: Sequence[Line], source: Source, kind: Kind) -> Iterator[Block]:
    options: dict[str, str] = {}
    markers: list[str] = []  # of the lists that are open
    counts: dict[str, int] = {}
    at, is_attached = 0, False
    while at < len(lines):
        line, at = lines[at], at + 1
        text = line.text
        if not text or text in ("+", "<<<") or re.match(r"(image|toc|video)::", text):
            is_attached = text == "+"
            continue
        if (found := _OPTIONS.fullmatch(text)) and not (found[2] and Ids().is_one(found[2])):
            options |= {"id": found[1]} if found[1] else _options(found[2])
            continue
        if re.match(r"\.[^\s.]", text):
            options["title"] = plain(text[1:])
            continue
        item = _ITEM.fullmatch(text)
        markers = markers if item or is_attached else []
        own: Kind = (
            "note" if _NOTE.fullmatch(options.get("style", "")) or _NOTE.fullmatch(text.partition(": ")[0]) else kind
        )
        start = at
        if _FENCE.fullmatch(text):
            while at < len(lines) and lines[at].text != (text[:3] if text[0] == "`" else text):
                at += 1
            inner, at = _fenced(line, lines[start:at], options, source, own), at + 1
        elif heading := _HEADING.fullmatch(text):
            inner = _texts("heading", heading[2], line, len(heading[1]), source)
        elif text == "'''":
            inner = [Block("break", "", line.origin, line.number)]
        else:
            while at < len(lines) and not _ends_paragraph(lines[at].text):
                at += 1
            rest = "".join(f"\n{one.text}" for one in lines[start:at])
            if item:
                marker = re.sub(r"\d+", "1", item[1])
                counts[marker] = counts[marker] + 1 if marker in markers else 1
                markers = [*markers[: markers.index(marker) if marker in markers else None], marker]
                inner = _texts("item" if own == "paragraph" else own, item[2] + rest, line, len(markers), source)
                inner[-1].number = f"{counts[marker]}." if marker.endswith(".") else ""
            else:
                term = _TERM.fullmatch(text)
                inner = _texts(
                    own, (f"{term[1]}: {term[2] or ''}" if term else text) + rest, line, len(markers), source
                )
        yield from _marked(inner, options, line)
        options, is_attached = {}, False


def _ends_paragraph(text: str) -> bool:
    return text in ("", "+") or any(one.fullmatch(text) for one in (_FENCE, _ITEM, _OPTIONS, _TERM))


def _options(text: str) -> dict[str, str]:
    options = {}
    for at, found in enumerate(_OPTION.finditer(text)):
        value = found[2].strip(" \"'")
        if found[1]:
            options[found[1]] = value
        elif not at:  # as in "source", ".requirement" and "requirement#SW-1"
            style, _, id_ = value.partition("#")
            style, id_ = (
                (id_.partition(".")[2], id_.partition(".")[0])
                if not style and re.search(r"\.[a-z]", id_)
                else (style, id_)
            )
            options |= {"style": style.lstrip(".").partition("%")[0]} | ({"id": id_} if id_ else {})
    return options


def _texts(kind: Kind, raw: str, line: Line, level: int, source: Source) -> list[Block]:
    text, whole = plain(raw), plain(raw, with_struck=True)
    block = Block(kind, text, line.origin, line.number, level, is_bold=bool(re.fullmatch(r"\*+[^*]+\*+", raw)))
    if text != whole and source.is_withdrawn(whole, text):
        source.leave_out_struck(block.place, whole)
        return [Block("break", "", line.origin, line.number), block]
    return [block]


def _fenced(fence: Line, lines: Sequence[Line], options: dict[str, str], source: Source, kind: Kind) -> list[Block]:
    if fence.text[0] in "|,":
        return [Block("table", "", fence.origin, fence.number, rows=rows_of(lines, options, fence.text[0] == ","))]
    if fence.text[0] in "-.+`" and fence.text != "--" and not marks_requirement(options.get("style", ""), ()):
        return [Block("code", "\n".join(line.text for line in lines), fence.origin, fence.number)]
    return list(_blocks(lines, source, kind))


def _marked(blocks: list[Block], options: dict[str, str], line: Line) -> list[Block]:
    """A block is a requirement by its style, or by an anchor or a title that is a requirement's id."""
    style, id_, title = (options.get(name, "") for name in ("style", "id", "title"))
    first = blocks[0] if blocks else None
    has_id = bool(first and id_ not in first.text and Ids().is_one(id_) and names_requirement(id_) and not first.rows)
    if first and first.kind == "heading":
        first.text = f"[{id_}] {first.text}" if has_id else first.text
    elif first and (marks_requirement(style or options.get("role", ""), ()) or has_id):
        fields = [(name, value) for name, value in options.items() if name not in ("style", "title", "role")]
        if not id_ and (tag := Ids().leading(title)):
            fields, title = [*fields, ("id", tag.id)], tag.rest
        if has_id and not style:
            return [Block("paragraph", f"[{id_}] {title}", line.origin, line.number), *blocks]
        return [Block("directive", title, line.origin, line.number, style=style, fields=fields, inner=blocks)]
    elif title:
        return [Block("paragraph" if Ids().leading(title) else "note", title, line.origin, line.number - 1), *blocks]
    return blocks
