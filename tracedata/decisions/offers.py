"""The old links of a requirement that was split or merged, offered to those that took its place."""

from typing import TYPE_CHECKING, NamedTuple

from tracedata.decisions.log import LINKING, Decision, Ends

if TYPE_CHECKING:
    from tracedata.decisions.matrix import Pair, TraceMatrix


class Offer(NamedTuple):
    ends: Ends  # of the old link
    decision: Decision


def offers_in(matrix: TraceMatrix) -> dict[Pair, Offer]:
    """An offer outlasts the old link's own review, since one part is often settled before the other."""
    offers, ledger = {}, matrix.ledger
    for own in (matrix.records[ends] for ends in matrix.changed_ends):
        last_words = {one.hashes: one for one in own if one.action != "defer" and one.id not in ledger.undone}
        for link in (one for one in last_words.values() if one.action in LINKING and not matrix.is_current(one)):
            then = ledger.as_written[link.id]
            sources, targets = (_successors(matrix, link, then, side) for side in (0, 1))
            for pair in ((source, target) for source in sources for target in targets):
                if pair not in matrix.states and matrix.ends(pair) != link.ends:
                    offers[pair] = Offer(then.ends, link)
    return offers


def _successors(matrix: TraceMatrix, link: Decision, then: Decision, side: int) -> list[int]:
    level = (matrix.level_pair.upper, matrix.level_pair.lower)[side]
    itself = level.requirements.positions.get(str(link.ends[side]))
    version = str(then.ends[side]), str(then.hashes[side])
    heirs = matrix.ledger.succession(level).heirs(version, itself) if matrix.has_changed(link, side) else []
    return heirs if itself is None else [itself, *heirs]
