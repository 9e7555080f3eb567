"""Tables that are no list of requirements: one that holds a single requirement, and those that only lay out text."""

from collections.abc import Iterator, Sequence

from tracedata.formats import vocabulary
from tracedata.formats.prose.blocks import Block, Row, one_line
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids, ids_within, names_requirement
from tracedata.formats.prose.rules.outline import split

CARD = "card"  # in place of a directive's name
_NAME_WORDS = 5


def as_cards(table: Block, ids: Ids) -> list[Block]:
    """Names down the left, or before colons. Each id begins a requirement."""
    rows = [(row, _named(row)) for row in table.rows]
    known = [name for _, pairs in rows for name, _ in pairs if name and labels.role_of(name)]
    if not known or 2 * sum(bool(pairs and pairs[0][0]) for _, pairs in rows) < len(rows):
        return []
    names = [name for name in known if labels.role_of(name) == "id"]
    is_test = any(map(vocabulary.names_tests, names))
    cards = [_card(table, table.rows[0])]
    for row, pairs in rows:
        for name, value in pairs:
            id_, title = _id_in(name, value, ids, is_first=row is table.rows[0])
            if is_test and vocabulary.names_requirements(name) and labels.lists_ids(value):
                cards[-1].inner.append(Block("paragraph", f"{name}: {one_line(value)}", row.place))
                continue
            if not (id_ or names or labels.role_of(name)) and row is table.rows[0] and _is_a_tag(value, ids):
                id_, title = value, name
            if id_ and cards[-1].fields:
                cards.append(_card(table, row))
            card = cards[-1]
            if id_:
                card.fields.append(("id", id_))
                is_text = title and not wording.is_title(title)
                card.text, value, name = card.text if is_text else title or card.text, title if is_text else "", ""
            if value:
                text = f"{name}: {value}" if name else value
                is_unknown = name and not labels.role_of(name) and len(value.split()) < 3
                if is_unknown and card.fields:
                    card.fields.append((name, value))
                else:
                    card.inner += [Block("paragraph", "Text:", row.place), Block("paragraph", text, row.place)]
    is_named = any(labels.role_of(name) == "title" and " " in name for name in known)  # as in "Use case name"
    has_ids = all(any(name == "id" for name, _ in card.fields) for card in cards)
    return cards if (has_ids or (is_named and len(known) > 2)) and all(card.inner for card in cards) else []


def _card(table: Block, row: Row) -> Block:
    return Block("directive", "", row.place, style=CARD, section=table.section)


def _is_a_tag(cell: str, ids: Ids) -> bool:
    return ids.is_one(cell) and any(map(str.isdigit, cell)) and (bool(ids.pattern) or names_requirement(cell))


def _id_in(name: str, value: str, ids: Ids, is_first: bool) -> tuple[str, str]:
    """The id, and what stands beside it."""
    role, tag = labels.role_of(name), ids.leading(value)
    if role == "id" or vocabulary.plain(name) in ("requirement", "use case", "test case", "number", "no"):
        if tag:
            return tag.id, tag.rest
        if role == "id" and len(value.split()) == 1 and any(map(str.isdigit, value)):
            return value, ""
    if is_first and not name and tag:
        return tag.id, tag.rest
    return (name, value) if is_first and ids.is_one(name) else ("", "")


def _named(row: Row) -> list[tuple[str, str]]:
    cells = [cell for at, cell in enumerate(row.cells) if cell or at == 1 == len(row.cells) - 1]
    if len(cells) % 2 == 0 and all(_is_name(name) for name in cells[::2]):
        pairs = [(one_line(name).rstrip(": "), value) for name, value in zip(cells[::2], cells[1::2], strict=True)]
        if len(pairs) == 1 or all(labels.role_of(name) and not labels.role_of(value) for name, value in pairs[:1]):
            return pairs
    if all(map(labels.has_label, cells)):
        return [(name.strip(), value.strip()) for name, _, value in (cell.partition(":") for cell in cells)]
    return [("", " | ".join(cells))]


