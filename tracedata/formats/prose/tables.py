"""The tables of a document: which of them list requirements, for the table reader to read."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tracedata.formats import vocabulary
from tracedata.formats.document import Document, Item
from tracedata.formats.prose.blocks import Block, Row
from tracedata.formats.prose.items import take_out_labels
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids, family_of, ids_within, names_requirement, names_test, shape_of
from tracedata.formats.settings import Reading
from tracedata.formats.tabular import history
from tracedata.formats.tabular.items import read_items
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError

_OF_REQUIREMENTS = re.compile(r"\b(req|requirements?|anforderung\w*|use case|test case|user story)\b")
_OF_TESTS = re.compile(r"(test|(test )?(procedure|script|scenario)|test case)( name)?")
_HEADER_ROWS = 3


@dataclass(eq=False)
class Listing:
    """A table, and what the table reader would make of it."""

    block: Block
    reading: Reading
    items: list[Item]
    parents: set[str]  # the ids in its columns of links; the table reader makes links only once all ids are known
    is_sure: bool = False
    error: UserError | None = None
    remarks: dict[str, str] = field(default_factory=dict)
    start: Block = field(init=False)  # what stands for it in the stream


def table_of(block: Block) -> Table:
    rows = dict(enumerate(block.rows, start=1))
    return Table(
        block.place,
        [(number, row.cells) for number, row in rows.items()],
        section=" / ".join(block.section.titles),
        places={number: row.place for number, row in rows.items()},
        merged={(number, at) for number, row in rows.items() for at in row.merged},
        struck={(number, at): text for number, row in rows.items() for at, text in row.struck.items()},
        hidden_rows={number for number, row in rows.items() if row.is_hidden},
    )


def is_history(block: Block) -> bool:
    """Under a heading that says so, it needs no header."""
    binding = sum(any(wording.force(cell) == wording.SHALL for cell in row.cells) for row in block.rows)
    return (block.section.topic == "history" and 2 * binding < len(block.rows)) or history.is_history(table_of(block))


def lists_steps(block: Block) -> bool:
    """Those of the one test or use case above it."""
    first, *others = map(vocabulary.plain, block.rows[0].cells)
    is_counted = bool(re.fullmatch(r"(test )?steps?( (no|nr|number|#))?|schritt", first))
    is_numbered = first in ("#", "no", "nr") and bool({"action", "step", "test step"} & set(others))
    return bool(others) and len(block.rows) > 1 and (is_counted or is_numbered) and not vocabulary.best("id", others)


def describes_a_test(block: Block, ids: Ids) -> bool:
    """Names and values below a heading with the test's id. An id among them is that of what it tests."""
    tag = ids.leading("".join(block.section.titles[-1:]))
    if not (tag and names_test(tag.id)) or any(len(row.cells) != 2 for row in block.rows):
        return False
    names = [row.cells[0] for row in block.rows]
    has_own_id = any(labels.role_of(name) == "id" and not vocabulary.names_requirements(name) for name in names)
    return not has_own_id and any(map(labels.role_of, names[1:]))


def joined(blocks: Iterable[Block], ids: Ids) -> list[Block]:
    """A table without a header goes on from the table before, if its ids do: it gets that one's header."""
    result: list[Block] = []
    before: Block | None = None
    for block in blocks:
        if block.kind == "table" and block.rows:
            first = block.rows[0].cells
            if before and len(first) == len(before.rows[0].cells) and _goes_on(before, first, ids):
                block = replace(block, rows=[before.rows[0], *block.rows])
            before = block
        result.append(block)
    return result


def _goes_on(before: Block, first: Sequence[str], ids: Ids) -> bool:
    columns = zip(before.rows[0].cells, before.rows[-1].cells, first, strict=False)
    return any(
        ids.is_one(new) and not ids.is_one(name) and family_of(new) == family_of(old) for name, old, new in columns
    )


def try_table(block: Block, ids: Ids, reading: Reading) -> Listing | None:
    """None if the table reader finds no requirement in it."""
    rows, remarks = _without_remarks(block.rows, ids)
    block = replace(block, rows=rows)
    reading = _with_link_columns(rows, _with_id_column(rows, ids, reading))
    trial = Document(Path(block.origin))
    try:
        read_items(trial, [table_of(block)], reading)
        trial.finish({})
    except UserError as error:
        if any(map(ids.is_one, rows[0].cells)) and any(map(wording.force, rows[0].cells)):
            return None  # it has no header, so its rows are read as tagged paragraphs
        binding = sum(any(wording.force(cell) >= wording.MUST for cell in row.cells) for row in rows[1:])
        return Listing(block, reading, [], set(), is_sure=2 * binding > len(rows) - 1, error=error)
    items = [item for item in trial.items if item.id and item.text and not item.skipped]
    if not items and not (trial.items and any(row.struck or row.is_hidden for row in block.rows)):
        return None
    listing = Listing(
        block,
        reading,
        items,
        {id_ for values in _link_columns(rows).values() for value in values for id_ in ids_within(value)},
        remarks=remarks,
    )
    listing.is_sure = _is_sure(listing, trial, ids)
    return listing


