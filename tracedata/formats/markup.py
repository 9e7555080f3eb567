"""XML, archives and marked-up text, read within limits and without reaching outside the file."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

from lxml import etree

from tracedata.support.errors import UserError
from tracedata.support.text import MAX_FILE_BYTES, check_file

SAFE_XML: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}
TEXT_ONLY: dict[str, Any] = {**SAFE_XML, "remove_comments": True, "remove_pis": True}

_MOST_COMPRESSION, _SMALL_BYTES = 200, 16 * 2**20  # real exports reach about 50 to 1
_BLOCKS = {"p", "div", "br", "li", "tr", "ul", "ol", "table", "pre", "dt", "dd", *(f"h{size}" for size in range(1, 7))}
_HIDDEN, _STRUCK = {"style", "script", "head"}, {"del", "s", "strike"}
_SCRIPTS = {"sup": "^", "sub": "_"}
_MEANINGFUL = {*_HIDDEN, *_STRUCK, *_SCRIPTS}
_ONE_TERM = re.compile(r"[-+\u2212–]?\w+([.,]\d+)?|\S")
_STRUCK_STYLE = re.compile(r"text-decoration(-line)?\s*:[^;:]{0,100}line-through", re.IGNORECASE)
# Angle brackets alone are not enough: requirements say "<MISSION_DEFINED>" and "a<b".
_HTML = re.compile(r"</(\w+:)?(p|div|span|li|td|del|s|strike|su[bp]|font)>|<(\w+:)?br ?/?>", re.IGNORECASE)
_TAG_OR_BRACKET = re.compile(
    r"""<(?:(/?)((?:\w{1,20}:)?([a-z][\w-]{0,30}))((?:\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)|\s+nowrap)*+)\s*(/?)>"""
    r"|!--|!doctype|!\[|\?xml)?",
    re.IGNORECASE,
)
_NEVER_CLOSED = {"br", "hr", "img", "col", "meta", "wbr", "p", "li", "td", "th", "tr", "dt", "dd"}
_INLINE = "a abbr b big cite code em font i ins kbd mark q samp small span strong tt u var"
_OTHER_TAGS = "blockquote body caption center colgroup dl figcaption figure html object section tbody tfoot thead title"
_TAGS = {*_BLOCKS, *_MEANINGFUL, *_NEVER_CLOSED, *_INLINE.split(), *_OTHER_TAGS.split()}


@contextmanager
def reading_xml(origin: object) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise UserError(f"{origin} is not valid XML, or is past a limit: {error.msg}. Export it again.") from None


def parse_xml(content: bytes, origin: object) -> etree._Element:
    with reading_xml(origin):
        return etree.fromstring(content, etree.XMLParser(**TEXT_ONLY))


def stream_xml(file: IO[bytes], origin: str, names: Iterable[str]) -> Iterator[etree._Element]:
    """Each element of one of these names in an Office file. It is dropped from memory once it has been used."""
    events = etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **TEXT_ONLY)
    with reading_xml(origin):
        for _, element in events:
            yield element
            element.clear(keep_tail=True)
            if (before := element.getprevious()) is not None and before.tag == element.tag:
                element.getparent().remove(before)
    if events.root.getroottree().docinfo.doctype:
        raise UserError(f"{origin} declares a document type, as no Office file does. Save it again.")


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
    except (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError, UnicodeDecodeError, OSError) as error:
        if isinstance(error, OSError) and error.filename:  # it cannot be opened; without a name, an offset is wrong
            raise
        raise UserError(f"{path} is damaged, encrypted or not a {path.suffix} file ({error}). Save it again.") from None


def text_of(element: etree._Element, with_struck: bool = False) -> str:
    """Of XHTML, with a line for each block."""
    while not element.attrib and _local_name(element) not in _MEANINGFUL:  # the quick way, for most texts
        if not len(element):
            return " ".join((element.text or "").split())
        if len(element) > 1 or (element.text or "").strip() or (element[0].tail or "").strip():
            break
        element = element[0]
    pieces: list[str] = []
    _collect(element, pieces, None if with_struck else struck_classes_of(element))
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\0"))))


def as_script(sign: str, text: str) -> str:
    """A superscript as in 10^3 and 2^(n-1), or a subscript as in H_2O."""
    term = text.strip()
    return text.replace(term, sign + (term if _ONE_TERM.fullmatch(term) else f"({term})")) if term else text


def without_html(text: str, place: str, with_struck: bool = False) -> str:
    if "<" not in text or not _HTML.search(text):
        return text
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, no_network=True, encoding="utf-8")
    root = etree.fromstring(_with_brackets_escaped(text).encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise UserError(f"{place}: its HTML is too long or too deeply nested. Export it as plain text.")
    return "" if root is None else text_of(root, with_struck)


def _collect(element: etree._Element, pieces: list[str], struck_classes: set[str] | None) -> None:
    name, start = _local_name(element), len(pieces)
    gap = "\0" if name in _BLOCKS else " " if name in ("td", "th") else ""
    pieces.append(gap)
    if name in _HIDDEN or (struck_classes is not None and _is_struck(element, name, struck_classes)):
        return
    pieces.append(element.text or "")
    for child in element:
        _collect(child, pieces, struck_classes)
        pieces.append(child.tail or "")
    pieces.append(gap)
    if name in _SCRIPTS:
        pieces[start:] = [as_script(_SCRIPTS[name], "".join(pieces[start:]))]


def _is_struck(element: etree._Element, name: str, struck_classes: set[str]) -> bool:
    if not name:  # an entity
        return False
    if name in _STRUCK or _STRUCK_STYLE.search(element.get("style", "")):
        return True
    return not struck_classes.isdisjoint(element.get("class", "").split())


def struck_classes_of(root: etree._Element) -> set[str]:
    rules = (rule.rpartition("{") for style in root.iter("{*}style") for rule in (style.text or "").split("}"))
    struck = (selectors for selectors, _, declarations in rules if _STRUCK_STYLE.search(declarations))
    return {name for selectors in struck for name in re.findall(r"\.([\w-]+)\s*(?:,|$)", selectors)}


def _local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def _with_brackets_escaped(text: str) -> str:
    """Beside real tags, "level <min and flow >0" and "<ALARM_ID>" are still text."""
    closed = {found[2].lower() for found in _TAG_OR_BRACKET.finditer(text) if found[1]}

    def escaped(found: re.Match[str]) -> str:
        if not found[2]:
            return "&lt;" if found[0] == "<" else found[0]
        name = found[3].lower()
        is_known = name in _TAGS or ":" in found[2]
        is_whole = name in _NEVER_CLOSED or found[2].lower() in closed or found[4] or found[5]
        return found[0] if is_known and is_whole else "&lt;" + found[0][1:]

    return _TAG_OR_BRACKET.sub(escaped, text)
