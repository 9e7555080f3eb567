"""The last step: what this project's own answers show that the weights from other projects get wrong."""

import numpy as np

from tracedata.pairs import Flags, Scores
from tracerank.ranker import logistic
from tracerank.ranker.second_pass.feedback import Feedback

_RIDGE = 150.0  # for a feature of unit spread. A few dozen answers thus change little, and thousands much.
_KEPT_WHOLE = 300


def adapted(odds: Scores, feedback: Feedback) -> Scores:
    """A logistic correction, fitted on the pairs that were judged."""
    known = np.flatnonzero(feedback.is_known)
    is_link, features = feedback.is_link[known], feedback.of_pairs
    if is_link.all() or not is_link.any() or "adapting" in feedback.guess.evidence.without:
        return odds
    rows, counts = logistic.thinned(odds[known], is_link, _KEPT_WHOLE + int(is_link.sum()))
    table, start = logistic.table(features, known[rows]), odds[known[rows]]
    doubt = counts * logistic.probability(start) * logistic.probability(-start)
    spread = np.sqrt(np.cov(table[:, :-1].T, aweights=doubt, bias=True).diagonal()) + 0.05
    weights = logistic.fit(list(features), table, is_link[rows], counts, _RIDGE * spread**2, start)
    corrected = odds + logistic.log_odds(weights, features)

    # Only a fair sample tells how many links the pairs like it hold. The others keep their number.
    keeps_number = ~_is_like_the_judged(feedback)
    if (is_open := keeps_number & ~feedback.is_known).any():
        corrected[keeps_number] += _shift(corrected[is_open], logistic.probability(odds[is_open]).sum())
    return corrected


def _is_like_the_judged(feedback: Feedback) -> Flags:
    """No pair is, if the judged ones are the likeliest, as in a review. Nor is one of a text that nobody has judged."""
    chances, candidates = feedback.guess.probabilities, feedback.guess.evidence.candidates
    if chances[feedback.is_known].mean() > 2 * chances.mean():
        return np.zeros(len(candidates), dtype=bool)
    sources, targets = (candidates.totals(feedback.is_known.astype(float), side) > 0 for side in (0, 1))
    return sources & targets


def _shift(odds: Scores, total: float) -> float:
    """What to add so that the probabilities sum to `total`, by Newton's method on the log of the sum."""
    shift = 0.0
    for _ in range(20):
        chances = logistic.probability(odds + shift)
        if abs(gap := np.log(total / chances.sum())) < 1e-3:
            break
        shift += gap * min(3, chances.sum() / (chances @ (1 - chances)))
    return shift
