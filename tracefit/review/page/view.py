"""The whole page after a step, and the overview of all levels."""

from dataclasses import asdict
from typing import Any

from tracedata.decisions.log import Ends
from tracefit.matrix.findings import Finding
from tracefit.review.level_status import LevelStatus
from tracefit.review.page.cards import Cards
from tracefit.review.page.items import shown_item
from tracefit.review.page.listing import Listing
from tracefit.review.page.records import left_off, shown_changes, shown_votes
from tracefit.review.page.request import Lookup, Place, Step
from tracefit.review.queue import Queue
from tracefit.review.session import Review, as_seen


def take(review: Review, step: Step) -> dict[str, Any]:
    level = step.level if step.level in review.levels else review.levels[0]
    if not step.action:
        return {**view(review, level, step), "left_off": None if step.focus else left_off(review)}
    place: Place = step
    if step.action == "undo":
        done = review.undo()
        done_level, ends = review.whereabouts(done)
        if done_level in review.levels:
            level, place = done_level, _turned_to(step, ends, is_elsewhere=done_level != level)
    else:
        done_level, ends = step.action_level or step.level or level, step.ends
        done = review.decide(done_level, step.action, ends, step.rationale, step.seen)
    shown = view(review, level, place)
    matrix = review.queue(level).matrix
    state = matrix.states.get(pair) if done_level == level and (pair := matrix.pair(*ends)) else None
    return {**shown, "done": {"action": done.action, "ends": ends, "state": state}}


def view(review: Review, level: str, place: Place) -> dict[str, Any]:
    queue = review.queue(level)
    statuses, listing = review.statuses(), Listing(queue, place)
    return {
        "version": review.version,
        "who": review.who,
        "files": {"news": review.news, "is_unreadable": review.is_unreadable},
        "levels": [{"name": name, "names": _names(status)} for name, status in statuses.items()],
        "level": level,
        "names": _names(queue.status),
        "side": place.side,
        "filters": {"listing": place.listing, "attributes": place.attributes, "search": place.search},
        "progress": {
            "links": queue.status.links[0].total(),
            "dangling": sum(len(status.dangling) for status in statuses.values()),
            "outlook": asdict(queue.outlook),
        },
        "list": listing.shown(),
        "next": listing.next(),
        "elsewhere": None if listing.urgency.marks["open"] else _work_elsewhere(review, level, place.side),
        "focus": _focus(queue, place, listing),
        **Cards(queue, place, listing.focus).shown(),
    }


def overview(review: Review, lookup: Lookup) -> dict[str, Any]:
    statuses = review.statuses()
    rows = [
        {
            "level": level,
            "side": side,
            "names": _names(status),
            "links": status.links[side].total(),
            "counts": {"all": len(own), **{str(mark): len(marked) for mark, marked in status.marks(side).items()}},
            "dangling": len(status.dangling),
        }
        for level, status in statuses.items()
        for side, own in enumerate(status.matrix.level_pair.sides)
    ]
    dangling = [(status, one) for status in statuses.values() for one in status.dangling]
    return {
        "rows": rows,
        "dangling": {"entries": [_dangling(*one) for one in dangling[: lookup.size]], "total": len(dangling)},
        "unread": len(review.workspace.unread),
    }


def _work_elsewhere(review: Review, done_level: str, done_side: int) -> dict[str, Any] | None:
    """The first other list in which requirements wait for a reviewer. No level is ranked for this."""
    for level, status in review.statuses().items():
        for side in (0, 1):
            if (level, side) != (done_level, done_side) and (waiting := status.waiting(side)):
                return {"level": level, "side": side, "names": _names(status), "count": len(waiting)}
    return None


def _turned_to(place: Place, ends: Ends, is_elsewhere: bool) -> Place:
    side = place.side if ends[place.side] else 1 - place.side
    changes: dict[str, Any] = {"side": side, "focus": ends[side], "selected": ends[1 - side]}
    if is_elsewhere or side != place.side:
        changes |= {"listing": "", "attributes": (), "search": ""}
    return place.model_copy(update=changes if ends[side] == place.focus else changes | {"search": ""})


def _focus(queue: Queue, place: Place, listing: Listing) -> dict[str, Any]:
    status, side, at = queue.status, place.side, listing.focus
    level = status.matrix.level_pair.sides[side]
    id_ = level.ids[at]
    return {
        **listing.entry(at),
        **shown_item(level, at, status.prominent_attributes(side), is_whole=(side, id_) in place.whole),
        "to_answer": int(listing.urgency.to_answer[at]),
        "is_ahead": listing.is_focus_ahead,
        "exemption": _exemption(status, (None, id_) if side else (id_, None)),
        "dangling": [_dangling(status, one) for one in status.dangling if (one.source, one.target)[side] == id_],
    }


def _exemption(status: LevelStatus, ends: Ends) -> dict[str, Any]:
    """Its "no parent" or "no child", if it has one."""
    matrix = status.matrix
    lapsed = [one for one in matrix.lapses if one.ends == ends]
    return {
        "ends": ends,
        "seen": as_seen(matrix, ends),
        "votes": shown_votes(matrix, matrix.decisions.get(ends, ())),
        "changes": shown_changes(matrix, lapsed[-1]) if lapsed else [],
        "is_lapsed": bool(lapsed),
        "is_contradicted": any(one.ends == ends for one, _ in matrix.contradictions),
    }


def _dangling(status: LevelStatus, finding: Finding) -> dict[str, Any]:
    ends = finding.source, finding.target
    return {
        "level": status.matrix.level_pair.name,
        "ends": ends,
        "seen": as_seen(status.matrix, ends),
        "why": finding.detail,
        "action": "reject" if finding.kind == "dangling" else "acknowledge",
    }


def _names(status: LevelStatus) -> list[str]:
    return [status.matrix.level_pair.upper.name, status.matrix.level_pair.lower.name]
