"""A copy of a ReqIF file with relations added. The tree is edited in place, so vendor extensions stay."""

import io
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from tracedata.formats.markup import SAFE_XML, open_archive, reading_xml
from tracedata.formats.reqif.parts import reqif_members
from tracedata.support.storage import digest
from tracedata.support.text import read_bytes

_OWN_TYPE = "tracefit-refines"


class NewRelation(NamedTuple):
    upper: str  # IDENTIFIERs
    lower: str
    when: str


def with_relations(path: Path, new: Sequence[NewRelation], present: Sequence[tuple[str, str, str]]) -> bytes:
    """`present` are the upper end, lower end and type name of the links so far. New ones follow their example."""
    waiting = list(new)
    if path.suffix.casefold() != ".reqifz":
        return _edited(read_bytes(path), path, waiting, present)
    content = io.BytesIO()
    with open_archive(path, ("",)) as archive, zipfile.ZipFile(content, "w") as copy:
        for member in archive.infolist():
            data = archive.read(member)
            copy.writestr(member, _edited(data, path, waiting, present) if reqif_members([member.filename]) else data)
    return content.getvalue()


def _edited(content: bytes, path: Path, waiting: list[NewRelation], present: Sequence[tuple[str, str, str]]) -> bytes:
    """Takes from `waiting` those whose lower end is here."""
    with reading_xml(path):
        tree = etree.parse(io.BytesIO(content), etree.XMLParser(**SAFE_XML, strip_cdata=False))
    objects = tree.find("{*}CORE-CONTENT/{*}REQ-IF-CONTENT/{*}SPEC-OBJECTS")
    here = set() if objects is None else {one.get("IDENTIFIER") for one in objects.iterfind("{*}SPEC-OBJECT")}
    if objects is None or not (ours := [one for one in waiting if one.lower in here]):
        return content
    waiting[:] = [one for one in waiting if one.lower not in here]
    namespace = objects.tag.removesuffix("SPEC-OBJECTS")

    def add(parent: etree._Element, name: str, attributes: dict[str, str] | None = None) -> etree._Element:
        return etree.SubElement(parent, namespace + name, attributes)

    def group(name: str, place: Callable[[etree._Element], None]) -> etree._Element:
        if (found := tree.find(f"{{*}}CORE-CONTENT/{{*}}REQ-IF-CONTENT/{{*}}{name}")) is None:
            place(found := objects.makeelement(namespace + name))
        return found

    types, relations = group("SPEC-TYPES", objects.addprevious), group("SPEC-RELATIONS", objects.addnext)
    names = {one.get("IDENTIFIER"): one.get("LONG-NAME") for one in types.iterfind("{*}SPEC-RELATION-TYPE")}
    type_, points_up = _custom(relations, names, set(present))
    if type_ not in names:
        add(types, "SPEC-RELATION-TYPE", {"IDENTIFIER": type_, "LAST-CHANGE": ours[0].when, "LONG-NAME": "refines"})
    taken = {one.get("IDENTIFIER") for one in relations}
    for one in ours:
        if (key := f"tracefit-{digest(one.upper, one.lower)}") not in taken:
            relation = add(relations, "SPEC-RELATION", {"IDENTIFIER": key, "LAST-CHANGE": one.when})
            for end, id_ in zip(("SOURCE", "TARGET"), (one.upper, one.lower)[:: -1 if points_up else 1], strict=True):
                add(add(relation, end), "SPEC-OBJECT-REF").text = id_
            add(add(relation, "TYPE"), "SPEC-RELATION-TYPE-REF").text = type_
            relation.tail = "\n"
    tree.write(edited := io.BytesIO(), encoding=tree.docinfo.encoding or "UTF-8", xml_declaration=True)
    return edited.getvalue()


def _custom(
    relations: etree._Element, names: dict[str | None, str | None], present: set[tuple[str, str, str]]
) -> tuple[str, bool]:
    """The type that most links have, and whether their SOURCE is the lower end."""
    seen: Counter[tuple[str, bool]] = Counter()
    for one in relations.iterfind("{*}SPEC-RELATION"):
        source, target, type_ = (
            (one.findtext(f"{{*}}{end}/{{*}}*") or "").strip() for end in ("SOURCE", "TARGET", "TYPE")
        )
        for points_up, ends in ((True, (target, source)), (False, (source, target))):
            if type_ in names and (*ends, (names[type_] or "").strip() or "unnamed") in present:
                seen[type_, points_up] += 1
    return seen.most_common(1)[0][0] if seen else (_OWN_TYPE, True)
