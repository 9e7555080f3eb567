"""Which columns beside a table's items hold links. That shows only once all ids are known."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tracedata.formats import vocabulary
from tracedata.formats.document import Item
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.id_lists import Listed, is_distinctive, looks_like_id, named_in, read_cell
from tracedata.formats.tabular.labels import read_mark
from tracedata.formats.tabular.tables import Row

_REFERENCES = re.compile(r"(steps )?(references?|refs)|related (req|requirement)s?( ids?)?")
_REMARKS = re.compile(
    r"\b(notes?|comments?|remarks?|rationale|history|changes?|alias|impacts?|exclu\w+|labels?|tags?)\b"
)
_STRUCTURE = re.compile(r"parent binding|(suite|section|folder) parent|parent (suite|section|folder)")


class Held(NamedTuple):
    """A row, and the item that its links are of."""

    row: Row
    item: Item | None
    is_guess: bool = False  # whether the row only stands below the item


@dataclass(eq=False)
class Column:
    at: int
    name: str
    filled: list[Held]
    known: Mapping[str, Item]

    @cached_property
    def listed(self) -> dict[str, Listed]:
        places = {one.row.cells[self.at]: one.row.place for one in self.filled}
        return {cell: read_cell(without_html(cell, place), self.known) for cell, place in places.items()}

    @cached_property
    def holds_ids(self) -> bool:
        """Whether most of its cells look like lists of ids, known or not."""
        is_parent = re.fullmatch(r"parents?( ids?)?", vocabulary.plain(self.name))
        cells = [one for one in self.listed.values() if one.ids or one.rest or one.unsure]
        fitting = sum(all(looks_like_id(id_) or (is_parent and "/" not in id_) for id_ in one.rest) for one in cells)
        return 2 * fitting > len(cells)

    @property
    def holds_marks(self) -> bool:
        """Whether an id heads it, as in a matrix."""
        if not (self.name in self.known and looks_like_id(self.name)):
            return False
        return 2 * [read_mark(one.row.cells[self.at]) for one in self.filled].count(None) <= len(self.filled)

    @cached_property
    def names_known_ids(self) -> bool:
        """A quick test, as most columns name none."""
        return bool(named_in("\n".join({one.row.cells[self.at] for one in self.filled}), self.known))

    def others(self, with_numbers: bool) -> list[tuple[Held, str]]:
        """The known ids that it lists. Bare numbers and a row's own id may be there by chance."""
        return [
            (one, id_)
            for one in self.filled
            for _, id_ in self.listed[one.row.cells[self.at]].ids
            if id_ in self.known and (with_numbers or (is_distinctive(id_) and not (one.item and id_ in one.item.ends)))
        ]


