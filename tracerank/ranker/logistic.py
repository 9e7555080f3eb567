"""Logistic regression on named features. scikit-learn's has no offset, which adapting to a project rests on."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tracedata.pairs import Flags, Indices, Scores

INTERCEPT = "intercept"


def probability(odds: Scores) -> Scores:
    return np.asarray(1 / (1 + np.exp(-odds.clip(-50, 30))))


def log_odds(weights: Mapping[str, float], features: Mapping[str, Scores]) -> Scores:
    total = np.full(len(next(iter(features.values()))), weights[INTERCEPT])
    for name, values in features.items():
        total += weights[name] * values
    return total


def thinned(likeliness: Scores, is_link: Flags, kept_whole: int) -> tuple[Indices, Scores]:
    """Every link and ever fewer of the less likely pairs, with how many pairs each stands for."""
    order = np.argsort(-likeliness)
    others = order[~is_link[order]]
    shares = np.minimum(1, kept_whole / np.arange(1, len(others) + 1))
    taken = np.diff(np.floor(np.cumsum(shares) + 0.5), prepend=0) > 0
    return np.r_[np.flatnonzero(is_link), others[taken]], np.r_[np.ones(is_link.sum()), 1 / shares[taken]]


def table(features: Mapping[str, Scores], rows: Indices) -> NDArray[np.float64]:
    return np.column_stack([*(values[rows] for values in features.values()), np.ones(len(rows))])


def fit(
    names: list[str],
    inputs: NDArray[np.float64],
    is_link: Flags,
    counts: Scores,
    ridge: float | Scores,
    offset: Scores | int = 0,
) -> dict[str, float]:
    """Newton's method on a `table`. Each row counts as `counts` says."""
    penalty, signs = np.r_[np.broadcast_to(ridge, len(names)), np.min(ridge) * 1e-3], np.where(is_link, -1, 1)

    def loss(weights: Scores) -> float:
        return float(counts @ np.logaddexp(0, signs * (inputs @ weights + offset)) + penalty @ weights**2 / 2)

    weights = np.zeros(len(penalty))
    best = loss(weights)
    for _ in range(50):
        chance = probability(inputs @ weights + offset)
        curvature = (inputs.T * (counts * chance * (1 - chance))) @ inputs + np.diag(penalty)
        step = np.linalg.solve(curvature, inputs.T @ (counts * (chance - is_link)) + penalty * weights)
        while (reached := loss(weights - step)) > best + 1e-12:
            step /= 2
        weights, gain, best = weights - step, best - reached, reached
        if gain < 1e-7 * best:
            break
    return dict(zip([*names, INTERCEPT], weights.tolist(), strict=True))
