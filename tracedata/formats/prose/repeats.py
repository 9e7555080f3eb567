"""An id that stands several times in a document: where it is defined, and what the other places are."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from tracedata.formats.document import HEADING, Document, Item, Unread
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import wording
from tracedata.formats.prose.rules.ids import family_of, shape_of
from tracedata.formats.settings import Reading


class Found(NamedTuple):
    item: Item
    start: Block  # its first block, or its table
    parents: Set[str]  # the ids that it, or its table, links to
    is_row: bool

    @property
    def is_in_the_body(self) -> bool:
        return self.start.section.topic not in ("annex", "aside", "history")


def settle(document: Document, found: Sequence[Found], reading: Reading, struck: Set[str]) -> None:
    """Leave the document with each definition in its place, and with its repeats behind all, to be merged with it."""
    _qualify_restarts(document, found)
    quoted = _quoted_series(found)
    by_id = _by_id(found)
    withdrawn = struck | {one.item.id for one in found if one.is_in_the_body and one.item.skipped not in ("", HEADING)}
    repeats, dropped = list[Item](), set[Item]()
    for id_, (best, *others) in by_id.items():
        if reason := _why_no_definition(best, quoted, withdrawn):
            dropped.update(one.item for one in (best, *others))
            if best.start.section.topic == "history" and wording.force(best.item.text):
                document.unread.append(Unread(best.item.place, reason, f"{id_} {best.item.text}"))
            else:
                document.skipped.append(f"{best.item.place}: '{id_}' {reason}")
            continue
        for other in others:
            if not _clashes(best, other):
                other.item.text = best.item.text
                repeats.append(other.item)
            elif reading.id_clashes != "number" and not (best.is_row and other.is_row):
                reason = f"its id has another text in {best.item.place}; rename one, or pass --id-clashes number"
                document.unread.append(Unread(other.item.place, reason, f"{id_} {other.item.text}"))
                dropped.add(other.item)
    dropped.update(one.item for one in found if not one.is_row and not one.item.text and one.item.id in by_id)
    moved = dropped.union(repeats)
    document.items[:] = [item for item in document.items if item not in moved] + repeats

    def drop_their_links(_: object) -> None:
        document.references[:] = [one for one in document.references if dropped.isdisjoint((one.upper, one.lower))]

    document.pending.append(drop_their_links)


def _by_id(found: Sequence[Found]) -> dict[str, list[Found]]:
    """The likeliest definition first."""
    by_id: dict[str, list[Found]] = defaultdict(list)
    for one in found:
        if one.item.id and one.item.text and not one.item.skipped:
            by_id[one.item.id].append(one)
    for same in by_id.values():
        if len(same) > 1:
            same.sort(key=_likelihood, reverse=True)
    return by_id


def _likelihood(one: Found) -> tuple[bool, ...]:
    text = one.item.text
    return one.is_in_the_body, bool(wording.force(text)), not wording.is_title(text), bool(one.parents), not one.is_row


def _clashes(best: Found, other: Found) -> bool:
    """Whether the other is a second definition, and no summary, index entry or cross-reference."""
    first, second = ("".join(filter(str.isalnum, one.item.text.casefold())) for one in (best, other))
    if other.item.id_is_generated or (best.is_row and best.start is other.start):
        return first != second
    if second in first or not other.is_in_the_body:
        return False
    return bool(wording.force(other.item.text)) or _likelihood(best)[:-1] == _likelihood(other)[:-1]


def _why_no_definition(one: Found, quoted: Set[str], withdrawn: Set[str]) -> str:
    topic = one.start.section.topic
    if one.item.id in withdrawn and not one.is_in_the_body:
        return "is deleted or struck through where it was defined"
    if topic == "history":
        return "stands only in the revision history"
    if topic == "aside" and not one.is_row and not wording.force(one.item.text):
        return "stands only in a table of contents, a glossary or a list of references"
    return "is quoted from the document that the links point to" if shape_of(one.item.id) in quoted else ""


def _quoted_series(found: Sequence[Found]) -> set[str]:
    """As where a test report links to many requirements, and spells out a few of them."""
    linking = {shape_of(one.item.id) for one in found if one.parents}
    named = set[str]().union(*{one.start: one.parents for one in found}.values())
    counts = Counter(map(shape_of, named))
    defined = Counter(shape_of(one.item.id) for one in found if one.item.id in named)
    own = {shape_of(one.item.id) for one in found if not one.is_row}
    own.update(Counter(shape_of(one.item.id) for one in found if one.item.id not in named) - defined)
    return {name for name, count in defined.items() if 2 * count < counts[name] and name not in own | linking}


def _qualify_restarts(document: Document, found: Sequence[Found]) -> None:
    """Some templates count from REQ-1 again in each section. Then the section is a part of the id."""
    clashing = Counter(
        family_of(id_)
        for id_, (best, *others) in _by_id(found).items()
        for other in others
        if _clashes(best, other) and best.start.section != other.start.section
    )
    totals = Counter(family_of(one.item.id) for one in found)
    restarting = {name for name, count in clashing.items() if (count > 1 or not name) and 4 * count >= totals[name]}
    for one in found:
        if one.item.id and family_of(one.item.id) in restarting:
            section = one.start.section
            name = section.number or "".join(section.titles[-1:])
            one.item.id, one.item.id_is_generated = f"{name}/{one.item.id}", True
    if restarting:
        document.assumed.append(f"{document.path}: ids start again in each section, so each has its section in front")
