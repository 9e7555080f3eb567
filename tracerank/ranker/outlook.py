"""How many links a review has yet to find, and whether it may stop."""

import math
from dataclasses import dataclass

STOPPING_RECALL = 0.9


@dataclass(frozen=True)
class Outlook:
    """The links left lie between `low` and `high` four times in five."""

    expected: int
    low: int
    high: int
    may_stop: bool  # whether the known links are very likely 90% of all

    @staticmethod
    def of(expected: float, found: int) -> "Outlook":
        low, high = math.floor(expected / 2), round(expected * 2)
        return Outlook(round(expected), low, high, found >= STOPPING_RECALL * (found + high))
