"""The links that stand beside items in their table. Which columns hold them shows once all ids are known."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tracedata.formats import vocabulary
from tracedata.formats.document import STRUCK, Document, Item, Unread
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.id_lists import Listed, is_distinctive, looks_like_id, named_in, read_cell
from tracedata.formats.tabular.labels import read_mark
from tracedata.formats.tabular.tables import HIDDEN, Row

INDENTED = "indented parent"
_REFERENCES = re.compile(r"(steps )?(references?|refs)|related (req|requirement)s?( ids?)?")
_REMARKS = re.compile(
    r"\b(notes?|comments?|remarks?|rationale|history|changes?|alias|impacts?|exclu\w+|labels?|tags?)\b"
)
_STRUCTURE = re.compile(r"parent binding|(suite|section|folder) parent|parent (suite|section|folder)")
_IDS_SHOWN = 5


class Held(NamedTuple):
    """A row, and the item that its links are of."""

    row: Row
    item: Item | None
    is_guess: bool = False  # whether the row only stands below the item


@dataclass(eq=False)
class _Column:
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

    def others(self, with_numbers: bool) -> list[tuple[Held, str]]:
        """The known ids that it lists. Bare numbers and a row's own id may be there by chance."""
        return [
            (one, id_)
            for one in self.filled
            for _, id_ in self.listed[one.row.cells[self.at]].ids
            if id_ in self.known and (with_numbers or (is_distinctive(id_) and not (one.item and id_ in one.item.ends)))
        ]


def read_link_columns(
    document: Document,
    columns: Columns,
    held: Sequence[Held],
    parents: Sequence[tuple[Item, Item]],
    reading: Reading,
    known: Mapping[str, Item],
) -> None:
    """`parents` has each item that is indented below another, and that other."""
    taken = {columns.id, columns.text, *columns.roles.values(), *columns.steps, *columns.outline, *columns.results}
    chosen = columns.named(vocabulary.chosen(reading.fields.links, columns.names))
    filled: dict[int, list[Held]] = {at: [] for at in range(len(columns.names)) if at in chosen or at not in taken}
    for one in held:
        for at, rows in filled.items():
            if one.row.cells[at]:
                rows.append(one)
    free = [_Column(at, columns.names[at], rows, known) for at, rows in filled.items() if at not in columns.keys]
    links = _Links(document, columns, reading, known, {one.item for one in held if one.item})
    links.read(free, [one for one in free if one.at in chosen])
    document.skipped += _struck_ids(columns, held, set(filled), known)
    document.offered.add(INDENTED)
    if vocabulary.NO_FIELD not in reading.fields.links or vocabulary.chosen(reading.fields.links, [INDENTED]):
        for item, parent in parents:
            document.add_link(item, parent, item.place, INDENTED)
    for row, above, is_guess in held:
        if is_guess and row.number not in links.rows:
            document.skipped.append(f"{row.place}: it has no id")
        if is_guess and above and columns.results:  # a failure must not get lost
            above.add_results(row.cells[at] for at in columns.results)


def _struck_ids(columns: Columns, held: Sequence[Held], free: set[int], known: Mapping[str, Item]) -> Iterator[str]:
    for row in (one.row for one in held):
        for at in free if columns.table.struck or "</" in "".join(row.cells) else ():
            if "</" not in (cell := row.cells[at]) and (row.number, at) not in columns.table.struck:
                continue
            live = named_in(without_html(cell, row.place), known)
            struck = f"{columns.table.struck.get((row.number, at), '')}\n{without_html(cell, row.place, True)}"
            if ids := [id_ for id_ in named_in(struck, known) if id_ not in live]:
                yield f"{row.place}: {', '.join(ids)} under '{columns.names[at]}' {STRUCK}"


