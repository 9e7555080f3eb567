"""Making a project's own files fit for git: merged line by line, and kept out of it where the exports are."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tracedata.support.errors import say
from tracedata.support.storage import write_atomically


def git(folder: Path, *arguments: str | Path, index: Path | None = None) -> bytes | None:
    """What it prints, or None if it fails or is not installed. `index` stands in for the repository's own."""
    environment = {**os.environ, "GIT_INDEX_FILE": str(index)} if index else None
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, check=False)
    except OSError:
        return None
    return None if done.returncode else done.stdout


def repository_of(folder: Path) -> Path | None:
    top = git(folder, "rev-parse", "--show-toplevel")
    return Path(top.decode(errors="surrogateescape").rstrip("\r\n")).resolve() if top else None


def merge_by_lines(folder: Path, names: Sequence[str]) -> None:
    for name in names:
        _add_line(folder / ".gitattributes", f"{name} merge=union")


def ignore(folder: Path, name: str) -> None:
    if repository_of(folder):
        _add_line(folder / ".gitignore", f"/{name}")


def ignore_like(folder: Path, name: str, exports: Sequence[Path]) -> None:
    """Have git ignore a file that quotes the exports, if any of them is ignored or lies outside the repository."""
    if not (kept_out := _first_kept_out(folder.resolve(), exports)):
        return
    if _add_line(folder / ".gitignore", f"/{name}"):
        say(f"{name} quotes {kept_out}, which git does not keep, so .gitignore now names it.")
    if git(folder, "ls-files", "--", name):
        say(f"git still tracks {name}, which quotes {kept_out}. Run `git rm --cached {name}`.")


def _first_kept_out(folder: Path, exports: Sequence[Path]) -> Path | None:
    if top := repository_of(folder):
        return next((path for path in exports if _is_kept_out(top, path)), None)
    if not (folder / ".gitignore").exists():
        return next((path for path in exports if not path.resolve().is_relative_to(folder)), None)
    with tempfile.TemporaryDirectory() as empty:  # the folder may yet become a repository
        git(folder, "init", "--bare", empty)
        options = f"--git-dir={empty}", f"--work-tree={folder}"
        return next((path for path in exports if _is_kept_out(folder, path, *options)), None)


def _is_kept_out(top: Path, path: Path, *options: str) -> bool:
    real = path.resolve()
    return not real.is_relative_to(top) or git(top, *options, "check-ignore", "-q", "--", real) is not None


def _add_line(path: Path, line: str) -> bool:
    """Unless the file has it, or its user has negated it."""
    content = path.read_bytes() if path.exists() else b""
    if is_new := not {line.encode(), b"!" + line.encode()} & {one.strip() for one in content.splitlines()}:
        write_atomically(path, content + b"\n" * (content[-1:] not in (b"", b"\n")) + line.encode() + b"\n")
    return is_new
