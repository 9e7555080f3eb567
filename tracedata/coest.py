"""The forms in which the CoEST traceability data sets are kept."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from tracedata.errors import UserError
from tracedata.project import LinkRow, RequirementRow
from tracedata.text import read_bytes, read_text

# Some collections store Windows-1252 punctuation as the control characters with the same numbers.
_PUNCTUATION = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def read_collection(path: Path) -> Iterator[RequirementRow]:
    """XML artifacts, with `id` and `content` or with `art_id`, `art_title` and `art_content`."""
    root = _parse(path)
    external = _field(root, "collection_info/{*}content_location").casefold() == "external"
    for artifact in root.iter("{*}artifact"):
        place = f"{path} line {artifact.sourceline}"
        parts = (_field(artifact, name) for name in ("content", "art_title", "art_content"))
        text = "\n".join(filter(None, parts))
        if external and text:
            text = _read_external(path.parent, text, place)
        id_ = _field(artifact, "id") or _field(artifact, "art_id")
        yield RequirementRow(_bare(id_), text.translate(_PUNCTUATION), place)


def read_folder(folder: Path) -> Iterator[RequirementRow]:
    """One text file a requirement, named after its id."""
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(_bare(path.name))):
        if not path.name.startswith("."):
            yield RequirementRow(_bare(path.name), read_text(path).strip(), str(path))


def read_answer_set(path: Path) -> Iterator[LinkRow]:
    root = _parse(path)
    if etree.QName(root).localname != "answer_set":
        raise UserError(f"{path} is not a CoEST answer set: its root is not <answer_set>.")
    for link in root.iter("{*}link"):
        source, target = (_bare(_field(link, f"{end}_artifact_id")) for end in ("source", "target"))
        yield LinkRow(source, target, True, f"{path} line {link.sourceline}")


def read_answer_blocks(path: Path) -> Iterator[LinkRow]:
    """Blocks that each follow a `%`: a source, then its targets."""
    preamble, *blocks = read_text(path).split("%")
    if preamble.strip():
        raise UserError(f"{path} does not start with '%', as CoEST answers do. Name a table of links *.csv.")
    for number, block in enumerate(blocks, start=1):
        ids = [_bare(id_) for id_ in block.split()]
        yield from (LinkRow(ids[0], target, True, f"{path} block {number}") for target in ids[1:])


def without_extensions(link: LinkRow) -> LinkRow:
    return link._replace(source_id=_bare(link.source_id), target_id=_bare(link.target_id))


def _bare(id_: str) -> str:
    return id_.removesuffix(".txt")


def natural_order(id_: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", id_)]


def _parse(path: Path) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(read_bytes(path), parser)
    except etree.XMLSyntaxError as error:
        raise UserError(f"{path} is not valid XML: {error.msg}.") from None


def _field(element: etree._Element, name: str) -> str:
    child = element.find("{*}" + name)
    return "" if child is None else "".join(map(str, child.itertext())).strip()


def _read_external(folder: Path, relative: str, place: str) -> str:
    path = (folder / relative.replace("\\", "/")).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise UserError(f"{place}: '{relative}' lies outside the collection's folder. Move the file into it.")
    return read_text(path).strip()
