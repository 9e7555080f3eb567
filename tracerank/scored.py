"""Scored pairs: the one table that every method yields and every metric reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracedata.pairs import Flags, Indices, Pairs, Scores, among, pairs_at


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """A pair that is absent ranks last."""

    pairs: Pairs
    scores: Scores

    def __getitem__(self, rows: Flags | Indices) -> ScoredPairs:
        return ScoredPairs(pairs_at(self.pairs, rows), self.scores[rows])

    def at(self, pairs: Pairs) -> Scores:
        """One score for each of `pairs`, in their order. NaN marks a pair that is absent."""
        if np.array_equal(pairs, self.pairs):
            return self.scores.astype(float)
        held, scores, by_pair = self[among(self.pairs, pairs)], np.full(len(pairs), np.nan), np.lexsort(pairs.T)
        scores[by_pair[among(pairs[by_pair], held.pairs)]] = held.scores[np.lexsort(held.pairs.T)]
        return scores

    def rows_by_source(self) -> dict[int, Indices]:
        """In the order of the sources, and within each of its targets."""
        order = np.argsort(self.pairs[:, 0] << 32 | self.pairs[:, 1], kind="stable")
        starts = np.flatnonzero(np.diff(self.pairs[order, 0], prepend=-1))
        return dict(zip(self.pairs[order[starts], 0].tolist(), np.split(order, starts)[1:], strict=True))

    @cached_property
    def ranks(self) -> Indices:
        """Each pair's rank within its source, from 1. Ties keep the targets' order."""
        ranks = np.empty(len(self.pairs), dtype=np.int64)
        for rows in self.rows_by_source().values():  # many short sorts stay in the processor's cache
            ranks[rows[np.argsort(-self.scores[rows], kind="stable")]] = np.arange(1, len(rows) + 1)
        return ranks
