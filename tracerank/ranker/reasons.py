"""Why a pair ranks where it does, in terms that a reviewer can check."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Pairs, Texts
from tracerank.ranker.evidence import Evidence
from tracerank.words import stem, words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])|(?<!\s)[^\S\n]*+\n\s*+(?=[^a-z\s])")  # noqa: RUF001
_MOST_TERMS = 6
_RESEMBLANCE = 0.3  # the least likeness that is worth showing


@dataclass(frozen=True)
class Reason:
    terms: dict[str, str]  # the rarest shared stems, each as the source spells it
    sentences: tuple[str, str]  # those that share the most; empty if no word is shared
    resembles: tuple[int, int] | None  # a known link with one end the same and the other much alike


class Reasons:
    def __init__(self, texts: Texts, evidence: Evidence) -> None:
        self._texts, self._evidence = texts, evidence
        self._rarity = dict(zip(evidence.terms.stems, evidence.terms.idf.tolist(), strict=True))
        counts = evidence.terms.counts
        common = np.flatnonzero(counts.sign().sum(axis=0) > max(counts.shape[0] / 2, 10))
        self._everywhere = {evidence.terms.stems[at] for at in common}

    def of(self, pairs: Pairs, links: Pairs) -> list[Reason]:
        by_source = csr_array((np.ones(len(links)), tuple(links.T)), self._evidence.candidates.shape)
        by_end = by_source.T.tocsr(), by_source
        return [self._reason(source, target, by_end) for source, target in pairs.tolist()]

    def _reason(self, source: int, target: int, by_end: tuple[csr_array, csr_array]) -> Reason:
        ours, theirs = _sentences(self._texts.sources[source]), _sentences(self._texts.targets[target])
        wanted = {key for _, stems in theirs for key in stems}
        shared = {key: word for _, stems in reversed(ours) for key, word in stems.items() if key in wanted}
        telling = (key for key in shared if key not in self._everywhere and (len(key) > 1 or not key.isascii()))
        rarest = sorted(telling, key=lambda key: (-self._rarity.get(key, 0), key))[:_MOST_TERMS]

        def closest(sentences: list[tuple[str, dict[str, str]]], to: dict[str, str]) -> tuple[str, dict[str, str]]:
            def overlap(stems: dict[str, str]) -> float:
                return sum(self._rarity.get(key, 0) ** 2 for key in stems if key in to) / math.sqrt(len(stems) + 5)

            return max(sentences, key=lambda sentence: overlap(sentence[1]))

        sentences = ("", "")
        if shared:
            first = closest(ours, shared)
            sentences = first[0], closest(theirs, first[1])[0]
        return Reason({key: shared[key] for key in rarest}, sentences, self._resembled((source, target), by_end))

    def _resembled(self, pair: tuple[int, int], by_end: tuple[csr_array, csr_array]) -> tuple[int, int] | None:
        found = []
        for side, (neighbours, linked) in enumerate(zip(self._evidence.neighbours, by_end, strict=True)):
            twins, kept = neighbours.twins, pair[1 - side]
            known = set(linked.indices[linked.indptr[kept] : linked.indptr[kept + 1]].tolist())
            row = slice(twins.indptr[pair[side]], twins.indptr[pair[side] + 1])
            for other, cubed in zip(twins.indices[row].tolist(), twins.data[row].tolist(), strict=True):
                if other in known and cubed >= _RESEMBLANCE**3:
                    found.append((cubed, (kept, other) if side else (other, kept)))
        return max(found)[1] if found else None


@lru_cache(maxsize=4096)
def _sentences(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each with its words by stem."""
    return [(one, {stem(word): word for word in words(one)}) for one in _SENTENCE_END.split(text) if one]
