"""The ranker behind the method interface."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import get_args

from pydantic import Field, field_validator

from tracedata.pairs import Scores, Texts, among
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracedata.support.storage import digest
from tracerank.baselines.retrieval import DEFAULT_ENCODER
from tracerank.encoders.model_files import ModelFiles, find_model
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.ranker.evidence import ALL_PAIRS_UP_TO, Evidence, Part, evidence_of
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.inference import Ranking
from tracerank.ranker.refit import fit_weights
from tracerank.ranker.weights import Weights, read_weights
from tracerank.rules import Goal

_VERSION = 1  # raise it when the same task would get other scores


class RankerSettings(Settings):
    without: frozenset[Part] = frozenset()
    all_pairs_up_to: int = Field(ALL_PAIRS_UP_TO, ge=0)

    @field_validator("without", mode="before")
    @classmethod
    def _from_words(cls, parts: object) -> object:
        named = frozenset(parts.split()) if isinstance(parts, str) else parts
        if isinstance(named, frozenset) and named >= {"words", "encoder"}:
            raise ValueError("it needs words or an encoder")
        return named


@dataclass(frozen=True)
class Ranker(Method):
    """Without `weights`, they are fitted on the task's other projects."""

    encoder: ModelFiles
    settings: RankerSettings
    goal: Goal
    weights: Weights | None
    is_calibrated = True
    needs_other_projects = True

    @property
    def model_name(self) -> str:
        return self.encoder.name

    def identity(self) -> object:
        without = [part for part in get_args(Part) if part in self.settings.without]
        weights = self.weights and digest(self.weights.model_dump())
        return ["ranker", _VERSION, self.encoder.version, without, self.settings.all_pairs_up_to, self.goal, weights]

    def narrowed(self, task: Task) -> Task:
        return Task(task.texts, task.labels, task.others)

    def check(self, task: Task) -> None:
        if not (self.weights or any(len(other.labels.links) for other in task.others)):
            raise UserError("The ranker's weights are fitted on other projects with links, and there is none. Add one.")

    def evidence(self, texts: Texts) -> Evidence:
        return evidence_of(texts, self.encoder, self.settings.without, self.settings.all_pairs_up_to)

    def ranking(self, task: Task) -> Ranking:
        weights = self.weights or _fitted_on(task.others, replace(self, goal="f2"))
        return Ranking(self.evidence(task.texts), weights)

    def fit(self, task: Task) -> Fitted:
        ranking = self.ranking(task)
        return self.decide(ranking, task, ranking.probabilities(task.labels))

    def decide(self, ranking: Ranking, task: Task, probabilities: Scores) -> Fitted:
        is_open = ~among(ranking.candidates.pairs, task.labels.pairs)
        rule = expected_rule(probabilities[is_open], self.goal)
        return Fitted(lambda pairs: ranking.scored(probabilities, pairs), rule, ranking.candidates.pairs[is_open])


@lru_cache(maxsize=64)
def _fitted_on(projects: tuple[Task, ...], ranker: Ranker) -> Weights:
    """The folds and seeds of a sweep share their other projects."""
    return fit_weights([(ranker.evidence(project.texts), project.labels.links) for project in projects])


def ranker(setup: Setup) -> Ranker:
    settings = RankerSettings.checked(setup.settings, setup.name)
    encoder = find_model(setup.model or DEFAULT_ENCODER, only_to_encode=True)
    encoder.check_sentence_encoder()
    return Ranker(encoder, settings, setup.goal or "f2", read_weights(setup.weights) if setup.weights else None)
