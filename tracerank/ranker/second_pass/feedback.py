"""What the known pairs say about each candidate. A pair's own label never enters what is said of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tracedata.pairs import Labels, Scores
from tracerank.ranker import logistic
from tracerank.ranker.evidence import SIDES, Evidence, Features
from tracerank.ranker.second_pass.network import Inputs
from tracerank.ranker.second_pass.shape import likely

_HUB = 200  # an end with more links than this says little by sharing one, and would fill the matrix with paths
_RIDGE, _WIDE_RIDGE = 3.0, 30.0  # the second is for features that range widely
_KEPT_WHOLE = 100


@dataclass(frozen=True, eq=False)
class Guess:
    """The log-odds of each candidate before any label is read."""

    evidence: Evidence
    odds: Scores

    @cached_property
    def probabilities(self) -> Scores:
        return logistic.probability(self.odds)

    @cached_property
    def of_texts(self) -> Features:
        ranks = {name: self.evidence.features[name] for name in ("source_rank", "target_rank")}
        return {"guess": self.odds, **ranks, **self.evidence.views}

    @cached_property
    def expected_support(self) -> Features:
        return self.evidence.support(likely(self.probabilities), both=False)


class Feedback:
    """A guess beside some labels."""

    def __init__(self, guess: Guess, labels: Labels) -> None:
        self.guess, self._evidence, self._candidates = guess, guess.evidence, guess.evidence.candidates
        self._labels, self._chances = labels, guess.probabilities.astype(np.float32)
        places = self._candidates.find(labels.pairs)
        self.is_known, self.is_link = np.zeros((2, len(self._candidates)), dtype=bool)
        self.is_known[places[places >= 0]] = True
        self.is_link[places[(places >= 0) & labels.is_link]] = True
        self._links = _matrix(labels.links, self._candidates.shape)
        self._support = self._evidence.support(self._links) | {"shared_links": self._shared_links()}

    @cached_property
    def _of_links(self) -> Features:
        return {name: np.sqrt(found) for name, found in self._support.items()} | self._links_of_ends()

    @property
    def of_pairs(self) -> Features:
        """What the texts and the known links say. Unlike the rest, it does not depend on which pairs were rejected."""
        return self.guess.of_texts | self._of_links

    @cached_property
    def features(self) -> Inputs:
        return {
            "guess": self.guess.odds,
            "probability": self._chances,
            **{name: self._evidence.features[name] for name in ("source_rank", "target_rank")},
            **self._of_links,
            **self._answers_of_ends(),
            **self._open_support(),
            **self._progress(),
            **self._links_per_end(),
            **self._begun_ends(),
            "like_own_links": self._like_own_links(),
        }

    @cached_property
    def promise(self) -> Scores:
        """Roughly how likely each candidate is. It tells which ones a sample must not miss."""
        near = (self._support[f"{name}_{kind}"] for name in SIDES for kind in ("twins", "nearby"))
        return np.asarray(self.guess.probabilities + sum(near) / 2 + self._support["shared_links"])

    def _shared_links(self) -> Scores:
        """Sources that share one target tend to share others: the paths of three links from one end to the other."""
        pairs, shape, ends = self._labels.links, self._candidates.shape, self._candidates.ends
        is_modest = np.all([np.bincount(end)[end] <= _HUB for end in pairs.T], axis=0)
        links = _matrix(pairs[is_modest], shape)
        own = self._candidates.cells(links)
        of_source, of_target = (links.sum(axis=1 - side)[ends[side]] - own for side in (0, 1))
        paths = self._candidates.cells(links @ links.T @ links) - own * (of_source + of_target + 1)
        return np.asarray(paths / ((of_source + 1) * (of_target + 1)))

    def _links_of_ends(self) -> Features:
        features = {}
        for side, name in enumerate(SIDES):
            count = self._links.sum(axis=1 - side)[self._candidates.ends[side]] - self.is_link
            features[f"{name}_has_link"], features[f"{name}_links"] = np.minimum(count, 1), np.log1p(count)
        return features

    def _answers_of_ends(self) -> Features:
        """An end whose likely pairs were rejected must find its link among those that are left."""
        features: Features = {}
        chances, known = self._chances, np.flatnonzero(self.is_known)
        is_link = self.is_link[known]

        def of_others(values: NDArray[Any], side: int) -> Scores:
            ends = self._candidates.ends[side]
            totals = np.bincount(ends[known], values, self._candidates.shape[side]).astype(np.float32)[ends]
            totals[known] -= values
            return np.maximum(totals, 0)

        for side, name in enumerate(SIDES):
            links = of_others(is_link, side)
            confirmed, refuted = (of_others(chances[known] * which, side) for which in (is_link, ~is_link))
            expected = self._candidates.totals(self.guess.probabilities, side).astype(np.float32)
            left = np.maximum(expected - confirmed - refuted, chances)
            share = np.log(chances / left + 1e-4)
            features |= {
                f"{name}_rejected": np.log1p(of_others(~is_link, side)),
                f"{name}_refuted": np.log(refuted + 0.1),
                f"{name}_links_were_likely": (confirmed + 0.2) / (links + 1),
                f"{name}_answered": 1 - left / expected,
                f"{name}_left": np.log(left + 0.02),
                f"{name}_share_of_left": share,
                f"{name}_needs_link": (links == 0) * share,
                f"{name}_surplus": np.log(
                    (links + 0.5) / (np.float32(self._links.nnz / chances.sum()) * expected + 0.5)
                ),
            }
        return features

    def _open_support(self) -> Features:
        """The links that the neighbours may yet have."""
        answered = self._evidence.support(likely(self.guess.probabilities) * self.is_known, both=False)
        return {
            f"{name}_open": np.sqrt(np.maximum(expected - answered[name], 0))
            for name, expected in self.guess.expected_support.items()
        }

    def _progress(self) -> Inputs:
        """How the labels came about, and how the guess fared: a review answers the likeliest, a matrix lists links."""
        chances = self.guess.probabilities
        known, is_link = chances[self.is_known], self.is_link[self.is_known]
        total, sure, links, rejected = chances.sum(), chances @ chances, int(is_link.sum()), int((~is_link).sum())
        found, refuted, unlikely = known[is_link], known[~is_link], (1 - known) ** 6
        return {
            "links": np.log1p(min(links, 1000)),
            "links_to_expected": np.log((links + 1) / (total + 1)),
            "rejected_to_links": np.log((rejected + 1) / (links + 1)),
            "any_rejected": min(rejected, 5) / 5,
            "accepted": (links + 0.5) / (len(known) + 1),
            "pairs_known": len(self._labels) / np.prod(self._candidates.shape),
            "lift": (lift := np.log((links + 2) / (known.sum() + 2))),
            "lift_of_fair_sample": lift * min(1, chances.mean() * rejected / (known.sum() + 1)),
            "lift_of_likely": np.log((found @ found + 0.3) / ((known**3).sum() + 0.3)),
            "lift_of_unlikely": np.log((unlikely @ is_link + 1) / (unlikely @ known + 1)),
            "expected_found": found.sum() / total,
            "expected_refuted": refuted.sum() / total,
            "likely_found": found @ found / sure,
            "likely_refuted": refuted @ refuted / sure,
            "links_were_likely": (found.sum() - links * sure / total) / (links + 2),
            "recaptured": np.log((links + 1) / (found @ found / sure * total + 1)),
        }

    def _links_per_end(self) -> Inputs:
        """Whether the ends of a side have one link each, or several."""
        features, chances = {}, self.guess.probabilities
        for side, name in enumerate(SIDES):
            counts = self._links.sum(axis=1 - side)
            due = np.bincount(self._candidates.ends[side], chances) * counts.sum() / chances.sum()
            doubles = counts @ (counts - 1)
            features[f"{name}s_linked"] = np.mean(counts > 0)
            features[f"{name}s_with_several"] = np.log((doubles + 0.5) / (counts.sum() + 1))
            features[f"{name}s_with_several_to_expected"] = np.log((doubles + 1) / (due @ due + 1))
        return features

    def _begun_ends(self) -> Inputs:
        """Whether the links were listed text by text, as when the documents have grown: those begun are then done."""
        features: dict[str, Any] = {}
        sure = self._chances**2
        for side, name in enumerate(SIDES):
            ends, counts = self._candidates.ends[side], self._links.sum(axis=1 - side)
            of_ends = np.bincount(ends, sure)
            unfinished = np.log((of_ends[counts > 0].sum() + 1) / (sure[self.is_link].sum() + 1))
            by_chance = np.exp(-self._links.nnz * (due := np.bincount(ends, self._chances)) / due.sum())
            clumping = np.log((of_ends[counts == 0].sum() + 1) / (of_ends @ by_chance + 1))
            is_begun = np.where(counts[ends] > self.is_link, np.float32(0.5), np.float32(-0.5))
            features |= {
                f"{name}s_unfinished": unfinished,
                f"{name}s_clumping": clumping,
                f"{name}_begun_by_unfinished": is_begun * np.float32(unfinished),
                f"{name}_begun_by_clumping": is_begun * np.float32(clumping),
            }
        return features

    def _like_own_links(self) -> Scores:
        """A known link, seen without its own label, looks like a missing one. So fit what sets them apart here."""
        links, of_texts = self.is_link.sum(), self.guess.of_texts
        if links < 2 or "adapting" in self._evidence.without:
            return np.zeros(len(self._candidates))
        features = self.of_pairs
        rows, counts = logistic.thinned(self.promise, self.is_link, _KEPT_WHOLE + int(links))
        ridge = np.array([_WIDE_RIDGE if name in of_texts else _RIDGE for name in features])
        start = self.guess.odds[rows] + np.log(links / self.guess.probabilities.sum())
        weights = logistic.fit(list(features), logistic.table(features, rows), self.is_link[rows], counts, ridge, start)
        return logistic.log_odds(weights, features)


def _matrix(pairs: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape)
