"""What `forest` knows about a pair: retrieval scores and ranks, query quality and text statistics."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import rankdata

from tracedata.pairs import Pairs, Scores, Texts
from tracerank.lexical import Terms, terms_of
from tracerank.vectors import Vectors

# The retrieval models' customary constants.
_BM25_SATURATION, _BM25_LENGTH_WEIGHT, _JELINEK_MERCER_BACKGROUND, _LSI_DIMENSIONS = 1.2, 0.75, 0.7, 100


class PairFeatures:
    def __init__(self, texts: Texts) -> None:
        terms = terms_of(texts)
        self._by_pair = [view.astype(np.float32) for scores in _similarities(terms) for view in _views(scores)]
        self._by_text = Vectors.split(_standardised(_text_measures(terms.counts), axis=0), terms.source_count)

    def of(self, pairs: Pairs) -> NDArray[np.float32]:
        sources, targets = pairs.T
        columns = [matrix[sources, targets] for matrix in self._by_pair]
        table = np.column_stack([*columns, self._by_text.sources[sources], self._by_text.targets[targets]])
        return table.astype(np.float32)


@lru_cache(maxsize=16)
def features_of(texts: Texts) -> PairFeatures:
    return PairFeatures(texts)


def _similarities(terms: Terms) -> Iterator[Scores]:
    yield terms.tf_idf().matrix()
    yield terms.latent(_LSI_DIMENSIONS).matrix()
    counts, split = terms.counts, terms.source_count
    cells, lengths = counts.tocoo(), counts.sum(axis=1)
    count, length = cells.data, lengths[cells.row]
    background = (counts.sum(axis=0) / counts.sum())[cells.col]

    def weighted(values: Scores) -> Any:
        return csr_array((values, (cells.row, cells.col)), counts.shape)

    shares = weighted(count / length)
    yield Vectors.split(shares.sqrt(), split).matrix()  # how alike the two distributions of terms are
    damping = _BM25_SATURATION * (1 - _BM25_LENGTH_WEIGHT + _BM25_LENGTH_WEIGHT * length / lengths.mean())
    smoothing = (1 - _JELINEK_MERCER_BACKGROUND) / _JELINEK_MERCER_BACKGROUND
    documents = (  # each with what it adds to every query's score
        (weighted(_idf(counts)[cells.col] * count / (count + damping)), np.zeros(len(lengths))),  # BM25
        (weighted(np.log1p(smoothing * count / length / background)), np.zeros(len(lengths))),
        # Dirichlet smoothing, by a mean text's worth of terms
        (weighted(np.log1p(count / (lengths.mean() * background))), -np.log1p(lengths / lengths.mean())),
        (weighted(np.ones(len(count))), np.zeros(len(lengths))),  # the share of the query that is found
    )
    for weights, offsets in documents:
        yield Vectors(shares[:split], weights[split:]).matrix() + offsets[split:]
        yield Vectors(weights[:split], shares[split:]).matrix() + offsets[:split, None]


def _views(scores: Scores) -> Iterator[Scores]:
    """Forms of a score that mean the same in any project: standardised, and ranked in both directions."""
    yield _standardised(scores, axis=None)
    for axis in (0, 1):
        yield _standardised(scores, axis)
        yield -np.log(rankdata(-scores, axis=axis))


def _text_measures(counts: Any) -> Scores:
    """Of each text as a query: how specific and how typical its terms are, and how long it is."""
    present = counts.sign()
    sizes, idf, totals = present.sum(axis=1), _idf(counts), counts.sum(axis=0)
    measures = [np.log(sizes), np.log(counts.sum(axis=1))]
    for by_term in (idf, np.log(counts.sum() / totals), (1 + np.log(totals)) * idf):  # IDF, ICTF and SCQ
        mean = present @ by_term / sizes
        spread = np.sqrt(np.maximum(present @ by_term**2 / sizes - mean**2, 0))
        measures += [mean, spread, (present * by_term).max(axis=1).toarray()]
    return np.column_stack(measures)


def _idf(counts: Any) -> Scores:
    holders = counts.sign().sum(axis=0)
    return np.asarray(np.log1p((counts.shape[0] - holders + 0.5) / (holders + 0.5)))


def _standardised(values: Scores, axis: int | None) -> Scores:
    spread = np.maximum(values.std(axis=axis, keepdims=True), 1e-9)
    return np.asarray((values - values.mean(axis=axis, keepdims=True)) / spread)
