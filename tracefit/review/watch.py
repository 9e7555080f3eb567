"""Noticing that a project's files were replaced while it is under review."""

import os
from collections.abc import Iterator
from pathlib import Path

from tracedata.workspace.levels import Workspace

_OWN_SUFFIX = ".jsonl"  # the decisions may lie inside a folder that is read


class Watch:
    def __init__(self, workspace: Workspace) -> None:
        paths = [*workspace.files, *filter(Path.is_file, [Path(workspace.name)])]
        self._stamps = {path: _stamp_all(path) for path in paths}
        self.has_changed = False

    def look(self, into_folders: bool = False) -> None:
        """A folder costs a walk, which is too slow for every answer."""
        watched = (path for path in self._stamps if into_folders or not path.is_dir())
        if any(_stamp_all(path) != self._stamps[path] for path in watched):
            self.has_changed = True


def _stamp_all(path: Path) -> int:
    return hash(frozenset(map(_stamp, _files_in(path)))) if path.is_dir() else _stamp(str(path))


def _files_in(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}/{name}" for name in names if not name.startswith(".") and not name.endswith(_OWN_SUFFIX))


def _stamp(path: str) -> int:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return 0
    return hash((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def what_changed(before: Workspace, after: Workspace) -> str:
    """Such as 'software: 2 added, 1 changed'. Empty if no text and no link differs."""
    earlier = {level.name: level.requirements for level in before.levels}
    told = []
    for level in after.levels:
        old, new = (
            dict(zip(one.ids, one.hashes, strict=True)) if one else {}
            for one in (earlier.get(level.name), level.requirements)
        )
        counts = {
            "added": len(new.keys() - old.keys()),
            "removed": len(old.keys() - new.keys()),
            "changed": sum(old.get(id_, hash_) != hash_ for id_, hash_ in new.items()),
        }
        if any(counts.values()):
            told.append(f"{level.name}: " + ", ".join(f"{count} {kind}" for kind, count in counts.items() if count))
    links = [sum(len(level_pair.imported) for level_pair in one.level_pairs) for one in (before, after)]
    return "; ".join(told + [f"{links[1]} links in the files, where there were {links[0]}"] * (links[0] != links[1]))
