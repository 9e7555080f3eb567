"""The wording that decisions saw, and the items that each revision held.

It is kept apart from the decision log because it repeats the exports' texts, which may have to stay out of git.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from tracedata.decisions.attributes import hash_attribute
from tracedata.decisions.journal import Journal, now
from tracedata.project import Requirements
from tracedata.support.settings import Settings

type Version = tuple[str, str]  # an id and the hash of its text

WORDINGS_FILE = "wordings.jsonl"
NOT_YET = "~"  # sorts after every time


class Wording(NamedTuple):
    hash: str
    text: str
    attributes: Mapping[str, str]


class _Line(Settings):
    """A wording, or how a revision's items differ from those recorded before."""

    format: Literal[1] = 1
    hash: str | None = None
    text: str | None = None
    attributes: dict[str, str] | None = None
    when: str | None = None
    came: list[Version] | None = None
    went: list[Version] | None = None


class Revisions:
    """When each version of an item came and went. This tells a renamed item from one that was always there.

    What has happened since the latest revision on record has the time NOT_YET.
    """

    def __init__(self, lines: Iterable[_Line]) -> None:
        self.came: dict[Version, str] = {}  # of those in the latest revision
        self.went: dict[Version, str] = {}
        self.id_came: dict[str, str] = {}  # of those in the latest revision
        self.hash_came: dict[str, str] = {}  # for the first time
        self._reworded_to: dict[Version, str] = {}
        recorded = sorted((line for line in lines if line.when), key=lambda line: str(line.when))
        self.first = recorded[0].when if recorded else NOT_YET
        for line in recorded:
            self._add(str(line.when), line.came or [], line.went or [])

    def rewordings(self, version: Version) -> list[str]:
        """The hashes that followed it under its id, each without a break."""
        id_, hashes = version[0], [version[1]]
        while (later := self._reworded_to.get((id_, hashes[-1]))) and later not in hashes:
            hashes.append(later)
        return hashes[1:]

    def _add(self, when: str, came: list[Version], went: list[Version]) -> None:
        # Two branches may each have recorded the same revision.
        came, went = [one for one in came if one not in self.came], [one for one in went if one in self.came]
        new_texts, still_there = {id_: one for id_, one in came if one not in self.hash_came}, {one for _, one in came}
        for version in went:
            del self.came[version]
            self.went[version] = when
            self._reworded_to[version] = "" if version[1] in still_there else new_texts.get(version[0], "")
        for id_, hash_ in came:
            self.came[id_, hash_], self.went[id_, hash_] = when, NOT_YET
            self.hash_came.setdefault(hash_, when)
        self.id_came = {id_: self.id_came.get(id_, when) for id_, _ in self.came}


class WordingStore:
    """It is read only once something is asked of it. Without a folder it lives in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._journal = Journal(folder / WORDINGS_FILE, _Line, "a wording") if folder else None

    @cached_property
    def _lines(self) -> list[_Line]:
        return self._journal.read() if self._journal else []

    @cached_property
    def texts(self) -> dict[str, str]:
        """By their hashes."""
        return {line.hash: line.text for line in self._lines if line.hash and line.text is not None}

    @cached_property
    def attribute_values(self) -> dict[str, str]:
        """By their hashes."""
        return {hash_attribute(*one): one[1] for line in self._lines for one in (line.attributes or {}).items()}

    @cached_property
    def revisions(self) -> Revisions:
        return Revisions(self._lines)

    def keep(self, wordings: Iterable[Wording]) -> None:
        """Only what is not there yet is written."""
        lines = []
        for hash_, text, attributes in wordings:
            values = {hash_attribute(*one): one for one in attributes.items() if one[1].strip()}
            new = {key: one for key, one in values.items() if key not in self.attribute_values}
            if new or hash_ not in self.texts:
                own = None if hash_ in self.texts else text
                lines.append(_Line(hash=hash_, text=own, attributes=dict(new.values()) or None))
                self.texts[hash_] = text
                self.attribute_values.update((key, value) for key, (_, value) in new.items())
        self._append(lines)

    def note_revision(self, levels: Iterable[Requirements]) -> None:
        today, before = versions_in(levels), set(self.revisions.came)
        if today != before:
            self._append([_Line(when=now(), came=sorted(today - before), went=sorted(before - today))])
            del self.revisions

    def _append(self, lines: list[_Line]) -> None:
        if lines and self._journal:
            self._journal.append(lines)
        self._lines.extend(lines)


def versions_in(levels: Iterable[Requirements]) -> set[Version]:
    return {one for level in levels for one in zip(level.ids, level.hashes, strict=True)}


def wording_of(level: Requirements, at: int) -> Wording:
    return Wording(level.hashes[at], text_of(level, at), level.items[at].attributes)


def text_of(level: Requirements, at: int) -> str:
    """What a reviewer reads: title and text, or source code."""
    return code.source if (code := level.items[at].code) else level.wordings[at]
