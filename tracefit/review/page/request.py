"""What the page asks for."""

from typing import Literal

from pydantic import Field, NonNegativeInt

from tracedata.decisions.log import Ends
from tracedata.support.settings import Settings
from tracefit.review.level_status import Mark

_SIZES = {"list": 100, "first": 20, "open": 6, "deferred": 10, "links": 5, "rejected": 0, "found": 20}


class Place(Settings):
    level: str | None = None
    side: Literal[0, 1] = 0
    focus: str | None = None  # else the most urgent requirement that the filters leave
    selected: str | None = None  # of the other side; its card is shown in any case
    mark: Mark | None = None
    attributes: tuple[tuple[str, str], ...] = ()  # names and values; the values of one name are alternatives
    order: Literal["urgent", "document"] = "urgent"
    listing: str = ""  # words to find on this side
    search: str = ""  # and on the other
    skip: tuple[str, ...] = ()
    sizes: dict[str, NonNegativeInt] = Field(default_factory=dict)
    whole: tuple[tuple[int, str], ...] = ()  # the side and id of each unit of code that is shown in full

    def size(self, name: str) -> int:
        """How many rows of the list, or cards of a group, to show."""
        return self.sizes.get(name, _SIZES["deferred" if (name, self.mark) == ("rejected", "decided") else name])


class Step(Place):
    """What to do, if anything, and what to show afterwards."""

    action: Literal["accept", "reject", "defer", "no-parent", "no-child", "withdraw", "acknowledge", "undo"] | None = (
        None
    )
    action_level: str | None = None  # if it is not the level that is shown
    ends: Ends = (None, None)
    rationale: str = ""
    seen: str | None = None


class Lookup(Settings):
    """Of the history, or of the dangling links."""

    size: NonNegativeInt = 100
    search: str = ""
    own: bool = False
    ends: Ends | None = None
