"""What changed between two revisions, and the links that this reaches."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tracedata.decisions.attributes import attribute_key, value_of
from tracedata.decisions.changes import AttributeChange
from tracedata.decisions.difference import Piece, difference
from tracedata.decisions.succession import FORMER, Succession
from tracedata.decisions.wordings import WordingStore, text_of, versions_in, wording_of
from tracedata.project import Requirements
from tracefit.matrix.diff.snapshots import Link, Snapshot

type Kind = Literal["added", "removed", "renamed", "reworded", "attributes"]

_NOTHING = Requirements((), (), (), ())


class ItemChange(NamedTuple):
    kind: Kind  # a renamed item may be reworded too, and either may have other attributes
    level: str
    old_id: str | None
    new_id: str | None
    old_text: str | None
    new_text: str | None
    pieces: list[Piece]
    attributes: list[AttributeChange]
    comes_from: list[str]  # the old items that it is a part of, or has taken in
    links: list[Link]


class Comparison(NamedTuple):
    changes: list[ItemChange]
    unchanged: int
    links_added: list[Link]
    links_removed: list[Link]


def compare(old: Snapshot, new: Snapshot) -> Comparison:
    names = _paired_levels(old, new)
    changes = [
        change
        for before, after in names
        for change in _changes(
            str(before if after is None else after),
            _NOTHING if before is None else old.levels[before],
            _NOTHING if after is None else new.levels[after],
        )
    ]
    level_names = {before: after for before, after in names if None not in (before, after)}
    ids = {(one.level, one.old_id): one.new_id or _gone(one, new) for one in changes if one.old_id}
    before = {_key(link): link for link in (_as_of_today(one, level_names, ids) for one in old.links)}
    after = {_key(link): link for link in new.links}
    # The project is at one of the two revisions. An id that only the old one has tells which.
    only_old = {key: id_ for key, id_ in ids.items() if key[1] not in new.levels.get(key[0], _NOTHING).positions}
    held = {_key(link): link for link in (_as_of_today(one, {}, only_old) for one in new.project_links)}

    reached = defaultdict(list)
    for link in (before | after | held).values():
        for level, id_ in zip(link.levels, link[:2], strict=True):
            reached[level, id_].append(link)
    changes = [one._replace(links=reached[one.level, one.new_id or ids[one.level, str(one.old_id)]]) for one in changes]
    return Comparison(
        changes,
        sum(map(len, new.levels.values())) - sum(one.new_id is not None for one in changes),
        [link for key, link in after.items() if key not in before],
        [link for key, link in before.items() if key not in after],
    )


def _paired_levels(old: Snapshot, new: Snapshot) -> list[tuple[str | None, str | None]]:
    """By name, and the others in order, since a level is named after its file."""
    only_old = [name for name in old.levels if name not in new.levels]
    pairs: list[tuple[str | None, str | None]] = [
        (name if name in old.levels else only_old.pop(0) if only_old else None, name) for name in new.levels
    ]
    return pairs + [(name, None) for name in only_old]


def _changes(level: str, old: Requirements, new: Requirements) -> Iterator[ItemChange]:
    """Matched just as `check` does it, as though each item had been decided on."""
    store, kept = WordingStore(None), versions_in([new])
    gone = [at for at, version in enumerate(zip(old.ids, old.hashes, strict=True)) if version not in kept]
    store.keep(wording_of(old, at) for at in gone)
    store.note_revision([old])
    succession = Succession(new, store)
    outdated = {old.ids[at]: [("", old.hashes[at])] for at in gone}
    ids = succession.ids_today(outdated, stood_beside=lambda *_: False, earlier_ids={})
    successors = [new.positions.get(ids.get(id_, id_)) for id_ in old.ids]
    origins = defaultdict(list)
    for at in gone:
        if (successor := successors[at]) is None or new.hashes[successor] != old.hashes[at]:
            for heir in succession.heirs((old.ids[at], old.hashes[at]), successor):
                origins[heir].append(old.ids[at])

    predecessors = {successor: at for at, successor in enumerate(successors)}
    for at, id_ in enumerate(new.ids):
        text = text_of(new, at)
        if (was := predecessors.get(at)) is None:
            yield ItemChange("added", level, None, id_, None, text, [], [], origins[at], [])
            continue
        is_reworded, attributes = old.hashes[was] != new.hashes[at], _attribute_changes(old, was, new, at)
        if is_reworded or attributes or old.ids[was] != id_:
            kind: Kind = "renamed" if old.ids[was] != id_ else "reworded" if is_reworded else "attributes"
            old_text = text_of(old, was)
            pieces = difference(old_text, text) if is_reworded else []
            yield ItemChange(kind, level, old.ids[was], id_, old_text, text, pieces, attributes, origins[at], [])
    for at in (at for at, successor in enumerate(successors) if successor is None):
        yield ItemChange("removed", level, old.ids[at], None, text_of(old, at), None, [], [], [], [])


def _attribute_changes(old: Requirements, was: int, new: Requirements, at: int) -> list[AttributeChange]:
    before, after = old.items[was].attributes, new.items[at].attributes
    names = {attribute_key(name): name for name in (*before, *after)}.values() if before != after else ()
    changes = (AttributeChange(name, value_of(name, before), value_of(name, after)) for name in names)
    return [one for one in changes if (one.before or "").split() != one.after.split()]


def _gone(change: ItemChange, new: Snapshot) -> str:
    is_reused = change.old_id in new.levels.get(change.level, _NOTHING).positions
    return f"{change.old_id}{FORMER * is_reused}"


def _as_of_today(link: Link, level_names: dict[str | None, str | None], ids: dict[tuple[str, str], str]) -> Link:
    upper, lower = (level_names.get(name, name) for name in link.levels)
    source, target = (
        id_ if name is None else ids.get((name, id_), id_) for name, id_ in zip((upper, lower), link[:2], strict=True)
    )
    return Link(source, target, link.status, (upper, lower))


def _key(link: Link) -> tuple[str, ...]:
    """An export does not say which level the far end of a link is in."""
    return link.source, link.target, *filter(None, link.levels)
