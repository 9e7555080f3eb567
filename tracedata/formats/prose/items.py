"""From a draft to an item and its links."""

import re
from collections.abc import Container, Mapping

from tracedata.formats import attributes, vocabulary
from tracedata.formats.document import HEADING, Document, Item, Reference, Unread
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import wording
from tracedata.formats.prose.rules.drafts import Draft, LinkLine
from tracedata.formats.prose.rules.ids import Tag, ids_within, is_openfasttrace, names_test
from tracedata.formats.prose.rules.labels import label_of
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.id_lists import read_cell
from tracedata.formats.tabular.tools import states_a_result

_NOTHING = re.compile(r"(?i)\W*+(none|n/?a|nil|tbd|tbc|keine?|no parents?)?\W*")
_DERIVED = re.compile(r"(?i)\b(derived|abgeleitet)\b(?! (from|von))")
_UNDIRECTED = re.compile(r"(?i)links?$|related|linked|trace[sd]?$|traceability|map")
_CONDITION = re.compile(r"(?<=\w)\[[^\[\]]*\]")  # as in sphinx-needs' "REQ_1[version==1]"


def item_of(draft: Draft, document: Document, reading: Reading) -> Item:
    """Its links go to the document."""
    id_, titles = draft.tag.id, draft.start.section.titles
    if draft.start.kind == "heading" or titles[-1:] == (draft.title.rstrip(":"),):
        titles = titles[:-1]
    item = Item(id_, draft.text, draft.start.place, draft.title, draft.type, section=" / ".join(titles))
    item.id_is_generated, item.notes = draft.tag.is_generated, "\n".join(draft.notes)
    if is_openfasttrace(id_):
        item.type = id_.partition("~")[0]
    elif draft.is_group and not item.text and not draft.links:
        item.skipped = HEADING
    if not item.text and not item.skipped:
        item.text, item.title = item.title, ""
    if wording.is_withdrawal(item.text):
        item.skipped = attributes.DELETED
    item.doubtful_status = attributes.doubt_in(item.text) or attributes.doubt_in(item.title)
    item.is_test = names_test(id_) or vocabulary.names_tests(item.type)
    is_test = item.is_test or any(map(vocabulary.names_tests, titles))
    item.add_results(value for name, value in draft.attributes.items() if states_a_result(name, value, is_test))
    _describe(item, draft, document, reading)
    return item


def take_out_labels(item: Item, document: Document, reading: Reading) -> None:
    """From the text of a table's cell, which may end in lines such as "Rationale: …" and "Covers: …"."""
    first, *lines = item.text.split("\n")
    found = (label_of(line, reading.fields.links) for line in lines)
    at = next((at for at, label in enumerate(found) if label and label.role in ("note", "link")), None)
    if at is None:
        return
    draft = Draft(Block("paragraph", first, item.place), Tag(item.id, ""), "", reading.fields.links)
    draft.lines = [first, *lines[:at]]
    for line in filter(str.strip, lines[at:]):
        draft.add(Block("paragraph", line, item.place))
    item.text, item.notes = draft.text.strip(), "\n".join([item.notes, *draft.notes]).strip()
    _describe(item, draft, document, reading)


def _describe(item: Item, draft: Draft, document: Document, reading: Reading) -> None:
    others = list(draft.attributes.items())
    for line in draft.links:
        if not _add_links(item, line, document, reading):
            others.append((line.label.name, line.label.value))
    attributes.describe(item, others)
    item.derived |= any(_DERIVED.fullmatch(value) for name, value in others if "type" in name.casefold())


def _add_links(item: Item, line: LinkLine, document: Document, reading: Reading) -> bool:
    """False if the line is only an attribute, as "Source: the operators' handbook" is."""
    (role, name, value), chosen = line.label, reading.fields.links
    document.offered.add(name)
    item.derived |= bool(_DERIVED.search(value))
    value = _DERIVED.sub("", _CONDITION.sub("", value))
    if _NOTHING.fullmatch(value):
        return True
    way = "up" if item.is_test and name.casefold() == "tests" else vocabulary.direction(name)
    is_sure = role == "link" and way != "down"
    if not is_sure and not ids_within(value):
        return False
    if vocabulary.NO_FIELD in chosen and not vocabulary.chosen(chosen, [name]):
        document.skipped.append(f"{line.place}: '{name}' is not among the links that --link-field names")
        return True

    def add(known: Mapping[str, Item]) -> None:
        others, doubts = _ids_in(value, is_sure, known)
        if not (others or doubts):
            doubts = ["this line of links names no id; correct it"]
        document.unread += [Unread(line.place, why, f"{item.id} {name}: {value}") for why in doubts if not item.skipped]
        for other in others:
            document.note_field("links", name)
            upper, lower = (item, other) if way == "down" else (other, item)
            document.references.append(
                Reference(upper, lower, line.place, name, bool(way) or not _UNDIRECTED.match(name))
            )

    document.pending.append(add)
    return True


def _ids_in(value: str, is_sure: bool, known: Container[str]) -> tuple[list[str], list[str]]:
    """The ids, and why some are in doubt. Under a label that surely lists ids, a bare word or number is one too."""
    listed, within = read_cell(value, known), ids_within(value)
    ids = [id_ for _, id_ in listed.ids if is_sure or id_ in within or (id_ in known and not id_.isdigit())]
    ids += [piece for piece in listed.rest if is_sure and re.fullmatch(r"\w+([.~:-]\w+)+", piece)]
    said = " ".join([*ids, *listed.unsure])
    return list(dict.fromkeys([*ids, *(id_ for id_ in within if not ids and id_ not in said)])), listed.unsure
