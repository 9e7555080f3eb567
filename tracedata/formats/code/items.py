"""A scanned file as items, with its markers as links."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tracedata.formats.code import wording
from tracedata.formats.code.known_ids import KnownIds
from tracedata.formats.code.markers import ID_LIKE
from tracedata.formats.code.scanning import Mention, Scan, Unit
from tracedata.formats.document import Code, Item, Reference
from tracedata.pairs import Outline, Passage

Link = tuple[str, Mention]  # a requirement's id, and what names it

_KINDS = {"comment": "an id in a comment", "decorator": "an id in a decorator", "name": "an id in a test's name"}


@dataclass(frozen=True)
class CodeFile:
    folder: Path
    path: str
    text: str
    scan: Scan

    def links(self, known: KnownIds) -> list[Link]:
        return [(id_, one) for one in self.scan.mentions if one.kind != "exclusion" for id_ in known.named_by(one)]

    def references(self, links: Sequence[Link], items: Mapping[int, Item], by_file: bool) -> list[Reference]:
        shown, found = str(self.folder / self.path), dict[tuple[str, Item, int], Reference]()
        for id_, one in links:
            item = items[self._file_of(one.unit) if by_file else one.unit]
            found.setdefault((id_, item, one.line), Reference(id_, item, f"{shown} line {one.line}", _kind(one)))
        return list(found.values())

    def items(self, links: Sequence[Link], by_file: bool, known: KnownIds) -> dict[int, Item]:
        """By unit. Among functions, a type, a declaration or the file itself is an item only if it has a marker."""
        units, mentions = self.scan.units, self.scan.mentions
        marked = {one.unit for one in mentions if one.kind == "marker"} | {one.unit for _, one in links}
        if not (marked or self.scan.language):
            return {}
        excluded = {one.unit: one.text for one in mentions if one.kind == "exclusion"}
        files = [at for at, unit in enumerate(units[:2]) if unit.kind == "file"]
        functions = [at for at, unit in enumerate(units) if unit.kind == "function"]
        chosen = {*files} if by_file else {*functions, *marked}
        if self.scan.error_line and not functions:
            chosen.update(files)
        cleaning = _Cleaning(known, [id_ for id_, _ in links])
        passages = {at: cleaning.passage(units[at]) for at in {*chosen, *functions, *files}}
        lines, shown = self.text.split("\n"), str(self.folder / self.path)
        path = "/".join(map(wording.split_name, PurePosixPath(self.path).with_suffix("").parts))
        items = {}
        for at in sorted(chosen):
            unit = units[at]
            inside = [] if unit.kind == "function" else [one for one in functions if self._holds(at, one)]
            parts = tuple(passages[one] for one in (inside if unit.kind == "file" else [at, *inside]))
            outline = Outline(path, unit.is_test, unit.kind == "file", passages[self._file_of(at)], parts)
            items[at] = self._item(unit, outline, lines, shown)
        for at, reason in excluded.items():
            for one in (at, *(one for one in functions if units[at].kind != "function" and self._holds(at, one))):
                if one in items:
                    items[one].derived, items[one].notes = True, reason
        return items

    def _file_of(self, at: int) -> int:
        """A file that holds both code and tests is two units, and the tests come second."""
        units = self.scan.units
        return int(units[at].is_test and len(units) > 1 and units[1].kind == "file")

    def _holds(self, outer: int, function: int) -> bool:
        one, other = self.scan.units[outer], self.scan.units[function]
        if one.kind == "file":
            return self._file_of(function) == outer and one.is_test == other.is_test
        return one.first_line <= other.head_line and other.last_line <= one.last_line

    def _item(self, unit: Unit, outline: Outline, lines: Sequence[str], shown: str) -> Item:
        source = "\n".join(lines[unit.first_line - 1 : unit.last_line])
        code = Code(self.path, unit.first_line, source, self.scan.language, unit.is_test, unit.fingerprint)
        kind = "tests" if unit.is_test else "code"
        return Item(
            id=f"{self.path}::{unit.name}" if unit.name else self.path,
            text=outline.passage.prose or self.path,
            place=f"{shown} line {unit.head_line}",
            type=kind,
            part=kind,
            section=self.path,
            keys=(f"{self.path}::{unit.signature}",) if unit.kind == "function" and "(" not in unit.name else (),
            id_is_local=True,
            attributes={"display name": unit.display_name} if unit.display_name else {},
            code=code._replace(folder=self.folder, cases=tuple(unit.cases), outline=outline),
        )


def _kind(mention: Mention) -> str:
    return mention.style or _KINDS.get(mention.kind, "a marker")


class _Cleaning:
    """Takes the ids that a file names, and the text that it quotes of those requirements, out of its prose."""

    def __init__(self, known: KnownIds, ids: Sequence[str]) -> None:
        self._known, self._quoted = known, set[tuple[str, str]]()
        for item in filter(None, map(known.item, set(ids))):
            self._quoted |= wording.word_pairs(f"{item.title} {item.text}")
        spelt = sorted({words for id_ in ids if " " in (words := wording.split_name(id_))}, key=len, reverse=True)
        self._spelt, self._has_ids = spelt, bool(ids)

    def passage(self, unit: Unit) -> Passage:
        name, comments, identifiers, strings = unit.words, unit.comments, unit.identifiers, unit.strings
        if self._has_ids:
            comments = wording.without_markers(comments, list(self._ids_in(comments)))
            comments = wording.without_quotes(comments, self._quoted)
            strings = "\n".join(line for line in strings.split("\n") if not any(self._ids_in(line)))
            name, identifiers = self._without_spelt_ids(name), self._without_spelt_ids(identifiers)
        return Passage(name, wording.comment_prose(comments), identifiers, strings.replace("\n", ", "))

    def _ids_in(self, text: str) -> Iterator[tuple[int, int]]:
        return (found.span() for found in ID_LIKE.finditer(text) if self._known.in_word(found[0]))

    def _without_spelt_ids(self, words: str) -> str:
        for id_ in self._spelt:
            if id_ in words:
                words = " ".join(re.sub(rf"\b{id_}\b", "", words).split())
        return words
