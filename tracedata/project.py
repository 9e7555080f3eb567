"""Two levels of requirements and the pairs known between them: what methods and training work on."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tracedata.formats.document import Item
from tracedata.formats.tabular.tables import as_cell
from tracedata.pairs import Flags, Labels, Pairs, Texts
from tracedata.support.errors import say

_NOTES_SHOWN = 10


@dataclass(frozen=True)
class Requirements:
    """One level of a specification, in document order."""

    ids: tuple[str, ...]
    texts: tuple[str, ...]
    titles: tuple[str, ...]
    sections: tuple[str, ...]
    read_from: tuple[Item, ...] = field(default=(), compare=False, repr=False)  # none, unless files were read

    def __len__(self) -> int:
        return len(self.ids)

    def taken(self, rows: Iterable[int]) -> Requirements:
        rows = list(rows)
        columns = (self.ids, self.texts, self.titles, self.sections)
        ids, texts, titles, sections = (tuple(column[row] for row in rows) for column in columns)
        return Requirements(ids, texts, titles, sections, tuple(self.items[row] for row in rows))

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """All else that is known of each: place, attributes, notes, test result and source code."""
        return self.read_from or tuple(Item(id_, text, "") for id_, text in zip(self.ids, self.texts, strict=True))

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each id, also in the spelling that tracefit's own CSV files give it."""
        return {spell(id_): index for spell in (as_cell, str) for index, id_ in enumerate(self.ids)}

    @cached_property
    def wordings(self) -> tuple[str, ...]:
        """What a method reads."""
        return tuple(f"{title}\n{text}" if title else text for title, text in zip(self.titles, self.texts, strict=True))

    @cached_property
    def hashes(self) -> tuple[str, ...]:
        """Of title and text, white space aside. Decisions store them, so they must never change."""

        def of(*parts: str) -> str:
            return hashlib.sha256("\n".join(" ".join(part.split()) for part in parts).encode()).hexdigest()[:16]

        rows = zip(self.items, self.titles, self.texts, strict=True)
        return tuple(item.code.fingerprint if item.code else of(title, text) for item, title, text in rows)


@dataclass(frozen=True, eq=False)
class Project:
    name: str
    sources: Requirements
    targets: Requirements
    known: Labels
    complete: bool = False  # whether every unlisted pair is a non-link
    left_out: tuple[str, ...] = ()  # each row that was not used, with the reason
    # The sources that are declared to have no child, and the targets that are declared to have no parent.
    closed: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    mentions: tuple[tuple[int, int], ...] = ()  # pairs in which one text names the other's id; no method sees them

    @cached_property
    def texts(self) -> Texts:
        outlines = tuple(item.code.outline for item in self.targets.read_from if item.code and item.code.outline)
        is_code = len(outlines) == len(self.targets)
        return Texts(self.sources.wordings, self.targets.wordings, outlines if is_code else ())

    def matrix(self) -> Labels:
        """Every pair, source by source, with unlisted pairs as non-links."""
        return self.known.over(self.texts.all_pairs())

    def is_closed(self, pairs: Pairs) -> Flags:
        """Whether an end of each pair is declared to need no link."""
        return np.isin(pairs[:, 0], self.closed[0]) | np.isin(pairs[:, 1], self.closed[1])

    def shuffled(self, seed: int) -> Project:
        """The same texts and labels with both sides in a random order."""
        generator = np.random.RandomState(seed)
        sources, targets = (generator.permutation(len(side)) for side in (self.sources, self.targets))
        pairs = np.column_stack([sources.argsort()[self.known.pairs[:, 0]], targets.argsort()[self.known.pairs[:, 1]]])
        known = Labels(pairs, self.known.is_link)[np.lexsort(pairs.T[::-1])]
        sides = self.sources.taken(sources), self.targets.taken(targets)
        return replace(self, sources=sides[0], targets=sides[1], known=known, closed=((), ()), mentions=())


class Assumed(str):
    """A note on how something was read, among those on what was left out."""


def report_left_out(rows: Iterable[str]) -> None:
    notes = list(dict.fromkeys(rows))
    say_some("assumed", [note for note in notes if isinstance(note, Assumed)])
    say_some("left out", [note for note in notes if not isinstance(note, Assumed)])


def say_some(label: str, notes: Sequence[str]) -> None:
    for note in notes[:_NOTES_SHOWN]:
        say(f"{label}: {note}")
    if len(notes) > _NOTES_SHOWN:
        say(f"{label}: {len(notes) - _NOTES_SHOWN} more. `tracefit inspect` lists them.")
