"""Confirming that an item is gone for good."""

from collections.abc import Sequence

from tracedata.decisions.log import Decision
from tracedata.decisions.matrix import trace_matrices
from tracedata.decisions.recording import log_of
from tracedata.support.errors import UserError
from tracedata.workspace.levels import Workspace


def acknowledge_gone(workspace: Workspace, level: str | None, ids: Sequence[str], who: str, rationale: str) -> int:
    """Without ids, of all that is lost. An id that looks renamed is acknowledged only by name, which declines that."""
    log, wanted = log_of(workspace), set(ids)
    records, matched = log.read(), set[str]()
    new: dict[frozenset[str], Decision] = {}
    for follow_renames in (True, False) if ids else (True,):
        matrices = trace_matrices(workspace, records, follow_renames)
        for matrix in (one for one in matrices if one.level_pair in workspace.only(level)):
            for ends, lost in matrix.lost.items():
                sides = zip(ends, matrix.level_pair.sides, strict=True)
                gone = {id_ for id_, side in sides if id_ is not None and id_ not in side.positions}
                if not ids or gone & wanted:
                    matched |= gone
                    decision = matrix.decide(who, "acknowledge", ends, rationale)
                    new.setdefault(frozenset(one.id for one in lost), decision)
    if unknown := [id_ for id_ in ids if id_ not in matched]:
        link = next((one for one in workspace.dangling if unknown[0] in (one.source, one.target)), None)
        if link:
            raise UserError(f"{link.place} still names '{unknown[0]}'. Correct the link there, or reject it in review.")
        raise UserError(f"No link or decision has lost '{unknown[0]}'. Give an id that `tracefit check` lists as gone.")
    log.append(list(new.values()))
    return len(new)
