"""Which texts of one side speak for one another: those that are alike, and those that stand together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Flags, Pairs, Scores
from tracerank.ranker.nearest import nearest
from tracerank.vectors import Vectors

_ALIKE, _MOST_ALIKE = 20, 5
_REACH = 8  # rows on either side
_SAMPLE = 4096
_STANDARD_ERRORS = 3.5


@dataclass(frozen=True)
class Neighbours:
    """Sparse matrices. Row i weighs the other texts that speak for text i."""

    twins: Any  # by the cube of their likeness, so only near copies count
    alike: Any
    most_alike: Any
    adjacent: Any  # this and `nearby` are empty if the order of the rows means nothing
    nearby: Any

    @property
    def is_ordered(self) -> bool:
        return bool(self.adjacent.nnz)

    def unordered(self) -> Neighbours:
        return replace(self, adjacent=(empty := csr_array(self.twins.shape, dtype=np.float32)), nearby=empty)

    def among(self, kept: Flags) -> Neighbours:
        """For some of the texts. Those that are left share the weight of the others."""

        def part(matrix: Any) -> Any:
            left = matrix[kept][:, kept]
            return csr_array(left * (matrix.sum(axis=1)[kept] / (left.sum(axis=1) + 1e-6))[:, None])

        shared_out = map(part, (self.alike, self.most_alike, self.adjacent, self.nearby))
        return Neighbours(self.twins[kept][:, kept], *shared_out)


def find_neighbours(views: list[Any], by_likeness: bool, by_order: bool) -> Neighbours:
    """`views` hold a vector for each text of the side."""
    size, vectors = views[0].shape[0], [Vectors(rows, rows) for rows in views]

    def likeness(pairs: Pairs) -> Scores:
        return np.asarray(np.mean([view.score(pairs).scores for view in vectors], axis=0))

    def matrix(pairs: Pairs, weights: Scores, damping: float | None = None) -> Any:
        if damping is not None:
            weights = weights / (np.bincount(pairs[:, 0], weights, size)[pairs[:, 0]] + damping)
        return csr_array((weights.astype(np.float32), tuple(pairs.T)), (size, size))

    pairs, alike = nearest([(1 / len(views), view) for view in vectors], _ALIKE + 1)
    alike = np.where(pairs[:, 0] == pairs[:, 1], 0, alike.clip(0) * by_likeness).round(5)
    last_of_the_best = np.sort(alike.reshape(size, -1), axis=1)[:, -_MOST_ALIKE:][:, 0]
    is_best = alike >= last_of_the_best[pairs[:, 0]]

    steps = np.r_[-_REACH:0, 1 : _REACH + 1]
    close = np.column_stack([np.arange(size).repeat(len(steps)), np.add.outer(np.arange(size), steps).ravel()])
    close = close[(close[:, 1] >= 0) & (close[:, 1] < size) & by_order]
    distance, together = np.abs(close[:, 0] - close[:, 1]), likeness(close)
    # Measured against random pairs, so shuffled rows get the same scores as if order were never read.
    drawn = np.random.RandomState(0).randint(size, size=(_SAMPLE, 2))
    apart = likeness(drawn[drawn[:, 0] != drawn[:, 1]])
    is_ordered = len(close) > 0 and (
        together[distance == 1].mean() - apart.mean() > _STANDARD_ERRORS * apart.std() / np.sqrt(size - 1) + 1e-6
    )
    weights = together.clip(0) + 0.05
    neighbours = Neighbours(
        twins=matrix(pairs, alike**3),
        alike=matrix(pairs, alike**2, damping=0.1),
        most_alike=matrix(pairs[is_best], alike[is_best] ** 2, damping=1e-9),
        adjacent=matrix(close, np.exp(-distance / 1.0) * weights, damping=1e-9),
        nearby=matrix(close, np.exp(-distance / 2.5) * weights, damping=1e-9),
    )
    return neighbours if is_ordered else neighbours.unordered()
