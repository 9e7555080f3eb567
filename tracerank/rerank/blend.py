"""A fine-tuned checkpoint's scores as one more voice."""

import numpy as np

from tracedata.pairs import Scores
from tracerank.ranker.logistic import probability, with_total

# In log-odds for each standard deviation.
CHECKPOINT_WEIGHT = 0.25


def blended(probabilities: Scores, scores: Scores, weight: float = CHECKPOINT_WEIGHT) -> Scores:
    """Only the order of `scores` counts, and the expected number of links stays.

    The weight cannot be fitted on the known links, because the checkpoint has trained on them.
    """
    from scipy.stats import norm, rankdata

    odds = np.log(probabilities) - np.log1p(-probabilities) + weight * norm.ppf(rankdata(scores) / (len(scores) + 1))
    return probability(with_total(odds, np.ones(len(odds), dtype=bool), probabilities.sum()))
