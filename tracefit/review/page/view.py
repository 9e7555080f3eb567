"""The whole page after a step, and the overview of all levels."""

from dataclasses import asdict
from typing import Any

from tracedata.decisions.log import Ends
from tracefit.matrix.findings import Finding
from tracefit.review.page.cards import Cards
from tracefit.review.page.items import shown_item
from tracefit.review.page.listing import Listing
from tracefit.review.page.records import left_off, shown_changes, shown_votes
from tracefit.review.page.request import Lookup, Place, Step
from tracefit.review.queue import Queue
from tracefit.review.session import Review, as_seen
from tracefit.review.standing import Standing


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
    standings, listing = review.standings(), Listing(queue, place)
    return {
        "version": review.version,
        "who": review.who,
        "files": {"news": review.news, "is_unreadable": review.is_unreadable},
        "levels": [{"name": name, "names": _names(standing)} for name, standing in standings.items()],
        "level": level,
        "names": _names(queue.standing),
        "side": place.side,
        "filters": {"listing": place.listing, "attributes": place.attributes, "search": place.search},
        "progress": {
            "links": queue.standing.links[0].total(),
            "dangling": sum(len(standing.dangling) for standing in standings.values()),
            "outlook": asdict(queue.outlook),
        },
        "list": listing.shown(),
        "next": listing.next(),
        "focus": _focus(queue, place, listing),
        **Cards(queue, place, listing.focus).shown(),
    }


def overview(review: Review, lookup: Lookup) -> dict[str, Any]:
    standings = review.standings()
    rows = [
        {
            "level": level,
            "side": side,
            "names": _names(standing),
            "links": standing.links[side].total(),
            "counts": {mark: len(marked) for mark, marked in (("all", own), *standing.marks(side).items())},
            "dangling": len(standing.dangling),
        }
        for level, standing in standings.items()
        for side, own in enumerate(standing.matrix.level_pair.sides)
    ]
    dangling = [(standing, one) for standing in standings.values() for one in standing.dangling]
    return {
        "rows": rows,
        "dangling": {"entries": [_dangling(*one) for one in dangling[: lookup.size]], "total": len(dangling)},
        "unread": len(review.workspace.unread),
    }


def _turned_to(place: Place, ends: Ends, is_elsewhere: bool) -> Place:
    side = place.side if ends[place.side] else 1 - place.side
    changes: dict[str, Any] = {"side": side, "focus": ends[side], "selected": ends[1 - side]}
    if is_elsewhere or side != place.side:
        changes |= {"listing": "", "attributes": (), "search": ""}
    return place.model_copy(update=changes if ends[side] == place.focus else changes | {"search": ""})


def _focus(queue: Queue, place: Place, listing: Listing) -> dict[str, Any]:
    standing, side, at = queue.standing, place.side, listing.focus
    level = standing.matrix.level_pair.sides[side]
    id_ = level.ids[at]
    return {
        **listing.entry(at),
        **shown_item(level, at, standing.prominent_attributes(side), is_whole=(side, id_) in place.whole),
        "to_answer": int(listing.urgency.to_answer[at]),
        "is_ahead": listing.is_focus_ahead,
        "exemption": _exemption(standing, (None, id_) if side else (id_, None)),
        "dangling": [_dangling(standing, one) for one in standing.dangling if (one.source, one.target)[side] == id_],
    }


def _exemption(standing: Standing, ends: Ends) -> dict[str, Any]:
    """Its "no parent" or "no child", if it has one."""
    matrix = standing.matrix
    lapsed = [one for one in matrix.lapses if one.ends == ends]
    return {
        "ends": ends,
        "seen": as_seen(matrix, ends),
        "votes": shown_votes(matrix, matrix.decisions.get(ends, ())),
        "changes": shown_changes(matrix, lapsed[-1]) if lapsed else [],
        "is_lapsed": bool(lapsed),
        "is_contradicted": any(one.ends == ends for one, _ in matrix.contradictions),
    }


def _dangling(standing: Standing, finding: Finding) -> dict[str, Any]:
    ends = finding.source, finding.target
    return {
        "level": standing.matrix.level_pair.name,
        "ends": ends,
        "seen": as_seen(standing.matrix, ends),
        "why": finding.detail,
        "action": "reject" if finding.kind == "dangling" else "acknowledge",
    }


def _names(standing: Standing) -> list[str]:
    return [standing.matrix.level_pair.upper.name, standing.matrix.level_pair.lower.name]
