"""Which row of a table is its header, and which column is what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from tracedata.formats import vocabulary
from tracedata.formats.document import Fields
from tracedata.formats.tabular.id_lists import ids_in, looks_like_id
from tracedata.formats.tabular.tables import HEADER_ROWS, Table
from tracedata.support.errors import UserError

ID_THEN_TEXT = re.compile(r"\[?([^\W\d][\w.-]{0,40}\d[a-z]?)[\].:)]*\s+(?:[-–:]\s+)?(\S.*)", re.DOTALL)
_SAMPLE = 2000
_PROSE_LETTERS = 25


@dataclass
class Columns:
    """A table's header and body. A role holds the position of its column."""

    table: Table
    start: int  # of the body, among the table's rows
    names: list[str]
    id: int | None = None  # None where each text begins with its id
    text: int = 0
    roles: dict[str, int] = field(default_factory=dict)  # title, heading, section and type
    keys: list[int] = field(default_factory=list)
    links: list[int] = field(default_factory=list)

    @cached_property
    def _sample(self) -> list[list[str]]:
        body = self.table.rows[self.start :]
        width = len(self.names)
        rows = (cells for _, cells in body[:: len(body) // _SAMPLE + 1] if cells != self.table.rows[self.start - 1][1])
        return [(cells + [""] * width)[:width] for cells in rows] or [cells + [""] * width for _, cells in body]

    def values(self, at: int) -> list[str]:
        return [cells[at] for cells in self._sample if cells[at] not in ("", "[]")]

    def named(self, names: Sequence[str]) -> list[int]:
        return [at for name in dict.fromkeys(names) for at, own in enumerate(self.names) if own == name]

    def fitting(self, role: str) -> list[int]:
        return [
            at for at, name in enumerate(self.names) if vocabulary.name_rank(role, name) is not None and self.values(at)
        ]

    def is_prose(self, at: int) -> bool:
        values = self.values(at)
        return bool(values) and fmean(map(len, values)) >= _PROSE_LETTERS and not self.mostly(at, looks_like_id)

    def mostly(self, at: int, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value)) for value in self.values(at)) > len(self.values(at))

    def determines(self, at: int, other: int) -> bool:
        filled = {(cells[at], cells[other]) for cells in self._sample if cells[at] and cells[other]}
        return len(filled) == len(dict(filled))

    def only(self, candidates: Sequence[int], role: str) -> int:
        if len(candidates) == 1:
            return candidates[0]
        names = [self.names[at] for at in candidates]
        if len({name.casefold() for name in names}) == 1:
            raise UserError(f"{self.table.origin}: two columns are named '{names[0]}'. Rename one.")
        listed = " or ".join(f"'{name}'" for name in names)
        raise UserError(f"{self.table.origin}: the {role} could be {listed}. Choose with --{role}-field.")


def by_names(table: Table, fields: Fields) -> Columns | None:
    """Under the first row that names an id and a text."""
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        columns = Columns(table, start, names)
        if _heads_links(names):
            return None
        has_id = vocabulary.chosen(fields.id, names) or vocabulary.best("id", names)
        has_text = vocabulary.chosen(fields.text, names) or vocabulary.best("text", names)
        if not (has_text or (has_id and vocabulary.best("title", names))):
            continue
        # A title above the header may be the one word "Requirements".
        if sum(map(bool, names)) == 1 and any(any(cells[1:]) for _, cells in table.rows[start:HEADER_ROWS]):
            continue
        if start == len(table.rows) and has_id:
            return columns
        if (text := _text_column(columns, fields)) is not None and _settle(columns, text, fields):
            return columns
    return None


def by_content(table: Table, fields: Fields) -> Columns | None:
    """For headings in other words, or none: one column of distinct ids beside one of sentences."""
    start = next((at for at, (_, cells) in enumerate(table.rows) if sum(map(bool, cells)) > 1), None)
    if start is None or _heads_links(first := table.rows[start][1]):
        return None
    columns = Columns(table, start + 1, first)
    ids = columns.named(vocabulary.chosen(fields.id, first)) or [
        at
        for at in range(len(first))
        if columns.mostly(at, looks_like_id) and len(set(columns.values(at))) > 0.9 * len(columns.values(at))
    ]
    texts = columns.named(vocabulary.chosen(fields.text, first)) or [
        at for at in range(len(first)) if columns.is_prose(at) and not columns.mostly(at, _lists_ids)
    ]
    if not (ids and texts):
        return None
    if looks_like_id(first[ids[0]]):
        columns = Columns(table, start, [f"column {at + 1}" for at in range(len(first))])
        ids = columns.named(vocabulary.chosen(fields.id, columns.names)) or ids
        texts = columns.named(vocabulary.chosen(fields.text, columns.names)) or texts
    ids = [at for at in ids if not vocabulary.may_hold_links(columns.names[at])] or ids
    columns.id, columns.text = columns.only(ids, "id"), columns.only(texts, "text")
    _other_roles(columns, fields)
    return columns


