"""Saving a project's choices, and the state of the links that came with it."""

from pathlib import Path

from tracedata.decisions.log import LOG_FILE, DecisionLog
from tracedata.decisions.matrix import trace_matrices
from tracedata.support.errors import UserError
from tracedata.support.storage import write_atomically
from tracedata.workspace.layout import LAYOUT_FILE
from tracedata.workspace.levels import Workspace

_UNION_MERGE = f"{LOG_FILE} merge=union".encode()


def save_layout(workspace: Workspace, folder: Path, replace: bool) -> None:
    if (folder / LAYOUT_FILE).exists() and not replace:
        raise UserError(f"{folder / LAYOUT_FILE} exists. Edit it, or pass --force, which keeps the decisions.")
    write_atomically(folder / LAYOUT_FILE, workspace.layout.to_toml(folder))


def open_log(workspace: Workspace, who: str) -> tuple[DecisionLog, int]:
    """The log, made ready for git and with every imported link recorded; and how many were new."""
    if workspace.folder is None:
        raise UserError(f"Decisions are kept beside a {LAYOUT_FILE}. Make one with `tracefit init`.")
    attributes = workspace.folder / ".gitattributes"
    content = attributes.read_bytes() if attributes.exists() else b""
    if _UNION_MERGE not in content:
        write_atomically(attributes, content + b"\n" * (content[-1:] not in (b"", b"\n")) + _UNION_MERGE + b"\n")
    log = DecisionLog(workspace.folder)
    imports = [
        matrix.decide(who, "import", matrix.ends(pair))
        for matrix in trace_matrices(workspace, log.read())
        for pair in matrix.unrecorded()
    ]
    log.append(imports)
    return log, len(imports)
