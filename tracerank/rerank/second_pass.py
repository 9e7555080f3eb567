"""A slow method that reads only the best candidates of a quick one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from tracedata.pairs import Flags, Pairs, Scores, Texts, among
from tracerank.method import Fitted, Method, Task
from tracerank.rules import RuleSearch
from tracerank.scored import ScoredPairs

# The second method reads every pair of a project up to this size, and else each text's best few.
READS_ALL_UP_TO, _FOR_A_SOURCE, _FOR_A_TARGET = 20_000, 20, 3
# In log-odds for each standard deviation. It cannot be fitted on the known links: the second has trained on them.
_WEIGHT = 0.25
_VERSION = 1


class SecondPass(Method):
    """If it `blends`, the second method's order moves the first one's probabilities. Else its scores replace them.

    The stages that a search tunes are the second method's.
    """

    def __init__(self, first: Method, second: Method, blends: bool, shares_others: bool = False) -> None:
        """Without `shares_others`, the second learns from other projects only if this one has no labels."""
        self.first, self.second, self.blends, self.shares_others = first, second, blends, shares_others
        self.is_calibrated = blends and first.is_calibrated
        self.presumes_non_links = first.presumes_non_links or second.presumes_non_links
        self.needs_other_projects = first.needs_other_projects or second.needs_other_projects
        self.scores_every_pair = first.scores_every_pair

    def identity(self) -> object:
        return ["second pass", _VERSION, self.first.identity(), self.second.identity(), self.blends, self.shares_others]

    def parts(self, task: Task) -> list[tuple[Method, Task]]:
        keeps_others = self.shares_others or self.second.needs_other_projects or not len(task.labels)
        return [(self.first, task), (self.second, task if keeps_others else replace(task, others=()))]

    def check(self, task: Task) -> None:
        for part, its_task in self.parts(task):
            part.check(its_task)

    def fit(self, task: Task) -> Fitted:
        return self.assembled(task, [part.fit(its_task) for part, its_task in self.parts(task)])

    def assembled(self, task: Task, parts: Sequence[Fitted]) -> Fitted:
        first, second = parts
        pairs = task.texts.all_pairs() if first.candidates is None else first.candidates
        candidates = first.score(pairs[task.is_open(pairs)])
        notes, size = first.notes + second.notes, len(task.texts.sources) * len(task.texts.targets)
        is_read = candidates.scores > 0 if self.blends else np.ones(len(candidates.pairs), dtype=bool)
        if size > READS_ALL_UP_TO:
            is_read &= _is_among_best(candidates)
            notes += (f"The second pass reads only the best {is_read.sum():,} candidates, of {size:,} pairs.",)
        shortlist = candidates.pairs[is_read]
        if not self.blends:
            return Fitted(lambda pairs: second.score(pairs[among(pairs, shortlist)]), second.rule, shortlist, notes)
        voice = second.score(shortlist).at(shortlist) if is_read.any() else np.zeros(0)
        blend = ScoredPairs(shortlist, reordered(candidates.scores[is_read], voice))

        def score(pairs: Pairs) -> ScoredPairs:
            scored = first.score(pairs)
            return ScoredPairs(scored.pairs, np.where(np.isnan(new := blend.at(scored.pairs)), scored.scores, new))

        return Fitted(score, first.rule, candidates.pairs, notes)

    def has_seen(self, name: str, texts: Texts) -> bool:
        return self.first.has_seen(name, texts) or self.second.has_seen(name, texts)

    @property
    def model_name(self) -> str:
        return self.second.model_name

    @property
    def rule_search(self) -> RuleSearch | None:
        return (self.first if self.blends else self.second).rule_search

    @property
    def stage_count(self) -> int:
        return self.second.stage_count

    def first_stages(self, count: int) -> Self:
        return type(self)(self.first, self.second.first_stages(count), self.blends, self.shares_others)

    @property
    def contains_shorter_runs(self) -> bool:
        return self.second.contains_shorter_runs

    def with_epochs(self, epochs: int) -> Self:
        return type(self)(self.first, self.second.with_epochs(epochs), self.blends, self.shares_others)


def reordered(probabilities: Scores, scores: Scores) -> Scores:
    """The same probabilities, dealt out in the order of both voices, so the number of links stays.

    Only the order of `scores` counts, and NaN ranks last.
    """
    from scipy.special import logit, ndtri
    from scipy.stats import rankdata

    standard = ndtri(rankdata(np.nan_to_num(scores, nan=-np.inf)) / (len(scores) + 1))
    dealt = np.empty(len(scores))
    dealt[np.argsort(logit(probabilities) + _WEIGHT * standard, kind="stable")] = np.sort(probabilities)
    return dealt


def _is_among_best(candidates: ScoredPairs) -> Flags:
    backward = ScoredPairs(candidates.pairs[:, ::-1], candidates.scores)
    return (candidates.ranks <= _FOR_A_SOURCE) | (backward.ranks <= _FOR_A_TARGET)
