"""Decisions: those on one pair, what has changed since, and the history of all."""

from collections.abc import Iterable
from typing import Any

from tracedata.decisions.changes import changes
from tracedata.decisions.difference import Piece, shortened
from tracedata.decisions.log import AUTOMATIC, Decision, last_to_undo
from tracedata.decisions.matrix import TraceMatrix
from tracefit.review.page.request import Lookup
from tracefit.review.session import Review


def shown_votes(matrix: TraceMatrix, decisions: Iterable[Decision]) -> list[dict[str, Any]]:
    """The record of an import is nobody's opinion, so it is left out."""
    return [{**_shown(one), "is_lapsed": not matrix.is_current(one)} for one in decisions if one.action != "import"]


def shown_changes(matrix: TraceMatrix, decision: Decision) -> list[dict[str, Any]]:
    shown = []
    for change in changes(matrix, decision):
        is_code = bool(matrix.level_pair.sides[change.side].items[0].code)
        pieces = [Piece("removed", change.before or "")] if change.after is None else change.pieces
        shown.append(
            {
                "side": change.side,
                "id": change.id,
                "is_gone": change.after is None,
                "is_code": is_code,
                "pieces": None if change.before is None else shortened(pieces) if is_code else pieces,
                "attributes": change.attributes,
            }
        )
    return shown


def history(review: Review, lookup: Lookup) -> dict[str, Any]:
    entries = {
        entry.decision.id: (entry, level, status.matrix)
        for level, status in review.statuses().items()
        for ends in ([lookup.ends] if lookup.ends else status.matrix.records)
        for entry in status.matrix.history(ends)
        if (lookup.ends or entry.decision.action != "import") and (not lookup.own or entry.decision.who == review.who)
    }
    wanted = lookup.search.casefold().split()
    found = [one for one in entries.values() if all(word in _searchable(one[0].decision) for word in wanted)]
    found.sort(key=lambda one: one[0].decision.when, reverse=True)
    shown = [
        {
            **_shown(decision),
            "level": level,
            "ends": decision.ends,
            "fate": None if fate == "stands" else fate,
            "can_visit": matrix.holds(decision.ends),
        }
        for (decision, fate), level, matrix in found[: lookup.size]
    ]
    return {"entries": shown, "total": len(found)}


def left_off(review: Review) -> dict[str, Any] | None:
    """Where this reviewer last decided, and how much others have done since."""
    if not (last := last_to_undo(review.decisions, review.who)):
        return None
    level, ends = review.whereabouts(last)
    if level not in review.levels or not review.statuses()[level].matrix.holds(ends):
        return None
    later = [one for one in review.decisions if one.when > last.when and one.who != review.who]
    by_others = sum(one.action not in (*AUTOMATIC, "undo") for one in later)
    return {"level": level, "ends": ends, "when": last.when, "by_others": by_others}


def _shown(decision: Decision) -> dict[str, Any]:
    return {"action": decision.action, "who": decision.who, "when": decision.when, "rationale": decision.rationale}


def _searchable(one: Decision) -> str:
    return " ".join(filter(None, (*one.ends, one.who, one.when[:10], f"{one.action}ed", one.rationale))).casefold()
