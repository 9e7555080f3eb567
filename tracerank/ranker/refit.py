"""Fitting the ranker's weights on finished matrices. Every project weighs the same."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tracedata.pairs import Flags, Labels, Pairs, Scores, among
from tracedata.support.errors import UserError
from tracerank.ranker import logistic
from tracerank.ranker.evidence import Evidence
from tracerank.ranker.feedback import FirstGuess
from tracerank.ranker.weights import Weights

_Sample = tuple[NDArray[np.float64], Flags, Scores]

_TEXTS_RIDGE, _KNOWN_RIDGE = 0.05, 0.003
_KEPT_WHOLE = 100


def fit_weights(projects: Sequence[tuple[Evidence, Pairs]]) -> Weights:
    """From each project's evidence and all of its links."""
    answers = [(evidence, among(evidence.candidates.pairs, links)) for evidence, links in projects]
    if not (answers := [(evidence, is_link) for evidence, is_link in answers if 0 < is_link.sum() < len(is_link)]):
        raise UserError("Fitting the ranker needs a project with both links and non-links.")
    answers = [(variant, is_link) for evidence, is_link in answers for variant in (evidence, evidence.unordered())]

    samples = []
    for evidence, is_link in answers:
        rows, counts = logistic.thinned(evidence.features["similarity"], is_link, 3 * _KEPT_WHOLE + is_link.sum())
        samples.append((logistic.table(evidence.features, rows), is_link[rows], counts / is_link.sum()))
    texts = _fit(list(evidence.features), samples, _TEXTS_RIDGE)

    samples = []
    for number, (evidence, is_link) in enumerate(answers):
        guess = FirstGuess(evidence, logistic.log_odds(texts, evidence.features))
        rows, counts = logistic.thinned(guess.odds, is_link, _KEPT_WHOLE + is_link.sum())
        for known in _situations(guess, is_link, np.random.RandomState(number % 2)):
            feedback = guess.given(Labels(evidence.candidates.pairs[known], is_link[known]))
            hidden, missing = ~known[rows], max((is_link & ~known).sum(), is_link.sum() / 4)
            inputs = logistic.table(feedback.features, rows[hidden])
            samples.append((inputs, is_link[rows[hidden]], counts[hidden] / missing))
    return Weights(texts=texts, known=_fit(list(feedback.features), samples, _KNOWN_RIDGE))


def _situations(guess: FirstGuess, is_link: Flags, generator: np.random.RandomState) -> Iterator[Flags]:
    """Which candidates are known: pairs at random, links only, whole sources, or the likeliest as in a review."""
    candidates = guess.evidence.candidates
    for share in (0.3, 0.75):
        yield generator.rand(len(is_link)) < share
        yield (generator.rand(candidates.shape[0]) < share)[candidates.ends[0]]
    for share in (0.1, 0.3, 0.6, 0.85):
        yield is_link & (generator.rand(len(is_link)) < share)
    for answers_per_link in (0.3, 1.5):
        appeal = guess.odds + generator.normal(0, 0.7, len(is_link))
        yield appeal >= np.quantile(appeal, max(0.5, 1 - answers_per_link * is_link.mean()))


def _fit(names: list[str], samples: list[_Sample], ridge: float) -> dict[str, float]:
    inputs, is_link, counts = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    weights = logistic.fit(names, inputs, is_link, counts / len(samples), ridge)
    return {name: round(weight, 4) for name, weight in weights.items()}
