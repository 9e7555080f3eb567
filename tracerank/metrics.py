"""Precision, recall, F-scores, average precision and MAP."""

import numpy as np

from tracedata.pairs import Flags, Indices, Labels, Pairs, Scores, among
from tracerank.rules import RuleSearch
from tracerank.scored import ScoredPairs

RECALLS = np.arange(21) / 20


def f_score(found: float, proposed: float, links: float, beta: int) -> float:
    """From the counts, in one division, so that equal scores tie exactly."""
    return _ratio((1 + beta**2) * found, beta**2 * links + proposed)


def measure(scored: ScoredPairs, predicted: Flags, truth: Labels) -> dict[str, float]:
    """Metrics over the pairs of `truth`, which holds every scored pair."""
    return measure_matrix(scored, predicted, truth.links, np.bincount(truth.pairs[:, 0]))


def oracle(scored: ScoredPairs, truth: Labels) -> dict[str, float]:
    """F1 and F2 at the thresholds that suit these very labels best. No user can reach them."""
    if not among(truth.links, scored.pairs).any():
        return {"f1": 0.0, "f2": 0.0}
    searches = (RuleSearch("f1", ("threshold",)), RuleSearch("f2", ("threshold",)))
    return {
        search.f_score: measure(scored, search.fit([(scored, truth)]).links(scored), truth)[search.f_score]
        for search in searches
    }


def measure_matrix(scored: ScoredPairs, predicted: Flags, links: Pairs, pairs_per_source: Indices) -> dict[str, float]:
    """Metrics over a matrix known only by its links and size. An undefined ratio is 0."""
    is_link = among(scored.pairs, links)
    found, proposed, pair_count = int((is_link & predicted).sum()), int(predicted.sum()), int(pairs_per_source.sum())
    links_per_source, sizes, rows = (
        np.bincount(links[:, 0]).tolist(),
        pairs_per_source.tolist(),
        scored.rows_by_source(),
    )
    by_source = [
        _average_precision(scored.scores[own], is_link[own], links_per_source[source], sizes[source])
        for source in np.flatnonzero(links_per_source).tolist()
        for own in [rows.get(source, np.arange(0))]
    ]
    return {
        "precision": _ratio(found, proposed),
        "recall": _ratio(found, len(links)),
        "f1": f_score(found, proposed, len(links), 1),
        "f2": f_score(found, proposed, len(links), 2),
        "map": _ratio(sum(by_source), len(by_source)),
        "average_precision": _average_precision(scored.scores, is_link, len(links), pair_count),
        "true_positives": found,
        "false_positives": proposed - found,
        "false_negatives": len(links) - found,
        "true_negatives": pair_count - proposed - len(links) + found,
    }


def _average_precision(scores: Scores, is_link: Flags, link_count: int, pair_count: int) -> float:
    """Tied pairs share the precision at the end of their tie, so row order cannot flatter a method.

    Absent pairs are one last tie.
    """
    of_links = np.sort(scores[is_link])
    found, read = (len(ranked) - np.searchsorted(ranked, of_links) for ranked in (of_links, np.sort(scores)))
    return _ratio((found / read).sum(), link_count) + _ratio(link_count - len(of_links), pair_count)


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else 0.0


def precision_at_recalls(scored: ScoredPairs, truth: Labels) -> Scores:
    """The best precision at each of RECALLS or beyond, so that the curves of different folds can be averaged."""
    order = np.argsort(-scored.scores, kind="stable")
    found = np.cumsum(among(scored.pairs[order], truth.links))
    tie_ends = np.flatnonzero(np.diff(scored.scores[order], append=-np.inf))
    links = len(truth.links)
    recalls = np.r_[found[tie_ends] / links, 1.0]
    precisions = np.r_[found[tie_ends] / (tie_ends + 1), links / len(truth)]
    return np.maximum.accumulate(precisions[::-1])[::-1][np.searchsorted(recalls, RECALLS)]
