"""The log's records, each with its pair of levels and under today's ids."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tracedata.decisions.log import AUTOMATIC, STATEMENTS, Decision, not_undone
from tracedata.decisions.succession import Succession
from tracedata.decisions.wordings import NOT_YET, WordingStore, versions_in
from tracedata.workspace.levels import Level, LevelPair, Workspace

_VERSION_OF = attrgetter("source", "source_hash"), attrgetter("target", "target_hash")
_successions: WeakKeyDictionary[Level, Succession] = WeakKeyDictionary()
_stores: WeakKeyDictionary[Level, WordingStore] = WeakKeyDictionary()


class Rename(NamedTuple):
    """One that is recognised, and not yet in the log. Its decisions follow it already."""

    level: Level
    old: str
    new: str
    is_unchanged: bool
    is_automatic: bool  # the id is only a place in a file or a number, so nobody is asked
    moves: tuple[tuple[LevelPair, int, str], ...]  # the pair of levels, the side and the id of each decision


class Ledger:
    def __init__(self, workspace: Workspace, records: Sequence[Decision], follow_renames: bool = True) -> None:
        self.workspace = workspace
        self.store = _stores.setdefault(workspace.levels[0], WordingStore(workspace.folder))
        records = sorted(records, key=attrgetter("when", "id"))
        self.as_written = {one.id: one for one in records}
        live = not_undone(records)
        self.undone = self.as_written.keys() - {one.id for one in live}
        self.replaced = {id_ for one in live for id_ in one.replaces or ()}
        self.acknowledged = {id_ for one in live if one.action == "acknowledge" for id_ in one.concerns or ()}
        self._today = {one.id: one for one in records if one.action not in ("undo", "rename", "watch")}
        for record in live:
            if record.action in AUTOMATIC:
                self._amend(record)
        self._level_pairs = _place(self._today.values(), workspace.level_pairs)
        self.renames = [one for level in workspace.levels for one in self._find_renames(level) if follow_renames]
        for rename in self.renames:
            for _, side, id_ in rename.moves:
                self._today[id_] = self._today[id_].moved(side, rename.new)

    def about(self, level_pair: LevelPair) -> list[Decision]:
        """The oldest first. What is said of an item with no parent holds for all its parent levels."""
        return [
            one
            for id_, one in self._today.items()
            if (own := self._level_pairs[id_]) is level_pair or (one.source is None and own.lower is level_pair.lower)
        ]

    def level_pair_of(self, decision: Decision) -> LevelPair:
        return self._level_pairs[decision.id]

    def as_of_today(self, decision: Decision) -> Decision:
        return self._today[decision.id]

    def is_in_force(self, decision: Decision) -> bool:
        return decision.action in STATEMENTS and decision.id not in self.undone and decision.id not in self.replaced

    def is_acknowledged(self, decision: Decision) -> bool:
        """Rejecting a link whose end is gone acknowledges that too."""
        return decision.drops_a_link or decision.id in self.acknowledged

    def succession(self, level: Level) -> Succession:
        return _successions.setdefault(level, Succession(level.requirements, self.store))

    @cached_property
    def _by_level_pair(self) -> dict[LevelPair, list[Decision]]:
        grouped = defaultdict(list)
        for id_, one in self._today.items():
            grouped[self._level_pairs[id_]].append(one)
        return grouped

    def _amend(self, record: Decision) -> None:
        for id_ in self._today.keys() & (record.concerns or ()):
            if record.action == "rename":
                self._today[id_] = self._today[id_].moved(side := int(record.source is None), record.ends[side])
            else:
                attributes = record.model_dump(include={"format", "source_attributes", "target_attributes"})
                self._today[id_] = self._today[id_].model_copy(update=attributes)

    def _has_changed(self, level: Level) -> bool:
        """Whether any decision names an item of the level that is gone or reads differently."""
        decided = {
            version
            for level_pair, decisions in self._by_level_pair.items()
            for own, version_of in zip((level_pair.upper, level_pair.lower), _VERSION_OF, strict=True)
            if own is level
            for version in map(version_of, decisions)
        }
        return not decided <= {(None, None), *versions_in([level.requirements])}

    def _find_renames(self, level: Level) -> list[Rename]:
        requirements = level.requirements
        positions, hashes = requirements.positions, requirements.hashes
        if not self._has_changed(level):
            return []
        outdated: dict[str, list[tuple[str, str]]] = defaultdict(list)
        moves: dict[str, list[tuple[LevelPair, int, str]]] = defaultdict(list)
        first_decided: dict[str, str] = {}
        earlier_ids: dict[str, set[str]] = {}
        for level_pair, decisions in self._by_level_pair.items():
            for side in (side for side, own in enumerate((level_pair.upper, level_pair.lower)) if own is level):
                for one in decisions:
                    id_, hash_ = (one.target, one.target_hash) if side else (one.source, one.source_hash)
                    if id_ is None or hash_ is None:
                        continue
                    if (then := self.as_written[one.id]) is not one and then.ends[side] != id_:
                        earlier_ids.setdefault(id_, set()).add(str(then.ends[side]))
                    if id_ in positions and hashes[positions[id_]] == hash_:
                        first_decided[id_] = min(one.when, first_decided.get(id_, one.when))
                    else:
                        moves[id_].append((level_pair, side, one.id))
                        if self.is_in_force(one) and not self.is_acknowledged(one):
                            outdated[id_].append((one.when, hash_))
        last_decided = {id_: max(own)[0] for id_, own in outdated.items()}

        def stood_beside(old: str, new: str) -> bool:
            # A branch that still has the old id may go on deciding after the rename.
            return first_decided.get(new, NOT_YET) <= last_decided[old] and old not in earlier_ids.get(new, ())

        renames = []
        for old, new in self.succession(level).ids_today(outdated, stood_beside, earlier_ids).items():
            at = positions.get(new)
            is_automatic = at is None or requirements.items[at].id_is_generated or bool(requirements.items[at].code)
            is_unchanged = at is not None and hashes[at] == max(outdated[old])[1]
            renames.append(Rename(level, old, new, is_unchanged, is_automatic, tuple(moves[old])))
        return renames


def _place(decisions: Iterable[Decision], level_pairs: Sequence[LevelPair]) -> dict[str, LevelPair]:
    """By the name that each gives. Where a level was renamed or has several parents, by the ids and texts."""
    by_name: dict[str, list[Decision]] = defaultdict(list)
    for one in decisions:
        by_name[one.level].append(one)
    placed: dict[str, LevelPair] = {}
    for name, own in by_name.items():
        named = next((one for one in level_pairs if one.name == name), None)
        choices = [one for one in level_pairs if named is None or one.lower is named.lower]
        if len(choices) == 1:
            placed |= {one.id: choices[0] for one in own}
            continue
        fits = {choice: _fits(own, choice) for choice in choices}
        usual = Counter({choice: sum(fits[choice]) for choice in choices})
        for at, one in enumerate(own):
            placed[one.id] = max(choices, key=lambda choice: (fits[choice][at], choice is named, usual[choice]))
    return placed


def _fits(decisions: Sequence[Decision], level_pair: LevelPair) -> list[int]:
    known = [(side.positions, set(side.hashes)) for side in level_pair.sides]
    return [
        sum((one.ends[side] in ids) + (one.hashes[side] in hashes) for side, (ids, hashes) in enumerate(known))
        for one in decisions
    ]
