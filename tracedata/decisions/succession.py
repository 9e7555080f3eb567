"""What became of the items that were decided on and are no longer in the files as they were."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property

from tracedata.decisions.renames import Former, RenameSearch
from tracedata.decisions.similarity import WordIndex, WordWeights, words_of
from tracedata.decisions.wordings import NOT_YET, Version, WordingStore, text_of
from tracedata.project import Requirements

type Outdated = Mapping[str, Sequence[tuple[str, str]]]  # when each id was decided on, and with which hash

FORMER = " (former)"  # marks an id that has passed to another item
_CONTAINED = 0.6  # the least share of a part's weight that the whole must hold
_WEIGHED_TEXTS = 2_000  # enough to tell common words from rare ones


class Succession:
    """Of one level as it was read. The answers are kept, since a review asks again after every decision."""

    def __init__(self, level: Requirements, store: WordingStore) -> None:
        self._level, self._store = level, store
        self._ids: dict[tuple[str, str], str] = {}
        self._indexes: dict[str, WordIndex] = {}
        self._heirs: dict[tuple[Version, int | None], list[int]] = {}

    def ids_today(
        self, outdated: Outdated, stood_beside: Callable[[str, str], bool], earlier_ids: Mapping[str, Container[str]]
    ) -> dict[str, str]:
        """The new id of each that has one.

        `stood_beside` says whether the log shows an old id and one of today's as two items of one revision. It
        stands in for the record of revisions, which git may not keep. `earlier_ids` has the recorded renames.
        """
        keys = {id_: (id_, max(own)[1]) for id_, own in outdated.items()}
        if not all(key in self._ids for key in keys.values()):
            found = self._search(outdated, stood_beside, earlier_ids)
            self._ids.update((key, found.get(id_, id_)) for id_, key in keys.items())
        return {id_: self._ids[key] for id_, key in keys.items() if self._ids[key] != id_}

    def heirs(self, version: Version, successor: int | None) -> list[int]:
        """The items that came as this one went, and are a part of it or hold it whole.

        `successor` is the item that it is today, if any. Then a part must be of what that one has lost.
        """
        if (version, successor) not in self._heirs:
            went, text = self._store.revisions.went.get(version), self._store.texts.get(version[1])
            index, words = self._came_at(went or ""), words_of(text or "")
            kept = None if successor is None else set(words_of(text_of(self._level, successor)))
            candidates = (at for at in index.candidates(words) if at != successor)
            heirs = [at for at in candidates if self._inherits(at, index.words[at], version, words, kept)]
            self._heirs[version, successor] = heirs
        return self._heirs[version, successor]

    def _search(
        self, outdated: Outdated, stood_beside: Callable[[str, str], bool], earlier_ids: Mapping[str, Container[str]]
    ) -> dict[str, str]:
        level, revisions = self._level, self._store.revisions

        def has_new_text(former: Former, at: int) -> bool:
            came = revisions.came.get((level.ids[at], level.hashes[at]), NOT_YET)
            if level.hashes[at] not in former.hashes:  # a text that was there before is another item's
                came = min(came, revisions.hash_came.get(level.hashes[at], NOT_YET))
            return came >= former.went and not stood_beside(former.id, level.ids[at])

        def has_new_id(former: Former, at: int) -> bool:
            is_taken = former.id not in earlier_ids.get(level.ids[at], [former.id])
            return not is_taken and revisions.id_came.get(level.ids[at], NOT_YET) >= former.went

        formers = [self._former(id_, [hash_ for _, hash_ in sorted(own)]) for id_, own in outdated.items()]
        found = RenameSearch(formers, level, has_new_text, has_new_id).run()
        ids, taken = {former.id: level.ids[at] for former, at in found.items()}, set(found.values())
        for former in formers:
            at = level.positions.get(former.id)
            if former not in found and at is not None and (at in taken or self._holds_an_older_text(at, former)):
                ids[former.id] = former.id + FORMER
        return ids

    def _former(self, id_: str, hashes: list[str]) -> Former:
        revisions, own_id = self._store.revisions, id_.removesuffix(FORMER)
        if own_id not in self._level.positions:
            hashes = [*hashes, *revisions.rewordings((own_id, hashes[-1]))]
        latest_first = tuple(dict.fromkeys(reversed(hashes)))
        text = next(filter(None, map(self._store.texts.get, latest_first)), None)
        return Former(id_, latest_first, text, revisions.went.get((own_id, latest_first[0]), ""))

    def _holds_an_older_text(self, at: int, former: Former) -> bool:
        """Whether a generated id has passed to an item that stood beside the former one."""
        came = self._store.revisions.hash_came.get(self._level.hashes[at], NOT_YET)
        return self._level.items[at].id_is_generated and came < former.went

    def _came_at(self, when: str) -> WordIndex:
        if when not in self._indexes:
            self._indexes[when] = WordIndex({at: text_of(self._level, at) for at in self._arrivals[when]})
        return self._indexes[when]

    @cached_property
    def _arrivals(self) -> dict[str, list[int]]:
        arrivals = defaultdict(list)
        for at, version in enumerate(zip(self._level.ids, self._level.hashes, strict=True)):
            arrivals[self._store.revisions.came.get(version, NOT_YET)].append(at)
        return arrivals

    @cached_property
    def _weights(self) -> WordWeights:
        return WordWeights(text_of(self._level, at) for at in range(min(len(self._level), _WEIGHED_TEXTS)))

    def _inherits(self, at: int, own: list[str], version: Version, words: list[str], kept: set[str] | None) -> bool:
        level, revisions = self._level, self._store.revisions
        went = revisions.went[version]
        if revisions.hash_came.get(level.hashes[at], NOT_YET) < went:
            return level.hashes[at] == version[1]  # else it is another item, and was only renamed
        if kept is None and self._weights.share(words, own) >= _CONTAINED:
            return True
        is_new = level.items[at].id_is_generated or revisions.id_came.get(level.ids[at], NOT_YET) == went
        return is_new and self._weights.share([one for one in own if one not in (kept or ())], words) >= _CONTAINED
