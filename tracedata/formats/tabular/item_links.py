"""The links that stand beside items in their table, and an account of every other id there."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tracedata.formats import vocabulary
from tracedata.formats.document import STRUCK, Document, Item, Unread
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.id_lists import looks_like_id, named_in
from tracedata.formats.tabular.labels import read_mark
from tracedata.formats.tabular.link_columns import Column, Held, LinkColumns, traces
from tracedata.formats.tabular.tables import HIDDEN

INDENTED = "indented parent"
_IDS_SHOWN = 5


def read_item_links(
    document: Document,
    columns: Columns,
    held: Sequence[Held],
    parents: Sequence[tuple[Item, Item]],
    reading: Reading,
    known: Mapping[str, Item],
) -> None:
    """`parents` has each item that is indented below another, and that other."""
    found = LinkColumns(columns, held, reading, known)
    links = _Links(document, columns, found, reading, known)
    links.read()
    document.assumed += found.assumed
    document.skipped += _struck_ids(columns, held, {one.at for one in found.free}, known)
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
        self, document: Document, columns: Columns, found: LinkColumns, reading: Reading, known: Mapping[str, Item]
    ) -> None:
        self._document, self._columns, self._found, self._reading, self._known = (
            document,
            columns,
            found,
            reading,
            known,
        )
        self.rows: set[int] = set()  # that have links

    def read(self) -> None:
        self._add([relation for column in self._found.of_links for relation in self._relations(column)])
        for column in self._found.of_marks:
            self._add_marks(column)
        for column in self._found.rest:
            self._account_for(column)

    def _relations(self, column: Column) -> Iterable[tuple[Item, str, str, str, Column]]:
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

    def _add(self, relations: list[tuple[Item, str, str, str, Column]]) -> None:
        """Where a cell names a relation for each id, as Polarion's do, only those that trace count."""
        kinds = list(dict.fromkeys(relation[3] for relation in relations))
        self._document.offered.update(kinds)
        wanted = set(vocabulary.chosen(self._reading.fields.links, kinds))
        is_stated = any(vocabulary.says_it_traces(kind) and vocabulary.direction(kind) != "down" for kind in kinds)
        tracing = wanted or {kind for kind in kinds if traces(kind, beside_a_stated_kind=is_stated)}
        passed_over: dict[str, list[str]] = {}
        for item, id_, place, kind, column in relations:
            if kind in tracing or (column.name in wanted and not vocabulary.never_traces(kind)):
                self._document.add_link(item, id_, place, kind, is_external=self._is_external(column, id_))
            else:
                self._document.skipped.append(f"{place}: '{kind}' to '{id_}' is no trace link without --link-field")
                could_trace = not tracing or not vocabulary.never_traces(kind) or vocabulary.is_former(kind)
                if (
                    could_trace
                    and not self._found.are_chosen
                    and id_ in self._known
                    and self._known[id_] not in self._found.own
                ):
                    passed_over.setdefault(kind, []).append(id_)
        self._document.unread += [unread_column(self._columns, kind, ids) for kind, ids in passed_over.items()]

    def _is_external(self, column: Column, id_: str) -> bool:
        """A number under "Requirements" is not that of the test beside it."""
        is_of_requirements = self._columns.of_tests or vocabulary.names_requirements(column.name)
        return id_[0].isdecimal() and is_of_requirements and not re.search("parent|child", column.name.casefold())

    def _add_marks(self, column: Column) -> None:
        for one in column.filled:
            cell = one.row.cells[column.at]
            if (mark := read_mark(cell)) is not False and (item := self._holder(one, f"{column.name}: {cell}")):
                if mark:
                    self._document.add_link(item, column.name, one.row.place, "marks")
                else:
                    self._document.unread.append(unread_mark(one.row.place, item.id, column.name, cell))

    def _account_for(self, column: Column) -> None:
        """Each known id in a column that holds no links is named in a note. A list of them is a finding."""
        is_named = vocabulary.may_hold_links(column.name) and vocabulary.direction(column.name) is not None
        is_set_aside = vocabulary.is_former(column.name) or column.at in self._columns.table.hidden_columns
        if not (column.names_known_ids or (is_named and is_set_aside)):
            return
        linked = {
            (one.row.number, id_) for other in self._found.of_links for one, id_ in other.others(with_numbers=True)
        }
        listed = (
            column.others(with_numbers=True) if is_named else self._found.of_other_lists(column, with_numbers=False)
        )
        if ids := [id_ for one, id_ in listed if (one.row.number, id_) not in linked and not self._found.are_chosen]:
            self._document.unread.append(unread_column(self._columns, column.name, ids))
        for row, item, _ in column.filled:
            named = named_in(row.cells[column.at], self._known)
            named = [id_ for id_ in named if (row.number, id_) not in linked and not (item and id_ in item.ends)]
            if len(row.cells[column.at]) > 3 * sum(map(len, named)):
                named = [
                    id_ for id_ in named if not self._found.is_beside(item, self._known[id_])
                ]  # a mere cross-reference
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


def _is_meant(piece: str, column: Column) -> bool:
    """Whether words that are no id were meant as a link. Under "Source", "the customer" was not."""
    return looks_like_id(piece) or vocabulary.says_it_traces(column.name)


def _kind(relation: str, heading: str) -> str:
    """Under "Parent", a word such as "partly:" is only a remark."""
    if not relation or not vocabulary.direction(heading):
        return relation or heading
    return relation if vocabulary.says_it_traces(relation) or vocabulary.never_traces(relation) else heading
