"""`forest`, after TRAIL (Mills, Escobar-Avila and Haiduc, 2018): a random forest on retrieval features."""

from dataclasses import dataclass

import numpy as np
from imblearn.over_sampling import SMOTE
from numpy.typing import NDArray
from pydantic import Field
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import r_regression

from tracedata.pairs import Flags, Pairs
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracerank.baselines.forest_features import features_of
from tracerank.machine import in_threads
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.presumed import labelled_projects
from tracerank.rules import LIKELIER_CLASS, RuleSearch
from tracerank.scored import ScoredPairs

MAX_PAIRS = 10**7  # a pair's features take about 250 bytes
_VERSION = 1  # raise it when the same task would get other scores
_ROWS_PER_TREE = 10_000
_PAIRS_AT_ONCE = 20_000


class ForestSettings(Settings):
    trees: int = Field(100, ge=1)
    min_leaf: int = Field(5, ge=1)
    min_correlation: float = Field(0.02, ge=0, lt=1)
    non_links_per_link: int = Field(30, ge=1)
    equal_projects: bool = False


@dataclass(frozen=True)
class Forest(Method):
    settings: ForestSettings
    presumes_non_links = True

    @property
    def rule_search(self) -> RuleSearch:
        return RuleSearch()

    def identity(self) -> object:
        return ["forest", _VERSION, self.settings.model_dump()]

    def check(self, task: Task) -> None:
        if any(len(part.texts.sources) * len(part.texts.targets) > MAX_PAIRS for part in (task, *task.others)):
            raise UserError(f"forest takes projects of up to {MAX_PAIRS:,} pairs. Split this one, or use vsm.")
        labelled_projects(task)

    def fit(self, task: Task) -> Fitted:
        generator = np.random.RandomState(task.seed)
        projects = [self._sample(project, generator) for project in labelled_projects(task)]
        correlations = np.abs(r_regression(*map(np.concatenate, zip(*projects, strict=True))))
        kept = correlations >= min(self.settings.min_correlation, correlations.max())
        projects = [_balanced(features[:, kept], is_link, task.seed) for features, is_link in projects]
        features, is_link = map(np.concatenate, zip(*projects, strict=True))
        sizes = np.array([len(labels) for _, labels in projects])
        forest = RandomForestClassifier(
            self.settings.trees,
            min_samples_leaf=self.settings.min_leaf,
            max_samples=min(len(is_link), _ROWS_PER_TREE),
            random_state=task.seed,
        )
        forest.fit(features, is_link, np.repeat(sizes.mean() / sizes, sizes) if self.settings.equal_projects else None)

        def score(pairs: Pairs) -> ScoredPairs:
            chunks, table = np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1), features_of(task.texts)
            scores = in_threads(lambda chunk: forest.predict_proba(table.of(chunk)[:, kept])[:, 1], chunks)
            return ScoredPairs(pairs, np.concatenate(list(scores)))

        return Fitted(score, LIKELIER_CLASS)

    def _sample(self, project: Task, generator: np.random.RandomState) -> tuple[NDArray[np.float32], Flags]:
        """All links, and enough non-links: SMOTE has to match each with a made-up link."""
        is_link = project.labels.is_link
        non_links = generator.permutation(np.flatnonzero(~is_link))[
            : self.settings.non_links_per_link * max(1, int(is_link.sum()))
        ]
        labels = project.labels[np.concatenate([np.flatnonzero(is_link), non_links])]
        return features_of(project.texts).of(labels.pairs), labels.is_link


def forest(setup: Setup) -> Forest:
    return Forest(ForestSettings.checked(setup.settings, setup.name))


def _balanced(features: NDArray[np.float32], is_link: Flags, seed: int) -> tuple[NDArray[np.float32], Flags]:
    rarer = int(min(is_link.sum(), (~is_link).sum()))
    if rarer < 2:  # SMOTE draws between two neighbours
        return features, is_link
    features, is_link = SMOTE(k_neighbors=min(5, rarer - 1), random_state=seed).fit_resample(features, is_link)
    return features, is_link
