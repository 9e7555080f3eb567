"""A correction to log-odds: a weighted sum of named features, plus one small layer of rectified units."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import FiniteFloat, model_validator

from tracedata.pairs import Flags, Indices, Scores
from tracedata.support.settings import Settings
from tracerank.ranker.logistic import INTERCEPT, probability

# A value for each candidate, or one number for the whole matrix.
type Inputs = Mapping[str, Any]

_BATCH, _RATE, _WARM_UP, _DEAD = 1024, 0.01, 30, 0.02
_ROWS_AT_ONCE = 2**13  # so that a block stays in the processor's cache


class Network(Settings):
    """Each feature has its direct weight, and then its weight in each unit. `units` weighs the units."""

    features: dict[str, list[FiniteFloat]]
    units: list[FiniteFloat]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if any(len(row) != len(self.units) + 1 for row in self.features.values()):
            raise ValueError("each feature needs one weight more than there are units")
        return self

    def corrected(self, odds: Scores, inputs: Inputs) -> Scores:
        varying = [name for name, values in inputs.items() if np.ndim(values)]
        constant = {INTERCEPT: 1} | {name: value for name, value in inputs.items() if name not in varying}
        bias = np.sum([value * np.array(self.features[name]) for name, value in constant.items()], axis=0)
        weights = np.array([self.features[name] for name in varying], np.float32)
        units = np.array(self.units, np.float32)
        corrected = odds.astype(float)
        for start in range(0, len(odds), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            sums = weights.T @ np.array([inputs[name][rows] for name in varying], np.float32)
            sums += bias[:, None].astype(np.float32)
            corrected[rows] += sums[0] + units @ np.maximum(sums[1:], 0)
        return corrected


@dataclass(frozen=True)
class Examples:
    """Some candidates of one matrix. Each counts as `counts` says."""

    names: list[str]
    table: NDArray[np.float32]
    odds: Scores
    is_link: Flags
    counts: Scores

    @staticmethod
    def of(inputs: Inputs, odds: Scores, is_link: Flags, rows: Indices, counts: Scores) -> Examples:
        table = np.empty((len(rows), len(inputs)), np.float32)
        for column, values in enumerate(inputs.values()):
            table[:, column] = values[rows] if np.ndim(values) else values
        return Examples(list(inputs), table, odds[rows], is_link[rows], counts)

    def weighted(self, factor: float) -> Self:
        return replace(self, counts=self.counts * factor)


def fit_network(examples: list[Examples], units: int, steps: int, decay: float) -> Network:
    """Adam on the log loss, with weight decay, from a fixed seed."""
    table, odds, is_link, counts = (
        np.concatenate([getattr(one, name) for one in examples]) for name in ("table", "odds", "is_link", "counts")
    )
    mean, spread = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float) + 0.05
    table = np.column_stack([(table - np.float32(mean)) / np.float32(spread), np.ones(len(table), np.float32)])
    # Most pairs are plain non-links, which teach little. They are drawn less often, and count for more.
    appeal = counts * np.where(is_link, 1, np.sqrt(probability(odds)) + 0.03)
    importance = counts / appeal * appeal.sum() / counts[is_link].sum() / _BATCH

    generator = np.random.RandomState(0)
    inner = generator.normal(0, 0.5 / np.sqrt(len(mean)), (len(mean) + 1, units + 1)).astype(np.float32)
    outer = generator.normal(0, 0.2, units + 1).astype(np.float32)
    inner[:, 0], outer[0] = 0, 1
    inner_steps, outer_steps = _Adam(inner), _Adam(outer[1:])
    for step, rows in enumerate(generator.choice(len(table), (steps, _BATCH), p=appeal / appeal.sum())):
        batch = table[rows]
        sums = batch @ inner
        is_on = sums > 0
        is_on[:, 0] = True
        sums *= is_on
        errors = ((probability(odds[rows] + sums @ outer) - is_link[rows]) * importance[rows]).astype(np.float32)
        slopes = batch.T @ (errors[:, None] * outer * is_on)
        slopes[:-1] += decay * inner[:-1]
        rate = _RATE * min(1, (step + 1) / _WARM_UP) * (1 - step / steps)
        outer_steps.take((errors @ sums + decay * outer)[1:], rate)
        inner_steps.take(slopes, rate)

    is_alive = np.abs(outer) > _DEAD  # weight decay leaves only the units that are needed
    weights = (inner[:-1, is_alive] / spread[:, None]).round(3)
    rows = np.vstack([weights, (inner[-1, is_alive] - mean @ weights).round(3)]) + 0.0
    features = dict(zip([*examples[0].names, INTERCEPT], rows.tolist(), strict=True))
    return Network(features=features, units=outer[is_alive][1:].astype(float).round(3).tolist())


class _Adam:
    def __init__(self, weights: NDArray[np.float32]) -> None:
        self._weights, self._mean, self._square, self._steps = weights, 0 * weights, 0 * weights, 0

    def take(self, slopes: NDArray[np.float32], rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (slopes - self._mean)
        self._square += 0.01 * (slopes * slopes - self._square)
        self._weights -= rate * self._mean / (np.sqrt(self._square / (1 - 0.99**self._steps)) + 1e-7)
