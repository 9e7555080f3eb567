"""Intervals and tests for scores from overlapping training sets."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy.special import stdtr, stdtrit


def corrected_error(values: Sequence[float], folds: int) -> float:
    """The standard error of Nadeau and Bengio (2003), for repeated k-fold cross-validation.

    Folds share most of their training data, so the variance does not fall to 0 as repeats are added.
    """
    return math.sqrt(variance(values) * (1 / len(values) + 1 / (folds - 1)))


def half_interval(values: Sequence[float], folds: int) -> float:
    """Half the width of the 95% interval of the mean."""
    return float(stdtrit(len(values) - 1, 0.975)) * corrected_error(values, folds)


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