def _heads_links(names: list[str]) -> bool:
    has_own_id = any(vocabulary.name_rank("id", name) in (0, 1, 2) for name in names)
    return bool(vocabulary.best("source", names) and vocabulary.best("target", names)) and not has_own_id


def _text_column(columns: Columns, fields: Fields) -> int | None:
    if named := vocabulary.chosen(fields.text, columns.names):
        return columns.only(columns.named(named[:1]), "text")
    if plain := [at for at, name in enumerate(columns.names) if vocabulary.name_rank("text", name) == 0]:
        return columns.only(plain, "text")
    texts = [at for at in columns.fitting("text") if not columns.mostly(at, _lists_ids)]
    texts = texts or [at for at in columns.fitting("title") if not columns.mostly(at, looks_like_id)]
    if not texts:
        return None
    fullest = max(len(columns.values(at)) for at in texts)
    texts = [at for at in texts if 4 * len(columns.values(at)) >= fullest]
    return columns.only([at for at in texts if columns.is_prose(at)] or texts, "text")


def _settle(columns: Columns, text: int, fields: Fields) -> bool:
    """Find the id that goes with this text, and the other roles."""
    columns.text = text
    if named := vocabulary.chosen(fields.id, columns.names):
        columns.id = columns.only(columns.named(named[:1]), "id")
    elif ids := _id_columns(columns):
        columns.id = columns.only(ids, "id")
    elif not columns.mostly(text, ID_THEN_TEXT.fullmatch):
        return False
    _other_roles(columns, fields)
    return True


def _id_columns(columns: Columns) -> list[int]:
    ranks = {at: vocabulary.name_rank("id", columns.names[at]) or 0 for at in columns.fitting("id")}
    # A column headed "Requirement" may hold its id.
    ranks |= {at: 1 for at in columns.fitting("text") if at != columns.text and columns.mostly(at, looks_like_id)}
    numbering = [
        at for at in ranks if columns.values(at)[:20] == [str(n + 1) for n in range(len(columns.values(at)))][:20]
    ]
    if any(rank in (1, 2) for at, rank in ranks.items() if at not in numbering):
        ranks = {at: rank for at, rank in ranks.items() if at not in numbering or columns.names[at] == "id"}
    surest = min(ranks.values(), default=0)
    # Beside "Test ID", a "Requirement ID" may be the parent's.
    rivals = [at for at, rank in ranks.items() if rank == surest or (surest == 1 and rank == 4 and at not in numbering)]
    if len({columns.names[at].casefold() for at in rivals}) == 1:
        return rivals
    fitting = [at for at in rivals if columns.determines(at, columns.text)]
    return [at for at in fitting if columns.determines(columns.text, at)] or fitting or rivals


def _other_roles(columns: Columns, fields: Fields) -> None:
    names, taken = columns.names, {columns.id, columns.text}
    for role in ("title", "heading", "section", "type"):
        free = [name for at, name in enumerate(names) if at not in taken and columns.values(at)]
        if found := vocabulary.chosen(fields.title if role == "title" else (), free) or vocabulary.best(role, free):
            taken.add(columns.roles.setdefault(role, names.index(found[0])))
    columns.links = columns.named(vocabulary.chosen(fields.links, names))
    for at in () if columns.links else range(len(names)):
        if at not in taken and vocabulary.may_hold_links(names[at]) and _holds_ids(columns, at):
            # Jira gives each linked issue twice, by name and by key.
            twins = (other for other in columns.links if names[other] != names[at] and "key" in names[at].casefold())
            if not any(columns.determines(at, other) and columns.determines(other, at) for other in twins):
                columns.links.append(at)
    others = (at for at in columns.fitting("id") if at not in {*taken, *columns.links})
    columns.keys = [at for at in others if re.search(r"key|uri|issue id|global|absolute", vocabulary.plain(names[at]))]


def _holds_ids(columns: Columns, at: int) -> bool:
    is_parent = re.fullmatch(r"parents?( ids?)?", vocabulary.plain(columns.names[at]))
    listed = [ids for value in columns.values(at) if (ids := ids_in(value))]
    fitting = sum(all(looks_like_id(id_) or (is_parent and "/" not in id_) for _, id_ in ids) for ids in listed)
    return 2 * fitting > len(listed)


def _lists_ids(value: str) -> bool:
    return all(looks_like_id(id_) for _, id_ in ids_in(value))
