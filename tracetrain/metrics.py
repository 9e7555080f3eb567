"""tracerank's metrics for Trainers: as an `evaluate` metric that works offline, and as `compute_metrics`."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from scipy.special import softmax
from transformers import EvalPrediction

from tracedata.pairs import Labels, as_pairs
from tracerank.metrics import measure
from tracerank.rules import LIKELIER_CLASS, Rule
from tracerank.scored import ScoredPairs


class LinkMetric(evaluate.Metric):  # type: ignore[misc]
    """Takes each pair's score (`predictions`), label (`references`) and source's position (`sources`)."""

    def _info(self) -> Any:
        types = {"predictions": "float64", "references": "bool", "sources": "int64"}
        features = datasets.Features({name: datasets.Value(dtype) for name, dtype in types.items()})
        return evaluate.MetricInfo(description="Trace link metrics", citation="", features=features)

    def _compute(
        self,
        predictions: Sequence[float],
        references: Sequence[bool],
        sources: Sequence[int],
        rule: Rule = LIKELIER_CLASS,
    ) -> dict[str, float]:
        pairs = as_pairs([(source, row) for row, source in enumerate(sources)])
        scored = ScoredPairs(pairs, np.array(predictions))
        return measure(scored, rule.links(scored), Labels(pairs, np.array(references)))


def link_metrics(scored: ScoredPairs, rule: Rule, truth: Labels) -> dict[str, float]:
    metric = LinkMetric(keep_in_memory=True)
    return dict(
        metric.compute(predictions=scored.scores, references=truth.is_link, sources=truth.pairs[:, 0], rule=rule)
    )


def compute_metrics(prediction: EvalPrediction) -> dict[str, float]:
    """For a stock Trainer with a classifier. That does not say which pairs share a source, so MAP is left out."""
    logits = prediction.predictions[0] if isinstance(prediction.predictions, tuple) else prediction.predictions
    pairs = as_pairs([(0, row) for row in range(len(logits))])
    scored = ScoredPairs(pairs, softmax(np.asarray(logits, dtype=float), axis=1)[:, 1])
    metrics = link_metrics(scored, LIKELIER_CLASS, Labels(pairs, np.asarray(prediction.label_ids) == 1))
    return {name: value for name, value in metrics.items() if name != "map"}
