"""Texts as counts of word stems, and the vectors that retrieval makes of them."""

import re
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import snowballstemmer
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from tracedata.pairs import Labels, Texts
from tracerank.vectors import Vectors

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_TOWARDS_LINKS, _AWAY_FROM_NON_LINKS = 0.75, 0.15  # Rocchio's textbook weights


class Terms:
    """Rows are the sources, then the targets."""

    def __init__(self, texts: Texts) -> None:
        stem = cache(snowballstemmer.stemmer("english").stemWord)

        def stems(text: str) -> list[str]:
            words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
            # A text with no word keeps itself as its term, so the vocabulary is never empty.
            return [stem(word) for word in words if word not in ENGLISH_STOP_WORDS] or [text]

        counts = CountVectorizer(analyzer=stems, dtype=np.float64).fit_transform(texts.sources + texts.targets)
        self.counts: Any = csr_array(counts)
        self.source_count = len(texts.sources)

    @cached_property
    def _weights(self) -> Any:
        return csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(self.counts))

    def tf_idf(self) -> Vectors:
        return Vectors.split(self._weights, self.source_count)

    def latent(self, dimensions: int) -> Vectors:
        """TF-IDF after truncated SVD."""
        kept = min(dimensions, *self._weights.shape)
        rows, sizes, _ = randomized_svd(self._weights, kept, random_state=0)
        return Vectors.split(normalize(rows * sizes), self.source_count)

    def with_feedback(self, labels: Labels) -> Vectors:
        """TF-IDF with each source moved towards its links' mean and away from its non-links' (Rocchio)."""
        plain = self.tf_idf()
        moved, shape = plain.sources, (plain.sources.shape[0], plain.targets.shape[0])
        for rows, weight in ((labels.is_link, _TOWARDS_LINKS), (~labels.is_link, -_AWAY_FROM_NON_LINKS)):
            members = csr_array((np.ones(rows.sum()), tuple(labels.pairs[rows].T)), shape)
            moved = moved + weight * csr_array(normalize(members, "l1")) @ plain.targets
        return Vectors(csr_array(normalize(moved.maximum(0))), plain.targets)


@lru_cache(maxsize=16)
def terms_of(texts: Texts) -> Terms:
    """Validation and training come back to the same few projects."""
    return Terms(texts)
