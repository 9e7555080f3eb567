"""Where to cut a list of calibrated probabilities. No label is needed."""

import numpy as np

from tracedata.pairs import Scores
from tracerank.rules import BETA_SQUARED, Goal, LinkCount, Rule

_NO_LINK = Rule("threshold", 1.0)  # probabilities stay below it


def expected_rule(probabilities: Scores, goal: Goal) -> Rule:
    """The threshold with the best expected F-score, or the highest that is expected to reach the recall or count."""
    ranked = np.sort(probabilities)[::-1]
    if not len(ranked):
        return _NO_LINK
    if isinstance(goal, LinkCount):
        return Rule("threshold", float(ranked[: goal.links][-1]))
    ends = np.flatnonzero(np.diff(ranked, append=-1))  # equal pairs go together
    found = np.cumsum(ranked)[ends]
    if isinstance(goal, float):
        return Rule("threshold", float(ranked[ends[np.searchsorted(found, goal * found[-1])]]))
    weight = BETA_SQUARED[goal]
    scores = (1 + weight) * found / (weight * found[-1] + ends + 1)
    # Proposing nothing is wholly right if there is no link, and wholly wrong otherwise.
    if np.exp(np.log1p(-ranked).sum()) > scores.max():
        return _NO_LINK
    return Rule("threshold", float(ranked[ends[scores.argmax()]]))
