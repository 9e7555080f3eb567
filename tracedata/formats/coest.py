"""The forms in which the CoEST traceability data sets are kept."""

from itertools import filterfalse
from pathlib import Path

from lxml import etree

from tracedata.formats.document import Document, Item, Reference
from tracedata.formats.markup import parse_xml
from tracedata.formats.own_output import is_own_output
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.text import natural_order, read_bytes, read_text

# Some collections store Windows-1252 punctuation as the control characters with the same numbers.
_PUNCTUATION = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def read_xml(path: Path, reading: Reading) -> Document:
    """An answer set, or artifacts with `id` and `content` or with `art_id`, `art_title` and `art_content`."""
    document, root = Document(path), parse_xml(read_bytes(path), path)
    for link in root.iter("{*}link") if etree.QName(root).localname == "answer_set" else ():
        source, target = (_bare(_field(link, f"{end}_artifact_id")) for end in ("source", "target"))
        document.references.append(Reference(source, target, f"{path} line {link.sourceline}"))
    external = _field(root, "collection_info/{*}content_location").casefold() == "external"
    for artifact in root.iter("{*}artifact"):
        place = f"{path} line {artifact.sourceline}"
        parts = (_field(artifact, name) for name in ("content", "art_title", "art_content"))
        text = "\n".join(filter(None, parts))
        if external and text:
            text = read_text(_external(path.parent, text, place), None, reading.encoding, document.assumed).strip()
        document.items.append(_item(_field(artifact, "id") or _field(artifact, "art_id"), text, place))
    if not document.items and etree.QName(root).localname != "answer_set":
        raise UserError(f"{path} is not ReqIF, CoEST's or a known test tool's XML. Export it as ReqIF or CSV.")
    return document


def read_folder(folder: Path, reading: Reading) -> Document:
    """One text file a requirement, named after its id."""
    paths = sorted(folder.glob("[!.]*"), key=lambda path: natural_order(_bare(path.name)))
    if inner := [path for path in paths if path.is_dir()]:
        raise UserError(f"{folder} is no Doorstop tree, nor a folder of text files: it holds {inner[0].name}/.")
    document = Document(folder)
    for path in filterfalse(is_own_output, paths):
        text = read_text(path, encoding=reading.encoding, assumed=document.assumed)
        document.items.append(_item(path.name, text.strip(), str(path)))
    return document


def read_answer_blocks(path: Path, reading: Reading) -> Document:
    """Blocks that each follow a `%`: a source, then its targets."""
    document = Document(path)
    for number, block in enumerate(read_text(path).split("%")[1:], start=1):
        ids = [_bare(id_) for id_ in block.split()]
        document.references += [Reference(ids[0], target, f"{path} block {number}") for target in ids[1:]]
    return document


def _item(id_: str, text: str, place: str) -> Item:
    return Item(_bare(id_), text.translate(_PUNCTUATION), place, keys=(f"{_bare(id_)}.txt",))


def _bare(id_: str) -> str:
    return id_.removesuffix(".txt")


def _field(element: etree._Element, name: str) -> str:
    child = element.find("{*}" + name)
    return "" if child is None else "".join(map(str, child.itertext())).strip()


def _external(folder: Path, relative: str, place: str) -> Path:
    path = (folder / relative.replace("\\", "/")).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise UserError(f"{place}: '{relative}' lies outside the collection's folder. Move the file into it.")
    return path
