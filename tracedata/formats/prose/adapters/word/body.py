"""The paragraphs and tables of a Word file."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from tracedata.formats.document import Unread
from tracedata.formats.markup import open_archive, parse_xml
from tracedata.formats.prose.adapters.grids import MAX_SPAN
from tracedata.formats.prose.adapters.word.numbering import Number, Numbering
from tracedata.formats.prose.adapters.word.runs import Runs, Text
from tracedata.formats.prose.adapters.word.styles import Styles, W, heading_level, properties_of, whole_number
from tracedata.formats.prose.blocks import MARGIN, Block, Kind, Row
from tracedata.formats.prose.source import Source
from tracedata.support.errors import UserError

MAX_BYTES = 64 * 2**20  # it is held as a tree, at up to thirty times that
_PARTS = ("document", "document2", "styles", "numbering", "footnotes", "endnotes", "header1", "header2", "footer1")
# What a file in the strict form of the standard has in place of the usual namespaces.
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(wordprocessingml|officeDocument)/(main|math)")
_P, _TABLE = f"{W}p", f"{W}tbl"


def read_blocks(path: Path, source: Source) -> list[Block]:
    with open_archive(path, tuple(f"word/{name}.xml" for name in _PARTS), MAX_BYTES) as archive:
        parts = {name: _part(archive, name, path) for name in _PARTS if f"word/{name}.xml" in archive.namelist()}
    main = parts.get("document", parts.get("document2"))
    if main is None or (body := main.find(f"{W}body")) is None:
        raise UserError(f"{path} is not a Word file. Save it again as .docx.")
    if next(body.iter(f"{W}ins", f"{W}del", f"{W}moveTo"), None) is not None:
        source.document.assumed.append(f"{path}: its tracked changes are read as if accepted")
    for _ in body.iter(f"{W}altChunk", f"{W}subDoc"):
        source.document.unread.append(Unread(str(path), "it embeds another document; save it again with Word", ""))
    return _Body(path, source, parts).read(body)


def _part(archive: zipfile.ZipFile, name: str, path: Path) -> etree._Element:
    content = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/\2", archive.read(f"word/{name}.xml"))
    root = parse_xml(content, path)
    if root.getroottree().docinfo.internalDTD is not None:
        raise UserError(f"{path} declares a document type, as no Office file does. Save it again.")
    etree.strip_elements(root, "{*}Fallback", f"{W}sdtPr", f"{W}sdtEndPr")
    etree.strip_tags(root, f"{W}sdt", f"{W}sdtContent", f"{W}customXml")
    return root


class _Body:
    def __init__(self, path: Path, source: Source, parts: dict[str, etree._Element]) -> None:
        self._path, self._source, self._parts = path, source, parts
        self._styles = Styles(parts.get("styles"))
        self._numbering = Numbering(parts.get("numbering"), self._styles)
        self._runs = Runs(self._styles, source.reading.read_hidden)
        self._footnotes = {
            (kind, note.get(f"{W}id", "")): note
            for kind in ("footnote", "endnote")
            for note in parts.get(f"{kind}s", ())
        }
        self._page = self._paragraphs = self._tables = 0

    def read(self, body: etree._Element) -> list[Block]:
        # Word records where the pages broke when it last showed the file. Other programs do not.
        self._page = int(body.find(f".//{W}lastRenderedPageBreak") is not None)
        margins = (
            one for name, part in self._parts.items() if name.startswith(("header", "footer")) for one in part.iter(_P)
        )
        blocks = [Block("note", self._runs.text(one, "").live, str(self._path), style=MARGIN) for one in margins]
        return [block for block in blocks if block.text] + list(self._blocks(body))

    def _blocks(self, parent: etree._Element) -> Iterator[Block]:
        for element in _with_changes_accepted(parent):
            if element.tag == _TABLE:
                yield from self._table(element)
            else:
                self._paragraphs += 1
                yield from self._paragraph(element, self._place(element, f"paragraph {self._paragraphs}"))

    def _place(self, element: etree._Element, name: str) -> str:
        if not self._page:
            return f"{self._path} {name}"
        marks = [one.tag for one in element.iter(f"{W}lastRenderedPageBreak", f"{W}t")]
        page = self._page + (marks[:1] == [f"{W}lastRenderedPageBreak"])
        breaks = marks.count(f"{W}lastRenderedPageBreak")
        self._page += breaks if element.tag == _P else bool(breaks)  # each cell of a row has the same break
        return f"{self._path} page {page} {name}"

    def _read(self, paragraph: etree._Element, place: str) -> tuple[dict[str, str], Number | None, Text]:
        own = properties_of(paragraph.find(f"{W}pPr"))
        style = own.get("pStyle", self._styles.default)
        about = {**self._styles[style], **own}
        text = self._runs.text(paragraph, style)
        if text.hidden and self._source.only_tags(text.hidden) and _has_live_text(paragraph, text):
            text = self._runs.with_hidden().text(paragraph, style)  # requirements tools hide the tags that they add
        self._source.leave_out_hidden(place, text.hidden)
        return about, self._numbering.next(about, style), text

    def _paragraph(self, paragraph: etree._Element, place: str) -> Iterator[Block]:
        about, number, text = self._read(paragraph, place)
        level = heading_level(about)
        if text.struck.strip() and not text.live:
            self._source.leave_out_struck(place, text.struck)
        is_numbered = number is not None and _is_name(number)
        if text.whole.strip() != text.live and (
            self._source.is_withdrawn(text.whole, text.live) or (is_numbered and not text.live)
        ):
            yield Block("break", "", place)
        elif (text.live and not text.is_contents) or (number and is_numbered and any(map(str.isalpha, number.text))):
            kind: Kind = "heading" if level is not None else "item" if number and not is_numbered else "paragraph"
            depth = number.level + 1 if number and kind == "item" else level or 0
            block = Block(kind, text.live, place, 0, depth, about.get("name", ""), number.text if number else "")
            block.is_counted, block.is_bold, block.size = text.is_counted or bool(block.number), text.is_bold, text.size
            yield block
        yield from self._beside(text, place)

    def _beside(self, text: Text, place: str) -> Iterator[Block]:
        for key in text.footnotes:
            if (note := self._footnotes.pop(key, None)) is not None:
                yield Block("note", " ".join(self._runs.text(one, "").live for one in note.iter(_P)), place)
        for box in text.boxes:
            for element in _with_changes_accepted(box):
                blocks = self._table(element, place) if element.tag == _TABLE else self._paragraph(element, place)
                # The few words in a box are the labels of a drawing.
                yield from (
                    block
                    for block in blocks
                    if block.rows or len(block.text.split()) > 4 or self._source.is_tagged(block.text)
                )

    def _table(self, table: etree._Element, within: str = "") -> Iterator[Block]:
        self._tables += not within
        name = f"table {self._tables}"
        rows: list[Row] = []
        after: list[Block] = []
        above: list[str] = []
        for number, element in enumerate(table.iterfind(f"{W}tr"), start=1):
            about = properties_of(element.find(f"{W}trPr"))
            row = Row(
                [""] * min(whole_number(about.get("gridBefore")), MAX_SPAN),
                within or self._place(element, f"{name} row {number}"),
            )
            for cell in () if "del" in about else element.iterfind(f"{W}tc"):
                at, form = len(row.cells), properties_of(cell.find(f"{W}tcPr"))
                live, struck = self._cell(cell, row, after)
                if form.get("vMerge") in ("", "continue") and at < len(above):
                    live = above[at]
                    row.merged.append(at)
                if struck:
                    row.struck[at] = struck
                row.cells += [live, *[""] * (min(whole_number(form.get("gridSpan"), 1), MAX_SPAN) - 1)]
            above = above if "del" in about else row.cells
            if any(row.cells) or row.struck:
                rows.append(row)
        yield Block("table", "", within or f"{self._path} {name}", rows=rows)
        yield from after

    def _cell(self, cell: etree._Element, row: Row, after: list[Block]) -> tuple[str, str]:
        lines, struck, place = [], [], row.place
        for element in _with_changes_accepted(cell):
            if element.tag == _TABLE:
                for block in self._table(element, place):
                    if len(cell.getparent().findall(f"{W}tc")) == 1 or not block.rows:  # type: ignore[union-attr]
                        after.append(block)  # the outer table is only a frame
                    else:
                        lines += [" | ".join(inner.cells) for inner in block.rows]
                continue
            _, number, text = self._read(element, place)
            # Only a number that is the cell's whole content, or names it, is text. That of a list would shift.
            is_shown = number and (_is_name(number) or (not text.whole.strip() and len(cell.findall(_P)) == 1))
            lines.append(f"{number.text} {text.live}".strip() if number and is_shown else text.live)
            row.is_counted |= text.is_counted or bool(number and is_shown and number.text)
            struck.append(text.struck)
            after += self._beside(text, place)
        return "\n".join(filter(None, lines)), " ".join(struck).strip()


def _is_name(number: Number) -> bool:
    """As "1.2" and "REQ-7" are, and the "3." and "b)" of a list are not."""
    return bool(re.search(r"\w\.\w|[^\W\d].*\d", number.text))


def _with_changes_accepted(parent: etree._Element) -> Iterator[etree._Element]:
    """Its paragraphs and tables. A paragraph whose mark is deleted is one with the next."""
    carried: list[etree._Element] = []
    for element in [child for child in parent if child.tag in (_P, _TABLE)]:
        mark = element.find(f"{W}pPr/{W}rPr") if element.tag == _P else None
        is_deleted = mark is not None and any(one.tag in (f"{W}del", f"{W}moveFrom") for one in mark)
        if is_deleted and (following := element.getnext()) is not None and following.tag == _P:
            carried += [
                child for child in element if child.tag != f"{W}pPr" and child.tag not in (f"{W}del", f"{W}moveFrom")
            ]
            continue
        for child in reversed(carried):
            element.insert(0, child)
        carried = []
        yield element


def _has_live_text(paragraph: etree._Element, text: Text) -> bool:
    """In the paragraph, or in the row whose id it is."""
    row = next(paragraph.iterancestors(f"{W}tr"), None)
    runs = () if row is None else row.iter(f"{W}r")
    return bool(text.live) or any(run.find(f"{W}rPr/{W}vanish") is None and run.findtext(f"{W}t") for run in runs)
