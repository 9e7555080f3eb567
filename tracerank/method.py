"""What every method receives and offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

from tracedata.errors import UserError
from tracedata.pairs import Labels, Pairs, Texts
from tracedata.storage import digest
from tracerank.rules import Rule
from tracerank.scored import ScoredPairs

Scorer: TypeAlias = Callable[[Pairs], ScoredPairs]


class DivergedError(UserError):
    """Training left the finite numbers."""


@dataclass(frozen=True, eq=False)
class Task:
    """All that a method may learn from: every text, the permitted labels and the permitted other projects."""

    texts: Texts
    labels: Labels
    others: tuple["Task", ...] = ()
    seed: int = 0

    @cached_property
    def digest(self) -> str:
        return digest(self.texts.digest, self.labels.digest, [other.digest for other in self.others], self.seed)


@dataclass(frozen=True)
class Setup:
    """What a method is built from."""

    name: str
    model: str | None = None
    max_length: int | None = None
    stages: tuple[Mapping[str, Any], ...] = ()  # settings by stage; a method without stages reads the first
    execution: Mapping[str, Any] = field(default_factory=dict)


class Method(Protocol):
    """Building one is cheap and checks its settings. Heavy imports wait for `fit`."""

    @property
    def rule(self) -> Rule:
        """How its scores become links by default."""

    @property
    def model_name(self) -> str:
        """The pretrained model that it uses, for reports; empty if none."""

    def identity(self) -> object:
        """Everything besides the task that its scores depend on, as JSON. Stored results are keyed by it."""

    def fit(self, task: Task) -> Scorer:
        """May raise DivergedError or MemoryError, which fail one trial of a search."""


@dataclass(frozen=True)
class Snapshot:
    """A model in training, at the end of an epoch. It is valid only until training goes on."""

    epoch: int
    losses: list[float]
    score: Scorer
    weights: Callable[[], bytes]


@runtime_checkable
class StagedMethod(Method, Protocol):
    """A method whose stages and epochs a search can share between trials."""

    @property
    def stage_count(self) -> int: ...

    @property
    def epochs(self) -> int:
        """Of the last stage."""

    @property
    def contains_shorter_runs(self) -> bool:
        """Whether the last stage, after n epochs, is exactly what a run of n epochs gives."""

    def first_stages(self, count: int) -> Self: ...

    def with_epochs(self, epochs: int) -> Self: ...

    def runtime(self) -> object:
        """What this machine adds to `identity`, such as the precision that it trains in."""

    def fit_last_stage(self, task: Task, start: bytes | None, after_epoch: Callable[[Snapshot], None]) -> None:
        """Train on from `start`, the weights of the stage before."""
