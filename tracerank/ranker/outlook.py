"""How many links a review has yet to find, and whether it may stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracedata.support.settings import Settings

STOPPING_RECALL = 0.9
_QUANTILES = {"low": 0.1, "high": 0.9}
# Made-up reviews that are this many times off, so that a fit on few projects cannot promise a narrow interval.
_DOUBTS, _TIMES_OFF = 10, 3


@dataclass(frozen=True)
class Outlook:
    """The links left lie between `low` and `high` four times in five."""

    expected: int
    low: int
    high: int
    may_stop: bool  # whether the known links are 90% of all, even if `high` are left


class Progress(NamedTuple):
    expected: float  # the sum of the open pairs' probabilities
    links: int
    rejected: int

    @property
    def features(self) -> dict[str, float]:
        return {name: math.log1p(value) for name, value in self._asdict().items()} | {"intercept": 1}


class Interval(Settings):
    """Quantiles of the log of how many times more links are left than expected, each linear in the progress."""

    low: dict[str, float]
    high: dict[str, float]

    def outlook(self, progress: Progress, open_pairs: int) -> Outlook:
        low, high = (
            (progress.expected + 1) * math.exp(sum(weights[name] * at for name, at in progress.features.items())) - 1
            for weights in (self.low, self.high)
        )
        expected = round(progress.expected)
        least, most = int(np.clip(round(low), 0, expected)), int(np.clip(round(high), expected, open_pairs))
        may_stop = progress.links > 0 and progress.links >= STOPPING_RECALL * (progress.links + most)
        return Outlook(expected, least, most, may_stop)


def fit_interval(reviews: Sequence[tuple[Progress, int]]) -> Interval:
    """Quantile regression on moments of simulated reviews, each with the number of links that were really left."""
    from sklearn.linear_model import QuantileRegressor

    table = np.array([[*progress.features.values()] for progress, _ in reviews])
    errors = np.log([(left + 1) / (progress.expected + 1) for progress, left in reviews])
    doubted = np.linspace(0, len(table) - 1, _DOUBTS).astype(int).repeat(2)
    table, errors = np.r_[table, table[doubted]], np.r_[errors, np.log([_TIMES_OFF, 1 / _TIMES_OFF] * _DOUBTS)]

    def fitted(quantile: float) -> dict[str, float]:
        model = QuantileRegressor(quantile=quantile, alpha=0, fit_intercept=False).fit(table, errors)
        return dict(zip(reviews[0][0].features, (model.coef_.round(3) + 0.0).tolist(), strict=True))

    return Interval(**{name: fitted(quantile) for name, quantile in _QUANTILES.items()})
