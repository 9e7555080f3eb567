"""What every method receives and offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from tracedata.pairs import Labels, Pairs, Texts
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.storage import digest
from tracerank.rules import Goal, Rule, RuleKind, RuleSearch
from tracerank.scored import ScoredPairs

Scorer: TypeAlias = Callable[[Pairs], ScoredPairs]


class DivergedError(UserError):
    """Training left the finite numbers."""


@dataclass(frozen=True, eq=False)
class Task:
    """All that a method may learn from: every text, the permitted labels and the permitted other projects."""

    texts: Texts
    labels: Labels = field(default_factory=Labels.none)
    others: tuple["Task", ...] = ()
    seed: int = 0
    complete: bool = True  # whether the labels hold non-links in their real number; if not, some are presumed

    @staticmethod
    def of(project: Project) -> "Task":
        return Task(project.texts, project.matrix() if project.complete else project.known, complete=project.complete)

    @cached_property
    def digest(self) -> str:
        others = [other.digest for other in self.others]
        return digest(self.texts.digest, self.labels.digest, others, self.seed, *([] if self.complete else [False]))


@dataclass(frozen=True)
class Setup:
    """What a method is built from."""

    name: str
    model: str | None = None
    max_length: int | None = None
    stages: tuple[Mapping[str, Any], ...] = ()  # settings by stage
    execution: Mapping[str, Any] = field(default_factory=dict)
    goal: Goal | None = None  # for a method that picks its own cut
    weights: Path | None = None  # the ranker's; a sweep never gives any

    @property
    def settings(self) -> Mapping[str, Any]:
        """Those of a method without stages."""
        return self.stages[0] if self.stages else {}


@dataclass(frozen=True)
class Fitted:
    score: Scorer  # for pairs of the task's own texts
    rule: Rule
    candidates: Pairs | None = None  # the unknown pairs worth scoring, if not all are


class Method(ABC):
    """Building one is cheap and checks its settings. Heavy imports wait for `fit`."""

    presumes_non_links: ClassVar[bool] = False  # where the labels are not complete; the user is then told
    is_calibrated: ClassVar[bool] = False  # if so, it meets the setup's goal without validation
    needs_other_projects: ClassVar[bool] = False  # if so, a sweep offers its other data sets under every protocol

    @abstractmethod
    def identity(self) -> object:
        """Everything besides the task that a fit depends on, as JSON. Stored results are keyed by it."""

    @abstractmethod
    def fit(self, task: Task) -> Fitted:
        """May raise DivergedError or MemoryError, which fail one trial of a search."""

    @property
    def model_name(self) -> str:
        """The pretrained model that it uses, for reports."""
        return ""

    @property
    def rule_search(self) -> RuleSearch | None:
        """A rule for the caller to fit on validation splits, in place of the fit's own."""
        return None

    def rule_to_fit(self, kind: RuleKind | None, goal: Goal | None) -> RuleSearch | None:
        """`rule_search`, unless the user asks for a kind of rule or a goal."""
        if not kind and (not goal or self.is_calibrated):
            return self.rule_search
        if isinstance(goal, float):
            raise UserError("Only the ranker, with its own rule, can cut at a recall. Cut at f1 or f2.")
        return RuleSearch(goal or RuleSearch.f_score, (kind,) if kind else RuleSearch.kinds)

    def narrowed(self, task: Task) -> Task:
        """The task without what the method does not read, so that more fits are shared."""
        return task

    def check(self, task: Task) -> None:
        """Raise UserError if the task cannot be fitted. This is called before anything trains."""
        return


@dataclass(frozen=True)
class Snapshot:
    """A model in training, at the end of an epoch. It is valid only until training goes on."""

    epoch: int
    losses: list[float]
    fitted: Callable[[], Fitted]
    weights: Callable[[], bytes]


class StagedMethod(Method):
    """A method whose stages and epochs a search can share between trials."""

    @property
    @abstractmethod
    def stage_count(self) -> int: ...

    @property
    @abstractmethod
    def epochs(self) -> int:
        """Of the last stage."""

    @property
    @abstractmethod
    def contains_shorter_runs(self) -> bool:
        """Whether the last stage, after n epochs, is exactly what a run of n epochs gives."""

    @abstractmethod
    def first_stages(self, count: int) -> Self: ...

    @abstractmethod
    def with_epochs(self, epochs: int) -> Self: ...

    @abstractmethod
    def runtime(self) -> object:
        """What this machine adds to `identity`, such as the precision that it trains in."""

    @abstractmethod
    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        """Train on from `start`, the weights of the stage before."""
