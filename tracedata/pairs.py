"""Texts and pairs by position. There are no ids here, so no method can read an answer off them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracedata.support.storage import digest

type Indices = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Scores = NDArray[np.float64]
type Pairs = NDArray[np.int64]  # one row a pair: position of the source, position of the target


def as_pairs(rows: ArrayLike) -> Pairs:
    return np.ascontiguousarray(rows, dtype=np.int64).reshape(-1, 2)


def among(pairs: Pairs, others: Pairs) -> Flags:
    """For each of `pairs`, whether `others` holds it."""
    # Numbered without gaps, so that NumPy can use a table in place of sorting.
    width = max(pairs[:, 1].max(initial=0), others[:, 1].max(initial=0)) + 1
    return np.isin(pairs[:, 0] * width + pairs[:, 1], others[:, 0] * width + others[:, 1])


def pairs_at(pairs: Pairs, rows: Flags | Indices) -> Pairs:
    """`pairs[rows]`, which with a mask is several times slower."""
    return pairs.compress(rows, axis=0) if isinstance(rows, np.ndarray) and rows.dtype == bool else pairs[rows]


def pairs_digest(pairs: Pairs) -> str:
    return hashlib.sha256(np.ascontiguousarray(pairs, "<i8")).hexdigest()


class Passage(NamedTuple):
    """A function as prose, or what a file holds outside its functions. Identifiers are split into words."""

    name: str  # after those of its classes, with commas between
    comments: str
    identifiers: str  # each once, with commas between
    strings: str

    @property
    def prose(self) -> str:
        return "\n".join(filter(None, self))


class Outline(NamedTuple):
    """What a unit of source code is made of."""

    file: str  # the words of its path, with / between folders
    is_test: bool
    is_whole_file: bool
    surroundings: Passage  # all of its file that is in no function
    functions: tuple[Passage, ...]

    @property
    def passage(self) -> Passage:
        """All of the unit as one."""
        parts = (self.surroundings, *self.functions) if self.is_whole_file else self.functions
        if len(parts) == 1:
            return parts[0]
        comments = " ".join(dict.fromkeys(part.comments for part in parts if part.comments))
        identifiers = dict.fromkeys(name for part in parts for name in part.identifiers.split(", ") if name)
        strings = dict.fromkeys(part.strings for part in parts if part.strings)
        return Passage(parts[0].name, comments, ", ".join(identifiers), ", ".join(strings))


@dataclass(frozen=True)
class Texts:
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    outlines: tuple[Outline, ...] = ()  # one for each target, if the targets are source code

    def all_pairs(self) -> Pairs:
        return as_pairs(np.indices((len(self.sources), len(self.targets))).reshape(2, -1).T)

    @cached_property
    def digest(self) -> str:
        return digest(self.sources, self.targets, *self.outlines)


@dataclass(frozen=True, eq=False)
class Labels:
    """Pairs known to be links or non-links. Any other pair is unknown."""

    pairs: Pairs
    is_link: Flags

    @staticmethod
    def none() -> Labels:
        return Labels(as_pairs([]), np.zeros(0, dtype=bool))

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, rows: Flags | Indices) -> Labels:
        return Labels(pairs_at(self.pairs, rows), self.is_link[rows])

    @property
    def links(self) -> Pairs:
        return self.pairs[self.is_link]

    def over(self, pairs: Pairs) -> Labels:
        """Labels for `pairs`, counting every pair that is not a known link as a non-link."""
        return Labels(pairs, among(pairs, self.links))

    @cached_property
    def digest(self) -> str:
        return digest(pairs_digest(self.pairs), pairs_digest(self.links))
