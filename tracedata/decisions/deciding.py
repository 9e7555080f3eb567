"""What a new decision holds, and which earlier ones it replaces."""

from collections.abc import Container
from typing import TYPE_CHECKING

from tracedata.decisions.log import EXEMPTING, Action, Decision, Ends
from tracedata.decisions.wordings import wording_of
from tracedata.support.errors import UserError

if TYPE_CHECKING:
    from tracedata.decisions.matrix import TraceMatrix


def decide(
    matrix: TraceMatrix,
    who: str,
    action: Action,
    ends: Ends,
    rationale: str = "",
    method: str | None = None,
    score: float | None = None,
    seen: Container[str] | None = None,
    via: str | None = None,
) -> Decision:
    """A new decision, for the log. It overrules no colleague's whose id is missing from `seen`."""
    earlier = matrix.decisions.get(ends, [])
    own_reasons = (one.rationale for one in reversed(earlier) if (one.who, one.action) == (who, action))
    reason = rationale.strip() or next(filter(None, own_reasons), None)
    if action in EXEMPTING and not reason:
        raise UserError(f"'{action}' needs a rationale. Say why there is none.")
    unseen = [] if seen is None else matrix.unseen(ends, seen, who)
    replaced = [one.id for one in earlier if one not in unseen and _replaces(matrix, who, action, one)]
    acknowledged = [one.id for one in matrix.lost.get(ends, ())] if action == "acknowledge" else []
    if action in ("withdraw", "acknowledge") and not (replaced or acknowledged):
        raise UserError(f"There is nothing to {action} for {' -> '.join(filter(None, ends))}.")
    held = [
        (side, side.positions[id_])
        for side, id_ in zip(matrix.level_pair.sides, ends, strict=True)
        if id_ in side.positions
    ]
    hashes = matrix.hashes(ends)
    values = {
        "who": who,
        "action": action,
        "level": matrix.level_pair.name,
        "source": ends[0],
        "target": ends[1],
        "source_hash": hashes[0],
        "target_hash": hashes[1],
        "source_attributes": matrix.attributes(0, ends[0]),
        "target_attributes": matrix.attributes(1, ends[1]),
        "method": method,
        "score": score,
        "rationale": reason,
        "via": via,
        "replaces": replaced or None,
        "concerns": acknowledged or None,
        "wordings": [wording_of(*one) for one in held],
    }
    return Decision.checked(values, "The decision")


def _replaces(matrix: TraceMatrix, who: str, action: Action, earlier: Decision) -> bool:
    pair, is_own = matrix.pair(*earlier.ends), earlier.who == who
    is_disputed = pair is not None and matrix.states.get(pair) == "disputed"
    if action in ("acknowledge", "import", "watch"):
        return False
    if earlier.action == "import":  # it must be there to fall back on, should the vote be withdrawn
        return pair is None and action == "reject"
    if action == "withdraw":
        return is_own or earlier.action in EXEMPTING
    if action == "defer":
        # Putting a pair off must not make it a link, as losing a rejection would, nor clear a suspicion.
        is_free = not is_disputed and pair not in matrix.level_pair.imported and matrix.is_current(earlier)
        return is_own and (earlier.action == "defer" or is_free)
    if is_own or earlier.action == "defer" or not matrix.is_current(earlier):
        return True
    return is_disputed and earlier.action != action