class LinkColumns:
    """Sorts the columns that have no other role into those of links, those of marks, and the rest."""

    def __init__(self, columns: Columns, held: Sequence[Held], reading: Reading, known: Mapping[str, Item]) -> None:
        self._columns, self._reading, self._known = columns, reading, known
        self.own = {one.item for one in held if one.item}
        self.assumed: list[str] = []
        taken = {columns.id, columns.text, *columns.roles.values(), *columns.keys, *columns.steps, *columns.outline}
        chosen = columns.named(vocabulary.chosen(reading.fields.links, columns.names))
        self.free = [
            Column(at, name, [one for one in held if one.row.cells[at]], known)
            for at, name in enumerate(columns.names)
            if at in chosen or not (at in taken or at in columns.results or _STRUCTURE.search(vocabulary.plain(name)))
        ]
        self.are_chosen = bool(chosen) or vocabulary.NO_FIELD in reading.fields.links
        self.of_marks = [] if self.are_chosen else [one for one in self.free if one.holds_marks]
        self.of_links = [one for one in self.free if one.at in chosen]
        if not self.are_chosen:
            self.of_links = self._by_name(self.rest)
            if not any(vocabulary.direction(one.name) == "up" for one in self.of_links):
                self.of_links += self._by_content(self.rest)

    @property
    def rest(self) -> list[Column]:
        taken = {*self.of_links, *self.of_marks}
        return [one for one in self.free if one not in taken]

    def _by_name(self, free: list[Column]) -> list[Column]:
        linking: list[Column] = []
        for column in free:
            words = vocabulary.plain(column.name)
            if not column.filled:
                continue
            if _REFERENCES.fullmatch(words) or vocabulary.names_an_upper_level(column.name):
                is_link = bool(self.of_other_lists(column, with_numbers="ref" not in words or self._columns.of_tests))
                is_link |= (self._columns.of_tests or "ref" not in words) and column.holds_ids
            elif self._columns.of_tests and vocabulary.names_requirements(column.name):
                is_link = bool(column.others(with_numbers=True)) or (column.holds_ids and "id" in words)
            elif not vocabulary.may_hold_links(column.name):
                is_link = False
            elif self._columns.of_tests and vocabulary.direction(column.name) == "down" and "link" not in words:
                is_link = False  # such as "Test set"
            else:
                is_link = column.holds_ids or bool(column.others(with_numbers=words.startswith("parent")))
            is_hidden = column.at in self._columns.table.hidden_columns and not self._reading.read_hidden
            if is_link and not (vocabulary.is_former(column.name) or is_hidden):
                linking.append(column)
        for key in [column for column in linking if "key" in column.name.casefold()]:
            # Jira gives each linked issue twice, by name and by key. The one whose ids are known counts.
            if twin := next((one for one in linking if one.name != key.name and self._say_the_same(one, key)), None):
                is_known = [bool(one.others(with_numbers=True)) for one in (twin, key)]
                linking = [one for one in linking if all(is_known) or one is not (twin if is_known[1] else key)]
        return linking

    def _say_the_same(self, one: Column, other: Column) -> bool:
        is_paired = self._columns.determines(one.at, other.at) and self._columns.determines(other.at, one.at)
        return is_paired and len(one.filled) == len(other.filled) and one.name[:4] == other.name[:4]

    def _by_content(self, unsure: list[Column]) -> list[Column]:
        """A column under any other name counts if it is the only one that is full of another list's ids."""
        full = [
            column
            for column in unsure
            if not (vocabulary.never_traces(column.name) or _REMARKS.search(vocabulary.plain(column.name)))
            and (column.at not in self._columns.table.hidden_columns or self._reading.read_hidden)
            and column.names_known_ids
            and 2 * len({one.row.number for one, _ in self.of_other_lists(column, False)}) > len(column.filled)
        ]
        if len(full) == 1 and full[0].name:
            self.assumed.append(
                f"{self._columns.table.origin}: '{full[0].name}' holds links, as it is full of another level's ids. "
                "If not, name the right column with --link-field, or pass --link-field none"
            )
        return full if len(full) == 1 and full[0].name else []

    def of_other_lists(self, column: Column, with_numbers: bool) -> list[tuple[Held, str]]:
        return [
            (one, id_)
            for one, id_ in column.others(with_numbers)
            if not (one.item and self.is_beside(one.item, self._known[id_]) and _stem(one.item.id) == _stem(id_))
        ]

    def is_beside(self, item: Item | None, other: Item) -> bool:
        return item is not None and other in self.own and item.type == other.type


def traces(kind: str, beside_a_stated_kind: bool) -> bool:
    """A neutral name, such as "Link" or "References", counts only where no other says that it traces."""
    if vocabulary.says_it_traces(kind) or (vocabulary.names_requirements(kind) and not vocabulary.is_former(kind)):
        return True
    is_neutral = not vocabulary.never_traces(kind) or bool(_REFERENCES.fullmatch(vocabulary.plain(kind)))
    return is_neutral and not beside_a_stated_kind


def _stem(id_: str) -> str:
    return re.split(r"\d", id_, maxsplit=1)[0]
