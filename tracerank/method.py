"""What every method receives and offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from tracedata.pairs import Flags, Labels, Pairs, Texts, among
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.storage import digest
from tracerank.rules import Goal, Rule, RuleKind, RuleSearch
from tracerank.scored import ScoredPairs

type Scorer = Callable[[Pairs], ScoredPairs]


class DivergedError(UserError):
    """Training left the finite numbers."""


@dataclass(frozen=True, eq=False)
class Task:
    """All that a method may learn from: every text, the permitted labels and the permitted other projects."""

    texts: Texts
    labels: Labels = field(default_factory=Labels.none)
    others: tuple[Task, ...] = ()
    seed: int = 0
    complete: bool = True  # whether the labels hold non-links in their real number; if not, some are presumed
    closed: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())  # the sources and targets that get no further link

    @staticmethod
    def of(project: Project) -> Task:
        return Task(project.texts, project.matrix() if project.complete else project.known, complete=project.complete)

    @cached_property
    def digest(self) -> str:
        others = [other.digest for other in self.others]
        unusual = [*([] if self.complete else [False]), *(self.closed if any(self.closed) else ())]
        return digest(self.texts.digest, self.labels.digest, others, self.seed, *unusual)

    def is_open(self, pairs: Pairs) -> Flags:
        """Whether each pair is still to be decided."""
        is_closed = np.isin(pairs[:, 0], self.closed[0]) | np.isin(pairs[:, 1], self.closed[1])
        return ~(is_closed | among(pairs, self.labels.pairs))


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
    prefixes: tuple[str, ...] = ()  # for a sentence encoder: one for every text, or the sources' and the targets'

    @property
    def settings(self) -> Mapping[str, Any]:
        """Those of a method without stages."""
        return self.stages[0] if self.stages else {}


@dataclass(frozen=True)
class Fitted:
    """What a method has learned from one task."""

    score: Scorer  # for pairs of the task's own texts
    rule: Rule
    candidates: Pairs | None = None  # the unknown pairs worth scoring, if not all are
    notes: tuple[str, ...] = ()  # what the user should know before trusting the scores


@dataclass(frozen=True)
class Snapshot:
    """A model in training, at the end of an epoch. It is valid only until training goes on."""

    epoch: int
    losses: list[float]
    fitted: Callable[[], Fitted]
    weights: Callable[[], bytes]


class Method(ABC):
    """Building one is cheap and checks its settings. Heavy imports wait for `fit`."""

    presumes_non_links: bool = False  # where the labels are not complete; the user is then told
    is_calibrated: bool = False  # if so, it meets the setup's goal without validation
    scores_every_pair: bool = True  # or else its fit names candidates, and a project may be of any size
    needs_other_projects: bool = False  # if so, a sweep offers its other data sets under every protocol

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
        if goal is not None and not isinstance(goal, str):
            raise UserError("Only the ranker, with its own rule, can cut at a recall or a count. Cut at f1 or f2.")
        return RuleSearch(goal or RuleSearch.f_score, (kind,) if kind else RuleSearch.kinds)

    def narrowed(self, task: Task) -> Task:
        """The task without what the method does not read, so that more fits are shared."""
        return task

    def check(self, task: Task) -> None:
        """Raise UserError if the task cannot be fitted. This is called before anything trains."""
        return

    def has_seen(self, name: str, texts: Texts) -> bool:
        """Whether it comes with weights that were fitted on this project or its family."""
        return False

    def parts(self, task: Task) -> list[tuple[Method, Task]]:
        """The fits that it is made of. A sweep stores each, and shares it with any other method that has it."""
        return [(self, task)]

    def assembled(self, task: Task, parts: Sequence[Fitted]) -> Fitted:
        return parts[0]

    # To a search, a method that does not train is one stage of no epochs.

    @property
    def stage_count(self) -> int:
        return 1

    @property
    def epochs(self) -> int:
        """Of the last stage."""
        return 0

    @property
    def contains_shorter_runs(self) -> bool:
        """Whether the last stage, after n epochs, is exactly what a run of n epochs gives."""
        return False

    def first_stages(self, count: int) -> Self:
        return self

    def with_epochs(self, epochs: int) -> Self:
        return self

    def runtime(self) -> object:
        """What this machine adds to the `identity` of a method with epochs, such as the precision that it trains in."""
        return None

    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        """Train on from `start`, the weights of the stage before."""
        after_epoch(Snapshot(0, [], lambda: self.fit(task), bytes))


class StagedMethod(Method):
    """A method whose stages and epochs a search can share between trials. It must say how."""

    @property
    @abstractmethod
    def stage_count(self) -> int: ...

    @property
    @abstractmethod
    def epochs(self) -> int: ...

    @abstractmethod
    def first_stages(self, count: int) -> Self: ...

    @abstractmethod
    def with_epochs(self, epochs: int) -> Self: ...

    @abstractmethod
    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None: ...
