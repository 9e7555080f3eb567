"""Each text's nearest others. This is the only work that grows with the number of pairs, done a block at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tracedata.pairs import Pairs, Scores
from tracerank.encoders.encoding_cache import Floats
from tracerank.vectors import Vectors

_CELLS_AT_ONCE = 2**22


def nearest(views: Sequence[tuple[float, Vectors]], count: int) -> tuple[Pairs, Scores]:
    """For each source, the `count` targets with the highest weighted sum of cosines, and those sums."""
    height, width = views[0][1].sources.shape[0], views[0][1].targets.shape[0]
    count = min(count, width)
    sides = [((weight * view.sources).astype(np.float32), view.targets.astype(np.float32)) for weight, view in views]
    step = max(1, _CELLS_AT_ONCE // max(width, *(view.sources.shape[1] for _, view in views)))
    targets, sums = [], []
    for start in range(0, height, step):
        block = sum(_products(ours[start : start + step], theirs) for ours, theirs in sides)
        targets.append(np.argpartition(block, -count, axis=1)[:, -count:].copy())
        sums.append(np.take_along_axis(np.asarray(block), targets[-1], axis=1))
    pairs = np.column_stack([np.arange(height).repeat(count), np.concatenate(targets).ravel()])
    return pairs, np.concatenate(sums).ravel().astype(float)


def _products(ours: Any, theirs: Any) -> Floats:
    # Most pairs share some word, so a sparse result would only be slower.
    products = ours @ theirs.T if isinstance(ours, np.ndarray) else (theirs @ ours.T.toarray(order="C")).T
    return np.ascontiguousarray(products)
