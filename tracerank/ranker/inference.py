"""From evidence and known pairs to a probability for each candidate."""

from functools import cached_property

import numpy as np

from tracedata.pairs import Flags, Indices, Labels, Pairs, Scores, among
from tracerank.ranker import logistic
from tracerank.ranker.evidence import VIEWS, Evidence
from tracerank.ranker.feedback import READING_AN_END, Feedback, FirstGuess
from tracerank.ranker.logistic import log_odds, probability
from tracerank.ranker.outlook import Outlook
from tracerank.ranker.weights import Weights
from tracerank.scored import ScoredPairs

# How firmly a project's own weights are held to those from other projects: more so with few links,
# and for the features that range widely.
_RIDGE, _RIDGE_FOR_ONE_LINK, _WIDE_RIDGE = 3.0, 200.0, 10.0
_KEPT_WHOLE = 300
_FEW_LINKS = 3


class Ranking:
    """One project. Building it does all the work that no label changes, so each new label costs little."""

    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self.evidence, self.weights = evidence, weights
        self.candidates = evidence.candidates

    @cached_property
    def _guess(self) -> FirstGuess:
        return FirstGuess(self.evidence, log_odds(self.weights.texts, self.evidence.features))

    def probabilities(self, labels: Labels) -> Scores:
        """Of each candidate. A known pair gets what the texts and the other known pairs say of it."""
        if not len(labels) or "known" in self.evidence.without:
            return self._guess.probabilities
        feedback = self._guess.given(labels)
        odds = log_odds(self.weights.known, feedback.features)
        if feedback.is_link.any() and not feedback.is_known.all() and "adapting" not in self.evidence.without:
            odds = self._adapted(odds, feedback)
        return probability(odds)

    def scored(self, probabilities: Scores, pairs: Pairs) -> ScoredPairs:
        """A pair that is no candidate has probability 0."""
        return ScoredPairs(pairs, np.r_[probabilities, 0][self.candidates.find(pairs)])

    def outlook(self, probabilities: Scores, is_open: Flags, labels: Labels) -> Outlook:
        """How many links the open candidates still hold."""
        return Outlook.of(float(probabilities[is_open].sum()), len(labels.links))

    def queue(self, probabilities: Scores, is_open: Flags, labels: Labels) -> Indices:
        """The open candidates, in the order in which to ask about them."""
        places = np.flatnonzero(is_open)
        return places[np.argsort(-probabilities[places], kind="stable")]

    def doubted(self, labels: Labels) -> list[list[int]]:
        """Known links that look less like one than the average unknown pair does, the least plausible first."""
        probabilities = self.probabilities(labels)
        unknown = self.candidates.shape[0] * self.candidates.shape[1] - len(labels)
        average = probabilities[~among(self.candidates.pairs, labels.pairs)].sum() / max(unknown, 1)
        links = self.scored(probabilities, labels.links)
        order = np.argsort(links.scores, kind="stable")
        return list(links.pairs[order[links.scores[order] < average]].tolist())

    def _adapted(self, odds: Scores, feedback: Feedback) -> Scores:
        """Refit the weights on this project. A known link, seen without its own label, looks like a missing one."""
        unknown, judged = ~feedback.is_known, feedback.judged
        # Where only links are listed, the unknown pairs stand in for non-links. That shifts only the intercept.
        usable = np.flatnonzero(feedback.is_known | (judged < 1))
        rows, counts = logistic.thinned(odds[usable], feedback.is_link[usable], _KEPT_WHOLE + feedback.is_link.sum())
        rows = usable[rows]
        counts = counts * np.where(unknown[rows], 1 - judged, 1)
        names, links = list(feedback.features), int(feedback.is_link.sum())
        ridge = np.array([_WIDE_RIDGE if name in (*VIEWS, "first_guess") else 1.0 for name in names])
        ridge *= _RIDGE + _RIDGE_FOR_ONE_LINK / links
        shipped = np.array([self.weights.known[name] for name in (*names, logistic.INTERCEPT)])

        # Near 1 if the judged pairs are a fair sample, and near 0 if they are the likeliest, as in a review.
        guess = self._guess.probabilities
        fair = judged * min(1, guess.mean() / guess[feedback.is_known].mean())
        # A text that nobody has judged yet needs weights that were fitted without its own row or column.
        is_new = [
            (self.candidates.totals(feedback.is_known.astype(float), side) == 0) & (fair > 0.5) for side in (0, 1)
        ]
        kinds, adapted = is_new[0] + 2 * is_new[1], odds.copy()
        table = logistic.table(feedback.features, rows)
        for kind in np.unique(kinds):
            blank = {name for side in (0, 1) if kind >> side & 1 for name in READING_AN_END[side]}
            inputs = table * [*(name not in blank for name in names), True]
            change = logistic.fit(names, inputs, feedback.is_link[rows], counts, ridge, inputs @ shipped)
            adapted += (kinds == kind) * log_odds(change, feedback.features)

        # The number of links still missing: as the shipped weights have it, as this project's have it
        # after a fair sample, and by the share of the likeliest pairs that is listed where none was judged.
        expected, by_judging = (probability(one[unknown]).sum() for one in (odds, adapted))
        likeliest = adapted >= np.median(adapted[feedback.is_link])
        by_listing = links * ((likeliest & unknown).sum() + 1) / ((likeliest & feedback.is_link).sum() + 1)
        listed = min(1, links / guess.sum())
        trust = fair * links / (links + _FEW_LINKS), (1 - judged) * listed / 2
        total = expected * (by_judging / expected) ** trust[0] * (by_listing / expected) ** trust[1]
        return logistic.with_total(adapted, unknown, min(total, 0.9 * unknown.sum()))
