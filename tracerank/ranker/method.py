"""The ranker behind the method interface."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import get_args

from pydantic import Field, field_validator

from tracedata.benchmarks.families import family_of
from tracedata.pairs import Pairs, Texts
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracedata.support.storage import cache_folder, digest
from tracerank.encoders.model_files import ModelFiles, find_sentence_encoder
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.ranker.code.evidence import CodeEvidence, code_evidence
from tracerank.ranker.code.inference import CodeRanking
from tracerank.ranker.code.refit import fit_code_weights
from tracerank.ranker.code.weights import SHIPPED_FOR_CODE, CodeWeights, is_for_code, read_code_weights
from tracerank.ranker.evidence import ALL_PAIRS_UP_TO, Evidence, Part, evidence_of
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.inference import Ranking
from tracerank.ranker.refit import fit_weights
from tracerank.ranker.weights import SHIPPED, Weights, fingerprint, read_weights, write_weights
from tracerank.rules import Goal

_VERSION = 2  # raise it when the same task would get other scores
# Each benchmark has a pair far above this, and most mixes of two have none. A small excerpt may have none either.
_ALIKE, _ENOUGH_PAIRS = 0.5, 100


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
    code_weights: CodeWeights | None = None
    is_calibrated = True
    scores_every_pair = False
    needs_other_projects = True

    @property
    def model_name(self) -> str:
        return self.encoder.name

    def identity(self) -> object:
        without = [part for part in get_args(Part.__value__) if part in self.settings.without]
        weights = self.weights and digest(self.weights.model_dump())
        weights = weights and digest(weights, self.code_weights and self.code_weights.model_dump())
        encoder = self.encoder.encoder_version
        return ["ranker", _VERSION, encoder, without, self.settings.all_pairs_up_to, self.goal, weights]

    def narrowed(self, task: Task) -> Task:
        return Task(task.texts, task.labels, task.others, closed=task.closed)

    def has_seen(self, name: str, texts: Texts) -> bool:
        weights = self.code_weights if texts.outlines else self.weights
        fitted_on = weights.fitted_on if weights else {}
        return fingerprint(texts) in fitted_on.values() or family_of(name) in map(family_of, fitted_on)

    def check(self, task: Task) -> None:
        if not (self.weights or any(len(other.labels.links) for other in task.others)):
            raise UserError("The ranker's weights are fitted on other projects with links, and there is none. Add one.")

    def evidence(self, texts: Texts) -> Evidence:
        if texts.outlines:
            return self._code_evidence(texts)
        return evidence_of(texts, self.encoder, self.settings.without, self.settings.all_pairs_up_to)

    def _code_evidence(self, texts: Texts) -> CodeEvidence:
        return code_evidence(texts, self.encoder, self.settings.without, self.settings.all_pairs_up_to)

    def ranking(self, task: Task) -> Ranking:
        """Where the other projects have none of the task's kind, code is taken for prose."""
        of_code = tuple(one for one in task.others if one.texts.outlines and len(one.labels.links))
        others = tuple(one for one in task.others if not one.texts.outlines and len(one.labels.links))
        fitter = replace(self, goal="f2")
        if not (task.texts.outlines and (self.code_weights or of_code)):
            others = others or tuple(replace(one, texts=_as_prose(one.texts)) for one in of_code)
            return Ranking(self.evidence(_as_prose(task.texts)), self.weights or _fitted_on(others, fitter))
        weights = self.weights or _fitted_on(others or of_code, fitter)
        code_weights = self.code_weights or _fitted_on_code(of_code, others, fitter)
        return CodeRanking(self._code_evidence(task.texts), weights, code_weights)

    def fitted_for_code(self, projects: Sequence[tuple[Texts, Pairs]], weights: Weights | None = None) -> CodeWeights:
        """From finished matrices. They correct the second pass of these `weights`, else of the shipped ones."""
        return fit_code_weights(projects, self._code_evidence, (weights or read_weights(SHIPPED)).known)

    def fit(self, task: Task) -> Fitted:
        ranking = self.ranking(task)
        pairs = ranking.candidates.pairs
        is_open, probabilities = task.is_open(pairs), ranking.probabilities(task.labels)
        rule, notes = expected_rule(probabilities[is_open], self.goal), tuple(self.doubts(ranking))
        return Fitted(lambda wanted: ranking.scored(probabilities, wanted), rule, pairs[is_open], notes)

    def doubts(self, ranking: Ranking) -> Iterator[str]:
        """Why the ranking may be poor."""
        counts, split = ranking.evidence.terms.counts, ranking.candidates.shape[0]
        if "encoder" in ranking.evidence.without:
            name = self.encoder.name
            yield f"{name} cannot read these texts, so only their words count. Give a multilingual --encoder."
        elif not (counts[:split].sum(axis=0) * counts[split:].sum(axis=0)).any():
            yield (
                "The two levels share no word, so only the encoder ranks them. "
                "For two languages, give a multilingual one."
            )
        elif ranking.evidence.best_cosine < _ALIKE and len(ranking.candidates) >= _ENOUGH_PAIRS:
            yield (
                "No two texts are much alike, so these suggestions may all be wrong. "
                "Check that the files belong together."
            )


@lru_cache(maxsize=64)
def _fitted_on(projects: tuple[Task, ...], ranker: Ranker) -> Weights:
    """The folds, seeds and workers of a sweep share their other projects, and a fit on dozens takes half a minute."""
    from tracedata.support.locks import locked

    key = digest(ranker.identity(), [(project.texts.digest, project.labels.digest) for project in projects])
    path = cache_folder() / "ranker-weights" / f"{key}.json"
    with locked(path.with_suffix(".lock")):
        if path.is_file():
            with suppress(UserError):  # a damaged one is fitted again
                return read_weights(path)
        weights = fit_weights([(ranker.evidence(project.texts), project.labels.links) for project in projects])
        write_weights(path, weights)
    return weights


@lru_cache(maxsize=64)
def _fitted_on_code(projects: tuple[Task, ...], others: tuple[Task, ...], ranker: Ranker) -> CodeWeights:
    answers = [(project.texts, project.labels.links) for project in projects]
    return ranker.fitted_for_code(answers, _fitted_on(others or projects, ranker))


def _as_prose(texts: Texts) -> Texts:
    return replace(texts, outlines=()) if texts.outlines else texts


def ranker(setup: Setup) -> Ranker:
    settings = RankerSettings.checked(setup.settings, setup.name)
    encoder = find_sentence_encoder(setup.model, setup.prefixes)
    if not setup.weights:
        return Ranker(encoder, settings, setup.goal or "f2", None)
    # A file has the weights for one kind of level, and the other kind takes the shipped ones.
    own, of_code = (SHIPPED, setup.weights) if is_for_code(setup.weights) else (setup.weights, SHIPPED_FOR_CODE)
    return Ranker(encoder, settings, setup.goal or "f2", read_weights(own), read_code_weights(of_code))
