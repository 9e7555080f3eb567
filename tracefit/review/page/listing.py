"""The side list: which requirements the filters leave, in which order, and which one comes next."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from tracedata.workspace.levels import Level
from tracefit.review.page.items import as_read
from tracefit.review.page.request import Place
from tracefit.review.queue import Queue

_SUMMARY_LETTERS = 120


class Listing:
    def __init__(self, queue: Queue, place: Place) -> None:
        level_pair = queue.matrix.level_pair
        self._queue, self._place, self._level = queue, place, level_pair.sides[place.side]
        self.urgency = queue.urgency(place.side)
        order = self.urgency.order if place.order == "urgent" else range(len(self._level))
        self._found = matching((level_pair.upper, level_pair.lower)[place.side], self._filtered(order), place.listing)
        self._rows = [at for at in self._found if not place.mark or at in self.urgency.marks[place.mark]]
        skipped = {self._level.positions.get(id_) for id_ in place.skip}
        self._waiting = [at for at in self._rows if at not in skipped]
        first = (self._waiting or self._rows or order)[0]
        self.focus = self._level.positions.get(place.focus or "", first)

    @property
    def is_focus_ahead(self) -> bool:
        """Whether it would come next again, were it not skipped."""
        return self._waiting[:1] == [self.focus]

    def next(self) -> dict[str, Any] | None:
        if self._place.order == "document":
            following = (at for at in self._rows if at > self.focus)
        else:
            following = (at for at in self._waiting if at != self.focus)
        return next(map(self.entry, following), None)

    def shown(self) -> dict[str, Any]:
        found, attributes = set(self._found), self._queue.status.attributes(self._place.side)
        return {
            "entries": [self.entry(at) for at in self._rows[: self._place.size("list")]],
            "total": len(self._rows),
            "counts": {"all": len(found), **{mark: len(found & own) for mark, own in self.urgency.marks.items()}},
            "attributes": [(name, sorted(values.items())) for name, values in attributes.items()],
        }

    def entry(self, at: int) -> dict[str, Any]:
        level, code = self._level, self._level.items[at].code
        return {
            "id": level.ids[at],
            "name": level.ids[at].removeprefix(f"{code.file}::").rpartition("/")[2] if code else level.ids[at],
            "summary": code.file if code else level.titles[at] or level.texts[at][:_SUMMARY_LETTERS],
            "links": self._queue.status.links[self._place.side][at],
            "chance": float(self.urgency.chances[at]),
            "marks": [mark for mark, own in self.urgency.marks.items() if at in own],
        }

    def _filtered(self, order: Iterable[int]) -> list[int]:
        wanted, items, kept = self._place.attributes, self._level.items, list(order)
        for name in dict(wanted):
            kept = [at for at in kept if (name, items[at].attributes.get(name)) in wanted]
        return kept


def matching(level: Level, order: list[int], search: str) -> list[int]:
    """Those that hold every word searched for: an exact id first, and then those that hold the words in their id."""
    if not (wanted := search.casefold().split()):
        return order
    texts, ids = _searchable(level), level.requirements.ids

    def distance(at: int) -> tuple[bool, bool]:
        return ids[at].casefold().split() != wanted, not all(word in ids[at].casefold() for word in wanted)

    return sorted((at for at in order if all(word in texts[at] for word in wanted)), key=distance)


@lru_cache(maxsize=8)
def _searchable(level: Level) -> list[str]:
    return [
        " ".join((id_, item.title, item.section, as_read(item), item.notes, *item.attributes.values())).casefold()
        for id_, item in zip(level.requirements.ids, level.requirements.items, strict=True)
    ]
