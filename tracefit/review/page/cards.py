"""The candidates and links of one requirement, in groups."""

from typing import Any

from tracedata.decisions.matrix import LINKS, Pair
from tracedata.pairs import as_pairs
from tracefit.review.page.items import as_read, shared_words, shown_item
from tracefit.review.page.listing import matching
from tracefit.review.page.records import shown_changes, shown_votes
from tracefit.review.page.request import Place
from tracefit.review.queue import LIKELY, Queue
from tracefit.review.session import as_seen
from tracerank.ranker.reasons import Reason

_IN_DOUBT = ("suspect", "disputed")


class Cards:
    """A card goes by the position of its end on the other side."""

    def __init__(self, queue: Queue, place: Place, focus: int) -> None:
        self._queue, self._matrix, self._place, self._focus = queue, queue.matrix, place, focus
        self._side, self._others = place.side, queue.matrix.level_pair.sides[1 - place.side]

    def shown(self) -> dict[str, Any]:
        groups = {name: members for name, members in self._groups().items() if members}
        selected, listed = self._others.positions.get(self._place.selected or ""), []
        for name, members in groups.items():
            size = self._place.size(name)
            listed += [(name, self._pair(at)) for row, at in enumerate(members) if row < size or at == selected]
        reasons = self._queue.reasons.of(as_pairs([pair for _, pair in listed]), self._queue.project.known.links)
        return {
            "groups": [{"name": name, "total": len(members)} for name, members in groups.items()],
            "cards": [self._card(*one, reason) for one, reason in zip(listed, reasons, strict=True)],
        }

    def _groups(self) -> dict[str, list[int]]:
        matrix, side, ends = self._matrix, self._side, self._queue.ranking.candidates.ends
        suggested = ends[1 - side][self._queue.suggested[ends[side][self._queue.suggested] == self._focus]].tolist()
        known = (*self._queue.status.questions, *sorted(pair for pair in matrix.states if pair[side] == self._focus))
        groups: dict[str, list[int]] = {"first": [], "open": suggested, "deferred": [], "links": [], "rejected": []}
        for pair in dict.fromkeys(pair for pair in known if pair[side] == self._focus):
            groups[self._group_of(pair)].append(pair[1 - side])
        if self._place.search.strip():
            level = (matrix.level_pair.lower, matrix.level_pair.upper)[side]
            ranked = dict.fromkeys([*(at for members in groups.values() for at in members), *range(len(self._others))])
            return {"found": matching(level, list(ranked), self._place.search)}
        return {"deferred": [], **groups} if self._place.mark == "deferred" else groups

    def _group_of(self, pair: Pair) -> str:
        state = self._matrix.states.get(pair)
        if pair in self._matrix.deferred and not (self._place.mark == "in doubt" and state in _IN_DOUBT):
            return "deferred"
        if pair in self._queue.status.questions:
            return "first"
        return "links" if state in LINKS else "rejected" if state == "rejected" else "open"

    def _pair(self, other: int) -> Pair:
        return (other, self._focus) if self._side else (self._focus, other)

    def _asks(self, pair: Pair) -> bool:
        """Whether the selection may come to it by itself."""
        group, mark = self._group_of(pair), None if self._place.search.strip() else self._place.mark
        if mark == "deferred":
            return group == "deferred"
        return group == "first" or (group == "open" and mark != "in doubt")

    def _card(self, group: str, pair: Pair, reason: Reason) -> dict[str, Any]:
        matrix, status, side, other = self._matrix, self._queue.status, self._side, pair[1 - self._side]
        ends, state, question = matrix.ends(pair), matrix.states.get(pair), status.questions.get(pair)
        texts = (as_read(level.items[at]) for level, at in zip(matrix.level_pair.sides, pair, strict=True))
        words = set().union(*(shared_words(text, reason.terms) for text in texts))
        is_whole = (1 - side, ends[1 - side]) in self._place.whole
        badges = [question.kind if question else state, "deferred" if pair in matrix.deferred else None]
        probability, link = self._queue.probability(pair), matrix.level_pair.imported.get(pair)
        # The other reasons are told by the votes and by what has changed.
        needs_why = question and (question.kind in ("old link", "mentioned") or pair in matrix.left_behind)
        earlier = question.earlier if question else None
        offered = [earlier] if earlier and earlier not in matrix.about(pair) else []
        return {
            **shown_item(self._others, other, status.prominent_attributes(1 - side), is_whole, words),
            "group": group,
            "asks": self._asks(pair),
            "ends": ends,
            "seen": as_seen(matrix, ends),
            "badges": [*dict.fromkeys(filter(None, badges)), *["new"] * (other in matrix.new[1 - side])],
            "probability": None if state in (*LINKS, "rejected", "disputed") else probability,
            "is_likely": probability >= LIKELY,
            "why": question.why if question and needs_why else None,
            "origin": link and f"{'Linked' if link.is_link else 'Marked as no link'} in {link.place}",
            "changes": shown_changes(matrix, earlier) if earlier else [],
            "votes": shown_votes(matrix, [*offered, *matrix.about(pair)]),
            "words": sorted(words),
            "sentence": reason.sentences[1 - side],
            "focus_sentence": reason.sentences[side],
            "terms": list(reason.terms.values()),
            "resembles": reason.resembles and matrix.ends(reason.resembles),
        }
