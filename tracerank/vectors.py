"""A vector for each text, and their products for pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tracedata.pairs import Pairs, Scores, Texts
from tracerank.method import DivergedError
from tracerank.scored import ScoredPairs

_CELLS_AT_ONCE = 2**22
_SPARSE_PAIRS_AT_ONCE, _DENSE_PAIRS_AT_ONCE = 2**13, 2**8  # so that their rows stay in the processor's cache
_DENSE_SHARE = 0.02  # above this share of the matrix, multiplying whole rows beats picking pairs


@dataclass(frozen=True, eq=False)
class Vectors:
    """Rows of unit length give cosines. They may be a NumPy or a SciPy sparse array."""

    sources: Any
    targets: Any

    @staticmethod
    def split(rows: Any, source_count: int) -> Vectors:
        return Vectors(rows[:source_count], rows[source_count:])

    @staticmethod
    def of(texts: Texts, encode: Callable[[list[str]], Any]) -> Vectors:
        """An encoder's, at unit length. A text that repeats is encoded once."""
        distinct, rows = np.unique(np.array(texts.sources + texts.targets, dtype=object), return_inverse=True)
        check_finite(vectors := np.asarray(encode(distinct.tolist())))
        return Vectors.split(unit_rows(vectors)[rows], len(texts.sources))

    def matrix(self, rows: slice = slice(None)) -> Scores:
        products = self.sources[rows] @ self.targets.T
        return np.asarray(products if isinstance(products, np.ndarray) else products.toarray(), dtype=float)

    def score(self, pairs: Pairs) -> ScoredPairs:
        height, width = self.sources.shape[0], self.targets.shape[0]
        scores = np.zeros(len(pairs))
        if len(pairs) < _DENSE_SHARE * height * width:
            step = _DENSE_PAIRS_AT_ONCE if isinstance(self.sources, np.ndarray) else _SPARSE_PAIRS_AT_ONCE
            for start in range(0, len(pairs), step):
                sources, targets = pairs[start : start + step].T
                scores[start : start + step] = (self.sources[sources] * self.targets[targets]).sum(axis=1)
            return ScoredPairs(pairs, scores)
        step, order = max(1, _CELLS_AT_ONCE // width), np.argsort(pairs[:, 0], kind="stable")
        blocks = np.split(order, np.searchsorted(pairs[order, 0], range(step, height, step)))
        for start, rows in zip(range(0, height, step), blocks, strict=True):
            scores[rows] = self.matrix(slice(start, start + step))[pairs[rows, 0] - start, pairs[rows, 1]]
        return ScoredPairs(pairs, scores)


def check_finite(vectors: Any) -> None:
    if not np.isfinite(vectors).all():
        raise DivergedError("The encoder's vectors are not numbers. Train it at a lower learning rate.")


def unit_rows(rows: Any) -> Any:
    """A row of zeros, or of rounding errors, stays one."""
    scaled = rows * (1 / np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-3))[:, None]
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()
