"""Someone else's scores or predicted links, such as a language model's, as a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sweeps.protocols import Dataset
from tracedata.pairs import among, as_pairs, pairs_digest
from tracedata.project import report_left_out
from tracedata.support.errors import UserError
from tracedata.support.storage import digest
from tracerank.method import Fitted, Method, Task
from tracerank.rules import BEST_FEW, Rule, RuleSearch
from tracerank.scored import ScoredPairs
from tracerank.scored_file import Scored, read_scored_pairs

_NOTHING = ScoredPairs(as_pairs([]), np.zeros(0))


@dataclass(frozen=True, eq=False)
class GivenScores(Method):
    by_texts: Mapping[str, tuple[ScoredPairs, Rule | None]]  # without a rule, one is fitted on the inner folds

    @property
    def rule_search(self) -> RuleSearch | None:
        return None if all(rule for _, rule in self.by_texts.values()) else RuleSearch()

    def identity(self) -> object:
        return ["given", self._digest]

    def narrowed(self, task: Task) -> Task:
        return Task(task.texts)

    def fit(self, task: Task) -> Fitted:
        scored, rule = self.by_texts.get(task.texts.digest, (_NOTHING, None))
        return Fitted(lambda pairs: scored[among(scored.pairs, pairs)], rule or BEST_FEW)

    @cached_property
    def _digest(self) -> str:
        return digest(
            {
                texts: [pairs_digest(scored.pairs), scored.scores.tolist(), rule and rule.value]
                for texts, (scored, rule) in self.by_texts.items()
            }
        )


def read_given_scores(path: Path, datasets: Sequence[Dataset]) -> GivenScores:
    """`path` is the one data set's file, or a folder with a file named after each."""
    if len(datasets) > 1 and not path.is_dir():
        raise UserError(f"{path} is no folder. For several data sets, `scores` names one with a NAME.csv for each.")
    by_texts, left_out = {}, list[str]()
    for dataset in datasets:
        file = path / f"{dataset.name}.csv" if path.is_dir() else path
        if not file.is_file():
            raise UserError(f"There is no {file}. Add it, or list the data sets that the method has under `datasets`.")
        by_texts[dataset.project.texts.digest] = _with_rule(read_scored_pairs(file, dataset.project, left_out))
    report_left_out(left_out)
    return GivenScores(by_texts)


def _with_rule(read: Scored) -> tuple[ScoredPairs, Rule | None]:
    """The predicted links rank above all other pairs, so that a threshold gives exactly them."""
    scored, predicted = read
    if predicted is None:
        return scored, None
    spread = float(np.ptp(scored.scores)) + 1
    raised = ScoredPairs(scored.pairs, scored.scores + predicted * spread)
    return raised, Rule("threshold", float(scored.scores.min() + spread))