class _Links:
    def __init__(
        self, document: Document, columns: Columns, reading: Reading, known: Mapping[str, Item], own: set[Item]
    ) -> None:
        self._document, self._columns, self._reading, self._known, self._own = document, columns, reading, known, own
        self.rows: set[int] = set()  # that have links

    def read(self, free: list[_Column], chosen: list[_Column]) -> None:
        is_settled = bool(chosen) or vocabulary.NO_FIELD in self._reading.fields.links
        marked = [] if is_settled else [one for one in free if one.name in self._known and self._holds_marks(one)]
        linking = chosen if is_settled else self._by_name([one for one in free if one not in marked])
        unsure = [one for one in free if one not in (*linking, *marked)]
        if not is_settled and not any(vocabulary.direction(one.name) == "up" for one in linking):
            linking += self._by_content(unsure)
        relations = [relation for column in linking for relation in self._relations(column)]
        self._add(relations, is_settled)
        for column in marked:
            self._add_marks(column)
        for column in unsure:
            if column not in linking:
                self._account_for(column, is_settled, linking)

    def _by_name(self, free: list[_Column]) -> list[_Column]:
        linking: list[_Column] = []
        for column in free:
            words = vocabulary.plain(column.name)
            if not column.filled or _STRUCTURE.search(words):
                continue
            if _REFERENCES.fullmatch(words) or vocabulary.names_an_upper_level(column.name):
                is_link = bool(self._of_other_lists(column, with_numbers="ref" not in words or self._columns.of_tests))
                is_link |= (self._columns.of_tests or "ref" not in words) and column.holds_ids
            elif self._columns.of_tests and vocabulary.names_requirements(column.name):
                is_link = bool(column.others(with_numbers=True)) or (column.holds_ids and "id" in words)
            elif not vocabulary.may_hold_links(column.name):
                is_link = False
            elif self._columns.of_tests and vocabulary.direction(column.name) == "down" and "link" not in words:
                is_link = False  # such as "Test set"
            else:
                is_link = column.holds_ids or bool(column.others(with_numbers=False))
            is_hidden = column.at in self._columns.table.hidden_columns and not self._reading.read_hidden
            if is_link and not (vocabulary.is_former(column.name) or is_hidden):
                linking.append(column)
        for key in [column for column in linking if "key" in column.name.casefold()]:
            # Jira gives each linked issue twice, by name and by key. The one whose ids are known counts.
            if twin := next((one for one in linking if one.name != key.name and self._say_the_same(one, key)), None):
                is_known = [bool(one.others(with_numbers=True)) for one in (twin, key)]
                linking = [one for one in linking if all(is_known) or one is not (twin if is_known[1] else key)]
        return linking

    def _say_the_same(self, one: _Column, other: _Column) -> bool:
        is_paired = self._columns.determines(one.at, other.at) and self._columns.determines(other.at, one.at)
        return is_paired and len(one.filled) == len(other.filled) and one.name[:4] == other.name[:4]

    def _by_content(self, unsure: list[_Column]) -> list[_Column]:
        """A column under any other name counts if it is the only one that is full of another list's ids."""
        full = [
            column
            for column in unsure
            if not (vocabulary.never_traces(column.name) or _REMARKS.search(vocabulary.plain(column.name)))
            and (column.at not in self._columns.table.hidden_columns or self._reading.read_hidden)
            and self._names_known_ids(column)
            and 2 * len({one.row.number for one, _ in self._of_other_lists(column, False)}) > len(column.filled)
        ]
        if len(full) == 1 and full[0].name:
            self._document.assumed.append(
                f"{self._columns.table.origin}: '{full[0].name}' holds links, as it is full of another level's ids. "
                "If not, name the right column with --link-field, or pass --link-field none"
            )
        return full if len(full) == 1 and full[0].name else []

    def _names_known_ids(self, column: _Column) -> bool:
        """A quick test, as most columns name none."""
        return bool(named_in("\n".join({one.row.cells[column.at] for one in column.filled}), self._known))

    def _of_other_lists(self, column: _Column, with_numbers: bool) -> list[tuple[Held, str]]:
        return [
            (one, id_)
            for one, id_ in column.others(with_numbers)
            if not (one.item and self._is_beside(one.item, self._known[id_]) and _stem(one.item.id) == _stem(id_))
        ]

    def _is_beside(self, item: Item | None, other: Item) -> bool:
        return item is not None and other in self._own and item.type == other.type

    def _relations(self, column: _Column) -> Iterable[tuple[Item, str, str, str, _Column]]:
        document = self._document
        for one in column.filled:
            cell, place = one.row.cells[column.at], one.row.place
            listed = column.listed[cell]
            ids = [
                *listed.ids,
                *(("", piece) for piece in listed.rest if column.holds_ids and _is_meant(piece, column)),
            ]
            if one.item:
                one.item.attributes.pop(column.name, None)
            if not (ids or listed.unsure):
                document.skipped += [f"{place}: '{piece}' under '{column.name}' is no id" for piece in listed.rest]
            elif item := self._holder(one, f"{column.name}: {cell}"):
                if item.skipped or not item.id:
                    document.skipped += [f"{place}: {why}" for why in listed.unsure]
                else:
                    document.unread += [Unread(place, why, f"{item.id} {column.name}: {cell}") for why in listed.unsure]
                yield from ((item, id_, place, _kind(relation, column.name), column) for relation, id_ in ids)

    def _holder(self, one: Held, content: str) -> Item | None:
        """None where the row's links are reported instead."""
        self.rows.add(one.row.number)
        if not one.is_guess:
            if one.item and not one.item.id and not one.item.skipped:
                one.item.is_unread = True
            return one.item
        if one.row.number in self._columns.table.hidden_rows and not self._reading.read_hidden:
            self._document.unread.append(Unread(one.row.place, f"it {HIDDEN}", content))
        elif one.item and self._reading.fill_down:
            return one.item
        elif one.item and self._reading.fill_down is None:
            self._document.doubts.append(fill_down_doubt(one.row.place, one.item.id, content))
        else:
            self._document.unread.append(Unread(one.row.place, "it has a link and no id", content))
        return None

    def _add(self, relations: list[tuple[Item, str, str, str, _Column]], is_settled: bool) -> None:
        """Where a cell names a relation for each id, as Polarion's do, only those that trace count."""
        kinds = list(dict.fromkeys(relation[3] for relation in relations))
        self._document.offered.update(kinds)
        wanted = set(vocabulary.chosen(self._reading.fields.links, kinds))
        is_stated = any(vocabulary.says_it_traces(kind) and vocabulary.direction(kind) != "down" for kind in kinds)
        tracing = wanted or {kind for kind in kinds if _traces(kind, beside_a_stated_kind=is_stated)}
        passed_over: dict[str, list[str]] = {}
        for item, id_, place, kind, column in relations:
            if kind in tracing:
                self._document.add_link(item, id_, place, kind, is_external=self._is_external(column, id_))
            else:
                self._document.skipped.append(f"{place}: '{kind}' to '{id_}' is no trace link without --link-field")
                could_trace = not tracing or not vocabulary.never_traces(kind) or vocabulary.is_former(kind)
                if could_trace and not is_settled and id_ in self._known and self._known[id_] not in self._own:
                    passed_over.setdefault(kind, []).append(id_)
        self._document.unread += [unread_column(self._columns, kind, ids) for kind, ids in passed_over.items()]

    def _is_external(self, column: _Column, id_: str) -> bool:
        """A number under "Requirements" is not that of the test beside it."""
        is_of_requirements = self._columns.of_tests or vocabulary.names_requirements(column.name)
        return id_[0].isdecimal() and is_of_requirements and not re.search("parent|child", column.name.casefold())

    def _holds_marks(self, column: _Column) -> bool:
        marks = [read_mark(one.row.cells[column.at]) for one in column.filled]
        return looks_like_id(column.name) and 2 * marks.count(None) <= len(marks)

    def _add_marks(self, column: _Column) -> None:
        for one in column.filled:
            cell = one.row.cells[column.at]
            if (mark := read_mark(cell)) is not False and (item := self._holder(one, f"{column.name}: {cell}")):
                if mark:
                    self._document.add_link(item, column.name, one.row.place, "marks")
                else:
                    self._document.unread.append(unread_mark(one.row.place, item.id, column.name, cell))

    def _account_for(self, column: _Column, is_settled: bool, linking: list[_Column]) -> None:
        """Each known id in a column that holds no links is named in a note. A list of them is a finding."""
        is_named = vocabulary.may_hold_links(column.name) and vocabulary.direction(column.name) is not None
        is_set_aside = vocabulary.is_former(column.name) or column.at in self._columns.table.hidden_columns
        if _STRUCTURE.search(vocabulary.plain(column.name)):
            return
        if not (self._names_known_ids(column) or (is_named and is_set_aside)):
            return
        linked = {(one.row.number, id_) for other in linking for one, id_ in other.others(with_numbers=True)}
        listed = column.others(with_numbers=True) if is_named else self._of_other_lists(column, with_numbers=False)
        if ids := [id_ for one, id_ in listed if (one.row.number, id_) not in linked and not is_settled]:
            self._document.unread.append(unread_column(self._columns, column.name, ids))
        for row, item, _ in column.filled:
            named = named_in(row.cells[column.at], self._known)
            named = [id_ for id_ in named if (row.number, id_) not in linked and not (item and id_ in item.ends)]
            if len(row.cells[column.at]) > 3 * sum(map(len, named)):
                named = [id_ for id_ in named if not self._is_beside(item, self._known[id_])]  # a mere cross-reference
            if named:
                self._document.skipped.append(f"{row.place}: {', '.join(named)} under '{column.name}' is no link")


