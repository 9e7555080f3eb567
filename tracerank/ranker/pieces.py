"""Comparing texts through the encoder's states of their word pieces, the rare pieces counting most."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tracedata.pairs import Indices, Pairs, Scores
from tracerank.encoders.encoding_cache import EncodedText, Floats
from tracerank.machine import in_threads
from tracerank.vectors import Vectors, unit_rows

# A text is matched by its weightiest pieces, which bounds the cost of a pair.
_MOST_PIECES, _SHARE_OF_WEIGHT = 64, 0.9
# These keep the work in the processor's cache.
_TEXTS_AT_ONCE, _SOURCES_TOGETHER, _TARGETS_AT_ONCE = 64, 16, 64
# States are shifted to be unsigned, since sums of signed bytes overflow on processors without VNNI.
_ZERO = np.uint8(128)


class _Weighed(NamedTuple):
    """Some texts' weightiest pieces, end to end."""

    states: NDArray[np.int8]
    scales: Floats  # which give the states unit length
    weights: Floats  # which add up to 1 in each text
    sizes: Indices  # for each text
    pooled: Floats  # for each text, of all its pieces


class Pieces:
    """Texts are the sources, then the targets."""

    def __init__(self, encoded: Sequence[EncodedText], source_count: int) -> None:
        holders = np.bincount(np.concatenate([text.pieces for text in encoded]))
        rarity = np.log((len(encoded) + 1) / (holders + 0.5))
        # Room for every piece. What stays unfilled takes no memory.
        self._states, filled, parts = np.empty((holders.sum(), encoded[0].states.shape[1]), np.uint8), 0, []
        for start in range(0, len(encoded), _TEXTS_AT_ONCE):
            states, *others = _weighed(encoded[start : start + _TEXTS_AT_ONCE], rarity)
            np.add(states.view(np.uint8), _ZERO, out=self._states[filled : filled + len(states)])
            filled += len(states)
            parts.append(others)
        self._scales, self._weights, sizes, pooled = map(np.concatenate, zip(*parts, strict=True))
        self._starts, self._source_count = np.r_[0, np.cumsum(sizes)], source_count
        sides = np.split(unit_rows(pooled), [source_count])
        # What all texts of a side have in common, such as its style, says nothing about a pair.
        self.pooled = Vectors(*(unit_rows(side - side.mean(axis=0) * (len(side) > 1)) for side in sides))

    def coverage(self, pairs: Pairs) -> tuple[Scores, Scores]:
        """How well the source's pieces are met by their closest in the target, and the reverse.

        The pairs are sorted by source.
        """
        covered, cosines_of = np.zeros((2, len(pairs))), _start_cosines()
        is_dense = 4 * len(pairs) > self._source_count * (len(self._starts) - 1 - self._source_count)
        groups = pairs[:, 0] // (_SOURCES_TOGETHER if is_dense else 1)

        def block(sources: Indices, targets: Indices) -> Floats:
            (ours, our_starts), (theirs, their_starts) = map(self._rows_of, (sources, targets + self._source_count))
            cosines = cosines_of(
                rows=self._states.take(theirs, axis=0),
                row_scales=self._scales[theirs, None],
                columns=self._states.take(ours, axis=0),
                column_scales=self._scales[ours],
            )
            by_target = np.maximum.reduceat(cosines, their_starts, axis=1) * self._weights[ours, None]
            # Numpy's reduceat is slow down the columns.
            by_source = np.array([part.max(axis=0) for part in np.split(cosines, our_starts[1:])])
            by_source *= self._weights[theirs]
            return np.array([np.add.reduceat(by_target, our_starts), np.add.reduceat(by_source, their_starts, axis=1)])

        def cover(rows: Indices) -> None:
            sources, targets = pairs[rows].T
            row, column = sources - sources[0], np.arange(len(rows))
            if is_dense:
                targets, column = np.unique(targets, return_inverse=True)
            sources, starts = np.arange(sources[0], sources[-1] + 1), range(0, len(targets), _TARGETS_AT_ONCE)
            blocks = [block(sources, targets[start : start + _TARGETS_AT_ONCE]) for start in starts]
            covered[:, rows] = np.concatenate(blocks, axis=2)[:, row, column]

        list(in_threads(cover, np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(groups)) + 1)))
        return covered[0], covered[1]

    def _rows_of(self, texts: Indices) -> tuple[Indices, Indices]:
        """The texts' pieces end to end, and where each text starts among them."""
        sizes = self._starts[texts + 1] - self._starts[texts]
        starts = np.cumsum(sizes) - sizes
        return np.repeat(self._starts[texts] - starts, sizes) + np.arange(sizes.sum()), starts


def _weighed(texts: Sequence[EncodedText], rarity: Scores) -> _Weighed:
    by_piece = zip(*((text.pieces, text.counts, text.states) for text in texts), strict=True)
    pieces, counts, states = map(np.concatenate, by_piece)
    sizes = np.array([len(text.pieces) for text in texts])
    owners, ends, floats = np.arange(len(texts)).repeat(sizes), np.r_[0, np.cumsum(sizes)], states.astype(np.float32)
    weights = (1 + np.log(counts)) * rarity[pieces]
    scales = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
    pooled = csr_array(((weights * scales).astype(np.float32), np.arange(len(pieces)), ends)) @ floats

    order = np.lexsort((-weights, owners))
    before = np.r_[0, np.cumsum(weights[order])]
    is_needed = before[:-1] - before[ends[owners]] < _SHARE_OF_WEIGHT * np.diff(before[ends])[owners]
    best = order[is_needed & (np.arange(len(order)) - ends[owners] < _MOST_PIECES)]
    shares = weights[best] / np.bincount(owners[best], weights[best])[owners[best]]
    return _Weighed(states[best], scales[best], shares.astype(np.float32), np.bincount(owners[best]), pooled)


@cache
def _start_cosines() -> Callable[..., Floats]:
    """NumPy has no fast product of bytes."""
    from tracerank.encoders.onnx_graph import FUSED, OnnxGraph

    graph = OnnxGraph()
    rows, columns = graph.input("rows", "uint8"), graph.node("Transpose", [graph.input("columns", "uint8")])
    one, zero = graph.constant(np.array(1, np.float32)), graph.constant(np.array(_ZERO))
    products = graph.node("MatMulIntegerToFloat", [rows, columns, one, graph.input("column_scales"), zero, zero], FUSED)
    return graph.start(graph.node("Transpose", [graph.node("Mul", [products, graph.input("row_scales")])]))
