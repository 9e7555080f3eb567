"""Where each pair stands, once the decisions are laid over the files as they are today."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from tracedata.decisions.log import Action, Decision, DecisionLog, in_force
from tracedata.pairs import Labels, as_pairs
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.workspace.levels import LevelPair, Workspace

Pair: TypeAlias = tuple[int, int]
Ends: TypeAlias = tuple[str | None, str | None]
# A suspect link and a reopened rejection were decided on a text that has changed since.
LinkStatus: TypeAlias = Literal["imported", "accepted", "suspect", "rejected", "reopened", "deferred", "disputed"]

LINKS: tuple[LinkStatus, ...] = ("imported", "accepted", "suspect")


@dataclass
class TraceMatrix:
    """Of one pair of levels."""

    level_pair: LevelPair
    decisions: dict[Ends, list[Decision]] = field(default_factory=dict)  # those in force

    @cached_property
    def states(self) -> dict[Pair, LinkStatus]:
        states: dict[Pair, LinkStatus] = {
            pair: "imported" if reference.is_link else "rejected"
            for pair, reference in self.level_pair.imported.items()
        }
        for (source, target), decisions in self.decisions.items():
            pair = self.pair(source, target)
            if pair and (state := self._state(decisions, states.get(pair))):
                states[pair] = state
        return states

    @cached_property
    def exempt(self) -> tuple[dict[int, Decision], dict[int, Decision]]:
        """The sources declared to need no child and the targets to need no parent, as they read today."""
        exempt: tuple[dict[int, Decision], dict[int, Decision]] = ({}, {})
        for ends, decisions in self.decisions.items():
            if None in ends and (current := [one for one in decisions if self.is_current(one)]):
                side = int(ends[0] is None)
                exempt[side][self.level_pair.sides[side].positions[str(ends[side])]] = current[-1]
        return exempt

    @property
    def dangling(self) -> list[Decision]:
        """Accepted links that have lost an end."""
        lost = (ones for ends, ones in self.decisions.items() if None not in ends and not self.pair(*ends))
        return [accepted[-1] for ones in lost if (accepted := [one for one in ones if one.action == "accept"])]

    def links(self) -> list[Pair]:
        return sorted(pair for pair, state in self.states.items() if state in LINKS)

    def labels(self) -> Labels:
        """Whatever is in doubt is unknown again."""
        settled = sorted(pair for pair, state in self.states.items() if state in ("imported", "accepted", "rejected"))
        return Labels(as_pairs(settled), np.array([self.states[pair] != "rejected" for pair in settled], dtype=bool))

    def pair(self, source: str | None, target: str | None) -> Pair | None:
        above, below = (side.positions for side in self.level_pair.sides)
        return (above[source], below[target]) if source in above and target in below else None

    def holds(self, ends: Ends) -> bool:
        """Whether every end that is named is in the files."""
        return all(id_ is None or id_ in side.positions for id_, side in zip(ends, self.level_pair.sides, strict=True))

    def ends(self, pair: Pair) -> tuple[str, str]:
        return self.level_pair.sides[0].ids[pair[0]], self.level_pair.sides[1].ids[pair[1]]

    def about(self, pair: Pair) -> list[Decision]:
        return self.decisions.get(self.ends(pair), [])

    def changed(self, decision: Decision) -> list[str]:
        """The ids of its ends that have changed or gone since."""
        then = (decision.source, decision.source_hash), (decision.target, decision.target_hash)
        return [id_ for side, (id_, hash_) in enumerate(then) if id_ is not None and self._hash(side, id_) != hash_]

    def is_current(self, decision: Decision) -> bool:
        return not self.changed(decision)

    def decide(
        self,
        who: str,
        action: Action,
        ends: Ends,
        rationale: str = "",
        method: str | None = None,
        score: float | None = None,
    ) -> Decision:
        """A new decision. It overrules another person's only where the two are already known to disagree."""
        if action in ("no-parent", "no-child") and not rationale.strip():
            raise UserError(f"'{action}' needs a rationale. Say why there is none.")
        earlier, pair = self.decisions.get(ends, []), self.pair(*ends)
        settles = pair is not None and self.states.get(pair) == "disputed"
        replaced = [
            one.id
            for one in earlier
            if one.action == "defer"
            or (one.who == who and one.action != "import" and self.is_current(one))
            or (action != "defer" and (settles or one.action == "import" or self.changed(one)))
        ]
        values = {
            "who": who,
            "action": action,
            "level": self.level_pair.name,
            "source": ends[0],
            "target": ends[1],
            "source_hash": self._hash(0, ends[0]),
            "target_hash": self._hash(1, ends[1]),
            "method": method,
            "score": score,
            "rationale": rationale.strip() or None,
            "replaces": replaced or None,
        }
        return Decision.checked(values, "The decision")

    def unrecorded(self) -> list[Pair]:
        """Links in the files whose texts are not on record, so that they cannot turn suspect."""
        imported = (pair for pair, state in sorted(self.states.items()) if state == "imported")
        return [pair for pair in imported if not self.approval(pair)]

    def approval(self, pair: Pair) -> Decision | None:
        """The latest acceptance or record of import."""
        return next((one for one in reversed(self.about(pair)) if one.action in ("accept", "import")), None)

    def _hash(self, side: int, id_: str | None) -> str | None:
        level = self.level_pair.sides[side]
        return level.hashes[level.positions[id_]] if id_ in level.positions else None

    def _state(self, decisions: list[Decision], in_files: LinkStatus | None) -> LinkStatus | None:
        now = {one.action for one in decisions if self.is_current(one)}
        before = {one.action for one in decisions} - now
        if {"accept", "reject"} <= now:
            return "disputed"
        if now & {"accept", "reject"}:
            return "accepted" if "accept" in now else "rejected"
        if in_files == "imported" and "import" in now:
            return "imported"
        if "reject" in before:
            return "reopened"
        if "accept" in before or (in_files == "imported" and "import" in before):
            return "suspect"
        return in_files or ("deferred" if "defer" in now else None)


def trace_matrices(workspace: Workspace, decisions: Sequence[Decision]) -> list[TraceMatrix]:
    by_name = {level_pair.name: TraceMatrix(level_pair) for level_pair in workspace.level_pairs}

    def fit(matrix: TraceMatrix, one: Decision) -> int:
        ends = zip((one.source, one.target), matrix.level_pair.sides, strict=True)
        return sum(id_ in side.positions for id_, side in ends)

    for one in in_force(decisions):
        # A level may have been renamed.
        matrix = by_name.get(one.level) or max(by_name.values(), key=lambda matrix: fit(matrix, one))
        matrix.decisions.setdefault((one.source, one.target), []).append(one)
    return list(by_name.values())


def read_matrices(workspace: Workspace, level: str | None = None) -> list[TraceMatrix]:
    """Of every pair of levels, or of the one with this lower level."""
    decisions = []
    if workspace.folder:
        log = DecisionLog(workspace.folder)
        decisions = log.read()
        workspace.left_out += log.torn
    return [one for one in trace_matrices(workspace, decisions) if one.level_pair in workspace.only(level)]


def project_of(workspace: Workspace, matrix: TraceMatrix) -> Project:
    name = workspace.name if len(workspace.level_pairs) == 1 else f"{workspace.name}#{matrix.level_pair.name}"
    closed = tuple(matrix.exempt[0]), tuple(matrix.exempt[1])
    return Project(name, *matrix.level_pair.sides, matrix.labels(), workspace.complete, (*workspace.left_out,), closed)