def _is_name(cell: str) -> bool:
    return 0 < len(cell.split()) <= _NAME_WORDS and not wording.force(cell) and ": " not in cell


def as_part(table: Block) -> Iterator[Block]:
    """The text of a table within a requirement: its labelled values, or else all of it."""
    rows = [row for row in table.rows if not row.is_hidden]
    is_of_labels = all(len(row.cells) == 2 for row in rows) and any(labels.role_of(row.cells[0]) for row in rows[1:])
    for row in rows[is_of_labels and not labels.role_of(rows[0].cells[0]) :]:
        cells = list(map(one_line, row.cells))
        text = f"{cells[0].rstrip(': ')}: {cells[1]}" if is_of_labels else "| " + " | ".join(filter(None, cells))
        yield Block("paragraph", text, row.place, section=table.section)


def as_blocks(table: Block, ids: Ids) -> Iterator[Block]:
    """The text of a table, row by row."""
    first = table.rows[0].cells
    header = first if all(_is_name(cell) and not ids.is_one(cell) for cell in first) else []
    is_of_labels = len(header) == 2 and any(labels.role_of(row.cells[0]) for row in table.rows[1:])
    rows = table.rows[is_of_labels and not labels.role_of(header[0]) :]
    for row, below in zip(rows, [*rows[1:], None], strict=False):
        texts = _as_heading(row, below, ids) or _texts(row, () if row.cells is header else header, ids)
        for text in () if row.is_hidden else texts:
            yield from split(Block("paragraph", text, row.place, section=table.section), ids)


def _as_heading(row: Row, below: Row | None, ids: Ids) -> list[str]:
    """An id and a few words, above a text that spans the table."""
    cells, texts = ([cell for cell in one.cells if cell] if one else [] for one in (row, below))
    if len(cells) < 2 or len(texts) != 1 or not wording.is_sentence(texts[0]) or not ids.is_one(cells[0]):
        return []
    if not all(map(wording.is_title, cells[1:])):
        return []
    titles = [cell for cell in cells[1:2] if not labels.lists_ids(cell)]
    return [" ".join((f"[{cells[0]}]", *titles)), *(_beside("", cell) for cell in cells[1 + len(titles) :])]


def _beside(name: str, cell: str) -> str:
    """A cell that is about a requirement, as a line with a label."""
    if labels.label_of(cell):
        return cell
    if labels.label_of(line := f"{name}: {cell}"):
        return line
    is_linked = not name and labels.lists_ids(cell) and all(map(names_requirement, ids_within(cell)))
    return f"{'Links' if is_linked else 'Note'}: {cell}"


def _texts(row: Row, header: Sequence[str], ids: Ids) -> list[str]:
    cells = [(header[at] if at < len(header) else "", cell) for at, cell in enumerate(row.cells) if cell]
    if len(cells) < 2:
        return [line for _, cell in cells for line in cell.split("\n")]
    if len(cells) == 2 and labels.role_of(cells[0][1]):
        return [f"{cells[0][1].rstrip(': ')}: {cells[1][1]}"]
    if not any(wording.force(cell) for _, cell in cells):
        is_tag = ids.is_one(cells[0][1]) and (not header or labels.role_of(header[0]) == "id")
        return ["| " * (not is_tag) + " | ".join(one_line(cell) for _, cell in cells)]
    # The sentence comes first, after its tag if it has one, and the cells beside it are about it.
    tag = next((cell for _, cell in cells[:2] if ids.is_one(cell.strip("[]:. "))), "")
    text = next(cell for _, cell in cells if wording.force(cell))
    others = (_beside(name, cell) for name, cell in cells if cell not in (tag, text) and labels.role_of(name) != "id")
    return [f"[{tag.strip('[]:. ')}] {text}" if tag else text, *others]
