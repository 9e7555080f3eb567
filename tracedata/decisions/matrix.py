"""Where each pair stands, once the decisions are laid over the files as they are today."""

from collections import defaultdict
from collections.abc import Container, KeysView, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tracedata.decisions import deciding, offers
from tracedata.decisions.attributes import hash_attributes, hashes_of
from tracedata.decisions.ledger import Ledger
from tracedata.decisions.log import LINKING, STATEMENTS, Decision, DecisionLog
from tracedata.decisions.log import Ends as Ends
from tracedata.decisions.wordings import NOT_YET
from tracedata.pairs import Labels, as_pairs
from tracedata.project import Project
from tracedata.workspace.levels import LevelPair, Workspace

type Pair = tuple[int, int]
# A suspect link and a reopened rejection were decided on a text that has changed since.
type LinkStatus = Literal["imported", "accepted", "suspect", "rejected", "reopened", "deferred", "disputed"]

LINKS: tuple[LinkStatus, ...] = ("imported", "accepted", "suspect")


class Entry(NamedTuple):
    """One step in the history of a pair."""

    decision: Decision
    fate: Literal["stands", "lapsed", "replaced", "undone"]


@dataclass(eq=False)
class TraceMatrix:
    """Of one pair of levels. All its decisions bear today's ids, and come the oldest first."""

    level_pair: LevelPair
    ledger: Ledger
    all_matrices: dict[LevelPair, TraceMatrix] = field(default_factory=dict, repr=False)

    @cached_property
    def records(self) -> dict[Ends, list[Decision]]:
        """Also those that were replaced or undone."""
        records: dict[Ends, list[Decision]] = {}
        for one in self.ledger.about(self.level_pair):
            records.setdefault((one.source, one.target), []).append(one)
        return records

    @cached_property
    def decisions(self) -> dict[Ends, list[Decision]]:
        """Those in force."""
        in_force = self.ledger.is_in_force
        return {ends: kept for ends, own in self.records.items() if (kept := [*filter(in_force, own)])}

    @cached_property
    def changed_ends(self) -> KeysView[Ends]:
        """The ends that have changed or gone since one of their records was made."""
        stale = (ends for ends, own in self.records.items() for one in own if not self.is_current(one))
        return dict.fromkeys(stale).keys()

    @cached_property
    def states(self) -> dict[Pair, LinkStatus]:
        states: dict[Pair, LinkStatus] = {
            pair: "imported" if reference.is_link else "rejected"
            for pair, reference in self.level_pair.imported.items()
        }
        for ends, decisions in self.decisions.items():
            if (pair := self.pair(*ends)) and (state := self._state(ends, decisions, states.get(pair))):
                states[pair] = state
        return states | dict.fromkeys(self.left_behind, "suspect")

    @cached_property
    def left_behind(self) -> dict[Pair, Decision]:
        """Links that the files still give by an id which has passed to another item, each with its old record."""
        found = {}
        for then, one in self._moved:
            pair = self.pair(*then.ends) if one.action in LINKING else None
            if pair and (link := self.level_pair.imported.get(pair)):
                named = (isinstance(end, str) for end in (link.upper, link.lower))
                is_misled = any(
                    is_named and id_ != old for is_named, id_, old in zip(named, one.ends, then.ends, strict=True)
                )
                if is_misled and link.is_link and all(other.action == "defer" for other in self.about(pair)):
                    found[pair] = then
        return found

    @cached_property
    def exempt(self) -> tuple[dict[int, Decision], dict[int, Decision]]:
        """The sources declared to need no child and the targets to need no parent, as they read today."""
        exempt: tuple[dict[int, Decision], dict[int, Decision]] = ({}, {})
        for ends, decisions in self.decisions.items():
            if None in ends and (current := [one for one in decisions if self.is_current(one)]):
                side = int(ends[0] is None)
                exempt[side][self.level_pair.sides[side].positions[str(ends[side])]] = current[-1]
        return exempt

    @cached_property
    def derived(self) -> list[int]:
        """The targets that their own file declares to need no parent."""
        return [at for at, item in enumerate(self.level_pair.sides[1].items) if item.derived]

    @cached_property
    def deferred(self) -> dict[Pair, list[Decision]]:
        """A deferral is a mark beside the status, so a link or a dispute may have one too."""
        deferred: dict[Pair, list[Decision]] = {}
        for ends, own in self.decisions.items():
            for one in own:
                if one.action == "defer" and self.is_current(one) and (pair := self.pair(*ends)):
                    deferred.setdefault(pair, []).append(one)
        return deferred

    @cached_property
    def lapses(self) -> list[Decision]:
        """The rejections, deferrals and rationales whose text has changed, and that nobody has answered since."""
        lapses = []
        for ends, own in ((ends, self.decisions.get(ends, [])) for ends in self.changed_ends):
            stale = [one for one in own if one.action not in LINKING and not self.is_current(one)]
            if stale and self.holds(ends) and not any(one.action != "import" and self.is_current(one) for one in own):
                lapses += stale
        return lapses

    @cached_property
    def lost(self) -> dict[Ends, list[Decision]]:
        """What has lost an end, until someone acknowledges that."""
        gone = ((ends, self.decisions.get(ends, [])) for ends in self.changed_ends if not self.holds(ends))
        is_acknowledged = self.ledger.is_acknowledged
        return {ends: left for ends, own in gone if (left := [one for one in own if not is_acknowledged(one)])}

    @property
    def dangling(self) -> list[Decision]:
        """The latest record of each link that has lost an end."""
        linking = ([one for one in own if one.action in LINKING] for own in self.lost.values())
        return [own[-1] for own in linking if own]

    @cached_property
    def contradictions(self) -> list[tuple[Decision, list[Pair]]]:
        """Each "no child" or "no parent" whose requirement has links all the same."""
        linked: dict[tuple[int, int], list[Pair]] = defaultdict(list)
        for pair in self.links() if any(self.exempt) else ():
            for side, at in enumerate(pair):
                if at in self.exempt[side]:
                    linked[side, at].append(pair)
        return [(self.exempt[side][at], pairs) for (side, at), pairs in sorted(linked.items())]

    @cached_property
    def offers(self) -> dict[Pair, offers.Offer]:
        return offers.offers_in(self)

    @cached_property
    def new(self) -> tuple[set[int], set[int]]:
        """The sources and targets whose id and text both came with the latest revision that brought any."""
        revisions = self.ledger.store.revisions
        came = [
            [
                min(revisions.id_came.get(id_, NOT_YET), revisions.hash_came.get(hash_, NOT_YET))
                for id_, hash_ in zip(side.ids, side.hashes, strict=True)
            ]
            for side in self.level_pair.sides
        ]
        latest = max(when for side in came for when in side)
        sources, targets = ({at for at, when in enumerate(side) if when == latest != revisions.first} for side in came)
        for side, own in enumerate((sources, targets)):  # an item that was renamed and reworded is not new
            own.difference_update(self._positions[side][id_] for id_ in self.new_ids[side].values())
        return sources, targets

    @cached_property
    def new_ids(self) -> tuple[dict[str | None, str], dict[str | None, str]]:
        """For each side, today's id of every renamed item that has a decision, by the id that it had then."""
        new_ids: tuple[dict[str | None, str], dict[str | None, str]] = ({}, {})
        for then, today in self._moved:
            for side, (old, new) in enumerate(zip(then.ends, today.ends, strict=True)):
                if old != new and new in self._positions[side]:
                    new_ids[side][old] = new
        return new_ids

    def links(self) -> list[Pair]:
        return sorted(pair for pair, state in self.states.items() if state in LINKS)

    def needing_none(self, side: int) -> set[int]:
        """The sources that need no child or the targets that need no parent, by a rationale or by their file."""
        return {*self.exempt[side], *(self.derived if side else ())}

    def gaps(self, side: int) -> list[int]:
        """The sources that lack a child, or the targets that lack a parent, in every level that could give one."""
        needs = self.ledger.workspace.needs()
        need = next((one for one in needs if one.side == side and self.level_pair in one.level_pairs), None)
        if need is None:
            return []
        matrices = [self.all_matrices[one] for one in need.level_pairs]
        settled = {at for one in matrices for at in (*one.needing_none(side), *(pair[side] for pair in one.links()))}
        return [at for at in range(len(self.level_pair.sides[side])) if at not in settled]

    def labels(self) -> Labels:
        """Whatever is in doubt is unknown again."""
        settled = sorted(pair for pair, state in self.states.items() if state in ("imported", "accepted", "rejected"))
        return Labels(as_pairs(settled), np.array([self.states[pair] != "rejected" for pair in settled], dtype=bool))

    def unrecorded(self) -> list[Pair]:
        """Links in the files whose texts are not on record, so that they cannot turn suspect."""
        imported = (pair for pair, state in self.states.items() if state == "imported")
        return sorted(pair for pair in imported if not self.recorded(pair))

    def pair(self, source: str | None, target: str | None) -> Pair | None:
        above, below = self._positions
        return (above[source], below[target]) if source in above and target in below else None

    def holds(self, ends: Ends) -> bool:
        """Whether every end that is named is in the files."""
        (source, target), (above, below) = ends, self._positions
        return (source is None or source in above) and (target is None or target in below)

    def ends(self, pair: Pair) -> tuple[str, str]:
        sources, targets = self.level_pair.sides
        return sources.ids[pair[0]], targets.ids[pair[1]]

    def hashes(self, ends: Ends) -> Ends:
        return self._hashes[0].get(ends[0]), self._hashes[1].get(ends[1])

    def attributes(self, side: int, id_: str | None) -> str | None:
        at = self._positions[side].get(id_ or "")
        return None if at is None else hash_attributes(self.level_pair.sides[side].items[at].attributes)

    def about(self, pair: Pair) -> list[Decision]:
        return self.decisions.get(self.ends(pair), [])

    def votes(self, pair: Pair) -> list[Decision]:
        """Every reviewer's acceptance or rejection of it as it reads today."""
        return [one for one in self.about(pair) if one.action in ("accept", "reject") and self.is_current(one)]

    def approvals(self, pair: Pair) -> list[Decision]:
        """Every acceptance that stands. For a suspect link, those that its change has outdated."""
        accepted = [one for one in self.about(pair) if one.action == "accept"]
        return [one for one in accepted if self.is_current(one)] or accepted

    def recorded(self, pair: Pair) -> Decision | None:
        """The record of its import, which is no approval."""
        return next((one for one in reversed(self.about(pair)) if one.action == "import"), None)

    def outdated(self, pair: Pair) -> Decision | None:
        """The decision that a suspect link, a reopened pair or a lapsed deferral goes back to."""
        stale = [one for one in self.about(pair) if not self.is_current(one)]
        wanted = ("reject",) if self.states.get(pair) == "reopened" else LINKING
        fitting = [one for one in stale if one.action in wanted]
        return self.left_behind.get(pair) or next(reversed(fitting or stale), None)

    def history(self, ends: Ends) -> list[Entry]:
        return [Entry(one, self._fate(one)) for one in self.records.get(ends, ())]

    def changed(self, decision: Decision) -> list[str]:
        """The ids of its ends that have changed or gone since."""
        return [id_ for side, id_ in enumerate(decision.ends) if id_ is not None and self.has_changed(decision, side)]

    def has_changed(self, decision: Decision, side: int) -> bool:
        id_, hash_ = decision.ends[side], decision.hashes[side]
        return id_ is not None and (
            self._hashes[side].get(id_) != hash_ or bool(self.changed_attributes(decision, side))
        )

    def changed_attributes(self, decision: Decision, side: int) -> list[str]:
        """Of those that make a link suspect."""
        if not self._watched or decision.format == 1 or decision.action not in LINKING:
            return []
        before, after = decision.attributes[side], self.attributes(side, decision.ends[side])
        return [name for name in self._watched if before != after and hashes_of(name, before) != hashes_of(name, after)]

    def is_current(self, decision: Decision) -> bool:
        if self._watched:
            return not self.changed(decision)
        sources, targets = self._hashes
        return sources.get(decision.source) == decision.source_hash and (
            targets.get(decision.target) == decision.target_hash
        )

    def seen(self, ends: Ends) -> str:
        """What `decide` and `unseen` need to know of the decisions that a reviewer has been shown."""
        return " ".join(one.id for one in self.decisions.get(ends, ()))

    def unseen(self, ends: Ends, seen: Container[str], who: str) -> list[Decision]:
        others = (one for one in self.decisions.get(ends, ()) if one.who != who and one.action != "import")
        return [one for one in others if one.id not in seen]

    decide = deciding.decide

    @cached_property
    def _moved(self) -> list[tuple[Decision, Decision]]:
        """Each record that differs today from how it was written, in both forms."""
        written = self.ledger.as_written
        return [(written[one.id], one) for own in self.records.values() for one in own if written[one.id] is not one]

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [side.positions for side in self.level_pair.sides]

    @cached_property
    def _hashes(self) -> list[dict[str | None, str]]:
        return [{id_: side.hashes[at] for id_, at in side.positions.items()} for side in self.level_pair.sides]

    @cached_property
    def _watched(self) -> list[str]:
        return self.ledger.workspace.layout.suspect_attributes

    def _fate(self, decision: Decision) -> Literal["stands", "lapsed", "replaced", "undone"]:
        if decision.id in self.ledger.undone:
            return "undone"
        if decision.id in self.ledger.replaced:
            return "replaced"
        return "lapsed" if decision.action in STATEMENTS and not self.is_current(decision) else "stands"

    def _state(self, ends: Ends, decisions: list[Decision], in_files: LinkStatus | None) -> LinkStatus | None:
        now: set[str] = set()
        before: set[str] = set()
        is_unchanged = ends not in self.changed_ends
        for one in decisions:
            (now if is_unchanged or self.is_current(one) else before).add(one.action)
        if "accept" in now:
            return "disputed" if "reject" in now else "accepted"
        if "reject" in now:
            return "rejected"
        if "reject" in before:
            return "reopened"
        if "accept" in before:
            return "suspect"
        if in_files == "imported" and "import" in before - now:
            return "suspect"
        return in_files or ("deferred" if "defer" in now else None)


