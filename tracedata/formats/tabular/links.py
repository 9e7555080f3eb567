"""Links from a table without items: two columns of ids, or a matrix of marks."""

from collections.abc import Iterator, Mapping

from tracedata.formats import vocabulary
from tracedata.formats.document import STRUCK, Document, Item, Reference, Unread
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Fields, Reading
from tracedata.formats.tabular import tools
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.headers import heads_links
from tracedata.formats.tabular.history import is_history
from tracedata.formats.tabular.id_lists import is_distinctive, looks_like_id, named_in, read_cell, why_broken
from tracedata.formats.tabular.item_links import fill_down_doubt, unread_column, unread_mark
from tracedata.formats.tabular.labels import Labels, read_mark
from tracedata.formats.tabular.tables import HEADER_ROWS, HIDDEN, Row, Table
from tracedata.support.errors import UserError


def read_other_table(document: Document, table: Table, known: Mapping[str, Item], reading: Reading) -> bool:
    """Add the table's links and say so, or report it. `known` has the items of all files."""
    is_hidden, is_aside = table.is_hidden and not reading.read_hidden, is_history(table)
    if not (is_hidden or is_aside) and _read_links(document, table, known, reading):
        return True
    document.offered.update(name for _, cells in table.rows[:1] for name in cells)
    _report(document, table, known, is_hidden, is_aside)
    return False


def _report(document: Document, table: Table, known: Mapping[str, Item], is_hidden: bool, is_aside: bool) -> None:
    cells = [cell for _, row in table.rows for cell in row if cell]
    ids = named_in("\n".join(cells), known)
    named = f". It names {', '.join(ids)}" * bool(ids)
    # In a document, whose rows have places of their own, each such sentence is reported by itself.
    has_sentences = not table.places and any(map(vocabulary.is_normative, cells))
    has_ends = any(vocabulary.best("id", row) or heads_links(row) for _, row in table.rows[:5])
    if is_hidden and not is_aside and (ids or has_sentences or has_ends):
        reason = f"it is hidden. Show or delete it, or pass --read-hidden{named}"
        document.unread.append(Unread(table.origin, reason, table.name))
    elif not is_aside and (has_sentences or (ids and _may_hold_links(table, known))):
        remedy = "--id-field and --text-field" if has_sentences else "--link-field"
        reason = f"neither items nor links were found in it. Name its columns with {remedy}{named}"
        header = next((row for _, row in table.rows[:5] if sum(map(bool, row)) > 1), cells[:1])
        document.unread.append(Unread(table.origin, reason, " | ".join(filter(None, (table.name, *header)))))
    else:
        what = "a revision history" if is_aside else "neither ids and texts nor links"
        document.skipped.append(f"{table.origin}: {len(table.rows)} rows, with {what}{named}")


def _may_hold_links(table: Table, known: Mapping[str, Item]) -> bool:
    """Whether a row has a known id beside another id."""
    for _, cells in table.rows:
        if named_in("\n".join(cells), known):
            listed = [id_ for cell in cells for _, id_ in read_cell(cell, known).ids if is_distinctive(id_)]
            if len(set(listed)) > 1 and any(id_ in known for id_ in listed):
                return True
    return False


def _read_links(document: Document, table: Table, known: Mapping[str, Item], reading: Reading) -> bool:
    if columns := _named_ends(table, reading.fields):
        document.references += _pairs(document, columns, known, reading, is_directed=True)
    elif matrix := _matrix(table, known):
        document.references += _marks(document, matrix, reading)
    elif columns := _filled_ends(table, known):
        document.references += _pairs(document, columns, known, reading, is_directed=False)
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


def _filled_ends(table: Table, known: Mapping[str, Item]) -> Columns | None:
    def is_known(cell: str) -> bool:
        return any(id_ in known for _, id_ in read_cell(cell, known).ids)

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
    current = [at for at in range(width) if not vocabulary.is_former(columns.names[at])]
    columns.links = [at for at in current if columns.mostly(at, is_known)]
    if len(columns.links) < 2:  # most of an end may be unknown, or broken
        partly = [at for at in current if columns.lists_ids(at) and any(map(is_known, columns.values(at)))]
        columns.links = sorted({*columns.links, *partly})
    if len(columns.links) > 2:
        listed = ", ".join(f"'{columns.names[at]}'" for at in columns.links)
        raise UserError(f"{table.origin}: {listed} all hold ids. Name the upper and the lower with --link-field.")
    return columns if len(columns.links) == 2 else None


