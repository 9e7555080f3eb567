"""Decision rules: from scored pairs to links."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from tracedata.pairs import Flags, Labels, Scores, among
from tracedata.support.errors import UserError
from tracerank.scored import ScoredPairs

type RuleKind = Literal["threshold", "top-n", "share"]
type FScore = Literal["f1", "f2"]
type Validation = Sequence[tuple[ScoredPairs, Labels]]

BETA_SQUARED = {"f1": 1, "f2": 4}


class LinkCount(NamedTuple):
    """How many links the user expects, besides the known ones."""

    links: int


type Goal = FScore | LinkCount | float  # a number is the recall that is wanted


@dataclass(frozen=True)
class Rule:
    """A link is a score of at least `value`, one of its source's best `value`, or that share of the source's best."""

    kind: RuleKind
    value: float

    def links(self, scored: ScoredPairs) -> Flags:
        return _compared(self.kind, scored) >= (-self.value if self.kind == "top-n" else self.value)

    def __str__(self) -> str:
        if self.kind == "top-n":
            return f"the best {self.value:g} of each source"
        if self.kind == "share":
            return f"a score of at least {self.value:.0%} of the source's best"
        return f"a score of at least {self.value:.3g}"


LIKELIER_CLASS = Rule("threshold", 0.5)
# For similarities, which have no natural cut, when there is no link to fit one on.
BEST_FEW = Rule("top-n", 3)


@dataclass(frozen=True)
class RuleSearch:
    """A rule that is yet to be fitted on validation data."""

    f_score: FScore = "f2"
    kinds: tuple[RuleKind, ...] = get_args(RuleKind.__value__)

    def fit(self, validation: Validation, pooled: bool = False) -> Rule:
        """The rule with the best mean F-score over the parts, or with the best of their summed counts.

        Of equally good rules, the first kind and the strictest value win.
        """
        candidates = [best for kind in self.kinds if (best := self._best(kind, validation, pooled))]
        if not candidates:
            raise UserError("No validation link has a score, so no decision rule can be fitted. Add links.")
        return max(candidates, key=lambda candidate: candidate[0])[1]

    def _best(self, kind: RuleKind, validation: Validation, pooled: bool) -> tuple[float, Rule] | None:
        of_pairs = [_compared(kind, scored) for scored, _ in validation]
        of_links = [of_pairs[at][among(scored.pairs, truth.links)] for at, (scored, truth) in enumerate(validation)]
        # An F-score peaks only where a link has just come in.
        limits = np.unique(np.concatenate(of_links))[::-1]
        if not len(limits := limits[np.isfinite(limits)]):
            return None
        found, proposed = (
            np.array([len(part) - np.searchsorted(np.sort(part), limits) for part in parts])
            for parts in (of_links, of_pairs)
        )
        weight = BETA_SQUARED[self.f_score]
        divisor = weight * np.array([[len(truth.links)] for _, truth in validation]) + proposed
        ratios = found.sum(axis=0) / divisor.sum(axis=0) if pooled else (found / np.maximum(divisor, 1)).mean(axis=0)
        limit = float(limits[ratios.argmax()])
        if kind == "top-n":
            return float(ratios.max()), Rule(kind, -limit)
        # Halfway to the next pair, so that a new link a hair below the weakest known one still counts.
        below = max(part[part < limit].max(initial=-np.inf) for part in of_pairs)
        halfway = float((limit + below) / 2)
        return float(ratios.max()), Rule(kind, halfway if halfway > below else limit)


def read_goal(text: str) -> Goal:
    name, _, number = text.casefold().partition(":")
    if not number and name in BETA_SQUARED:
        return "f1" if name == "f1" else "f2"
    if name == "recall" and re.fullmatch(r"\d*\.?\d+", number) and 0 < float(number) <= 1:
        return float(number)
    if name == "links" and re.fullmatch(r"\d{1,12}", number) and int(number):
        return LinkCount(int(number))
    raise UserError(
        f"'{text}' is not a cut. Write f1, f2, a recall above 0 and up to 1, such as recall:0.9, "
        "or a number of links, such as links:200."
    )


def _compared(kind: RuleKind, scored: ScoredPairs) -> Scores:
    """The number that a rule of this kind compares with its cut."""
    if kind == "threshold":
        return scored.scores
    if kind == "top-n":
        return -scored.ranks.astype(float)
    sources = scored.pairs[:, 0]
    best = np.zeros(sources.max(initial=0) + 1)
    np.maximum.at(best, sources, scored.scores)
    # A source with no positive score has nothing to take a share of.
    shares = np.full(len(sources), -np.inf)
    np.divide(scored.scores, best[sources], out=shares, where=best[sources] > 0)
    return shares
