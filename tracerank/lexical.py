"""Texts as counts of word stems, and the vectors that retrieval makes of them.

scikit-learn has the counting too, but importing it takes as long as ranking a thousand requirements.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Labels, Scores, Texts
from tracerank.vectors import Vectors, unit_rows
from tracerank.words import stem, textbook_words

_TOWARDS_LINKS, _AWAY_FROM_NON_LINKS = 0.75, 0.15  # Rocchio's textbook weights
_LETTERS = 4
_ONE_SIDED_WEIGHT = 0.3


class Terms:
    """Rows are the sources, then the targets."""

    def __init__(self, texts: Texts, words: Callable[[str], list[str]]) -> None:
        # A text with no word keeps itself as its term, so no row is empty.
        self._word_counts, self._words = count_terms(words(text) or [text] for text in texts.sources + texts.targets)
        stem_of_word, self.stems = count_terms([stem(word)] for word in self._words)
        self.counts: Any = self._word_counts @ stem_of_word
        self.source_count = len(texts.sources)

    @classmethod
    def of_counts(cls, counts: Any, stems: list[str], source_count: int) -> Terms:
        """Of stems that are counted already. They have no `letters`."""
        terms = cls.__new__(cls)
        terms.counts, terms.stems, terms.source_count = counts, stems, source_count
        return terms

    @cached_property
    def idf(self) -> Scores:
        return _idf(self.counts)

    @cached_property
    def _weights(self) -> Any:
        return _weighted(self.counts, self.idf)

    def tf_idf(self) -> Vectors:
        return Vectors.split(self._weights, self.source_count)

    def shared(self) -> Vectors:
        """TF-IDF that lets neither the larger side decide what is rare, nor one side's own jargon dilute a text."""
        sides = self.counts[: self.source_count], self.counts[self.source_count :]
        holders = [side.sign().sum(axis=0) for side in sides]
        rarity = sum(np.log((side.shape[0] + 1) / (held + 0.5)) for side, held in zip(sides, holders, strict=True))
        weights = rarity * np.where(holders[0] * holders[1], 1, _ONE_SIDED_WEIGHT)
        return Vectors.split(_weighted(self.counts, weights), self.source_count)

    def letters(self) -> Vectors:
        """TF-IDF of runs of letters, which also meet in compounds, misspellings and other languages' inflections."""
        runs, _ = count_terms(map(runs_of_letters, self._words))
        counts = self._word_counts @ runs
        return Vectors.split(_weighted(counts, _idf(counts)), self.source_count)

    def latent(self, dimensions: int) -> Vectors:
        """TF-IDF after truncated SVD."""
        from sklearn.utils.extmath import randomized_svd

        kept = min(dimensions, *self._weights.shape)
        rows, sizes, _ = randomized_svd(self._weights, kept, random_state=0)
        return Vectors.split(unit_rows(rows * sizes), self.source_count)

    def with_feedback(self, labels: Labels) -> Vectors:
        """TF-IDF with each source moved towards its links' mean and away from its non-links' (Rocchio)."""
        plain = self.tf_idf()
        moved, shape = plain.sources, (plain.sources.shape[0], plain.targets.shape[0])
        for rows, weight in ((labels.is_link, _TOWARDS_LINKS), (~labels.is_link, -_AWAY_FROM_NON_LINKS)):
            sources, targets = labels.pairs[rows].T
            members = csr_array((1 / np.bincount(sources)[sources], (sources, targets)), shape)
            moved = moved + weight * members @ plain.targets
        return Vectors(unit_rows(moved.maximum(0)), plain.targets)


@lru_cache(maxsize=16)
def terms_of(texts: Texts) -> Terms:
    """The baselines' terms. Validation and training come back to the same few projects."""
    return Terms(texts, textbook_words)


def runs_of_letters(word: str) -> list[str]:
    return [f" {word} "[start : start + _LETTERS] for start in range(max(1, len(word) + 3 - _LETTERS))]


def count_terms(rows: Iterable[Sequence[str]]) -> tuple[Any, list[str]]:
    """How often each row holds each term, and the terms."""
    columns: dict[str, int] = {}
    cells, ends = [], [0]
    for row in rows:
        cells += [columns.setdefault(term, len(columns)) for term in row]
        ends.append(len(cells))
    counts = csr_array((np.ones(len(cells)), cells, ends), (len(ends) - 1, len(columns)))
    counts.sum_duplicates()
    return counts, list(columns)


def _idf(counts: Any) -> Scores:
    return np.asarray(1 + np.log((counts.shape[0] + 1) / (counts.sign().sum(axis=0) + 1)))


def _weighted(counts: Any, weights: Scores) -> Any:
    values = (1 + np.log(counts.data)) * weights[counts.indices]
    return unit_rows(csr_array((values, counts.indices.copy(), counts.indptr), counts.shape))
