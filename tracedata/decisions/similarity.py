"""Finding the texts that resemble another, in time that grows linearly with their number."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

# Scripts that put no space between words count letter by letter.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u9fff]+")
_RAREST_TERMS, _MOST_HOLDERS, _CANDIDATES = 24, 200, 8


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """The share of both texts' words that they have in common, in order."""
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(one, other)


class WordIndex:
    def __init__(self, texts: Mapping[int, str]) -> None:
        self.words = {at: words_of(text) for at, text in texts.items()}
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, words in self.words.items():
            for term in _terms(words):
                self._holders[term].append(at)

    def candidates(self, words: Sequence[str]) -> list[int]:
        """The few texts that share most of its rarest words and pairs of words."""
        holders = sorted(filter(None, map(self._holders.get, _terms(words))), key=len)[:_RAREST_TERMS]
        shared = Counter(chain.from_iterable(one for one in holders if len(one) <= _MOST_HOLDERS))
        return [at for at, _ in shared.most_common(_CANDIDATES)]


class WordWeights:
    """Rare words weigh more, so that the phrases which all requirements share make none a part of another."""

    def __init__(self, texts: Iterable[str]) -> None:
        sets = [set(words_of(text)) for text in texts]
        self._size, self._counts = len(sets), Counter(chain.from_iterable(sets))

    def share(self, part: Sequence[str], whole: Sequence[str]) -> float:
        """How much of `part` is found in `whole`."""
        weights = {word: math.log(1 + self._size / (1 + self._counts[word])) for word in part}
        return math.fsum(weights[word] for word in weights.keys() & whole) / (math.fsum(weights.values()) or 1)


def _terms(words: Sequence[str]) -> Iterable[str]:
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))])
