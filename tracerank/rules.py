"""Decision rules: from scored pairs to links."""

from dataclasses import dataclass
from typing import Protocol

from tracedata.pairs import Flags
from tracerank.scored import ScoredPairs


class Rule(Protocol):
    def links(self, scored: ScoredPairs) -> Flags: ...


@dataclass(frozen=True)
class Threshold:
    minimum: float

    def links(self, scored: ScoredPairs) -> Flags:
        return scored.scores >= self.minimum


LIKELIER_CLASS = Threshold(0.5)
