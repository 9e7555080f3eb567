"""sphinx-needs' needs.json and StrictDoc's JSON export."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tracedata.formats import vocabulary
from tracedata.formats.attributes import as_text, describe
from tracedata.formats.document import Document, End, Item, name_of, sort_out
from tracedata.formats.settings import Fields, Reading
from tracedata.support.errors import UserError
from tracedata.support.text import natural_order, read_text

MAX_DEPTH = 100  # of sections
# What sphinx-needs keeps for itself.
_NEEDS_OWN = re.compile(
    r"id|content|description|(full_)?title|type(_.*)?|.*_back|doc(name|type)|lineno.*|section(s|_name)|parent_needs?"
    r"|(is|has|external|constraints|pre|post|id|target)_.*|arch|collapse|delete|hide|jinja_content|layout|modifications"
    r"|parts|signature|style|template|content_(id|node)"
)
_STRICTDOC_OWN = re.compile(r"_.*|UID|MID|TITLE|STATEMENT|NODES|RELATIONS|LEVEL|PREFIX")


def read_json_export(path: Path, reading: Reading) -> Document:
    fields, document = reading.fields, Document(path)
    try:
        # Numbers stay as typed, for they may be ids.
        content = json.loads(
            read_text(path, encoding=reading.encoding, assumed=document.assumed), parse_float=str, parse_int=str
        )
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON, or is nested too deeply: {error}.") from None
    try:
        if "versions" in content:
            _read_needs(document, content, fields)
        else:
            _read_strictdoc(document, content["DOCUMENTS"], fields)
        "".join(_texts(document)).encode()  # fails on what is no text, and on half a surrogate pair
    except KeyError, TypeError, AttributeError, ValueError:
        raise UserError(f"{path} is neither a needs.json nor StrictDoc's JSON export. Export it again.") from None
    return document


def _read_needs(document: Document, content: dict[str, Any], fields: Fields) -> None:
    versions = content["versions"]
    current = content.get("current_version")
    if current not in versions and len(versions) != 1:
        raise UserError(f"{document.path} holds several versions and names none of them as current_version.")
    version = versions[current if current in versions else next(iter(versions))]
    needs, document.revision = version["needs"], as_text(current)
    schema = version.get("needs_schema", {}).get("properties", {})
    kinds = {name for name, about in schema.items() if about.get("field_type") == "links"} | {"links"}
    kinds |= {name.removesuffix("_back") for need in needs.values() for name in need if name.endswith("_back")}
    relations: list[tuple[End, End, str, str]] = []
    for key in sorted(
        needs, key=lambda key: (needs[key].get("docname") or "", natural_order(str(needs[key].get("lineno"))))
    ):
        need, place = needs[key], f"{document.path} need {key}"
        # Before version 4, the content was called description.
        text = _field(document, need, "text", [*fields.text, "content", "description"])
        title = _field(document, need, "title", [*fields.title, "title"])
        item = Item(_field(document, need, "id", [*fields.id, "id"]) or key, text, place, title, keys=(key,))
        item.type, item.section = need.get("type") or "", " / ".join(reversed(need.get("sections") or ()))
        _describe(item, {name: value for name, value in need.items() if name not in kinds}, _NEEDS_OWN)
        document.items.append(item)
        for kind in (name for name in need if name in kinds and isinstance(need[name], list)):
            for other in need[kind]:
                other = other.partition("[")[0].strip()  # a condition may follow, or a dot and a part of the need
                whole = other.rpartition(".")[0]
                relations.append((item, whole if other not in needs and whole in needs else other, place, kind))
    sort_out(document.items)
    document.add_relations(relations, fields.links)


def _read_strictdoc(document: Document, specifications: list[Any], fields: Fields) -> None:
    relations: list[tuple[End, End, str, str]] = []
    for specification in specifications:
        part = specification.get("TITLE", "")
        if version := as_text(specification.get("VERSION")):
            document.revision += f"{', ' * bool(document.revision)}{part} {version}"
        for number, (node, sections) in enumerate(_nodes(specification, (), document.path), start=1):
            place = f"{document.path} '{part}' node {node.get('_TOC') or number}"
            kind = node.get("_NODE_TYPE") or node.get("TYPE") or ""
            id_ = _field(document, node, "id", [*fields.id, "UID", "MID"])
            text = _field(document, node, "text", [*fields.text, "STATEMENT", "DESCRIPTION", "CONTENT"])
            title = _field(document, node, "title", [*fields.title, "TITLE"])
            item = Item(id_, text, place, title, kind, part, " / ".join(sections), (node.get("UID") or id_,))
            item.skipped = "is free text" if kind in ("TEXT", "FREE_TEXT") else ""
            _describe(item, node, _STRICTDOC_OWN)
            document.items.append(item)
            listed = (one for one in node.get("RELATIONS") or () if one["TYPE"].casefold() != "file")
            relations += [(item, one["VALUE"].strip(), place, one["TYPE"]) for one in listed]
    sort_out(document.items)
    document.add_relations(relations, fields.links)


def _describe(item: Item, values: dict[str, Any], own: re.Pattern[str]) -> None:
    others = ((name, as_text(value)) for name, value in values.items() if value and not own.fullmatch(name))
    describe(item, (one for one in others if one[1] not in (item.id, item.text, item.title)))


def _texts(document: Document) -> Iterator[str]:
    yield from (document.revision, *document.offered, *document.skipped)
    for item in document.items:
        yield from (item.id, item.text, item.title, item.type, item.notes, item.part, item.section, item.place)
        yield from (*item.keys, *item.attributes, *item.attributes.values())
    for reference in document.references:
        yield from map(name_of, (reference.upper, reference.lower))


def _nodes(parent: dict[str, Any], sections: tuple[str, ...], path: Path) -> Iterator[tuple[Any, tuple[str, ...]]]:
    if len(sections) > MAX_DEPTH:
        raise UserError(f"{path} nests sections past the limit of {MAX_DEPTH}. Flatten it.")
    for node in parent.get("NODES") or ():
        yield node, tuple(filter(None, sections))
        yield from _nodes(node, (*sections, node.get("TITLE", "")), path)


def _field(document: Document, values: dict[str, Any], role: str, names: list[str]) -> str:
    document.offered.update(values)
    for name in names:
        for key in [name] if name in values else vocabulary.chosen([name], list(values)):
            if values[key] and (text := str.strip(values[key])):
                document.note_field(role, key)
                return text
    return ""
