"""A ReqIF file's objects, relations and specifications, streamed, with their references looked up."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from lxml import etree

from tracedata.formats.document import Unread
from tracedata.formats.markup import TEXT_ONLY, open_archive, reading_xml, text_of
from tracedata.support.errors import UserError
from tracedata.support.text import check_file

MEMBER_ENDINGS = (".reqif", ".reqif.xml")
ALL_STRUCK = "\0"  # in place of a value that is struck through from end to end; no XML holds this character
_ABOUT = ("REQ-IF-HEADER", "SPEC-OBJECT-EXTENSION")


class SpecObject(NamedTuple):
    key: str
    type: str
    values: dict[str, str]  # by the attribute's IDENTIFIER; an enumeration holds IDENTIFIERs
    place: str


class Relation(NamedTuple):
    source: str
    target: str
    type: str
    place: str


class Specification(NamedTuple):
    key: str
    values: dict[str, str]
    entries: list[tuple[str, int]]  # each object with its depth, in document order


@dataclass
class Parts:
    objects: list[SpecObject] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    specifications: list[Specification] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # of types, attributes and enumeration values
    kinds: dict[str, str] = field(default_factory=dict)  # of attributes, such as XHTML
    defaults: dict[str, dict[str, str]] = field(default_factory=dict)  # by type, then attribute
    cores: dict[str, str] = field(default_factory=dict)  # of a module's copy in DOORS Next, its core artifact
    written: str = ""  # when the file was exported
    unread: list[Unread] = field(default_factory=list)


def read_parts(path: Path) -> Parts:
    parts = Parts()
    if path.suffix.casefold() != ".reqifz":
        check_file(path)
        with path.open("rb") as file:
            _read(file, str(path), parts)
        return parts
    with open_archive(path, MEMBER_ENDINGS) as archive:
        if not (members := reqif_members(archive.namelist())):
            raise UserError(f"{path} holds no .reqif file. Export it again, or unpack any archive inside it.")
        for name in members:
            with archive.open(name) as member:
                _read(member, f"{path}/{name}", parts)
        inner = (name for name in archive.namelist() if name.lower().endswith(".reqifz"))
        parts.unread += [Unread(str(path), "an archive inside the archive. Unpack it", name) for name in inner]
    return parts


def reqif_members(names: list[str]) -> list[str]:
    return [name for name in names if name.lower().endswith(MEMBER_ENDINGS) and not name.startswith("__MACOSX/")]


def _read(file: IO[bytes], origin: str, parts: Parts) -> None:
    wanted = ("SPEC-OBJECT", "SPEC-RELATION", "SPECIFICATION", "DATATYPES", "SPEC-TYPES", *_ABOUT)
    events = etree.iterparse(file, tag=[f"{{*}}{name}" for name in wanted], **TEXT_ONLY)
    with reading_xml(origin):
        for _, element in events:
            _take(element, f"{origin} line {element.sourceline}", parts)
            element.clear()  # slow, and for a specification quadratic, if Python still holds any of its children
    if _name(events.root) != "REQ-IF":
        raise UserError(f"{origin} is not ReqIF: its root is not <REQ-IF>. Export it as ReqIF 1.0 or later.")


def _take(element: etree._Element, place: str, parts: Parts) -> None:
    name, key, children = _name(element), element.get("IDENTIFIER", ""), {_name(child): child for child in element}
    if name == "SPEC-OBJECT":
        parts.objects.append(SpecObject(key, _target(children.get("TYPE")), _values(element, children), place))
    elif name == "SPEC-RELATION":
        source, target, type_ = (_target(children.get(end)) for end in ("SOURCE", "TARGET", "TYPE"))
        parts.relations.append(Relation(source, target, type_, place))
    elif name == "SPECIFICATION":
        parts.specifications.append(Specification(key, _values(element, children), list(_entries(element, 0))))
    elif name == "REQ-IF-HEADER":
        parts.written = element.findtext("{*}CREATION-TIME", "").strip()
    elif name == "SPEC-OBJECT-EXTENSION":
        if core := element.findtext("{*}CORE-SPEC-OBJECT-REF", "").strip():
            parts.cores[element.findtext("{*}SPEC-OBJECT-REF", "").strip()] = core
    else:
        _read_definitions(element, parts)


def _read_definitions(group: etree._Element, parts: Parts) -> None:
    for element in group.iter("{*}*"):
        if (key := element.get("IDENTIFIER")) and (name := _name(element)) != "ALTERNATIVE-ID":
            parts.names[key] = element.get("LONG-NAME", "").strip()
            if name.startswith("ATTRIBUTE-DEFINITION-"):
                parts.kinds[key] = name.rpartition("-")[2]
                owners = element.iterancestors("{*}SPEC-OBJECT-TYPE")
                for owner, default in zip(owners, element.iterfind("{*}DEFAULT-VALUE/{*}*"), strict=False):
                    parts.defaults.setdefault(owner.get("IDENTIFIER", ""), {})[key] = _value(default)[1]


def _values(element: etree._Element, children: dict[str, etree._Element]) -> dict[str, str]:
    values = dict(map(_value, children.get("VALUES", ())))
    return values | {name: value.strip() for name in ("LONG-NAME", "DESC") if (value := element.get(name))}


def _value(element: etree._Element) -> tuple[str, str]:
    definition, value = "", element.get("THE-VALUE", "").strip()
    for child in element:
        name = _name(child)
        if name == "DEFINITION":
            definition = _target(child)
        elif name == "THE-VALUE":
            value = text_of(child) or ALL_STRUCK * bool(text_of(child, with_struck=True))
        elif name == "VALUES":
            value = " ".join((one.text or "").strip() for one in child)
    return definition, value


def _entries(parent: etree._Element, depth: int) -> Iterator[tuple[str, int]]:
    for entry in parent.iterfind("{*}CHILDREN/{*}SPEC-HIERARCHY"):
        yield _target(next(entry.iterchildren("{*}OBJECT"), None)), depth
        if len(entry) > 1:
            yield from _entries(entry, depth + 1)


def _target(reference: etree._Element | None) -> str:
    return (reference[0].text or "").strip() if reference is not None and len(reference) else ""


def _name(element: etree._Element) -> str:
    return _local(element.tag)


@lru_cache(maxsize=256)
def _local(tag: object) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""
