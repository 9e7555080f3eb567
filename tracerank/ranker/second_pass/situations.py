"""Which pairs a user might know, simulated from a finished matrix."""

from collections.abc import Iterator

import numpy as np

from tracedata.pairs import Flags, Labels, Scores
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.second_pass.network import Network

_FIRST_ANSWERS, _GROWTH, _MOST_ROUNDS = (3, 12), 2.4, 8


class Simulation:
    def __init__(self, guess: Guess, is_link: Flags) -> None:
        self._guess, self._is_link = guess, is_link
        self._generator = np.random.RandomState([len(is_link), *np.flatnonzero(is_link)[:8]])

    def before_review(self) -> Iterator[tuple[Feedback, float]]:
        """Each with its weight. The usual ones count for more, and so do those that leave few links to learn from."""
        is_link, by_texts = self._is_link, self._generator.rand() < 0.5
        yield self._given(is_link & self._some_pairs(0.6, 0.9)), 4  # a matrix to complete
        yield self._given(is_link & self._some_pairs(0.03, 0.6)), 1  # one that is just begun
        yield self._given(is_link & self._some_pairs(0.9, 1.1)), 0.5  # one that is all but finished
        yield self._given(is_link & self._some_texts()), 2  # one whose documents have grown
        yield self._given(self._some_texts() if by_texts else self._some_pairs(0.2, 0.85)), 1  # a judged sample
        for least, most in ((5, 25), (25, 60)):  # the first suggestions answered
            yield self._given(_with_best(is_link & False, self._guess.odds, self._generator.randint(least, most))), 2

    def review(self, network: Network) -> Iterator[Feedback]:
        """Ever larger batches of the best open pairs are answered, at times after some links were listed."""
        known, odds = self._is_link & self._some_pairs(0.1, 0.8) & (self._generator.rand() < 0.3), self._guess.odds
        if known.any():
            odds = network.corrected(odds, self._given(known).features)
        batch = self._generator.uniform(*_FIRST_ANSWERS)
        for _ in range(_MOST_ROUNDS):
            known = _with_best(known, odds, round(batch))
            if known.mean() > 0.8:
                return
            yield (feedback := self._given(known))
            if known[self._is_link].mean() > 0.96:
                return
            odds = network.corrected(self._guess.odds, feedback.features)
            batch = max(_GROWTH * batch, self._is_link.sum() / 6)

    def _given(self, known: Flags) -> Feedback:
        return Feedback(self._guess, Labels(self._guess.evidence.candidates.pairs[known], self._is_link[known]))

    def _some_pairs(self, least: float, most: float) -> Flags:
        return self._generator.rand(len(self._is_link)) < self._generator.uniform(least, most)

    def _some_texts(self) -> Flags:
        candidates, side = self._guess.evidence.candidates, self._generator.randint(2)
        is_done = self._generator.rand(candidates.shape[side]) < self._generator.uniform(0.2, 0.85)
        return is_done[candidates.ends[side]]


def _with_best(known: Flags, odds: Scores, count: int) -> Flags:
    known, count = known.copy(), min(count, len(known))
    known[np.argpartition(np.where(known, np.inf, -odds), count - 1)[:count]] = True
    return known
