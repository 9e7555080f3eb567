"""Comparing texts through the encoder's states of their word pieces, the rare pieces counting most."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from tracedata.pairs import Indices, Pairs, Scores
from tracerank.encoders.encoding_cache import EncodedText, Floats
from tracerank.machine import in_threads
from tracerank.vectors import Vectors, unit_rows

# A text is matched by its weightiest pieces, which bounds the cost of a pair.
_MOST_PIECES, _SHARE_OF_WEIGHT = 64, 0.9
_SOURCES_TOGETHER, _TARGETS_AT_ONCE = 16, 128


class Pieces:
    """Texts are the sources, then the targets."""

    def __init__(self, encoded: Sequence[EncodedText], source_count: int) -> None:
        holders = np.bincount(np.concatenate([text.pieces for text in encoded]))
        rarity = np.log((len(encoded) + 1) / (holders + 0.5))
        pooled, states, scales, weights = [], [], [], []
        for text in encoded:
            weight, state = (1 + np.log(text.counts)) * rarity[text.pieces], text.states.astype(np.float32)
            scale = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", state, state), 1))
            pooled.append((weight * scale).astype(np.float32) @ state)
            best = np.argsort(-weight, kind="stable")[:_MOST_PIECES]
            best = best[np.cumsum(weight[best]) - weight[best] < _SHARE_OF_WEIGHT * weight.sum()]
            states.append(text.states[best])
            scales.append(scale[best])
            weights.append(weight[best] / weight[best].sum())
        self._states, self._scales = np.concatenate(states), np.concatenate(scales)
        self._weights = np.concatenate(weights).astype(np.float32)
        self._starts = np.cumsum([0, *map(len, weights)])
        self._source_count = source_count
        sides = np.split(unit_rows(np.array(pooled)), [source_count])
        # What all texts of a side have in common, such as its style, says nothing about a pair.
        self.pooled = Vectors(*(unit_rows(side - side.mean(axis=0) * (len(side) > 1)) for side in sides))

    def coverage(self, pairs: Pairs) -> tuple[Scores, Scores]:
        """How well the source's pieces are met by their closest in the target, and the reverse.

        The pairs are sorted by source.
        """
        covered = np.zeros((2, len(pairs)))
        is_dense = 4 * len(pairs) > self._source_count * (len(self._starts) - 1 - self._source_count)
        groups = pairs[:, 0] // (_SOURCES_TOGETHER if is_dense else 1)

        def cover(rows: Indices) -> None:
            (sources, row), (targets, column) = (np.unique(end, return_inverse=True) for end in pairs[rows].T)
            chunks = np.array_split(targets + self._source_count, len(targets) // _TARGETS_AT_ONCE + 1)
            covered[:, rows] = np.concatenate([self._block(sources, chunk) for chunk in chunks], axis=2)[:, row, column]

        with threadpool_limits(1):  # gathering costs as much as multiplying, and only the latter has threads
            list(in_threads(cover, np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(groups)) + 1)))
        return covered[0], covered[1]

    def _block(self, sources: Indices, targets: Indices) -> Floats:
        (ours, our_starts), (theirs, their_starts) = map(self._rows_of, (sources, targets))
        our_weights, their_weights = self._weights[ours], self._weights[theirs]
        cosines = (self._states[ours] * self._scales[ours, None]) @ self._states[theirs].astype(np.float32).T
        cosines *= self._scales[theirs]
        by_target = np.maximum.reduceat(cosines, their_starts, axis=1) * our_weights[:, None]
        # Numpy's reduceat is slow down the columns.
        by_source = np.array([part.max(axis=0) for part in np.split(cosines, our_starts[1:])]) * their_weights
        return np.array([np.add.reduceat(by_target, our_starts), np.add.reduceat(by_source, their_starts, axis=1)])

    def _rows_of(self, texts: Indices) -> tuple[Indices, Indices]:
        """The texts' pieces end to end, and where each text starts among them."""
        sizes = self._starts[texts + 1] - self._starts[texts]
        starts = np.cumsum(sizes) - sizes
        return np.repeat(self._starts[texts] - starts, sizes) + np.arange(sizes.sum()), starts
