"""Finding the items of an earlier revision among today's, where their ids have changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tracedata.decisions.similarity import WordIndex, likeness, words_of
from tracedata.decisions.wordings import text_of
from tracedata.project import Requirements

type Parts = tuple[str, ...]

NEARLY_UNCHANGED = 0.75  # the least likeness: one word in four may differ
_MOST_TWINS = 50  # among more items of one text than this, only their ids can tell
_SURE_EXAMPLES = 3  # of a change of prefix, for it to count for more than a like text
_OBEYED = 0.9  # the least share of the renames from a prefix that must show the same change
_ID_PART = re.compile(r"\d+|[^\W\d_]+|.")


class Former(NamedTuple):
    """An item that is no longer found as it was: its id is gone, or has another text."""

    id: str
    hashes: tuple[str, ...]  # of the wordings that it is known by, the latest first
    text: str | None  # the latest of them, if it was kept
    went: str = ""  # when it left the files, as far as that is known


class RenameSearch:
    """Goes from the surest evidence to the weakest. A tie is never broken by chance.

    `has_new_text` and `has_new_id` say whether one of today's items came after a former one had gone.
    """

    def __init__(
        self,
        formers: Sequence[Former],
        level: Requirements,
        has_new_text: Callable[[Former, int], bool],
        has_new_id: Callable[[Former, int], bool],
    ) -> None:
        self._formers, self._level = formers, level
        self._has_new_text, self._has_new_id = has_new_text, has_new_id
        self._found: dict[Former, int] = {}
        self._taken: set[int] = set()
        self._vacated: set[str] = set()

    def run(self) -> dict[Former, int]:
        """The position that each has today."""
        self._take(self._by_hash())
        prefixes = _PrefixChanges([(former.id, self._level.ids[at]) for former, at in self._found.items()])
        self._take(self._by_id(prefixes, _SURE_EXAMPLES))
        self._take(self._by_likeness())
        self._take(self._by_id(prefixes, 1))
        return {former: at for former, at in self._found.items() if self._level.ids[at] != former.id}

    def _take(self, pairs: Iterable[tuple[Former, int]]) -> None:
        pairs = list(pairs)
        claims = Counter(at for _, at in pairs)
        for former, at in pairs:
            if claims[at] == 1:
                self._found[former] = at
                self._taken.add(at)
                self._vacated.add(former.id)

    def _by_hash(self) -> Iterable[tuple[Former, int]]:
        holders = defaultdict(list)
        for at, hash_ in enumerate(self._level.hashes):
            holders[hash_].append(at)
        for former in self._formers:
            for twins in (holders[hash_] for hash_ in former.hashes if len(holders[hash_]) <= _MOST_TWINS):
                if len(new := [at for at in twins if self._has_new_text(former, at)]) == 1:
                    yield former, new[0]
                if new:
                    break

    def _by_id(self, prefixes: _PrefixChanges, least_examples: int) -> Iterable[tuple[Former, int]]:
        if not (formers := self._unfound()) or not self._found:
            return
        positions = {_parts(id_): at for at, id_ in enumerate(self._level.ids)}
        for former in formers:
            at = positions.get(prefixes.applied_to(former.id, least_examples))
            if at is not None and self._is_free(former, at):
                yield former, at

    def _by_likeness(self) -> Iterable[tuple[Former, int]]:
        """Each of the two must be the other's best match."""
        if not (formers := [one for one in self._unfound() if one.text]):
            return
        # Whatever is new to any of them is new to the one that went first.
        first = min(formers, key=lambda one: one.went)
        free = (at for at in range(len(self._level)) if self._is_free(first, at))
        index = WordIndex({at: text_of(self._level, at) for at in free})
        scores: dict[Former | int, list[float]] = defaultdict(list)
        close = []
        for former in formers:
            words = words_of(former.text or "")
            for at in index.candidates(words):
                if (score := likeness(words, index.words[at])) >= NEARLY_UNCHANGED and self._is_free(former, at):
                    close.append((former, at, score))
                    scores[former].append(score)
                    scores[at].append(score)
        ranked = {key: [*sorted(own, reverse=True), 0.0] for key, own in scores.items()}
        for former, at, score in close:
            if ranked[former][1] < score > ranked[at][1]:
                yield former, at

    def _unfound(self) -> list[Former]:
        """An id that people chose stays with its item through any rewording, unless another item has taken it."""

        def may_have_moved(at: int | None) -> bool:
            return at is None or at in self._taken or self._level.items[at].id_is_generated

        return [
            one for one in self._formers if one not in self._found and may_have_moved(self._level.positions.get(one.id))
        ]

    def _is_free(self, former: Former, at: int) -> bool:
        if at in self._taken or not self._has_new_text(former, at):
            return False
        is_reused = self._level.items[at].id_is_generated or self._level.ids[at] in self._vacated
        return is_reused or self._has_new_id(former, at)


class _PrefixChanges:
    """What renames with an unchanged text show of the others, such as that SW-7 is now SRS-007."""

    def __init__(self, renames: Sequence[tuple[str, str]]) -> None:
        self._changes: dict[Parts, Counter[Parts]] = defaultdict(Counter)
        self._renames_from: Counter[Parts] = Counter()
        for old, new in (map(_parts, rename) for rename in renames):
            self._renames_from.update(old[:length] for length in range(len(old) + 1))
            while old and new and old[-1] == new[-1]:
                old, new = old[:-1], new[:-1]
            self._changes[old][new] += 1

    def applied_to(self, id_: str, least_examples: int) -> Parts:
        parts = _parts(id_)
        for length in reversed(range(len(parts))):
            for new, examples in self._changes.get(parts[:length], Counter()).most_common(1):
                if examples >= max(least_examples, _OBEYED * self._renames_from[parts[:length]]):
                    return new + parts[length:]
        return ()


def _parts(id_: str) -> Parts:
    return tuple(part.lstrip("0") or "0" for part in _ID_PART.findall(id_))
