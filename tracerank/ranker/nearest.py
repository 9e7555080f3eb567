"""Each text's nearest others. This is the only work that grows with the number of pairs, done a block at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from tracedata.pairs import Indices, Pairs, Scores
from tracerank.encoders.encoding_cache import Floats
from tracerank.machine import in_threads
from tracerank.vectors import Vectors

_CELLS_AT_ONCE, _FEWEST_ROWS = 2**21, 64
_COMMON = 0.002  # a term that this share of all pairs have in common is quicker to multiply as a dense column


def nearest(views: Sequence[tuple[float, Vectors]], count: int) -> tuple[Pairs, Scores]:
    """For each source, the `count` targets with the highest weighted sum of cosines, and those sums."""
    sums = _Sums(views)
    with threadpool_limits(1):  # choosing costs as much as multiplying, and only the latter has threads
        best = in_threads(lambda rows: _highest(sums.of(rows), count), sums.blocks)
        targets, found = map(np.concatenate, zip(*best, strict=True))
    return _pairs(targets), found.ravel().astype(float)


def nearest_both_ways(views: Sequence[tuple[float, Vectors]], count: int) -> Pairs:
    """The pairs in which either end is among the `count` nearest of the other, by source and then by target."""
    sums = _Sums(views)

    def best_of(rows: slice) -> tuple[Indices, Indices, Floats]:
        block = sums.of(rows)
        sources, found = _highest(np.ascontiguousarray(block.T), count)
        return _highest(block, count)[0], sources + rows.start, found

    targets, sources, found = [], np.empty((sums.width, 0), np.int64), np.empty((sums.width, 0), np.float32)
    with threadpool_limits(1):
        for more_targets, more_sources, more_found in in_threads(best_of, sums.blocks):
            targets.append(more_targets)
            kept, found = _highest(np.hstack([found, more_found]), count)
            sources = np.take_along_axis(np.hstack([sources, more_sources]), kept, axis=1)
    cells = np.sort(np.r_[_pairs(np.concatenate(targets)) @ [sums.width, 1], _pairs(sources) @ [1, sums.width]])
    return np.column_stack(np.divmod(cells[np.diff(cells, prepend=-1) > 0], sums.width))  # quicker than union1d


class _Sums:
    """All views side by side, as one dense product and one sparse product of the rare terms."""

    def __init__(self, views: Sequence[tuple[float, Vectors]]) -> None:
        height, self.width = views[0][1].sources.shape[0], views[0][1].targets.shape[0]
        step = max(_FEWEST_ROWS, _CELLS_AT_ONCE // self.width)
        self.blocks = [slice(start, start + step) for start in range(0, height, step)]
        dense: list[tuple[Any, Any]] = []
        sparse = [(csr_array((height, 0)), csr_array((self.width, 0)))]
        for weight, view in views:
            ours, theirs = weight * view.sources, view.targets
            if isinstance(ours, np.ndarray):
                dense.append((ours, theirs))
                continue
            is_common = (ours != 0).mean(axis=0) * (theirs != 0).mean(axis=0) > _COMMON
            dense.append((ours[:, is_common].toarray(), theirs[:, is_common].toarray()))
            sparse.append((ours[:, ~is_common], theirs[:, ~is_common]))
        self._ours, self._theirs = (np.hstack(side, dtype=np.float32) for side in zip(*dense, strict=True))
        self._our_rare, their_rare = (hstack(side, "csr", np.float32) for side in zip(*sparse, strict=True))
        self._their_rare = their_rare.T.tocsr()

    def of(self, rows: slice) -> Floats:
        block: Floats = self._ours[rows] @ self._theirs.T
        block += (self._our_rare[rows] @ self._their_rare).toarray()
        return block


def _highest(block: Floats, count: int) -> tuple[Indices, Floats]:
    """The columns of each row's highest values, and those values."""
    count = min(count, block.shape[1])
    columns = np.argpartition(block, -count, axis=1)[:, -count:].copy()
    return columns, np.take_along_axis(block, columns, axis=1)


def _pairs(columns: Indices) -> Pairs:
    return np.column_stack([np.arange(len(columns)).repeat(columns.shape[1]), columns.ravel()])