def _pairs(
    document: Document, columns: Columns, known: Mapping[str, Item], reading: Reading, is_directed: bool
) -> Iterator[Reference]:
    table, labels = columns.table, Labels(document, columns, reading.fields)
    document.offered.update(columns.names)
    headings = columns.names[columns.links[0]], columns.names[columns.links[1]]
    document.note_field("links", kind := " to ".join(headings))
    for at in labels.columns:
        document.note_field("label", columns.names[at])
    if labels.is_in_doubt:
        return
    results = tools.result_columns(columns, {*columns.links, *labels.columns})
    first, above = min(columns.links), ""
    has_merges = any(at == first for _, at in table.merged)  # then an empty cell is meant to be empty
    rows = list(_shown(document, columns, reading, columns.links))
    for number, place, cells in rows:
        ends = [without_html(cells[at], place) for at in columns.links]
        if cells[first] or (number, first) in table.struck:
            above = ends[columns.links.index(first)]
        elif above and any(ends) and (reading.fill_down or (reading.fill_down is None and not has_merges)):
            if reading.fill_down is None:
                document.doubts.append(fill_down_doubt(place, above, "".join(ends)))
                continue
            ends[columns.links.index(first)] = above
        pair = " to ".join(f"'{end}'" for end in reversed(ends))
        listed = [read_cell(end, known) for end in ends]
        document.unread += [Unread(place, why, pair) for one in listed for why in one.unsure]
        uppers, lowers = ([*(id_ for _, id_ in one.ids), *one.rest] for one in listed)
        if not (uppers and lowers):
            document.skipped.append(f"{place}: an end is empty, so '{''.join(ends)}' is no link")
        elif (is_link := labels.is_link(cells, place, pair)) is not None:
            for upper in uppers:
                yield from (Reference(upper, lower, place, kind, is_directed, is_link, headings) for lower in lowers)
            if results and is_link:
                for id_ in _tests_among(uppers, lowers, headings, known):
                    known[id_].add_results(cells[at] for at in results)
    _account_for_others(
        document, columns, rows, known, is_settled=bool(vocabulary.chosen(reading.fields.links, headings))
    )


def _tests_among(
    uppers: list[str], lowers: list[str], headings: tuple[str, str], known: Mapping[str, Item]
) -> list[str]:
    is_turned = vocabulary.names_tests(headings[0]) or any(id_ in known and known[id_].is_test for id_ in uppers)
    return [id_ for id_ in (uppers if is_turned else lowers) if id_ in known]


def _account_for_others(
    document: Document, columns: Columns, rows: list[Row], known: Mapping[str, Item], is_settled: bool
) -> None:
    """Known ids in a third column."""
    for at, name in enumerate(columns.names):
        listed = []
        for _, place, cells in () if at in columns.links else rows:
            if ids := [id_ for id_ in named_in(cells[at], known) if all(id_ != cells[end] for end in columns.links)]:
                document.skipped.append(f"{place}: {', '.join(ids)} under '{name}' is no link")
                listed += [id_ for _, id_ in read_cell(cells[at], known).ids if id_ in ids]
        if listed and not is_settled:
            document.unread.append(unread_column(columns, name, listed))


def _shown(document: Document, columns: Columns, reading: Reading, ends: list[int]) -> Iterator[Row]:
    """The rows that are not hidden. Struck text in the columns `ends` is reported."""
    table = columns.table
    for row in columns.body(document.skipped):
        if row.number in table.hidden_rows and not reading.read_hidden:
            document.unread.append(Unread(row.place, f"it {HIDDEN}", " ".join(row.cells)))
            continue
        for at in ends if table.struck else ():
            if text := table.struck.get((row.number, at)):
                document.skipped.append(f"{row.place}: '{text}' under '{columns.names[at]}' {STRUCK}")
        yield row


def _matrix(table: Table, known: Mapping[str, Item]) -> Columns | None:
    """Ids along a row and down a column, with mostly marks where they cross."""
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        if not any(name in known for name in names):
            continue
        columns = Columns(table, start, names)
        down = next((at for at in range(len(names)) if columns.mostly(at, known.__contains__)), len(names))
        across = [at for at, name in enumerate(names) if name in known]
        if down == len(names) or down in across:
            continue
        marks = [read_mark(value) for at in across for value in columns.values(at)]
        if 2 * marks.count(None) <= len(marks):
            columns.id = down
            after = (at for at in range(min(down, across[0]), len(names)) if at != down)
            columns.links = [
                at for at in after if names[at] in known or looks_like_id(names[at]) or why_broken(names[at])
            ]
            return columns
    return None


def _marks(document: Document, columns: Columns, reading: Reading) -> Iterator[Reference]:
    document.note_field("links", "marks")
    hidden = frozenset() if reading.read_hidden else columns.table.hidden_columns
    for _, place, cells in _shown(document, columns, reading, [columns.id or 0, *columns.links]):
        down = without_html(cells[columns.id or 0], place)
        for at in columns.links:
            if not cells[at] or (mark := read_mark(cells[at])) is False:
                continue
            across = columns.names[at]
            if not down and cells[at].isdecimal():
                document.skipped.append(f"{place}: '{cells[at]}' under {across} has no id beside it")
            elif mark is None or not down:
                document.unread.append(unread_mark(place, down, across, cells[at]))
            elif at in hidden:
                document.unread.append(Unread(place, f"it {HIDDEN.replace('row', 'column')}", f"{down} and {across}"))
            elif why := why_broken(down) or why_broken(across):
                document.unread.append(Unread(place, f"an id {why}", f"{down} and {across}"))
            else:
                yield Reference(down, across, place, "marks", is_directed=False)
