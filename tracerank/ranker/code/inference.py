"""From the evidence about source code and the known pairs to a probability for each candidate."""

from functools import cached_property

import numpy as np

from tracedata.pairs import Labels, Scores
from tracerank.ranker.code.evidence import CodeEvidence
from tracerank.ranker.code.weights import CodeWeights
from tracerank.ranker.evidence import Features
from tracerank.ranker.inference import Ranking
from tracerank.ranker.logistic import log_odds, probability
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.second_pass.network import Network
from tracerank.ranker.weights import Weights


class CodeRanking(Ranking):
    """The second pass for known pairs is that of requirements. One fitted on the few code projects did worse."""

    evidence: CodeEvidence

    def __init__(self, evidence: CodeEvidence, weights: Weights, code_weights: CodeWeights) -> None:
        super().__init__(evidence, weights)
        self._code_weights = code_weights

    @cached_property
    def _guess(self) -> Guess:
        return Guess(self.evidence, log_odds(self._code_weights.texts, self.evidence.of_first_guess))

    def probabilities(self, labels: Labels) -> Scores:
        if not len(labels) or "known" in self.evidence.without:
            return self._guess.probabilities
        odds, features = given(self.evidence, Feedback(self._guess, labels), self.weights.known)
        return probability(odds + log_odds(self._code_weights.known, features))


def given(evidence: CodeEvidence, feedback: Feedback, second_pass: Network) -> tuple[Scores, Features]:
    """The second pass's log-odds, and what corrects them for code."""
    odds = second_pass.corrected(feedback.guess.odds, feedback.features)
    has_link, breadth = feedback.features["source_has_link"], evidence.of_code["breadth"]
    links_in_file = np.bincount(evidence.files, feedback.is_link)[evidence.files] - feedback.is_link
    return odds, {
        "second_pass": odds + 2,
        "source_has_link": has_link,
        "source_has_link_if_broad": has_link * breadth,
        "file_has_link": np.minimum(links_in_file, 1),
        "breadth": breadth,
        "is_function": evidence.of_code["is_function"],
    }
