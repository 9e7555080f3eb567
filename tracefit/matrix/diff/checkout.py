"""Files as a git revision has them, copied to another folder. The repository is left as it is."""

import os
from collections.abc import Sequence
from pathlib import Path

from tracedata.decisions.git import git, repository_of
from tracedata.support.errors import UserError
from tracedata.workspace.layout import absolute

_MOST_LINKS = 8  # symbolic links in a row


class Checkout:
    def __init__(self, revision: str, near: Path, scratch: Path) -> None:
        top = repository_of(near) if near.is_dir() else None
        tree = top and git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
        if not (top and tree):
            raise UserError(f"'{revision}' is no file, folder or git revision. Check the name.")
        self.revision, self.root = revision, scratch / "files"
        self._top, self._tree, self._index = top, tree.decode().strip(), scratch / "index"
        self.root.mkdir(parents=True)

    def place_of(self, path: Path) -> Path:
        """Where the copy of a path in the working tree goes."""
        whole = absolute(path)
        whole = whole if whole.is_relative_to(self._top) else whole.parent.resolve() / whole.name
        if not whole.is_relative_to(self._top):
            raise UserError(f"{path} is outside the git repository. Compare two copies of it: `tracefit diff OLD NEW`.")
        return self.root / whole.relative_to(self._top)

    def fetch(self, copy: Path) -> bool:
        """Whether the revision has it. Links are followed while they stay in the repository."""
        copy = Path(os.path.normpath(copy))
        for _ in range(_MOST_LINKS):
            if not copy.is_relative_to(self.root):
                return False
            link = next((one for one in (*reversed(copy.parents), copy) if self._restores_a_link(one, copy)), None)
            if link is None:
                return copy.exists()
            copy = Path(os.path.normpath(link.parent / link.readlink() / copy.relative_to(link)))
        return False

    def require(self, copies: Sequence[Path]) -> None:
        for copy in copies:
            if not self.fetch(copy):
                raise UserError(
                    f"{os.path.relpath(copy, self.root)} is not in the git revision '{self.revision}'. "
                    "Compare two copies of it: `tracefit diff OLD NEW`."
                )

    def _restores_a_link(self, step: Path, wanted: Path) -> bool:
        if not step.is_relative_to(self.root):
            return False
        name = step.relative_to(self.root).as_posix()
        if step == wanted or self._git("ls-tree", self._tree, "--", name).startswith(b"120000"):
            self._git(f"--work-tree={self.root}", "restore", f"--source={self._tree}", "--", name)
        return step.is_symlink()

    def _git(self, *arguments: str) -> bytes:
        options = "--literal-pathspecs", "-c", f"core.hooksPath={self._index}.none"
        return git(self._top, *options, *arguments, index=self._index) or b""
