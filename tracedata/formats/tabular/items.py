"""Requirements from the tables of a CSV, Excel or Word file."""

from collections.abc import Sequence
from dataclasses import replace

from tracedata.formats import vocabulary
from tracedata.formats.document import Document, End, Fields, Item, sort_out
from tracedata.formats.markup import without_html
from tracedata.formats.tabular.columns import ID_THEN_TEXT, Columns, by_content, by_names
from tracedata.formats.tabular.id_lists import ids_in
from tracedata.formats.tabular.tables import Table


def read_items(document: Document, tables: Sequence[Table], fields: Fields) -> None:
    found = [by_names(table, fields) or _as_card(table, fields) for table in tables]
    if not any(found):  # beside real requirements, a change log must not pass for more of them
        found = [by_content(table, fields) for table in tables]
    for at in range(1, len(tables)):
        found[at] = found[at] or _continued(found[at - 1], tables[at])
    relations: list[tuple[End, End, str, str]] = []
    for table, columns in zip(tables, found, strict=True):
        if columns:
            _read_table(document, columns, relations)
        elif table.rows:
            document.other_tables.append(table)
    document.add_relations(relations, fields.links)


def _as_card(table: Table, fields: Fields) -> Columns | None:
    """One requirement in a table of its own, with the names down the left."""
    if not table.rows or any(len(cells) != 2 for _, cells in table.rows):
        return None
    names, values = map(list, zip(*(cells for _, cells in table.rows), strict=True))
    return by_names(replace(table, rows=[(1, names), (1, values)], separator=""), fields)


def _continued(before: Columns | None, table: Table) -> Columns | None:
    """A table that goes on from the one before without a header, as the shape of its first id shows."""
    if not (before and before.id is not None and table.rows and len(table.rows[0][1]) == len(before.names)):
        return None
    ids = (table.rows[0][1][before.id], *before.values(before.id)[-1:])
    prefixes = [id_.rstrip("0123456789.") for id_ in ids]
    goes_on = len(ids) == 2 and prefixes[0] == prefixes[1] and prefixes[0] not in ("", ids[0])
    return replace(before, table=table, start=0) if goes_on else None


def _read_table(document: Document, columns: Columns, relations: list[tuple[End, End, str, str]]) -> None:
    table, names, roles = columns.table, columns.names, columns.roles
    document.offered.update(names)
    for role, at in {"id": columns.id, "text": columns.text, **roles}.items():
        document.note_field(role, f"the start of {names[columns.text]}" if at is None else names[at])
    items: list[Item] = []
    section = table.section
    for place, cells in table.body(columns.start, len(names), document.skipped):
        cell = {role: cells[at] for role, at in roles.items()}
        id_, text = "" if columns.id is None else cells[columns.id], without_html(cells[columns.text], place)
        if columns.id is None and (joined := ID_THEN_TEXT.fullmatch(text)):
            id_, text = joined.groups()
        links = [(role or names[at], other) for at in columns.links for role, other in ids_in(cells[at])]
        # Merged cells leave one more link alone in its row.
        if id_ or text or not (links and items):
            title = without_html(cell.get("title") or cell.get("heading", ""), place)
            keys = tuple(cells[at] for at in columns.keys if cells[at])
            item = Item(id_, text, place, title, cell.get("type", ""), table.name, cell.get("section", section), keys)
            if items and id_ == items[-1].id and links and not text:
                item.text = items[-1].text
            elif (cell.get("heading") and not text) or vocabulary.role_of_type(item.type) == "heading":
                item.skipped, section = "is a heading", title or text
            items.append(item)
        relations += [(items[-1], other, place, kind) for kind, other in links]
    sort_out(items, titles_stand_in="title" in roles and vocabulary.plain(names[roles["title"]]) == "summary")
    document.items += items
