"""HTML, on lxml. Markdown comes this way too."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from lxml import etree

from tracedata.formats.markup import struck_classes_of, text_of
from tracedata.formats.prose.adapters.grids import Cell, grid
from tracedata.formats.prose.blocks import Block, Kind
from tracedata.formats.prose.rules.ids import Ids
from tracedata.formats.prose.source import UNSEEN, Source
from tracedata.support.errors import UserError

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CONTAINERS = {
    *("html", "body", "main", "article", "section", "div", "p", "blockquote", "center", "details", "summary", "form"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "pre", "hr", "figure", "figcaption", "aside", "header", "footer"),
    *("nav", *_HEADINGS),
}
_NOT_TEXT = ("head", "script", "style", "template", "noscript", "svg", "button", "select")
_FURNITURE = re.compile(r"(?i)\b(toc|table-of-contents|toctree-wrapper|sphinxsidebar|breadcrumbs?|navbar|headerlink)\b")
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_NOTE = re.compile(r"(?i)\b(admonition\w*|note|footnotes?)\b")
_Element = etree._Element


def read_blocks(path: Path, source: Source) -> list[Block]:
    return blocks_of(source.text(path), path, source)


def blocks_of(html: str, path: Path, source: Source, is_rendered: bool = False) -> list[Block]:
    """In HTML that was rendered from other markup, `data-line` gives the lines."""
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, no_network=True, encoding="utf-8")
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise UserError(f"{path} is past a limit: its HTML is too long or too deeply nested. Split or flatten it.")
    if root is None:
        return []
    page = _Page(str(path), source, is_rendered)
    page.clean(root)
    return list(page.within(root, "paragraph", 0))


class _Page:
    def __init__(self, origin: str, source: Source, is_rendered: bool) -> None:
        self._origin, self._source, self._is_rendered = origin, source, is_rendered
        self._line = 1
        self._tables = 0

    def clean(self, root: _Element) -> None:
        """Take out what no reader of the page sees as its text."""
        struck_classes = struck_classes_of(root)
        for element in list(root.iter("*")):
            classes = element.get("class", "")
            if not struck_classes.isdisjoint(classes.split()):
                element.set("style", "text-decoration: line-through")
            if classes and not element.tail and _is_a_tag_before_words(element):
                element.tail = " "  # only a style sheet sets the two apart
            is_hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
            if is_hidden and not self._source.reading.read_hidden and element.tag != "tr":
                self._source.leave_out_hidden(f"{self._origin} line {self._line_of(element)}", text_of(element))
                element.tag = "script"
            elif element.tag == "nav" or (element.tag != "body" and element.tag != "html" and _is_furniture(element)):
                element.tag = "script"
        etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
        self._line = 1

    def within(self, parent: _Element, kind: Kind, level: int, number: str = "") -> Iterator[Block]:
        """The first text has the parent's kind and number."""
        run = etree.Element("span")
        run.text, line = UNSEEN.sub("", parent.text or ""), self._line_of(parent)
        count = int(start) - 1 if (start := parent.get("start", "1")).isdecimal() and len(start) < 9 else 0
        for child in [*parent, None]:
            if child is not None and not _is_container(child):
                run.append(deepcopy(child))
                continue
            for block in self._text_block(run, parent, kind, level, line):
                block.number, number, kind = number, "", "paragraph" if kind == "item" else kind
                yield block
            if child is None:
                return
            if child.tag == "li":
                count += 1
                yield from self._element(child, "item", level + 1, f"{count}." if parent.tag == "ol" else "")
            else:
                yield from self._element(child, kind, level, number)
                number, kind = "", "paragraph" if kind == "item" else kind
            run = etree.Element("span")
            run.text, line = UNSEEN.sub("", child.tail or ""), self._line

    def _element(self, element: _Element, kind: Kind, level: int, number: str) -> Iterator[Block]:
        tag, line = element.tag, self._line_of(element)
        if _is_struck_out(element):
            self._source.leave_out_struck(f"{self._origin} line {line}", text_of(element, with_struck=True))
            yield from [Block("break", "", self._origin, line)] * (tag in _HEADINGS)
        elif self._is_rendered and (directive := element.get("data-directive")):
            name, title, fields = json.loads(directive)
            inner = list(self.within(element, "paragraph", 0))
            yield Block(
                "directive", title, self._origin, line, style=name, fields=list(map(tuple, fields)), inner=inner
            )
        elif tag == "hr":
            yield Block("break", "", self._origin, line)
        elif tag == "pre":
            yield Block("code", "".join(map(str, element.itertext())), self._origin, line, level)
        elif tag in _HEADINGS:
            yield from self._text_block(element, element, "heading", _HEADINGS[tag], line)
        elif tag == "table":
            yield from self._table(element, level, line)
        else:
            is_note = tag in ("aside", "figcaption") or _NOTE.search(element.get("class", ""))
            yield from self.within(element, "note" if is_note else kind, level + (tag == "dd"), number)

    def _text_block(self, run: _Element, parent: _Element, kind: Kind, level: int, line: int) -> Iterator[Block]:
        if not len(run) and not (run.text or "").strip():
            return
        text = text_of(run)
        if len(run) and (whole := text_of(run, with_struck=True)) != text and self._source.is_withdrawn(whole, text):
            self._source.leave_out_struck(f"{self._origin} line {line}", whole)
            yield Block("break", "", self._origin, line)
        if not text:
            return
        only = (
            run[0]
            if len(run) == 1 and len(text_of(run[0])) >= len(text) - len("1.1.1.1 :") * text[0].isdigit() - 1
            else None
        )
        if (
            only is not None
            and kind == "item"
            and only.tag == "a"
            and only.get("href", "").startswith("#")
            and " " in text
        ):
            return  # an entry of the table of contents
        is_bold = only is not None and only.tag in ("b", "strong")
        yield Block(kind, text, self._origin, line, level, parent.get("class", ""), is_bold=is_bold)

    def _table(self, table: _Element, level: int, line: int) -> Iterator[Block]:
        rows = [row for part in table for row in ([part] if part.tag == "tr" else part) if row.tag == "tr"]
        cells = [[cell for cell in row if cell.tag in ("td", "th")] for row in rows]
        if (
            table.find(".//table") is not None
            and all(len(row) < 2 or row[0].find(".//table") is not None for row in cells)
        ) or table.find(".//h1") is not None:
            for cell in (cell for row in cells for cell in row):  # it only lays out the page
                yield from self.within(cell, "paragraph", level)
            return
        self._tables += 1
        lines = [self._line_of(row) for row in rows]
        is_one_line = len(set(lines)) < len(lines)
        places = [
            f"{self._origin} line {at}" + f" table {self._tables} row {number}" * is_one_line
            for number, at in enumerate(lines, start=1)
        ]
        laid = grid(([_cell(cell, row) for cell in own] for row, own in zip(rows, cells, strict=True)), places)
        hidden = {
            place
            for place, row in zip(places, rows, strict=True)
            if row.get("hidden") is not None or _HIDDEN.search(row.get("style", ""))
        }
        for one in laid:
            one.is_hidden = one.place in hidden
        yield Block("table", "", self._origin, line, level, rows=laid)

    def _line_of(self, element: _Element) -> int:
        stated = element.get("data-line", "") if self._is_rendered else str(element.sourceline or "")
        self._line = int(stated) if stated.isdecimal() and len(stated) < 10 else self._line
        return self._line


def _is_a_tag_before_words(element: _Element) -> bool:
    following = element.getnext()
    return following is not None and (following.text or "")[:2].istitle() and Ids().is_one(element.text or "")


def _is_furniture(element: _Element) -> bool:
    return (
        any(_FURNITURE.fullmatch(name) for name in (*element.get("class", "").split(), element.get("id", "")) if name)
        and element.tag not in _HEADINGS
    )


def _is_container(element: _Element) -> bool:
    return element.tag in _CONTAINERS or (len(element) > 0 and any(map(_is_container, element)))


def _is_struck_out(element: _Element) -> bool:
    return element.tag in ("s", "del", "strike") or "line-through" in element.get("style", "")


def _cell(cell: _Element, row: _Element) -> Cell:
    whole = text_of(cell, with_struck=True)
    text = "" if _is_struck_out(row) else text_of(cell)
    columns, rows = (
        int(value) if (value := cell.get(name, "1")).isdecimal() and len(value) < 6 else 1
        for name in ("colspan", "rowspan")
    )
    return Cell(text, columns, rows, whole if whole != text else "")
