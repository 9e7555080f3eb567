"""A table's header and body, and what each column holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from statistics import fmean

from tracedata.formats import vocabulary
from tracedata.formats.tabular.id_lists import ids_in, looks_like_id
from tracedata.formats.tabular.tables import Row, Table
from tracedata.support.errors import UserError

_SAMPLE = 2000
_PROSE_LETTERS = 25


@dataclass
class Columns:
    """A role holds the position of its column."""

    table: Table
    start: int  # of the body, among the table's rows
    names: list[str]
    id: int | None = None  # None where each text begins with its id, or where there are none
    text: int | None = None  # None where titles or steps are all there is
    roles: dict[str, int] = field(default_factory=dict)  # title, heading, section, type and step, which is a number
    keys: list[int] = field(default_factory=list)
    links: list[int] = field(default_factory=list)  # of a table of links
    steps: list[int] = field(default_factory=list)  # all that goes into a test's text after its description
    results: list[int] = field(default_factory=list)
    outline: list[int] = field(default_factory=list)  # titles, with one column for each depth
    of_tests: bool = False
    of_a_tool: bool = False  # whose items may have only a title, and no id yet

    @cached_property
    def _sample(self) -> list[list[str]]:
        body = self.table.rows[self.start :]
        width = len(self.names)
        rows = (cells for _, cells in body[:: len(body) // _SAMPLE + 1] if cells != self.table.rows[self.start - 1][1])
        return [(cells + [""] * width)[:width] for cells in rows] or [cells + [""] * width for _, cells in body]

    @cached_property
    def _values(self) -> dict[int, list[str]]:
        return {}

    def body(self, skipped: list[str]) -> Iterator[Row]:
        return self.table.body(self.start, len(self.names), skipped)

    def values(self, at: int) -> list[str]:
        """A sample of those that are filled in."""
        if at not in self._values:
            found = [cells[at] for cells in self._sample if cells[at] not in ("", "[]")]
            if not found and len(self.table.rows) > _SAMPLE:
                cells = (row[at] for _, row in islice(self.table.rows, self.start, None) if len(row) > at)
                found = [*islice((cell for cell in cells if cell not in ("", "[]", self.names[at])), 1)]
            self._values[at] = found
        return self._values[at]

    def is_struck_out(self, at: int) -> bool:
        return not self.values(at) and any(column == at for _, column in self.table.struck)

    def named(self, names: Sequence[str]) -> list[int]:
        return [at for name in dict.fromkeys(names) for at, own in enumerate(self.names) if own == name]

    def fitting(self, role: str) -> list[int]:
        ranked = (at for at, name in enumerate(self.names) if vocabulary.name_rank(role, name) is not None)
        return [at for at in ranked if self.values(at) or self.is_struck_out(at)]

    def is_prose(self, at: int) -> bool:
        values = self.values(at)
        return bool(values) and fmean(map(len, values)) >= _PROSE_LETTERS and not self.mostly(at, looks_like_id)

    def lists_ids(self, at: int) -> bool:
        return self.mostly(at, lambda cell: len(cell) < 2000 and _is_a_list(cell), most=50)

    def mostly(self, at: int, test: Callable[[str], object], most: int = _SAMPLE) -> bool:
        values = self.values(at)[:: len(self.values(at)) // most + 1]
        return 2 * sum(bool(test(value)) for value in values) > len(values)

    def determines(self, at: int, other: int, share: float = 1) -> bool:
        """Whether each of its values stands beside one value of the other column, or this share of them does."""
        filled = {(cells[at], cells[other]) for cells in self._sample if cells[at] and cells[other]}
        return share * len(filled) <= len(dict(filled))

    def is_filled_beside(self, at: int, other: int) -> bool:
        """In all rows in which the other is, or nearly."""
        filled = [bool(cells[at]) for cells in self._sample if cells[other]]
        return sum(filled) >= 0.9 * len(filled)

    def only(self, candidates: Sequence[int], role: str) -> int:
        if len(candidates := [at for at in candidates if self.values(at)] or candidates[:1]) == 1:
            return candidates[0]
        names = [self.names[at] for at in candidates]
        if len({name.casefold() for name in names}) == 1:
            raise UserError(f"{self.table.origin}: two columns are named '{names[0]}'. Rename one.")
        listed = " or ".join(f"'{name}'" for name in names)
        raise UserError(f"{self.table.origin}: the {role} could be {listed}. Choose with --{role}-field.")


def _is_a_list(cell: str) -> bool:
    """Unlike a sentence that begins with an id or a number."""
    ids = [id_ for _, id_ in ids_in(cell)]
    is_bare = 3 * sum(map(len, ids)) >= len(cell) or (cell.partition(" ")[2].startswith(("- ", "(")) and len(ids) > 0)
    return all(map(looks_like_id, ids)) and (is_bare or not ids) and not vocabulary.is_normative(cell)
