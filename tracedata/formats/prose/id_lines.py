"""Lines that hold nothing but ids, under no label that says what they are."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tracedata.formats.document import Document, Item, Reference, Unread
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import labels
from tracedata.formats.prose.rules.ids import ids_within, shape_of
from tracedata.formats.settings import Reading
from tracedata.formats.vocabulary import NO_FIELD

_KIND = "listed pairs"
_PAIR = re.compile(r"(\S+?) ?(?::|→|←|↔|⇒|-+>|=>|<-+>?) ?(.+)")
_BRACKETED_END = re.compile(r"[\[(][^\[\]()]+[\])](?=\.?$)")
_LONGEST = 400


def read_pairs(document: Document, loose: Iterable[Block], reading: Reading, known: Mapping[str, Item]) -> None:
    """A list such as "SW-1 → SYS-1, SYS-2" is a table of links."""
    for block in loose:
        if not _is_of_ids(block.text) or block.kind == "code" or block.section.topic in ("aside", "history"):
            continue
        first, *others = ids = ids_within(block.text)
        if len({shape_of(id_) for id_ in ids}) < 2 or not any(id_ in known for id_ in ids):
            continue
        if NO_FIELD in reading.fields.links:
            document.skipped.append(f"{block.place}: is not among the links that --link-field names")
        elif (pair := _PAIR.fullmatch(block.text)) and pair[1] == first and _are_a_plain_list(pair[2]):
            document.note_field("links", _KIND)
            document.references += [Reference(other, first, block.place, _KIND, is_directed=False) for other in others]
        else:
            reason = "these ids may be links; write them as 'SW-1: SYS-1, SYS-2', or in a table"
            document.unread.append(Unread(block.place, reason, block.text))


def report_within(document: Document, items: Sequence[Item], known: Mapping[str, Item]) -> None:
    """Those in a text or a note that name another file's items."""
    own = {item.id for item in items}
    linked = {(one.lower, one.upper) for one in document.references}
    linked |= {pair[::-1] for pair in linked}
    for item in (item for item in items if not item.skipped):
        first, *lines = item.text.split("\n")
        for line in filter(None, (*_BRACKETED_END.findall(first[-_LONGEST:]), *lines, *item.notes.split("\n"))):
            name, _, value = line.rpartition(": ")
            if not _is_of_ids(value) or len(name) > 40 or name.casefold().startswith("see"):
                continue
            named = [id_ for id_ in ids_within(value) if id_ in known and id_ not in own]
            if any(linked.isdisjoint((end, id_) for end in item.ends) for id_ in named):
                reason = "these ids are not read as links; if they are, write 'Covers:' before them"
                document.unread.append(Unread(item.place, reason, f"{item.id} {line}"))


def _is_of_ids(text: str) -> bool:
    return len(text) < _LONGEST and labels.lists_ids(text)


def _are_a_plain_list(text: str) -> bool:
    """No chain, and no range."""
    return not re.search(r"[→←↔⇒<>…–:]|\.\.| - ", text)
