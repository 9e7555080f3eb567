"""The one place where references become links, for `inspect` and for every project."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tracedata.formats.document import Document, End, Item, Reference, Unread, name_of
from tracedata.workspace.collection import is_retired, why_not
from tracedata.workspace.directions import level_of_heading, states_its_direction
from tracedata.workspace.levels import Level


class Position(NamedTuple):
    level: int
    at: int


class Link(NamedTuple):
    upper: Position  # of the earlier level, unless both are of one
    lower: Position
    reference: Reference
    is_turned: bool = False  # whether the reference has its ends the other way round

    @property
    def levels(self) -> tuple[int, int]:
        return self.upper.level, self.lower.level


class Unresolved(NamedTuple):
    reference: Reference
    names: tuple[str, str]
    found: tuple[Position | None, Position | None]
    items: tuple[Item | None, Item | None]  # also those that are no requirement
    reason: str
    is_dangling: bool
    is_elsewhere: bool  # it belongs to a part of a file that is no level here


@dataclass
class Resolution:
    links: list[Link] = field(default_factory=list)  # each pair once
    unresolved: list[Unresolved] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    doubts: list[Unread] = field(default_factory=list)  # about which way a whole column or table points
    errors: list[Unread] = field(default_factory=list)  # that no project may have
    assumed: list[str] = field(default_factory=list)


class Resolver:
    """`parents` has the positions in `levels` of each parent level and its child level."""

    def __init__(self, levels: Sequence[Level], parents: Set[tuple[int, int]], keep_order: bool) -> None:
        self._levels, self._parents, self._keep_order = levels, parents, keep_order
        self._positions: dict[End, list[Position]] = defaultdict(list)
        for number, level in enumerate(levels):
            for end, at in level.collection.positions.items():
                self._positions[end].append(Position(number, at))
        self._ids = [set(level.collection.ids) for level in levels]
        self._left_out = {item for level in levels for item, _ in level.collection.skipped}
        self._shared = {
            (one, other)
            for one, other in product(range(len(levels)), repeat=2)
            if one != other and not self._ids[one].isdisjoint(self._ids[other])
        }

    def resolve(self, documents: Mapping[Path, Document]) -> Resolution:
        resolution, of_levels = Resolution(), {path for level in self._levels for path in level.files}
        items = {
            end: item for path in documents if path in of_levels for item in documents[path].items for end in item.ends
        }
        for path, document in documents.items():
            # A file of links may have its own copies of the requirements, which count by their ids.
            names = {} if path in of_levels else {end: item.id for item in document.items for end in item.ends}
            columns: dict[object, list[Reference]] = defaultdict(list)
            for one in document.references:
                if names:
                    one = one._replace(upper=names.get(one.upper, one.upper), lower=names.get(one.lower, one.lower))
                columns[one.kind, one.headings].append(one)
            for references in columns.values():
                for reference, ends in self._with_ends(references, resolution):
                    if links := self._links(reference, *ends):
                        resolution.links.append(links[0])
                        resolution.errors += self._fits_several(links)
                    else:
                        resolution.unresolved.append(self._unresolved(reference, ends, items, path in of_levels))
        if not self._keep_order:
            self._check_directions(resolution)
        self._drop_repeats(resolution)
        return resolution

    def _with_ends(
        self, references: list[Reference], resolution: Resolution
    ) -> Iterator[tuple[Reference, list[list[Position]]]]:
        """Each reference of one column or table, with all that each of its ends may be."""
        ends = [[self._find(one, one.upper, one.lower), self._find(one, one.lower, one.upper)] for one in references]
        is_table = not any(isinstance(end, Item) for end in references[0][:2])
        if not is_table or all(len(found) < 2 for both in ends for found in both):
            return zip(references, ends, strict=True)
        # Some ids are in several levels, so the table as a whole has to say which is meant.
        named = [level_of_heading(heading, self._levels) for heading in references[0].headings]
        if named[0] != named[1]:
            for side, both in product((0, 1), ends):
                own, other = named[side], named[1 - side]
                both[side] = [one for one in both[side] if one.level == own or (own is None and one.level != other)]
            return zip((one._replace(is_directed=False) for one in references), ends, strict=True)
        if references[0].is_directed:
            return zip(references, ends, strict=True)
        if self._is_upside_down(references, ends, resolution):
            references = [one._replace(upper=one.lower, lower=one.upper) for one in references]
            ends = [both[::-1] for both in ends]
        return zip((one._replace(is_directed=True) for one in references), ends, strict=True)

    def _is_upside_down(
        self, references: list[Reference], ends: list[list[list[Position]]], resolution: Resolution
    ) -> bool:
        if self._keep_order:
            return False
        fits = {
            tuple(
                any((up.level, low.level) in self._parents for up, low in product(*way)) for way in (both, both[::-1])
            )
            for both in ends
        }
        straight, turned, first = (True, False) in fits, (False, True) in fits, references[0]
        if straight != turned:
            which = "first" if straight else "second"
            resolution.assumed.append(f"{first.place}: the {which} id is of the upper level, as no more fit otherwise")
        elif straight or (True, True) in fits:
            reason = (
                "the levels share ids, and nothing says which end is the upper one. Head the columns source_id and "
                "target_id, or pass --keep-order if the first is the upper"
            )
            resolution.doubts.append(Unread(first.place, reason, first.kind))
        return turned and not straight

    def _find(self, reference: Reference, end: End, other: End) -> list[Position]:
        found = self._positions.get(end, [])
        if reference.is_external and isinstance(other, Item) and isinstance(end, str):
            holder = {one.level for one in self._positions.get(other, ())}
            return [one for one in found if one.level not in holder or not _of_one_list(self._item(one), other)]
        return found

    def _links(self, reference: Reference, uppers: list[Position], lowers: list[Position]) -> list[Link]:
        """The levels of its ends decide which way a link points, for tools disagree on that. Several are a clash."""
        # With ids that two levels share, a mistyped row must not pass for one that is the other way round.
        is_held = isinstance(reference.upper, Item) or isinstance(reference.lower, Item)
        may_turn = is_held or not reference.is_directed or len(uppers) == len(lowers) == 1
        ranked: dict[tuple[bool, ...], list[Link]] = defaultdict(list)
        for upper, lower in product(uppers, lowers):
            is_turned = upper.level > lower.level
            link = Link(lower, upper, reference, True) if is_turned else Link(upper, lower, reference)
            is_within, is_parent = upper.level == lower.level, link.levels in self._parents
            if (may_turn or not is_turned) and (is_parent or not self._is_coincidence(link)):
                ranked[not is_parent, is_within, is_turned].append(link)
        return ranked[min(ranked)] if ranked else []

    def _fits_several(self, links: list[Link]) -> list[Unread]:
        if len(links) == 1 or links[0].upper.level == links[0].lower.level:
            return []
        fitting = [" below ".join(f"'{self._levels[at].name}'" for at in link.levels[::-1]) for link in links[:2]]
        reason = f"these ids fit both {' and '.join(fitting)}. Give each level's ids a prefix"
        return [Unread(links[0].reference.place, reason, self.describe(links[0]))]

    def _drop_repeats(self, resolution: Resolution) -> None:
        distinct: dict[frozenset[Position], Link] = {}
        for link in resolution.links:
            first = distinct.setdefault(frozenset((link.upper, link.lower)), link).reference
            if first.is_link != link.reference.is_link:
                reason = f"this pair has the opposite label in {first.place}. Keep one"
                resolution.errors.append(Unread(link.reference.place, reason, self.describe(link)))
        resolution.links = list(distinct.values())

    def _is_coincidence(self, link: Link) -> bool:
        """Whether an id that its parent level lacks was merely found in another level that is numbered alike."""
        return any((link.upper.level, up) in self._shared for up, low in self._parents if low == link.lower.level) or (
            link.upper.level == link.lower.level
            and any((link.lower.level, low) in self._shared for up, low in self._parents if up == link.lower.level)
        )

    def _unresolved(
        self, reference: Reference, found: list[list[Position]], known: Mapping[End, Item], is_of_level: bool
    ) -> Unresolved:
        ends = reference.upper, reference.lower
        items = known.get(ends[0]), known.get(ends[1])
        names = name_of(items[0] or ends[0]), name_of(items[1] or ends[1])
        if all(found):
            reason, is_dangling = "its ids are not of a level and one above it", True
        else:
            reasons = [self._why_not(ends[at], names[at], items[at]) for at in (0, 1) if not found[at]]
            is_dangling, reason = max(reasons, key=lambda one: one[0])
        is_elsewhere = is_of_level and not any(found) and any(items) and self._left_out.isdisjoint(items)
        positions = found[0][0] if found[0] else None, found[1][-1] if found[1] else None
        return Unresolved(reference, names, positions, items, reason, is_dangling, is_elsewhere)

    def _why_not(self, end: End, name: str, item: Item | None) -> tuple[bool, str]:
        """Whether the link dangles for it, and why."""
        if item is None or end in self._positions:
            return True, f"'{name}' is in no given file" if item is None else f"'{name}' is not in the other level"
        if isinstance(end, str) and is_retired(item):
            return True, why_not(item)
        return False, f"'{name}' is not among the levels' requirements"

    def _check_directions(self, resolution: Resolution) -> None:
        """A column named Parent that points down is a mistake: in a few rows, or else in the order of the levels."""
        columns: dict[tuple[tuple[int, int], str], list[Link]] = defaultdict(list)
        for link in resolution.links:
            if link.upper.level != link.lower.level and states_its_direction(link.reference):
                columns[link.levels, link.reference.kind].append(link)
        wrong: set[Link] = set()
        for (levels, kind), links in columns.items():
            against = [link for link in links if link.is_turned]
            agreeing = {link[:2] for link in links if not link.is_turned}
            if not against or any(link[:2] in agreeing for link in against):  # some tools fill it at both ends
                continue
            upper, lower = (self._levels[at].name for at in levels)
            reason = f"'{kind}' puts '{lower}' above '{upper}'"
            if len(against) > len(agreeing):
                remedy = f"Give the levels from the top, '{lower}' first, or pass --keep-order"
                resolution.doubts.append(Unread(against[0].reference.place, f"{reason}. {remedy}", reason))
            else:
                wrong.update(against)
                resolution.unread += [
                    Unread(one.reference.place, f"{reason}, unlike the other links", self.describe(one))
                    for one in against
                ]
        resolution.links = [link for link in resolution.links if link not in wrong] if wrong else resolution.links

    def describe(self, link: Link) -> str:
        upper, lower = (self._levels[one.level].collection.ids[one.at] for one in link[:2])
        return f"the link of '{upper}' to '{lower}'" if link.is_turned else f"the link of '{lower}' to '{upper}'"

    def _item(self, position: Position) -> Item:
        return self._levels[position.level].collection.items[position.at]


def _of_one_list(item: Item, other: Item) -> bool:
    return (item.part, item.type) == (other.part, other.type)
