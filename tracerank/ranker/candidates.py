"""The pairs that the ranker considers, and sums over their rows and columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Indices, Pairs, Scores

_TIE = 1000  # millionths; rounding must not rank identical texts
_SMALL = 20_000  # pairs; below this, making a sparse product costs more than a dense one


@dataclass(frozen=True, eq=False)
class Candidates:
    pairs: Pairs  # distinct, by source and then by target
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.pairs)

    @cached_property
    def ends(self) -> tuple[Indices, Indices]:
        return self.pairs[:, 0].copy(), self.pairs[:, 1].copy()

    @property
    def is_whole(self) -> bool:
        return len(self) == self.shape[0] * self.shape[1]

    @cached_property
    def _cells(self) -> Indices:
        return self.ends[0] * self.shape[1] + self.ends[1]

    def find(self, pairs: Pairs) -> Indices:
        """Each pair's place among the candidates, or -1."""
        cells = pairs[:, 0] * self.shape[1] + pairs[:, 1]
        places = np.searchsorted(self._cells, cells).clip(max=len(self) - 1)
        return np.where(self._cells[places] == cells, places, -1)

    def matrix(self, values: Scores) -> Any:
        kept = np.flatnonzero(values)
        return csr_array((values[kept].astype(np.float32), tuple(end[kept] for end in self.ends)), self.shape)

    def cells(self, matrix: Any) -> Scores:
        """Each candidate's value in a sparse matrix."""
        if self.is_whole:
            return np.asarray(matrix.toarray().ravel())
        matrix.sort_indices()
        return np.asarray(matrix[self.ends])

    def spread(self, matrix: Any, side: int, neighbours: Any) -> Scores:
        """For each candidate, the weighted sum of the cells that its end on `side` has for neighbours."""
        if not neighbours.nnz:
            return np.zeros(len(self), np.float32)
        if self.is_whole and (len(self) < _SMALL or 20 * matrix.nnz > len(self)):
            cells = matrix.toarray()
            return np.asarray(neighbours @ cells if side == 0 else (neighbours @ cells.T).T).ravel()
        return self.cells(neighbours @ matrix if side == 0 else matrix @ neighbours.T)

    def maxima(self, values: Scores, side: int) -> Scores:
        """For each candidate, the highest of all that share its end on `side`."""
        highest = np.full(self.shape[side], -np.inf)
        np.maximum.at(highest, self.ends[side], values)
        return np.asarray(highest[self.ends[side]])

    def totals(self, values: Scores, side: int) -> Scores:
        """For each candidate, the sum over all that share its end on `side`."""
        return np.asarray(np.bincount(self.ends[side], values, self.shape[side])[self.ends[side]], float)

    def ranks(self, values: Scores, side: int) -> Scores:
        """How many that share its end on `side` are higher. Equal ones count half."""
        # One sort of whole numbers: the end, then the value to six places.
        keys = (self.ends[side] << 32) - np.rint(values.clip(-1e3, 1e3) * 1e6).astype(np.int64)
        order = np.argsort(keys)
        ranked, first = keys[order], np.r_[0, np.cumsum(np.bincount(self.ends[side]))]
        ranks = np.empty(len(self))
        ranks[order] = (np.searchsorted(ranked, ranked - _TIE) + np.searchsorted(ranked, ranked + _TIE) - 1) / 2
        return np.asarray(ranks - first[self.ends[side]])
