"""Putting the files on record as they are today, so that later changes to them show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from tracedata.decisions import git
from tracedata.decisions.journal import LOCK_FILE, now
from tracedata.decisions.ledger import Ledger, Rename
from tracedata.decisions.log import LINKING, LOG_FILE, Decision, DecisionLog
from tracedata.decisions.matrix import TraceMatrix, trace_matrices
from tracedata.decisions.wordings import WORDINGS_FILE, Wording, wording_of
from tracedata.support.errors import UserError
from tracedata.support.plural import counted
from tracedata.workspace.layout import LAYOUT_FILE
from tracedata.workspace.levels import LevelPair, Workspace


class Recorded(NamedTuple):
    imports: int
    renames: int
    pending_renames: int

    def __str__(self) -> str:
        said = [f"{counted(self.imports, 'imported link')} recorded."]
        if self.renames:
            said.append(f"{counted(self.renames, 'renamed id')} recorded.")
        if self.pending_renames:
            said.append(
                f"{counted(self.pending_renames, 'id looks', 'ids look')} renamed: `tracefit check` lists them, "
                "and `tracefit init --accept-renames` records them."
            )
        return " ".join(said)


def open_log(workspace: Workspace, who: str, accept_renames: bool = False) -> tuple[DecisionLog, Recorded]:
    """The log, with every imported link and today's wording on record."""
    log = log_of(workspace)
    matrices = trace_matrices(workspace, log.read())
    ledger = matrices[0].ledger
    renames = [one for one in ledger.renames if accept_renames or one.is_automatic]
    imports = [one.decide(who, "import", one.ends(pair)) for one in matrices for pair in one.unrecorded()]
    others = [*_rename_records(ledger, renames, who), *_watch_records(matrices, who), *_returns(matrices, who)]
    log.store = ledger.store
    log.store.keep(_wordings(matrices))
    log.append([*others, *imports])
    log.store.note_revision(level.requirements for level in workspace.levels)
    return log, Recorded(len(imports), len(renames), len(ledger.renames) - len(renames))


def log_of(workspace: Workspace) -> DecisionLog:
    """Made ready for git, before anything is written to it."""
    if workspace.folder is None:
        raise UserError(f"Decisions are kept beside a {LAYOUT_FILE}. Make one with `tracefit init`.")
    git.merge_by_lines(workspace.folder, [LOG_FILE, WORDINGS_FILE])
    git.ignore(workspace.folder, LOCK_FILE)
    exports = dict.fromkeys(path for level in workspace.levels for path in level.files)
    git.ignore_like(workspace.folder, WORDINGS_FILE, list(exports))
    return DecisionLog(workspace.folder)


def unwatched(matrix: TraceMatrix) -> list[Decision]:
    """The links whose records hold no attributes, although tracefit.toml names some."""
    if not matrix.ledger.workspace.layout.suspect_attributes:
        return []
    held = (one for ends, own in matrix.decisions.items() if matrix.holds(ends) for one in own)
    return [one for one in held if one.format == 1 and one.action in LINKING]


def _wordings(matrices: Sequence[TraceMatrix]) -> Iterator[Wording]:
    """Of every item that has a decision. This also fills in what older decisions saw, where that still stands."""
    for matrix in matrices:
        for side, level in enumerate(matrix.level_pair.sides):
            decided = {level.positions.get(ends[side] or "") for ends in matrix.decisions}
            yield from (wording_of(level, at) for at in range(len(level)) if at in decided)


def _rename_records(ledger: Ledger, renames: Sequence[Rename], who: str) -> Iterator[Decision]:
    # The latest rename counts, so it must be the latest even if a colleague's clock is ahead.
    times = [one.when for one in ledger.as_written.values() if one.action == "rename" and one.when >= now()]
    when = (datetime.fromisoformat(max(times)) + timedelta(seconds=1)).isoformat() if times else now()
    for rename in renames:
        grouped: dict[tuple[LevelPair, int], list[str]] = defaultdict(list)
        for level_pair, side, id_ in rename.moves:
            grouped[level_pair, side].append(id_)
        for (level_pair, side), ids in grouped.items():
            source, target = (None, rename.new) if side else (rename.new, None)
            yield Decision(
                when=when,
                who=who,
                action="rename",
                level=level_pair.name,
                source=source,
                target=target,
                was=rename.old,
                concerns=tuple(ids),
            )


def _watch_records(matrices: Sequence[TraceMatrix], who: str) -> Iterator[Decision]:
    for matrix in matrices:
        for one in unwatched(matrix):
            yield matrix.decide(who, "watch", one.ends).model_copy(update={"concerns": (one.id,)})


def _returns(matrices: Sequence[TraceMatrix], who: str) -> Iterator[Decision]:
    """Undo the acknowledgement of an item that is back, so that losing it again is a finding again."""
    for matrix in matrices:
        for one in (one for own in matrix.records.values() for one in own if one.action == "acknowledge"):
            if matrix.holds(one.ends) and one.id not in matrix.ledger.undone:
                yield Decision(who=who, action="undo", level=one.level, replaces=(one.id,))
