"""What an adapter is given: a way to read text and included files, within limits and within one folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from tracedata.formats.document import Document, Unread
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Ids, ids_within
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.text import read_text

# A terminal's colour codes, control characters, and those that only steer where a line breaks.
UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0b\x0c\x0e-\x1f\xad\u200b\u2060\ufeff\ufffe\uffff]")
MAX_TEXT_BYTES = 16 * 2**20
MAX_INCLUDES, MAX_INCLUDE_DEPTH = 10_000, 20
_HIDDEN = "this text is hidden; --read-hidden would read it"
# By ending. Each module has `read_blocks(path, source)`.
ADAPTERS = {
    **dict.fromkeys((".docx", ".docm"), "word.body"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".adoc", ".asciidoc"), "asciidoc.structure"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf.passages",
    ".rst": "restructured_text",
    ".sdoc": "strictdoc",
    ".txt": "plain_text",
}


@dataclass
class Source:
    document: Document  # on which the adapter notes what it leaves out
    reading: Reading
    folder: Path  # that no include may leave
    included: set[Path] = field(default_factory=set)
    withdrawn: set[str] = field(default_factory=set)  # ids that are struck out
    substitutions: dict[str, Any] = field(default_factory=dict)  # which a file shares with those that it includes
    _chain: list[Path] = field(default_factory=list)
    _includes: int = 0

    def blocks(self, path: Path, ending: str | None = None) -> list[Block]:
        adapter = import_module(f"tracedata.formats.prose.adapters.{ADAPTERS[ending or path.suffix.casefold()]}")
        try:
            with self.within(path):
                blocks: list[Block] = adapter.read_blocks(path, self)
        except RecursionError:
            raise UserError(f"{path} is nested too deeply. Flatten it.") from None
        return blocks

    @contextmanager
    def within(self, path: Path) -> Iterator[None]:
        self._chain.append(path.resolve())
        yield
        self._chain.pop()
        if not self._chain:
            self.substitutions.clear()

    def text(self, path: Path) -> str:
        text = read_text(path, MAX_TEXT_BYTES, self.reading.encoding, self.document.assumed)
        if "\0" in text.rstrip("\0"):
            raise UserError(f"{path} is not text. Give it its true ending, or save it again.")
        return UNSEEN.sub("", text).replace("\r\n", "\n").replace("\r", "\n")

    def include(self, name: str, includer: Path, place: str, ending: str) -> list[Block]:
        """The blocks of a file that another includes, whatever its own ending."""
        path = self.locate(name, includer, place)
        return self.blocks(path, ending) if path else []

    def locate(self, name: str, includer: Path, place: str) -> Path | None:
        """None, and a finding, if the file may not be read."""
        path = includer.parent / name
        self._includes += 1
        if self._includes > MAX_INCLUDES or len(self._chain) > MAX_INCLUDE_DEPTH:
            raise UserError(
                f"{place}: includes are past the limit of {MAX_INCLUDES} files or {MAX_INCLUDE_DEPTH} levels. "
                "Join some of them."
            )
        if "://" in name or not Path(os.path.realpath(path)).is_relative_to(self.folder.resolve()):
            reason = f"it includes a file outside {self.folder}/, which is not read; give a folder that holds both"
        elif not os.path.isfile(path):  # noqa: PTH113 (Path raises if the name is too long)
            reason = "it includes a file that is missing"
        elif path.resolve() in self._chain:
            raise UserError(f"{place}: '{name}' includes itself. Remove the include.")
        else:
            self.included.add(path.resolve())
            return path
        self.document.unread.append(Unread(place, reason, name))
        return None

    def leave_out_struck(self, place: str, text: str) -> None:
        self.document.skipped.append(f"{place}: is struck through or deleted: {' '.join(text.split())[:60]}")

    def leave_out_hidden(self, place: str, text: str, reason: str = _HIDDEN) -> None:
        if wording.force(text) or ids_within(text):
            self.document.unread.append(Unread(place, reason, text))
        elif text.strip():
            self.document.skipped.append(f"{place}: is hidden: {' '.join(text.split())[:60]}")

    def is_withdrawn(self, whole: str, live: str) -> bool:
        """Whether a tag was struck out with no other in its place. What follows must not join the requirement above."""
        tag = Ids(self.reading.id_pattern).leading(whole.strip())
        if tag and not self.is_tagged(live):
            self.withdrawn.add(tag.id)
            return True
        return False

    def only_tags(self, text: str) -> bool:
        """Whether it has an id or a list of parents, and no wording."""
        tag = Ids(self.reading.id_pattern).leading(text := text.strip())
        rest, found = labels.split_labels(tag.rest if tag else text)
        return not rest.strip() and bool(tag or found)

    def is_tagged(self, text: str) -> bool:
        return bool(Ids(self.reading.id_pattern).leading(text))
