"""XML, archives and marked-up text, read within limits and without reaching outside the file."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from lxml import etree

from tracedata.support.errors import UserError
from tracedata.support.text import MAX_FILE_BYTES, check_file

SAFE_XML: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
TEXT_ONLY: dict[str, Any] = {**SAFE_XML, "remove_comments": True, "remove_pis": True}

_MOST_COMPRESSION, _SMALL_BYTES = 200, 16 * 2**20  # real exports reach about 50 to 1
_BLOCKS = {"p", "div", "br", "li", "tr", "ul", "ol", "table", "pre", "dt", "dd", *(f"h{size}" for size in range(1, 7))}
_HIDDEN = {"style", "script", "head", "del"}
# Angle brackets alone are not enough: requirements say "<MISSION_DEFINED>" and "a<b".
_HTML = re.compile(r"</(\w+:)?(p|div|span|li|td)>|<(\w+:)?br ?/?>", re.IGNORECASE)


@contextmanager
def reading_xml(origin: object) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise UserError(f"{origin} is not valid XML, or is past a limit: {error.msg}. Export it again.") from None


def parse_xml(content: bytes, origin: object) -> etree._Element:
    with reading_xml(origin):
        return etree.fromstring(content, etree.XMLParser(**TEXT_ONLY))


def check_xml(file: IO[bytes], origin: str) -> None:
    """Apply this module's limits to XML that another library will parse."""

    class Watch:
        def doctype(self, *_: object) -> None:
            raise UserError(f"{origin} declares a document type, as no Office file does. Save it again.")

        def close(self) -> None: ...

    watch: Any = Watch()
    with reading_xml(origin):
        etree.parse(file, etree.XMLParser(target=watch, **SAFE_XML))


@contextmanager
def open_archive(path: Path, endings: tuple[str, ...], limit: int = MAX_FILE_BYTES) -> Iterator[zipfile.ZipFile]:
    """Only members with these endings will be read. The library never unpacks more than a member declares."""
    check_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist() if member.filename.lower().endswith(endings))
            if size > min(limit, max(_SMALL_BYTES, _MOST_COMPRESSION * path.stat().st_size)):
                raise UserError(
                    f"{path} unpacks to {size >> 20} MiB, over the limit of {limit >> 20} MiB "
                    f"or {_MOST_COMPRESSION} times its size. Split it."
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        raise UserError(f"{path} is damaged, encrypted or not a {path.suffix} file ({error}). Save it again.") from None


def text_of(element: etree._Element) -> str:
    """Of XHTML, with a line for each block."""
    while len(element) == 1 and not (element.text or "").strip() and not (element[0].tail or "").strip():
        element = element[0]
    if not len(element):
        return " ".join((element.text or "").split())
    pieces: list[str] = []
    _collect(element, pieces)
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\0"))))


def _collect(element: etree._Element, pieces: list[str]) -> None:
    name = element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""
    if name not in _HIDDEN:
        gap = "\0" if name in _BLOCKS else " " if name in ("td", "th") else ""
        pieces += (gap, "^" if name == "sup" else "", element.text or "")
        for child in element:
            _collect(child, pieces)
            pieces.append(child.tail or "")
        pieces.append(gap)


def without_html(text: str, place: str) -> str:
    if "<" not in text or not _HTML.search(text):
        return text
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, no_network=True, encoding="utf-8")
    root = etree.fromstring(text.encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise UserError(f"{place}: its HTML is too long or too deeply nested. Export it as plain text.")
    return "" if root is None else text_of(root)
