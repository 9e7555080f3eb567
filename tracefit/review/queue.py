"""The ranked pairs of one pair of levels, at one moment."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tracedata.decisions.matrix import Pair, TraceMatrix
from tracedata.pairs import Flags, Indices, Scores, as_pairs
from tracedata.project import Project
from tracefit.review.level_status import LevelStatus, Mark
from tracerank.ranker.inference import Ranking
from tracerank.ranker.outlook import Outlook
from tracerank.ranker.reasons import Reasons

LIKELY = 0.1  # below it, a reviewer reads more than ten pairs for each link


@dataclass(frozen=True)
class Urgency:
    """Of each requirement of one side."""

    order: list[int]  # the most urgent first
    chances: Scores  # of its likeliest open pair
    to_answer: Indices  # how many of its pairs are likely, or asked about for another reason
    marks: dict[Mark, set[int]]


@dataclass(frozen=True, eq=False)
class Queue:
    status: LevelStatus
    project: Project
    ranking: Ranking
    reasons: Reasons
    probabilities: Scores  # of each of the ranking's candidates
    _urgencies: dict[int, Urgency] = field(default_factory=dict)

    @property
    def matrix(self) -> TraceMatrix:
        return self.status.matrix

    @cached_property
    def first(self) -> list[Pair]:
        """The pairs that come before all suggestions."""
        return [pair for pair in self.status.questions if pair not in self.matrix.deferred]

    @cached_property
    def suggested(self) -> Indices:
        """The places of all other open candidates, in the order in which to ask about them."""
        is_open = self._without([*self.matrix.states, *self.status.questions])
        return self.ranking.queue(self.probabilities, is_open, self.project.known)

    @cached_property
    def outlook(self) -> Outlook:
        """A deferred or disputed pair may still turn out to be a link. A suspect one has been found."""
        states = self.matrix.states.items()
        answered = [pair for pair, state in states if state in ("imported", "accepted", "suspect", "rejected")]
        return self.ranking.outlook(self.probabilities, self._without(answered), self.project.known)

    def probability(self, pair: Pair) -> float:
        return float(self.chances([pair])[0])

    def chances(self, pairs: list[Pair]) -> Scores:
        places = self.ranking.candidates.find(as_pairs(pairs))
        return np.where(places >= 0, self.probabilities[places], 0.0)

    def urgency(self, side: int) -> Urgency:
        if side not in self._urgencies:
            self._urgencies[side] = self._urgency(side)
        return self._urgencies[side]

    def _without(self, pairs: list[Pair]) -> Flags:
        candidates = self.ranking.candidates
        is_open = ~self.project.is_closed(candidates.pairs)
        places = candidates.find(as_pairs(pairs))
        is_open[places[places >= 0]] = False
        return is_open

    def _urgency(self, side: int) -> Urgency:
        size, marks = len(self.matrix.level_pair.sides[side]), self.status.marks(side)
        ends = np.r_[as_pairs(self.first)[:, side], self.ranking.candidates.ends[side][self.suggested]]
        probabilities = np.r_[self.chances(self.first), self.probabilities[self.suggested]]
        chances, turns = np.zeros(size), np.full(size, len(ends))
        np.maximum.at(chances, ends, probabilities)
        np.minimum.at(turns, ends, np.arange(len(ends)))
        is_worth_asking = (probabilities >= LIKELY) | (np.arange(len(ends)) < len(self.first))
        to_answer = np.bincount(ends[is_worth_asking], minlength=size)

        # A contradiction, a dangling link or a lapsed "no parent" is no pair, but is as pressing as one in doubt.
        pressing = (marks["in doubt"] - marks["deferred"]) | (marks["lapsed"] & marks["no link"])
        turns[list(pressing)] = turns[list(pressing)].clip(max=len(self.first) - 1)
        waiting = set(np.flatnonzero(to_answer).tolist()) | pressing
        marks["open"] = waiting | (marks["no link"] - marks["deferred"])
        marks["finished"] = set(range(size)) - marks["open"] - marks["deferred"]
        order = sorted(np.argsort(turns, kind="stable").tolist(), key=lambda at: at not in marks["open"])
        return Urgency(order, chances, to_answer, marks)