def trace_matrices(
    workspace: Workspace, decisions: Sequence[Decision], follow_renames: bool = True
) -> list[TraceMatrix]:
    ledger, matrices = Ledger(workspace, decisions, follow_renames), dict[LevelPair, TraceMatrix]()
    matrices.update((level_pair, TraceMatrix(level_pair, ledger, matrices)) for level_pair in workspace.level_pairs)
    return list(matrices.values())


def read_matrices(workspace: Workspace, level: str | None = None) -> list[TraceMatrix]:
    """Of every pair of levels, or of the one with this lower level."""
    decisions = []
    if workspace.folder:
        log = DecisionLog(workspace.folder)
        decisions = log.read()
        workspace.left_out += log.torn
    return [one for one in trace_matrices(workspace, decisions) if one.level_pair in workspace.only(level)]


def project_of(workspace: Workspace, matrix: TraceMatrix) -> Project:
    level_pair, left_out = matrix.level_pair, tuple(workspace.left_out)
    name = workspace.name if len(workspace.level_pairs) == 1 else f"{workspace.name}#{level_pair.name}"
    closed = tuple(matrix.exempt[0]), tuple(dict.fromkeys([*matrix.exempt[1], *matrix.derived]))
    mentions = tuple(level_pair.mentions)
    return Project(name, *level_pair.sides, matrix.labels(), workspace.complete, left_out, closed, mentions)
