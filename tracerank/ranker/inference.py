"""From evidence and known pairs to a probability for each candidate."""

from functools import cached_property

import numpy as np

from tracedata.pairs import Flags, Indices, Labels, Pairs, Scores, among
from tracerank.ranker.evidence import Evidence
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.logistic import log_odds, probability
from tracerank.ranker.outlook import Outlook, Progress
from tracerank.ranker.second_pass.adapting import adapted
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.second_pass.shape import shape_features, shaped
from tracerank.ranker.weights import Weights
from tracerank.scored import ScoredPairs

_FIRST_ANSWERS = 40


class Ranking:
    """One project. The work that no label changes is done once, so each new label costs little."""

    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self.evidence, self.weights = evidence, weights
        self.candidates = evidence.candidates

    @cached_property
    def _guess(self) -> Guess:
        odds = log_odds(self.weights.texts, self.evidence.features)
        features = shape_features(self.evidence, odds)
        return Guess(self.evidence, shaped(self.weights.shape, self.evidence, odds, features))

    def probabilities(self, labels: Labels) -> Scores:
        """Of each candidate. A known pair gets what the texts and the other known pairs say of it."""
        if not len(labels) or "known" in self.evidence.without:
            return self._guess.probabilities
        feedback = Feedback(self._guess, labels)
        return probability(adapted(self.weights.known.corrected(self._guess.odds, feedback.features), feedback))

    def scored(self, probabilities: Scores, pairs: Pairs) -> ScoredPairs:
        """A pair that is no candidate has probability 0."""
        return ScoredPairs(pairs, np.r_[probabilities, 0][self.candidates.find(pairs)])

    def outlook(self, probabilities: Scores, is_open: Flags, labels: Labels) -> Outlook:
        """How many links the open candidates still hold."""
        links = int(labels.is_link.sum())
        progress = Progress(float(probabilities[is_open].sum()), links, len(labels) - links)
        return self.weights.links_left.outlook(progress, int(is_open.sum()))

    def queue(self, probabilities: Scores, is_open: Flags, labels: Labels) -> Indices:
        """The open candidates, the likeliest first. At first every other one is from the cut, to learn where it is."""
        places = np.flatnonzero(is_open)
        places = places[np.argsort(-probabilities[places], kind="stable")]
        turns = np.arange(1 - len(labels) % 2, _FIRST_ANSWERS - len(labels), 2)
        if not len(turns):
            return places
        cut = np.count_nonzero(probabilities[places] >= expected_rule(probabilities[places], "f2").value)
        if cut <= 2 * len(turns):  # the review will be there soon enough
            return places
        at_the_cut = np.arange(cut - len(turns), cut)[::-1]
        return np.insert(np.delete(places, at_the_cut), turns - np.arange(len(turns)), places[at_the_cut])

    def doubted(self, labels: Labels) -> list[list[int]]:
        """Known links that look less like one than the average unknown pair does, the least plausible first."""
        probabilities = self.probabilities(labels)
        unknown = self.candidates.shape[0] * self.candidates.shape[1] - len(labels)
        average = probabilities[~among(self.candidates.pairs, labels.pairs)].sum() / max(unknown, 1)
        links = self.scored(probabilities, labels.links)
        order = np.argsort(links.scores, kind="stable")
        return list(links.pairs[order[links.scores[order] < average]].tolist())
