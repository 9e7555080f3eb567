"""What the known pairs say about each candidate. A pair's own label never enters its features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tracedata.pairs import Flags, Labels, Scores
from tracerank.ranker.evidence import SIDES, Evidence, Features
from tracerank.ranker.logistic import probability

_KINDS = ("twins", "alike", "adjacent", "nearby")
_FEW_LINKS, _LITTLE_SUPPORT = 0.5, 0.05  # added above and below a ratio of counts, and of weighted sums

# For each side, the features that read the other labels of the pair's end on that side.
READING_AN_END = tuple(
    {f"{own}_{name}" for name in ("has_link", "links", "surplus", "narrowed")}
    | {f"{other}_{kind}{ending}" for kind in _KINDS for ending in ("", "_surplus")}
    for own, other in (SIDES, SIDES[::-1])
)


@dataclass(frozen=True)
class Feedback:
    features: Features
    is_link: Flags
    is_known: Flags
    # 1 where links were found by judging pairs, 0 where only links are listed.
    judged: float


@dataclass(frozen=True, eq=False)
class FirstGuess:
    """The log-odds of each candidate before any label is read."""

    evidence: Evidence
    odds: Scores

    @cached_property
    def probabilities(self) -> Scores:
        return probability(self.odds)

    @cached_property
    def _totals(self) -> list[Scores]:
        return [self.evidence.candidates.totals(self.probabilities, side) for side in (0, 1)]

    @cached_property
    def _expected_support(self) -> Features:
        return self._support(self.evidence.candidates.matrix(self.probabilities))

    def _support(self, matrix: csr_array) -> Features:
        return {
            f"{name}_{kind}": self.evidence.candidates.spread(matrix, side, getattr(neighbours, kind))
            for side, (name, neighbours) in enumerate(zip(SIDES, self.evidence.neighbours, strict=True))
            for kind in _KINDS
        }

    def given(self, labels: Labels) -> Feedback:
        """Known links are always set against how many would be known by now if the first guess were right."""
        candidates, guess = self.evidence.candidates, self.probabilities
        places = candidates.find(labels.pairs)
        is_known, is_link = np.zeros((2, len(candidates)), dtype=bool)
        is_known[places[places >= 0]] = True
        is_link[places[(places >= 0) & labels.is_link]] = True
        link_count = len(labels.links)

        # Among judged pairs, the guess errs about as much on the non-links as on the links, unless it expects
        # far too few links. The sheer number of non-links then tells.
        errors = guess[is_known & ~is_link].sum() / ((1 - guess[is_link]).sum() + 0.01)
        judged = min(1.0, max(2 * errors, (len(labels) - link_count) / (10 * link_count + 1)))
        listed = min(0.95, guess[is_link].sum() / (guess @ guess + 1))  # the share of all links that is known
        by_judging, by_listing = judged * is_known * guess, (1 - judged) * listed
        lift = (link_count + 2) / (by_judging.sum() + by_listing * guess.sum() + 2)
        expected = lift * (by_judging + by_listing * guess)
        overall = {
            "lift": judged * np.log(lift),
            "unlisted": (1 - judged) * np.log(1 - listed),
            "listed": (1 - judged) * np.log1p(link_count / (guess.sum() + 1)),
        }
        features = {
            "first_guess": self.odds,
            **{name: np.broadcast_to(value, len(guess)) for name, value in overall.items()},
            **{name: self.evidence.features[name] for name in ("source_rank", "target_rank")},
            **self.evidence.views,
        }
        for side, name in enumerate(SIDES):
            count = (
                np.bincount(labels.links[:, side], minlength=candidates.shape[side])[candidates.ends[side]] - is_link
            )
            features[f"{name}_has_link"] = count.clip(max=1)
            features[f"{name}_links"] = np.log(count.clip(1))
            due = (candidates.totals(expected, side) - expected).clip(0)
            features[f"{name}_surplus"] = np.log((count + _FEW_LINKS) / (due + _FEW_LINKS))
            # An end without a link must find one among the pairs that are left.
            left = candidates.totals(guess * ~is_known, side) + guess * is_known
            features[f"{name}_narrowed"] = (count == 0) * np.log(self._totals[side] / left)

        links = csr_array((np.ones(link_count, np.float32), tuple(labels.links.T)), candidates.shape)
        support, due_support = self._support(links), self._support(candidates.matrix(lift * by_judging))
        for name, found in support.items():
            due = due_support[name] + (
                np.float32(lift * by_listing) * self._expected_support[name] if by_listing else 0
            )
            features[name] = np.sqrt(found)
            features[f"{name}_surplus"] = np.log((found + _LITTLE_SUPPORT) / (due + _LITTLE_SUPPORT))
        return Feedback(features, is_link, is_known, judged)
