"""TF-IDF over word stems."""

import re
from functools import cache
from typing import Any

import numpy as np
import snowballstemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from tracedata.pairs import Pairs, Scores, Texts

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_PAIRS_AT_ONCE = 100_000


class TermVectors:
    def __init__(self, texts: Texts) -> None:
        stem = cache(snowballstemmer.stemmer("english").stemWord)

        def stems(text: str) -> list[str]:
            words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
            # A text with no word keeps itself as its term, so the vocabulary is never empty.
            return [stem(word) for word in words if word not in ENGLISH_STOP_WORDS] or [text]

        vectors = TfidfVectorizer(analyzer=stems, sublinear_tf=True).fit_transform(texts.sources + texts.targets)
        self._sources: Any = vectors[: len(texts.sources)]
        self._targets: Any = vectors[len(texts.sources) :]

    def cosines(self, pairs: Pairs) -> Scores:
        chunks = np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
        products = (self._sources[chunk[:, 0]].multiply(self._targets[chunk[:, 1]]) for chunk in chunks)
        return np.concatenate([np.asarray(product.sum(axis=1)).ravel() for product in products])
