"""ReqIF and ReqIFz: which attribute is what, and which objects are requirements."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tracedata.formats import vocabulary
from tracedata.formats.attributes import DELETED, describe
from tracedata.formats.document import HEADING, STRUCK, Document, Item, sort_out
from tracedata.formats.markup import without_html
from tracedata.formats.reqif.parts import ALL_STRUCK, Parts, SpecObject, read_parts
from tracedata.formats.settings import Fields, Reading
from tracedata.support.errors import UserError

_OWN = ("LONG-NAME", "DESC")  # what every object has besides its attributes
_REVISION = re.compile(r"\b(version|revision|baseline)\b")
_WORDING = ("id", "text", "title", "heading")


def read_reqif(path: Path, reading: Reading) -> Document:
    fields = reading.fields
    parts = read_parts(path)
    document = Document(path, unread=parts.unread, revision=_revision(parts))
    by_type: dict[str, list[SpecObject]] = {}
    for one in parts.objects:
        by_type.setdefault(one.type, []).append(one)
    items: dict[int, Item] = {}
    has_heading_type = any(vocabulary.role_of_type(parts.names.get(key, "")) == "heading" for key in by_type)
    for objects in by_type.values():
        found = _read_type(document, parts, objects, fields, has_heading_type, is_only_type=len(by_type) == 1)
        items |= zip(map(id, objects), found, strict=True)
    in_file_order = [items[id(one)] for one in parts.objects]
    sort_out(in_file_order)
    document.items = _in_document_order(parts, in_file_order)
    _stand_in_for_cores(document, parts)
    _fall_back_on_identifiers(document, bool(fields.id))
    relations = [(one.source, one.target, one.place, parts.names.get(one.type) or "unnamed") for one in parts.relations]
    document.add_relations(relations, fields.links)
    return document


def _read_type(
    document: Document,
    parts: Parts,
    objects: list[SpecObject],
    fields: Fields,
    has_heading_type: bool,
    is_only_type: bool,
) -> list[Item]:
    type_name, defaults = parts.names.get(objects[0].type, ""), parts.defaults.get(objects[0].type, {})
    keys = list(dict.fromkeys([*(key for one in objects for key, value in one.values.items() if value), *defaults]))
    key_of = {parts.names.get(key) or key: key for key in keys}
    document.offered.update(key_of)
    names = _roles(document, parts, objects, key_of, fields, vocabulary.role_of_type(type_name) in ("heading", "note"))
    for role, name in names.items():
        document.note_field(role, name)
    roles = {role: key_of[name] for role, name in names.items()}

    others = {key: name for name, key in key_of.items() if key not in {*_OWN, *(roles.get(role) for role in _WORDING)}}

    items = []
    for one in objects:
        values = defaults | one.values
        found = {role: values.get(key, "") for role, key in roles.items()}
        is_struck = ALL_STRUCK in (found.get("id"), found.get("text"))
        found = {role: value.strip(ALL_STRUCK) for role, value in found.items()}
        kind = " ".join(parts.names.get(word, word) for word in found.get("type", "").split())
        if not (kind and (is_only_type or vocabulary.role_of_type(kind) in ("heading", "note"))):
            kind = type_name
        text = found.get("text", "")
        if parts.kinds.get(roles.get("text", "")) != "XHTML":
            text = without_html(text, one.place)
            is_struck |= not text and bool(without_html(found.get("text", ""), one.place, with_struck=True))
        title = found.get("heading") or found.get("title", "")
        items.append(Item(found.get("id") or one.key, text, one.place, title, kind, keys=(one.key,), id_is_local=True))
        if one.values.get(key_of.get("ReqIF.ForeignDeleted", "")) in ("true", "1"):
            items[-1].skipped = DELETED
        elif is_struck:
            items[-1].skipped = STRUCK
        describe(items[-1], ((name, _shown(parts, key, values.get(key, ""))) for key, name in others.items()))

    # In DOORS a chapter name makes a heading. In Polarion, which has a type for headings, it is a title.
    named = [item for item, one in zip(items, objects, strict=True) if one.values.get(roles.get("heading", ""))]
    if not has_heading_type and 2 * sum(bool(item.text) for item in named) <= sum(bool(item.text) for item in items):
        for item in named:
            item.skipped = item.skipped or ("" if item.text else HEADING)
    return items


def _shown(parts: Parts, key: str, value: str) -> str:
    if parts.kinds.get(key) == "ENUMERATION":
        return ", ".join(parts.names.get(word) or word for word in value.split())
    return value.strip(ALL_STRUCK)


def _revision(parts: Parts) -> str:
    stated = [
        f"{name} {_shown(parts, key, value)}"
        for specification in parts.specifications
        for key, value in specification.values.items()
        if value and _REVISION.search(vocabulary.plain(name := parts.names.get(key, "")))
    ]
    return ", ".join([*dict.fromkeys(stated), *([f"exported {parts.written}"] if parts.written else [])])


def _stand_in_for_cores(document: Document, parts: Parts) -> None:
    """In DOORS Next a relation may end at the core artifact, of which a module holds a copy."""
    listed = {key for specification in parts.specifications for key, _ in specification.entries}
    cores = {core for copy, core in parts.cores.items() if copy in listed and core not in listed}
    document.items = [item for item in document.items if item.keys[0] not in cores]
    for item in document.items:
        if (core := parts.cores.get(item.keys[0])) in cores:
            item.keys = (*item.keys, core)


def _roles(
    document: Document, parts: Parts, objects: list[SpecObject], key_of: dict[str, str], fields: Fields, is_aside: bool
) -> dict[str, str]:
    """The name of the attribute in each role."""
    names = list(key_of)
    written = [name for name, key in key_of.items() if key in _OWN or parts.kinds.get(key) in ("STRING", "XHTML", None)]
    ids = [name for name in names if vocabulary.name_rank("id", name) in (0, 1, 2) and name not in _OWN]
    found = {
        "id": vocabulary.chosen(fields.id, names) or vocabulary.best("id", ids),
        "heading": vocabulary.best("heading", written),
        "title": vocabulary.chosen(fields.title, names) or vocabulary.best("title", written),
        "type": vocabulary.best("type", [name for name in names if vocabulary.name_rank("type", name) != 2]),
    }
    taken = {name for role in found.values() for name in role}
    texts = vocabulary.chosen(fields.text, names)[:1] or vocabulary.best("text", [n for n in written if n not in taken])
    if not texts and not found["heading"]:
        texts = [name for name in written if name not in taken and "foreign" not in vocabulary.plain(name)]
    if len(texts) > 1:
        sizes = {name: sum(map(len, {one.values.get(key_of[name], "") for one in objects})) for name in texts}
        texts = [name for name in texts if 2 * sizes[name] > max(sizes.values())]
        if len(texts) > 1 and not is_aside:
            listed = " or ".join(f"'{name}'" for name in texts)
            raise UserError(f"{document.path}: the text could be {listed}. Choose with --text-field.")
    return {role: chosen[0] for role, chosen in {**found, "text": texts}.items() if chosen}


def _in_document_order(parts: Parts, items: list[Item]) -> list[Item]:
    """With their specification and section. An object is in each specification that lists it, or else comes last."""
    by_key: dict[str, list[Item]] = {}
    for item in items:
        by_key.setdefault(item.keys[0], []).append(item)
    ordered, names, listed_in = [], dict[str, str](), dict[str, set[str]]()
    for specification in parts.specifications:
        titles = (text for key, text in specification.values.items() if parts.names.get(key) == "ReqIF.Name" and text)
        name = next(titles, specification.values.get("LONG-NAME", specification.key))
        name = names.setdefault(specification.key, f"{name} ({specification.key})" if name in names.values() else name)
        above: dict[int, str] = {}
        for key, depth in specification.entries:
            if name in (earlier := listed_in.setdefault(key, set())):
                continue
            earlier.add(name)
            for item in by_key.get(key, ()):
                item = replace(item) if len(earlier) > 1 else item
                is_heading = item.skipped == HEADING
                above = {at: title for at, title in above.items() if at < depth + (not is_heading)}
                item.part, item.section = name, " / ".join(above.values())
                if is_heading:
                    above[depth] = item.title or item.text
                ordered.append(item)
    rest = [item for key, group in by_key.items() if key not in listed_in for item in group]
    if len(names) == 1 or not ordered:
        for item in rest:
            item.part = min(names.values(), default="")
    return ordered + rest


def _fall_back_on_identifiers(document: Document, was_chosen: bool) -> None:
    """An attribute that most objects of a specification share is no id."""
    objects = {item.keys[0]: (item.part, item.id) for item in document.items}
    if not was_chosen and 2 * sum(count for count in Counter(objects.values()).values() if count > 2) > len(objects):
        for item in document.items:
            item.id = item.keys[0]
    if any(item.id == item.keys[0] for item in document.items if not item.skipped):
        used = any(item.id != item.keys[0] for item in document.items)
        document.fields["id"] = [*(document.fields.get("id", []) if used else []), "IDENTIFIER"]
