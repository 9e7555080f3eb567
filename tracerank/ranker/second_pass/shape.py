"""What the first guess for the whole matrix says about each candidate. No label is read here."""

from typing import Any

import numpy as np

from tracedata.pairs import Scores
from tracerank.ranker.candidates import Candidates
from tracerank.ranker.evidence import SIDES, Evidence
from tracerank.ranker.logistic import probability
from tracerank.ranker.second_pass.network import Inputs, Network
from tracerank.ranker.second_pass.order import walk

FEWEST_TEXTS = 8
_STANDING = ("source_rank", "source_share", "target_rank", "target_share")
_BALANCING_ROUNDS = 10
_WORTH_SPREADING = 0.01  # less likely pairs support no other, which keeps a large matrix sparse


def shaped(network: Network, evidence: Evidence, odds: Scores, features: Inputs) -> Scores:
    """A handful of texts has little shape to speak of, and the network has not seen so few."""
    trust = min(1, min(evidence.candidates.shape) / FEWEST_TEXTS) * ("shape" not in evidence.without)
    return np.asarray(odds + trust * (network.corrected(odds, features) - odds))


def shape_features(evidence: Evidence, odds: Scores) -> Inputs:
    guess = probability(odds)
    return {
        "first_guess": odds,
        "similarity": np.arcsinh(evidence.features["similarity"] / 3),
        **{name: evidence.features[name] for name in _STANDING},
        **_rivals(evidence.candidates, guess, evidence.features["similarity"]),
        **_one_to_one(evidence),
        **{name: np.log(found + 0.02) for name, found in evidence.support(likely(guess)).items()},
        **_order(evidence, odds),
        "links_per_text": np.log(guess.sum() / max(evidence.candidates.shape) + 0.01),
    }


def likely(probabilities: Scores) -> Scores:
    return np.maximum(probabilities - _WORTH_SPREADING, 0)


def _rivals(candidates: Candidates, guess: Scores, similarity: Scores) -> Inputs:
    """How good the other pairs of each end are."""
    features = {}
    for side, name in enumerate(SIDES):
        features[f"{name}_best"] = np.log(candidates.maxima(guess, side) + 0.02)
        features[f"{name}_expected"] = np.log(candidates.totals(guess, side) + 0.02)
        features[f"{name}_behind_best"] = (candidates.maxima(similarity, side) - similarity).clip(max=6)
    return features


def _one_to_one(evidence: Evidence) -> Inputs:
    """The pair's share when both sides compete at once (Sinkhorn), and how many texts are each other's best match."""
    candidates, belief = evidence.candidates, np.exp(evidence.belief)
    scales = [np.ones(size) for size in candidates.shape]
    for side in (0, 1) * _BALANCING_ROUNDS:
        offered = belief * scales[1 - side][candidates.ends[1 - side]]
        scales[side] = 1 / (1 + np.bincount(candidates.ends[side], offered, candidates.shape[side]))
    balanced = belief * scales[0][candidates.ends[0]] * scales[1][candidates.ends[1]]
    mutual = np.count_nonzero(evidence.features["source_rank"] + evidence.features["target_rank"] == 0)
    return {
        "balanced": np.log(balanced + 1e-4),
        "mutual_of_fewer": mutual / min(candidates.shape),
        "mutual_of_more": mutual / max(candidates.shape),
    }


def _order(evidence: Evidence, odds: Scores) -> Inputs:
    features: dict[str, Any] = {}
    for side, name in enumerate(SIDES):
        is_ordered = evidence.neighbours[side].is_ordered
        lift, shares = (
            walk(evidence.candidates, odds, side) if is_ordered else (np.ones(len(odds)), np.array([0, 0, 1]))
        )
        features[f"{name}_is_ordered"] = float(is_ordered)
        features[f"{name}_in_step"] = np.log(lift.clip(0.03, 300))
        features[f"{name}_steps_on"], features[f"{name}_jumps"] = shares[1], shares[-1]
    return features
