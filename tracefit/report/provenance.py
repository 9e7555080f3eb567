"""Which files a report was made from, and where git has them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracedata.decisions.git import git
from tracedata.decisions.log import LOG_FILE
from tracedata.workspace.layout import LAYOUT_FILE, absolute
from tracedata.workspace.levels import Workspace


class Input(NamedTuple):
    name: str
    sha256: str
    revision: str  # as the document itself states it
    commit: str  # the last that changed it, with its day; empty if git does not keep it
    is_changed: bool  # since that commit
    is_document: bool  # unlike the project's own files and test results

    @property
    def in_git(self) -> str:
        return f"{self.commit}{', and changed since' * self.is_changed}" if self.commit else "not in git"


def inputs_of(workspace: Workspace, others: Sequence[Path]) -> list[Input]:
    folder = workspace.folder or Path()
    own = [folder / name for name in (LAYOUT_FILE, LOG_FILE) if workspace.folder and (folder / name).exists()]
    return [_input(path, workspace, folder) for path in dict.fromkeys([*workspace.files, *own, *others])]


def commit_of(workspace: Workspace, inputs: Sequence[Input]) -> str:
    """Of the project's folder, with each input that this commit does not hold as it was read."""
    if not (commit := _git(workspace.folder or workspace.files[0].parent, "rev-parse", "--verify", "HEAD")):
        return "None: the project is in no git repository, or has no commit yet"
    differing = ", ".join(one.name for one in inputs if one.is_changed or not one.commit)
    return commit + f" (not committed as read: {differing})" * bool(differing)


def _input(path: Path, workspace: Workspace, folder: Path) -> Input:
    whole, real = absolute(path), path.resolve()
    # A report is handed on, so it tells no more of the machine's folders than it must.
    name = whole.relative_to(absolute(folder)).as_posix() if whole.is_relative_to(absolute(folder)) else whole.name
    is_document = path in workspace.files
    if path.is_dir():
        files = workspace.files_within(path) if is_document else sorted(path.rglob("*.xml"))
        lines = (f"{_sha256(one)}  {one.relative_to(path).as_posix()}\n" for one in files)
        sha256, near, spec = hashlib.sha256("".join(lines).encode()).hexdigest(), real, "."
        is_changed = _has_changed_among(real, {one.relative_to(path).as_posix() for one in files})
    else:
        sha256, near, spec = _sha256(path), real.parent, real.name
        is_changed = bool(_git(near, "diff", "--name-only", "--no-ext-diff", "HEAD", "--", spec))
    commit = _git(near, "log", "-1", "--no-show-signature", "--abbrev=12", "--format=%h of %cs", "--", spec)
    return Input(name, sha256, workspace.revisions.get(path, ""), commit, is_changed, is_document)


def _has_changed_among(folder: Path, read: set[str]) -> bool:
    """Whether a file that was read is new or edited, or any is deleted. The report itself may lie in the folder."""
    difference = "diff", "-z", "--name-only", "--relative", "--no-ext-diff", "HEAD"
    changed = set(filter(None, _git(folder, *difference, "--", ".").split("\0")))
    tracked = set(_git(folder, "ls-files", "-z", "--recurse-submodules").split("\0"))
    return bool(read - tracked) or any(name in read or not (folder / name).is_file() for name in changed)


def _git(folder: Path, *arguments: str) -> str:
    options = "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"
    return (git(folder, *options, *arguments) or b"").decode(errors="replace").strip()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
