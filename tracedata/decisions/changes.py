"""What has changed since a decision was made, for people to read."""

from collections.abc import Iterator
from typing import NamedTuple

from tracedata.decisions.attributes import hashes_of, value_of
from tracedata.decisions.difference import Piece, as_marked_text, difference, shortened
from tracedata.decisions.log import Action, Decision
from tracedata.decisions.matrix import Pair, TraceMatrix
from tracedata.decisions.wordings import text_of

_DEEDS: dict[Action, str] = {
    "accept": "accepted it",
    "reject": "rejected it",
    "defer": "deferred it",
    "import": "imported it",
    "no-parent": "said that it needs no parent",
    "no-child": "said that it needs no child",
}


class AttributeChange(NamedTuple):
    name: str
    before: str | None  # None if it is unknown
    after: str

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.name} is now '{self.after}'"
        return f"{self.name} went from '{self.before}' to '{self.after}'"


class Change(NamedTuple):
    side: int
    id: str
    id_then: str
    before: str | None  # None if that wording is unknown
    after: str | None  # None if it is gone
    pieces: list[Piece]  # none unless both are known, and differ
    attributes: list[AttributeChange]

    def __str__(self) -> str:
        parts = [as_marked_text(self.pieces), *map(str, self.attributes)]
        if self.before is None:
            parts.append("the earlier wording is unknown")
        if self.after is None:
            parts.append("it is gone")
        name = self.id if self.id == self.id_then else f"{self.id} (was {self.id_then})"
        return f"{name}: {'; '.join(filter(None, parts))}"


def changes(matrix: TraceMatrix, decision: Decision) -> list[Change]:
    return [_change(matrix, decision, side) for side in (0, 1) if matrix.has_changed(decision, side)]


def changes_as_pieces(matrix: TraceMatrix, decision: Decision) -> Iterator[Piece]:
    """Of both ends, as one text."""
    for number, change in enumerate(changes(matrix, decision)):
        if number:
            yield Piece("same", "\n\n")
        if not change.pieces:
            yield Piece("same", str(change) + f". It read: {change.before}" * bool(change.before and not change.after))
            continue
        yield Piece("same", f"{change.id}: ")
        yield from shortened(change.pieces) if matrix.level_pair.sides[change.side].items[0].code else change.pieces
        yield from (Piece("same", f"\n{attribute}") for attribute in change.attributes)


def why_in_doubt(matrix: TraceMatrix, pair: Pair) -> str:
    """Of a disputed pair, a suspect link or a lapsed decision."""
    if matrix.states.get(pair) == "disputed":
        return ", ".join(f"{one.who} {one.action}s{_because(one)}" for one in matrix.votes(pair))
    decision = matrix.outdated(pair)
    if decision and pair in matrix.left_behind:
        return f"{' and '.join(matrix.changed(decision))} named another text when {what_was_done(decision)}"
    return why_lapsed(matrix, decision) if decision else ""


def why_lapsed(matrix: TraceMatrix, decision: Decision) -> str:
    return f"{' and '.join(matrix.changed(decision))} changed after {what_was_done(decision)}"


def what_was_done(decision: Decision) -> str:
    return f"{decision.who} {_DEEDS[decision.action]} on {decision.when[:10]}"


def _because(decision: Decision) -> str:
    return f" ({decision.rationale})" if decision.rationale else ""


def _change(matrix: TraceMatrix, decision: Decision, side: int) -> Change:
    level, store, id_ = matrix.level_pair.sides[side], matrix.ledger.store, str(decision.ends[side])
    id_then = str(matrix.ledger.as_written.get(decision.id, decision).ends[side])
    before = store.texts.get(decision.hashes[side] or "")
    if (at := level.positions.get(id_)) is None:
        return Change(side, id_, id_then, before, None, [], [])
    attributes = []
    for name in matrix.changed_attributes(decision, side):
        hashed = hashes_of(name, decision.attributes[side])
        value = store.attribute_values.get(hashed[0]) if hashed else ""
        attributes.append(AttributeChange(name, value, value_of(name, level.items[at].attributes)))
    after = text_of(level, at)
    if level.hashes[at] == decision.hashes[side]:
        return Change(side, id_, id_then, after, after, [], attributes)
    return Change(side, id_, id_then, before, after, [] if before is None else difference(before, after), attributes)
