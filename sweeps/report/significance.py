"""Intervals and tests, over the folds of one data set, and across data sets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

import numpy as np
from scipy.special import expit, logit, stdtr, stdtrit

SIGNIFICANCE = 0.05


def corrected_error(values: Sequence[float], folds: int) -> float:
    """The standard error of Nadeau and Bengio (2003), for repeated k-fold cross-validation.

    Folds share most of their training data, so the variance does not fall to 0 as repeats are added.
    """
    return math.sqrt(variance(values) * (1 / len(values) + 1 / (folds - 1)))


def interval(values: Sequence[float], folds: int) -> tuple[float, float]:
    """The 95% interval of the mean of shares. It is taken on the logit scale, so it stays between 0 and 1."""
    mean, error = fmean(values), corrected_error(values, folds)
    if not error:
        return mean, mean
    half = stdtrit(len(values) - 1, 1 - SIGNIFICANCE / 2) * error / (mean * (1 - mean))
    return float(expit(logit(mean) - half)), float(expit(logit(mean) + half))


def paired_p_value(differences: Sequence[float], folds: int) -> float:
    """Two-sided, for the corrected resampled t-test."""
    mean, error = fmean(differences), corrected_error(differences, folds)
    if error == 0:
        return float(mean == 0)
    return float(2 * stdtr(len(differences) - 1, -abs(mean) / error))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, running = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = running
    return adjusted


def spelt_p(p_value: float, name: str = "") -> str:
    return f"{name}< 0.001" if p_value < 0.001 else f"{name and name + '= '}{p_value:.3f}"


@dataclass(frozen=True)
class RankTest:
    """Methods compared by their ranks on independent data sets, after Demšar (2006)."""

    name: str
    means: dict[str, float]  # each method's mean rank, where 1 is the best
    p_value: float
    critical_difference: float | None  # Nemenyi's, for three methods or more

    def tells_apart(self, better: str, worse: str) -> bool:
        return self.p_value < SIGNIFICANCE and self.means[worse] - self.means[better] > (self.critical_difference or 0)

    def groups(self) -> list[tuple[float, float]]:
        """The widest spans of mean rank within which no two methods are told apart."""
        names, spans = sorted(self.means, key=self.means.__getitem__), dict[int, int]()
        for first, name in enumerate(names):
            last = max(at for at, other in enumerate(names) if not self.tells_apart(name, other))
            if last > first:
                spans.setdefault(last, first)
        return [(self.means[names[first]], self.means[names[last]]) for last, first in spans.items()]


def rank_test(scores: Mapping[str, Sequence[float]]) -> RankTest:
    """From each method's score on each data set. Two methods get Wilcoxon's signed-rank test, and more Friedman's."""
    from scipy import stats

    table = np.array([*scores.values()])
    (methods, datasets), are_equal = table.shape, bool((table == table[0]).all())
    means = dict(zip(scores, stats.rankdata(-table, axis=0).mean(axis=1).tolist(), strict=True))
    if methods == 2:
        return RankTest("Wilcoxon", means, 1.0 if are_equal else float(stats.wilcoxon(*table).pvalue), None)
    spread = stats.studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf)
    critical = float(spread * math.sqrt(methods * (methods + 1) / (12 * datasets)))
    return RankTest("Friedman", means, 1.0 if are_equal else float(stats.friedmanchisquare(*table).pvalue), critical)