def _is_sure(listing: Listing, trial: Document, ids: Ids) -> bool:
    items, topic = listing.items, listing.block.section.topic
    if ids.pattern:
        return any(ids.is_one(item.id) for item in items)
    names = [*trial.fields.get("id", ()), *trial.fields.get("text", ())]
    if vocabulary.chosen([*listing.reading.fields.id, *listing.reading.fields.text], names) or not items:
        return True
    has_ids = 2 * sum(ids.is_one(item.id) for item in items) > len(items)
    has_id_name = any(vocabulary.name_rank("id", name) is not None for name in names)
    if 3 * sum(bool(wording.force(item.text)) for item in items) >= len(items):
        return has_id_name or any(map(str.isdigit, items[0].id))
    if topic == "aside":
        return False
    is_named = any(_OF_REQUIREMENTS.search(vocabulary.plain(name)) for name in names)
    if listing.parents or (is_named and (has_ids or has_id_name)):
        return True
    is_plain_list = has_id_name and any(vocabulary.name_rank("text", name) == 0 for name in names)
    return is_plain_list or (
        has_ids
        and any(map(str.isdigit, items[0].id))
        and (topic == "requirements" or (topic != "annex" and names_requirement(items[0].id)))
    )


def _without_remarks(rows: list[Row], ids: Ids) -> tuple[list[Row], dict[str, str]]:
    """A sentence that spans the table below a row is a note on that row. They are given by the place of the row."""
    spans = [not any(row.cells[1:]) and " " in row.cells[0] and not wording.is_title(row.cells[0]) for row in rows]
    if spans[0] or not any(spans) or 2 * sum(spans) > len(rows) or not vocabulary.best("id", rows[0].cells):
        return rows, {}
    kept: list[Row] = []
    remarks: dict[str, str] = {}
    for row, is_span in zip(rows, spans, strict=True):
        if is_span and len(kept) > 1 and not ids.leading(row.cells[0]):
            remarks[kept[-1].place] = f"{remarks.get(kept[-1].place, '')}\n{row.cells[0]}"
        else:
            kept.append(row)
    return kept, remarks


def _with_id_column(rows: Sequence[Row], ids: Ids, reading: Reading) -> Reading:
    """Settle the id column by the user's pattern, by tags beside mere row numbers, or by the names of tests."""
    if reading.fields.id:
        return reading
    for start, header in enumerate(rows[:_HEADER_ROWS], start=1):
        named = [at for at, name in enumerate(header.cells) if vocabulary.name_rank("id", name) is not None]
        values = {at: [row.cells[at] for row in rows[start:] if row.cells[at:] and row.cells[at]] for at in named}
        tagged = [at for at in named if 2 * sum(map(ids.is_one, values[at])) > len(values[at])]
        counted = [at for at in named if values[at] and 2 * sum(map(str.isdigit, values[at])) > len(values[at])]
        is_unique = len(tagged) == 1 and len(set(values[tagged[0]])) == len(values[tagged[0]])
        if is_unique and (counted or ids.pattern) and labels.role_of(name := header.cells[tagged[0]]) == "id":
            return _with_field(reading, "id", [name])
    names = [row.cells[0] for row in rows[1:]]
    are_names = len(set(names)) == len(names) and all(0 < len(name.split()) < 5 for name in names)
    if are_names and _OF_TESTS.fullmatch(vocabulary.plain(rows[0].cells[0])) and _link_columns(rows):
        return reading if vocabulary.best("id", rows[0].cells[1:2]) else _with_field(reading, "id", rows[0].cells[:1])
    return reading


def _link_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Their cells by their names. Any label that makes a line one of links does so for a column."""
    columns = {}
    for at, name in enumerate(rows[0].cells[1:], start=1):
        if vocabulary.may_hold_links(name) or (at > 1 and labels.role_of(name) in ("link", "source")):
            values = [row.cells[at] for row in rows[1:] if row.cells[at:] and row.cells[at]]
            is_own = at == 1 and labels.role_of(name) == "id"
            if not is_own and 2 * sum(map(labels.lists_ids, values)) > len(values):
                columns[name] = values
    return columns


def _with_link_columns(rows: Sequence[Row], reading: Reading) -> Reading:
    named = list(_link_columns(rows))
    is_settled = reading.fields.links or not named or any(map(vocabulary.may_hold_links, named))
    return reading if is_settled else _with_field(reading, "links", named)


def _with_field(reading: Reading, role: str, names: list[str]) -> Reading:
    return reading.model_copy(update={"fields": reading.fields.model_copy(update={role: names})})


def continues_series(listing: Listing, shapes: Collection[str]) -> bool:
    if listing.block.section.topic == "annex":  # where it only says more of each
        return False
    return any(shape_of(item.id) in shapes and any(map(str.isdigit, item.id)) for item in listing.items[:1])


def holds_prose(block: Block, ids: Ids) -> bool:
    """Whether it has normative sentences, or only frames paragraphs."""
    cells = [cell for row in block.rows for cell in row.cells if cell]
    return any(map(wording.force, cells)) or (len(cells) == len(block.rows) and any(map(ids.leading, cells)))


def read_listing(document: Document, listing: Listing) -> None:
    if listing.error:
        raise listing.error
    before = len(document.items)
    read_items(document, [table_of(listing.block)], listing.reading)
    counted = {row.place for row in listing.block.rows if row.is_counted}
    items = document.items[before:]
    are_row_numbers = all(item.id.rstrip(".") == str(number) for number, item in enumerate(items, start=1))
    for item in items:
        item.id_is_generated |= are_row_numbers or item.place in counted
        take_out_labels(item, document, listing.reading)
        item.notes = f"{item.notes}{listing.remarks.get(item.place, '')}".strip()
