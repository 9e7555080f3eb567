"""A scanned file as items, with its markers as links."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

from tracedata.formats.code import wording
from tracedata.formats.code.known_ids import KnownIds
from tracedata.formats.code.markers import ID_LIKE
from tracedata.formats.code.scanning import Mention, Scan, Unit
from tracedata.formats.document import Code, Item, Reference
from tracedata.pairs import Outline, Passage

_KINDS = {"comment": "an id in a comment", "decorator": "an id in a decorator", "name": "an id in a test's name"}


class CodeFile:
    """Its `items`, by unit, stand before any id is known. `link` then adds to them what that changes."""

    def __init__(self, folder: Path, path: str, shown: str, text: str, scan: Scan, by_file: bool) -> None:
        self.path, self.shown, self.scan = path, shown, scan
        self._folder, self._text, self._by_file = folder, text, by_file
        self._passages = [
            Passage(one.words, one.comment_prose, one.identifiers, one.strings.replace("\n", ", "))
            for one in scan.units
        ]
        self._marked = {one.unit for one in scan.mentions if one.kind == "marker"}
        self._functions = [at for at, unit in enumerate(scan.units) if unit.kind == "function"]
        self.items = self._items()

    def link(self, known: KnownIds) -> list[Reference]:
        mentions = (one for one in self.scan.mentions_with(known.sign) if one.kind != "exclusion")
        if not (links := [(id_, one) for one in mentions for id_ in known.named_by(one)]):
            return []
        holders, cleaning = {one.unit for _, one in links}, _Cleaning(known, [id_ for id_, _ in links])
        # The text of a type or a declaration is also its file's.
        outer = {self._file_of(at) for at in holders if self.scan.units[at].kind != "function"}
        cleaned = {at: cleaning.passage(self.scan.units[at]) for at in holders | outer}
        if not holders <= self._marked | self.items.keys() or any(self._passages[at] != cleaned[at] for at in cleaned):
            self._passages = [cleaned.get(at, passage) for at, passage in enumerate(self._passages)]
            self._marked |= holders
            self.items = self._items()
        found: dict[tuple[str, Item, int], Reference] = {}
        for id_, one in links:
            item = self.items[self._file_of(one.unit) if self._by_file else one.unit]
            found.setdefault((id_, item, one.line), Reference(id_, item, f"{self.shown} line {one.line}", _kind(one)))
        return list(found.values())

    def _items(self) -> dict[int, Item]:
        """Among functions, a type, a declaration or the file itself is an item only if it has a marker."""
        units, passages = self.scan.units, self._passages
        if not (self._marked or self.scan.language):
            return {}
        files = [at for at, unit in enumerate(units[:2]) if unit.kind == "file"]
        chosen = {*files} if self._by_file else {*self._functions, *self._marked}
        if self.scan.error_line and not self._functions:
            chosen.update(files)
        lines, items = self._text.split("\n") if chosen else [], {}
        path = "/".join(map(wording.split_name, (self.path.rpartition(".")[0] or self.path).split("/")))
        for at in sorted(chosen):
            unit = units[at]
            parts: tuple[Passage, ...] = () if unit.kind == "file" else (passages[at],)
            if unit.kind != "function":
                parts += tuple(passages[one] for one in self._functions_in(at))
            outline = Outline(path, unit.is_test, unit.kind == "file", passages[self._file_of(at)], parts)
            items[at] = self._item(unit, outline, lines)
        for at, reason in ((one.unit, one.text) for one in self.scan.mentions if one.kind == "exclusion"):
            for one in [at] if units[at].kind == "function" else [at, *self._functions_in(at)]:
                if one in items:
                    items[one].derived, items[one].notes = True, reason
        return items

    def _file_of(self, at: int) -> int:
        """A file that holds both code and tests is two units, and the tests come second."""
        units = self.scan.units
        return int(units[at].is_test and len(units) > 1 and units[1].kind == "file")

    def _functions_in(self, outer: int) -> list[int]:
        units, holder = self.scan.units, self.scan.units[outer]
        if holder.kind == "file":
            return [at for at in self._functions if self._file_of(at) == outer and units[at].is_test == holder.is_test]
        first, last = (
            bisect_left(self._functions, line, key=lambda at: units[at].head_line)
            for line in (holder.first_line, holder.last_line + 1)
        )
        return [at for at in self._functions[first:last] if units[at].last_line <= holder.last_line]

    def _item(self, unit: Unit, outline: Outline, lines: Sequence[str]) -> Item:
        source = "\n".join(lines[unit.first_line - 1 : unit.last_line])
        facts = self.scan.language, unit.is_test, unit.fingerprint, self._folder, tuple(unit.cases), outline
        kind = "tests" if unit.is_test else "code"
        return Item(
            id=f"{self.path}::{unit.name}" if unit.name else self.path,
            text=outline.passage.prose or self.path,
            place=f"{self.shown} line {unit.head_line}",
            type=kind,
            part=kind,
            section=self.path,
            keys=(f"{self.path}::{unit.signature}",) if unit.kind == "function" and "(" not in unit.name else (),
            id_is_local=True,
            attributes={"display name": unit.display_name} if unit.display_name else {},
            code=Code(self.path, unit.first_line, source, *facts),
        )


def _kind(mention: Mention) -> str:
    return mention.style or _KINDS.get(mention.kind, "a marker")


class _Cleaning:
    """Takes the ids that a file names, and the text that it quotes of those requirements, out of a unit's prose."""

    def __init__(self, known: KnownIds, ids: Sequence[str]) -> None:
        self._known, self._quoted = known, set[tuple[str, str]]()
        for item in filter(None, map(known.item, set(ids))):
            self._quoted |= wording.word_pairs(f"{item.title} {item.text}")
        spelt = sorted({words for id_ in ids if " " in (words := wording.split_name(id_))}, key=len, reverse=True)
        self._spelt = spelt

    def passage(self, unit: Unit) -> Passage:
        comments = wording.without_markers(unit.comments, list(self._ids_in(unit.comments)))
        comments = wording.comment_prose(wording.without_quotes(comments, self._quoted))
        strings = ", ".join(line for line in unit.strings.split("\n") if not any(self._ids_in(line)))
        return Passage(
            self._without_spelt_ids(unit.words), comments, self._without_spelt_ids(unit.identifiers), strings
        )

    def _ids_in(self, text: str) -> Iterator[tuple[int, int]]:
        words = ID_LIKE.finditer(text) if self._known.sign.search(text) else ()
        return (found.span() for found in words if self._known.in_word(found[0]))

    def _without_spelt_ids(self, words: str) -> str:
        for id_ in self._spelt:
            if id_ in words:
                words = " ".join(re.sub(rf"\b{id_}\b", "", words).split())
        return words
