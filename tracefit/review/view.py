"""What the page shows, as JSON values."""

import re
from collections import Counter
from collections.abc import Container
from typing import Any

import numpy as np

from tracedata.decisions.matrix import LINKS, Pair
from tracedata.pairs import as_pairs
from tracedata.project import Requirements
from tracefit.matrix.findings import why_in_doubt
from tracefit.review.queue import IN_DOUBT, Queue
from tracerank.ranker.reasons import Reason
from tracerank.words import stem, words

_LISTED, _OPEN_SHOWN, _FOUND_SHOWN = 200, 8, 20
_FIRST = 2.0  # the urgency of a pair in doubt, above any probability
_WORD = re.compile(r"([^\W_]+)")


def view(queue: Queue, side: int, focus: str | None, skip: list[str], listing: str, search: str) -> dict[str, Any]:
    """The requirement `focus` of this side, or else the most urgent one that is not in `skip`."""
    matrix, level = queue.matrix, queue.matrix.level_pair.sides[side]
    ends, chances = queue.ranking.candidates.ends[side], queue.probabilities * queue.is_open
    urgency = np.zeros(len(level))
    np.maximum.at(urgency, ends, chances)
    urgency[[pair[side] for pair in queue.in_doubt]] = _FIRST
    order = np.argsort(-urgency, kind="stable").tolist()
    unseen = set(range(len(level))) - {level.positions.get(id_, -1) for id_ in skip}
    at = level.positions[focus] if focus in level.positions else next((one for one in order if one in unseen), order[0])
    links = matrix.links()
    counts = Counter(pair[side] for pair in links)

    def entry(one: int) -> dict[str, Any]:
        summary = level.titles[one] or level.texts[one][:120]
        is_exempt = one in matrix.exempt[side]
        return {
            "id": level.ids[one],
            "summary": summary,
            "links": counts[one],
            "exempt": is_exempt,
            "urgency": urgency[one],
        }

    states = Counter(matrix.states.values())
    exemption = matrix.exempt[side].get(at)
    return {
        "level": matrix.level_pair.name,
        "names": [matrix.level_pair.upper.name, matrix.level_pair.lower.name],
        "side": side,
        "focus": {**_about(level, at), "exemption": exemption and f"{exemption.rationale} ({exemption.who})"},
        "list": [entry(one) for one in _matching(level, order, listing)[:_LISTED]],
        "next": next((entry(one) for one in order if one != at and one in unseen), None),
        "cards": _cards(queue, side, at, search),
        "dangling": [{"source": one.source, "target": one.target} for one in matrix.dangling],
        "progress": {
            "links": len(links),
            "rejected": states["rejected"],
            "deferred": states["deferred"],
            "in_doubt": len(queue.in_doubt) + len(matrix.dangling),
            "settled": len(set(counts) | set(matrix.exempt[side])),
            "requirements": len(level),
            "links_left": round(float(chances.sum())),
        },
    }


def _cards(queue: Queue, side: int, at: int, search: str) -> list[dict[str, Any]]:
    matrix, candidates, others = queue.matrix, queue.ranking.candidates, queue.matrix.level_pair.sides[1 - side]
    rows = np.flatnonzero(candidates.ends[side] == at)
    rows = rows[np.argsort(-queue.probabilities[rows], kind="stable")]

    def pair_with(other: int) -> Pair:
        return (other, at) if side else (at, other)

    if search.strip():
        ranked = dict.fromkeys([*candidates.ends[1 - side][rows].tolist(), *range(len(others))])
        pairs = [pair_with(other) for other in _matching(others, list(ranked), search)[:_FOUND_SHOWN]]
    else:
        decided = [(pair, state) for pair, state in sorted(matrix.states.items()) if pair[side] == at]
        pairs = [pair for pair, state in decided if state in IN_DOUBT]
        pairs += map(pair_with, candidates.ends[1 - side][rows[queue.is_open[rows]][:_OPEN_SHOWN]].tolist())
        pairs += [
            pair for kinds in (("deferred",), LINKS[:2], ("rejected",)) for pair, state in decided if state in kinds
        ]
    reasons = queue.reasons.of(as_pairs(pairs), queue.project.known.links)
    return [_card(queue, side, pair, reason) for pair, reason in zip(pairs, reasons, strict=True)]


def _card(queue: Queue, side: int, pair: Pair, reason: Reason) -> dict[str, Any]:
    matrix, sides = queue.matrix, queue.matrix.level_pair.sides
    state, last = matrix.states.get(pair, "open"), matrix.about(pair)[-1:]
    note = "".join(f"{one.who}, {one.when[:10]}" + f": {one.rationale}" * bool(one.rationale) for one in last)
    ours, theirs = (
        _marked(sides[end].texts[pair[end]], reason.sentences[end], reason.terms) for end in (side, 1 - side)
    )
    return {
        **_about(sides[1 - side], pair[1 - side]),
        "ends": matrix.ends(pair),
        "state": state,
        "note": why_in_doubt(matrix, pair) if state in (*IN_DOUBT, "reopened") else note,
        "probability": queue.probability(pair),
        "text": theirs,
        "focus_text": ours,
        "terms": list(reason.terms.values()),
        "resembles": reason.resembles and matrix.ends(reason.resembles),
    }


def _about(level: Requirements, at: int) -> dict[str, Any]:
    text = [[False, [level.texts[at]]]]
    return {"id": level.ids[at], "title": level.titles[at], "section": level.sections[at], "text": text}


def _marked(text: str, sentence: str, stems: Container[str]) -> list[tuple[bool, list[str]]]:
    """The text before, of and after its closest sentence. Each is in pieces, of which every second is a shared term."""
    marked = []
    for number, part in enumerate(text.partition(sentence) if sentence and sentence != text else [text]):
        pieces, start = [], 0
        for word in _WORD.finditer(part):
            if any(stem(one) in stems for one in words(word[0])):
                pieces += [part[start : word.start()], word[0]]
                start = word.end()
        marked.append((number == 1, [*pieces, part[start:]]))
    return marked


def _matching(level: Requirements, order: list[int], search: str) -> list[int]:
    """Those that hold every word searched for, an exact id first."""
    if not (wanted := search.casefold().split()):
        return order
    texts = ((at, f"{level.ids[at]} {level.wordings[at]}".casefold()) for at in order)
    found = [at for at, text in texts if all(word in text for word in wanted)]
    return sorted(found, key=lambda at: level.ids[at].casefold() != search.strip().casefold())
