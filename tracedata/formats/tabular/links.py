"""Links from a table: two columns of ids, or a matrix of marks."""

from collections.abc import Container, Iterator

from tracedata.formats import vocabulary
from tracedata.formats.document import Document, Fields, Reference
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.id_lists import ids_in, looks_like_id
from tracedata.formats.tabular.tables import HEADER_ROWS, Table, read_flag
from tracedata.support.errors import UserError

_MARKS = {"x", "1", "1.0", "y", "yes", "true", "ja", "*", "✓", "✔", "√", "×", "✗", "✘", "●", "•", "↑", "↗", "←", "→"}
_BLANKS = {"", "0", "0.0", "-", "–", "n", "no", "false", "nein"}


def read_links(document: Document, table: Table, ids: Container[str], fields: Fields) -> bool:
    """Add the table's links, if it holds any. `ids` are those of all requirements."""
    if columns := _named_ends(table, fields):
        document.references += _pairs(document, columns, ids, is_directed=True)
    elif matrix := _matrix(table, ids):
        document.references += _marks(document, matrix)
    elif columns := _filled_ends(table, ids):
        document.references += _pairs(document, columns, ids, is_directed=False)
    else:
        return False
    return True


def _named_ends(table: Table, fields: Fields) -> Columns | None:
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        columns = Columns(table, start, names)
        ends = [columns.named(vocabulary.best(role, names)) for role in ("source", "target")]
        if len(chosen := vocabulary.chosen(fields.links, names)) == 2:
            ends = [columns.named([name]) for name in chosen]
        if all(ends):
            ends = [[at for at in end if vocabulary.plain(names[at]).endswith(" id")] or end for end in ends]
            columns.links = [columns.only(end, "link") for end in ends]
            return columns
    return None


def _filled_ends(table: Table, ids: Container[str]) -> Columns | None:
    def is_known(cell: str) -> bool:
        return any(id_ in ids for id_ in _ends(cell, ids))

    rows = table.rows[:HEADER_ROWS]
    start = next((at for at, (_, cells) in enumerate(rows) if any(map(is_known, cells))), None)
    if start is None:
        return None
    # Rows just above that hold ids are links with unknown ends, not a header.
    while start and sum(map(looks_like_id, rows[start - 1][1])) > 1 and not vocabulary.best("id", rows[start - 1][1]):
        start -= 1
    width = max(len(cells) for _, cells in rows[max(start - 1, 0) :])
    header = rows[start - 1][1] if start and sum(map(bool, rows[start - 1][1])) > 1 else []
    columns = Columns(table, start, [*header, *(f"column {at + 1}" for at in range(len(header), width))])
    columns.links = [at for at in range(width) if columns.mostly(at, is_known)]
    if len(columns.links) > 2:
        listed = ", ".join(f"'{columns.names[at]}'" for at in columns.links)
        raise UserError(f"{table.origin}: {listed} all hold ids. Name the upper and the lower with --link-field.")
    return columns if len(columns.links) == 2 else None


def _pairs(document: Document, columns: Columns, ids: Container[str], is_directed: bool) -> Iterator[Reference]:
    names = [vocabulary.plain(name) for name in columns.names]
    if "predicted" in names and "label" not in names:
        raise UserError(f"{columns.table.origin} holds suggestions, not known links. Add a 'label' column of 1 and 0.")
    document.offered.update(columns.names)
    kind = " to ".join(columns.names[at] for at in columns.links)
    document.note_field("links", kind)
    first = ""
    for place, cells in columns.table.body(columns.start, len(names), document.skipped):
        is_link = "label" not in names or read_flag(cells[names.index("label")], "label", place)
        one, other = (cells[at] for at in sorted(columns.links))
        first = one or (first if columns.table.name else "")  # in a sheet, as merged cells leave it
        ends = [_ends(first, ids), _ends(other, ids)]
        uppers, lowers = ends if columns.links == sorted(columns.links) else ends[::-1]
        if not (uppers and lowers):
            document.skipped.append(f"{place}: an end of the link is empty")
        yield from (Reference(upper, lower, place, kind, is_directed, is_link) for upper in uppers for lower in lowers)


def _ends(cell: str, ids: Container[str]) -> list[str]:
    return [cell] if cell in ids else [id_ for _, id_ in ids_in(cell)]


def _matrix(table: Table, ids: Container[str]) -> Columns | None:
    """Ids along a row and down a column, with mostly marks where they cross."""
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        columns = Columns(table, start, names)
        down = next((at for at in range(len(names)) if columns.mostly(at, ids.__contains__)), len(names))
        across = [at for at in range(down + 1, len(names)) if names[at] in ids]
        if not across or names[down] in ids:
            continue
        cells = [value.casefold() for at in across for value in columns.values(at)]
        if 2 * sum(cell in _MARKS or cell in _BLANKS for cell in cells) >= len(cells):
            columns.id = down
            columns.links = [at for at in range(down + 1, len(names)) if names[at] in ids or looks_like_id(names[at])]
            return columns
    return None


def _marks(document: Document, columns: Columns) -> Iterator[Reference]:
    document.note_field("links", "marks")
    for place, cells in columns.table.body(columns.start, len(columns.names), document.skipped):
        for at in columns.links:
            if (mark := cells[at].casefold()) in _MARKS:
                yield Reference(cells[columns.id or 0], columns.names[at], place, "marks", is_directed=False)
            elif mark not in _BLANKS:
                document.skipped.append(f"{place}: '{cells[at]}' under {columns.names[at]} is no mark, such as x")
