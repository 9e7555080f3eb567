"""One reviewer's view of a project. The log is read anew for each step, as others may be writing to it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tracedata.decisions.log import Action, Decision, not_undone
from tracedata.decisions.matrix import Ends, Pair, TraceMatrix, project_of, trace_matrices
from tracedata.pairs import Flags, Scores, as_pairs
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.workspace.levels import Workspace
from tracefit.matrix.initialising import open_log
from tracefit.ranking import RANKER, default_ranker, rank
from tracerank.ranker.inference import Ranking
from tracerank.ranker.reasons import Reasons

IN_DOUBT = ("suspect", "disputed")


@dataclass(frozen=True, eq=False)
class Queue:
    """One pair of levels at one moment."""

    matrix: TraceMatrix
    project: Project
    ranking: Ranking
    reasons: Reasons
    probabilities: Scores  # of each of the ranking's candidates

    @cached_property
    def is_open(self) -> Flags:
        """Whether each candidate is still to be asked about. Those in doubt are asked about first, and apart."""
        candidates = self.ranking.candidates
        handled = as_pairs([pair for pair, state in self.matrix.states.items() if state != "reopened"])
        is_open = ~self.project.is_closed(candidates.pairs)
        places = candidates.find(handled)
        is_open[places[places >= 0]] = False
        return is_open

    @cached_property
    def in_doubt(self) -> list[Pair]:
        return sorted(pair for pair, state in self.matrix.states.items() if state in IN_DOUBT)

    def probability(self, pair: Pair) -> float:
        place = self.ranking.candidates.find(as_pairs(pair))[0]
        return float(self.probabilities[place]) if place >= 0 else 0.0


class Review:
    def __init__(
        self, workspace: Workspace, level: str | None, who: str, encoder: str | None = None, weights: Path | None = None
    ) -> None:
        self.workspace, self.who, self.levels = (
            workspace,
            who,
            [level_pair.name for level_pair in workspace.only(level)],
        )
        self.log, _ = open_log(workspace, who)
        self._ranker_options = encoder, weights
        self._queues: dict[str, Queue] = {}
        self._read: tuple[list[Decision], dict[str, TraceMatrix]] | None = None

    def matrix(self, level: str) -> TraceMatrix:
        if level not in self.levels:
            raise UserError(f"'{level}' is not a level under review. Choose from {', '.join(self.levels)}.")
        decisions = self.log.read()
        if self._read is None or self._read[0] != decisions:
            self._read = decisions, {one.level_pair.name: one for one in trace_matrices(self.workspace, decisions)}
        return self._read[1][level]

    def queue(self, level: str) -> Queue:
        matrix, last = self.matrix(level), self._queues.get(level)
        if last is None or last.matrix is not matrix:
            project = project_of(self.workspace, matrix)
            ranking = last.ranking if last else rank(default_ranker(*self._ranker_options), project)
            reasons = last.reasons if last else Reasons(project.texts, ranking.evidence)
            is_same = last and last.project.known.digest == project.known.digest
            probabilities = last.probabilities if last and is_same else ranking.probabilities(project.known)
            self._queues[level] = Queue(matrix, project, ranking, reasons, probabilities)
        return self._queues[level]

    def decide(self, level: str, action: Action, ends: Ends, rationale: str = "") -> Decision:
        queue = self.queue(level)
        matrix, pair = queue.matrix, queue.matrix.pair(*ends)
        if not matrix.holds(ends) and not (action == "reject" and ends in matrix.decisions):
            raise UserError("That requirement is not in the files. Reload the page.")
        score = round(queue.probability(pair), 4) if pair else None
        decision = matrix.decide(self.who, action, ends, rationale, RANKER if pair else None, score)
        self.log.append([decision])
        return decision

    def undo(self) -> Decision:
        """Take back this reviewer's latest decision that still stands, and return it."""
        own = [one for one in not_undone(self.log.read()) if one.who == self.who and one.action != "import"]
        if not own:
            raise UserError("You have no decision to undo.")
        last = max(reversed(own), key=lambda one: one.when)
        self.log.append([Decision(who=self.who, action="undo", level=last.level, replaces=(last.id,))])
        return last