def fill_down_doubt(place: str, above: str, content: str) -> Unread:
    reason = f"an id is empty. Pass --fill-down if it stands for '{above}' above it, or else --no-fill-down"
    return Unread(place, reason, f"below {above}, {content}")


def unread_mark(place: str, down: str, across: str, cell: str) -> Unread:
    return Unread(place, f"'{cell}' is no mark. Write x or nothing", f"{down} and {across}")


def unread_column(columns: Columns, name: str, ids: Sequence[str]) -> Unread:
    """Its key does not depend on the ids, so that it is settled once."""
    distinct = list(dict.fromkeys(ids))
    listed = ", ".join(distinct[:_IDS_SHOWN]) + f" and {len(distinct) - _IDS_SHOWN} more" * (len(distinct) > _IDS_SHOWN)
    reason = f"a column names {listed}, and is not read as links. Name the columns that count with --link-field"
    return Unread(columns.table.origin, reason, f"'{name}' beside '{columns.names[columns.id or 0]}'")


def _traces(kind: str, beside_a_stated_kind: bool) -> bool:
    """A neutral name, such as "Link" or "References", counts only where no other says that it traces."""
    if vocabulary.says_it_traces(kind) or (vocabulary.names_requirements(kind) and not vocabulary.is_former(kind)):
        return True
    is_neutral = not vocabulary.never_traces(kind) or bool(_REFERENCES.fullmatch(vocabulary.plain(kind)))
    return is_neutral and not beside_a_stated_kind


def _is_meant(piece: str, column: _Column) -> bool:
    """Whether words that are no id were meant as a link. Under "Source", "the customer" was not."""
    return looks_like_id(piece) or vocabulary.says_it_traces(column.name)


def _kind(relation: str, heading: str) -> str:
    """Under "Parent", a word such as "partly:" is only a remark."""
    if not relation or not vocabulary.direction(heading):
        return relation or heading
    return relation if vocabulary.says_it_traces(relation) or vocabulary.never_traces(relation) else heading


def _stem(id_: str) -> str:
    return re.split(r"\d", id_, maxsplit=1)[0]
