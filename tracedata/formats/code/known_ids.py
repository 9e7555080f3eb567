"""Which requirement a marker, a word in a comment or the name of a test stands for."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from tracedata.formats.code.scanning import Mention
from tracedata.formats.code.wording import split_name
from tracedata.formats.document import Item

_REVISION = re.compile(r"~\d+$")
_NUMBER = re.compile(r"\d+")
_SERIES = re.compile(r"[^\W\d_]{2}.*\d")  # R1 could be a register, and 3.2 anything
_NOT_AN_ID = re.compile(r"[\d\W_]*|[^\W\d_]*")
_PARTS = re.compile(r"(?<=\w)[:/.]|(?<=\d)-(?=[^\W\d])")  # as in "req:REQ-1", "REQ-1/REQ-2" and "REQ-1-REQ-3"
_MOST_SIGNS = 50  # beyond them, searching costs more than it saves


class KnownIds:
    def __init__(self, known: Mapping[str, Item]) -> None:
        self._all = {name: item for name, item in known.items() if not item.code}
        # An id that is a plain word or number counts only in a marker: a comment may hold it by chance.
        self._distinctive = {
            name: item
            for name, item in self._all.items()
            if not (item.skipped or item.id_is_generated or _NOT_AN_ID.fullmatch(name))
        }
        self._series = {_NUMBER.sub("#", name) for name in self._distinctive if _SERIES.match(name)}
        self._resolved: dict[str, list[str]] = {}

    @cached_property
    def sign(self) -> re.Pattern[str]:
        """The first word of any id, however it is spelt. A text without one names no requirement."""
        words = {split_name(name).partition(" ")[0] for name in self._distinctive}
        if len(words) > _MOST_SIGNS:
            return re.compile("")
        return re.compile(
            "|".join(rf"(?i:{word}){'' if word.isdecimal() else '(?![a-z])'}" for word in words) or "(?!)"
        )

    def item(self, name: str) -> Item | None:
        return self._all.get(name)

    def named_by(self, mention: Mention) -> list[str]:
        """The ids that it names. One that is not known stays as it is written, and so dangles."""
        if mention.kind == "marker":
            return [self._with_revision(mention.text)]
        if mention.kind == "name":
            return list(self._in_name(mention.text))
        if mention.text not in self._resolved:
            self._resolved[mention.text] = self.in_word(mention.text)
        found = self._resolved[mention.text]
        return found or (list(self._in_name(mention.text)) if mention.kind == "decorator" else found)

    def in_word(self, word: str) -> list[str]:
        for parts in ([word], _PARTS.split(word)):
            if found := [name for name in map(self._with_revision, parts) if self._is_id(name)]:
                return found
        return [name] if (name := self._by_words.get(split_name(word))) and _SERIES.match(word) else []

    def _is_id(self, word: str) -> bool:
        return word in self._distinctive or _NUMBER.sub("#", word) in self._series

    def _with_revision(self, name: str) -> str:
        """OpenFastTrace's ids end in a revision. Where the requirement states another, the marker is out of date."""
        if name not in self._all and (item := self._all.get(bare := _REVISION.sub("", name))):
            return name if any(map(_REVISION.search, (item.id, *item.keys))) else bare
        return name

    @cached_property
    def _by_words(self) -> dict[str, str]:
        """Ids as a name has to spell them. Two that differ only in their punctuation cannot be told apart there."""
        found: dict[str, str] = {}
        for name, item in self._distinctive.items():
            if " " in (words := split_name(name)) and self._all.get(found.setdefault(words, name)) is not item:
                found[words] = ""
        return found

    @cached_property
    def _longest(self) -> dict[str, int]:
        """By the first word of an id, the most words that it has."""
        spelt = sorted(map(str.split, self._by_words), key=len)
        return {words[0]: len(words) for words in spelt}

    def _in_name(self, name: str) -> Iterator[str]:
        words, start = split_name(name).split(), 0
        while start < len(words):
            ends = range(min(len(words), start + self._longest.get(words[start], 0)), start, -1)
            end = next((end for end in ends if self._by_words.get(" ".join(words[start:end]))), None)
            if end:
                yield self._by_words[" ".join(words[start:end])]
            start = end or start + 1
