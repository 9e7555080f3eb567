"""One reviewer's work on a project. Others may be writing to the log, and exports may be replaced meanwhile."""

from collections.abc import Sequence
from pathlib import Path

from tracedata.decisions.changes import what_was_done
from tracedata.decisions.log import Action, Decision, Ends, last_to_undo
from tracedata.decisions.matrix import TraceMatrix, project_of, trace_matrices
from tracedata.decisions.recording import open_log
from tracedata.support.errors import UserError, describe_os_error
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import open_workspace
from tracefit.ranking import RANKER, default_ranker, rank
from tracefit.review.level_status import LevelStatus, statuses_of, version_of
from tracefit.review.queue import Queue
from tracefit.review.watch import Watch, what_changed
from tracerank.ranker.reasons import Reasons


class OutdatedError(UserError):
    """The reviewer answered without seeing a colleague's decision, or a new text."""


class Review:
    def __init__(
        self,
        workspace: Workspace,
        level: str | None,
        who: str,
        encoder: str | None = None,
        weights: Path | None = None,
        prefixes: Sequence[str] = (),
    ) -> None:
        self.who, self._level, self._ranker_options = who, level, (encoder, weights, prefixes)
        self.version = 0  # rises whenever there is something new to show
        self.news, self.is_unreadable = "", False  # of the files, since the start
        self.decisions: list[Decision] = []  # as they were last read
        self._statuses: dict[str, LevelStatus] = {}
        self._queues: dict[str, Queue] = {}
        self._open(workspace)
        self.watch = Watch(workspace)

    def read_files_again(self) -> None:
        """While they cannot be read, the earlier texts stay."""
        before, told, self.watch = self.workspace, self.news, Watch(self.workspace)
        try:
            self._open(open_workspace([before.name]))
        except (UserError, OSError) as error:
            cause = describe_os_error(error) if isinstance(error, OSError) else error
            self.news, self.is_unreadable = f"The files cannot be read, so the earlier texts are shown. {cause}", True
        else:
            if changed := what_changed(before, self.workspace):
                self.news = f"The files have changed, and were read again. In {changed}."
            elif self.is_unreadable:
                self.news = ""
            self.is_unreadable = False
            if self.workspace.files != before.files:
                self.watch = Watch(self.workspace)
        self.version += self.news != told

    def statuses(self) -> dict[str, LevelStatus]:
        """Of each level under review, by the log as it is now."""
        decisions = self.log.read()
        if not self._statuses or decisions != self.decisions:
            statuses = statuses_of(trace_matrices(self.workspace, decisions))
            self.decisions, self._statuses = decisions, {level: statuses[level] for level in self.levels}
            self.version += 1
        return self._statuses

    def queue(self, level: str) -> Queue:
        if level not in self.levels:
            raise UserError(f"'{level}' is not a level under review. Choose from {', '.join(self.levels)}.")
        status, last = self.statuses()[level], self._queues.get(level)
        if last is None or last.status is not status:
            project = project_of(self.workspace, status.matrix)
            last = last if last and last.project.texts == project.texts else None
            ranking = last.ranking if last else rank(default_ranker(*self._ranker_options), project)
            reasons = last.reasons if last else Reasons(project.texts, ranking.evidence)
            is_same = last and last.project.known.digest == project.known.digest
            probabilities = last.probabilities if last and is_same else ranking.probabilities(project.known)
            self._queues[level] = Queue(status, project, ranking, reasons, probabilities)
        return self._queues[level]

    def decide(self, level: str, action: Action, ends: Ends, rationale: str = "", seen: str | None = None) -> Decision:
        """`seen` is what `as_seen` gave when the reviewer was shown these ends."""
        queue = self.queue(level)
        matrix, pair = queue.matrix, queue.matrix.pair(*ends)
        is_lost = any(ends == (one.source, one.target) for one in queue.status.dangling)
        if not matrix.holds(ends) and not (is_lost and action in ("reject", "acknowledge")):
            raise OutdatedError("Not saved: that requirement is no longer in the files.")
        if seen is not None:
            self._check_is_current(matrix, action, ends, seen)
        score = round(queue.probability(pair), 4) if pair else None
        decision = matrix.decide(self.who, action, ends, rationale, RANKER if pair else None, score, seen)
        self.log.append([decision])
        return decision

    def undo(self) -> Decision:
        """Take back this reviewer's latest decision that still stands, and return it."""
        if not (last := last_to_undo(self.log.read(), self.who)):
            raise UserError("You have no decision to undo.")
        self.log.append([Decision(who=self.who, action="undo", level=last.level, replaces=(last.id,))])
        return last

    def whereabouts(self, decision: Decision) -> tuple[str, Ends]:
        """Its pair of levels and its ids, as they are called today."""
        ledger = self.statuses()[self.levels[0]].matrix.ledger
        return ledger.level_pair_of(decision).name, ledger.as_of_today(decision).ends

    def _open(self, workspace: Workspace) -> None:
        levels = [level_pair.name for level_pair in workspace.only(self._level)]
        self.log, _ = open_log(workspace, self.who)
        self.workspace, self.levels, self._statuses = workspace, levels, {}

    def _check_is_current(self, matrix: TraceMatrix, action: Action, ends: Ends, seen: str) -> None:
        if not seen.startswith(_versions(matrix, ends)):
            raise OutdatedError("Not saved: the text has changed since it was shown. Read it, and answer again.")
        for one in matrix.unseen(ends, seen, self.who):
            if one.action != action:
                raise OutdatedError(f"Not saved: {what_was_done(one)}, after it was shown. Look, and answer again.")


def as_seen(matrix: TraceMatrix, ends: Ends) -> str:
    """Stands for the texts of these ends, and for the decisions on them."""
    return f"{_versions(matrix, ends)} {matrix.seen(ends)}"


def _versions(matrix: TraceMatrix, ends: Ends) -> str:
    return "-".join(version_of(matrix, side, id_) for side, id_ in enumerate(ends)) + ":"
