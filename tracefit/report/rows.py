"""What the report's tables are made of. The page and the workbook show the same rows."""

from collections.abc import Sequence
from typing import NamedTuple

from tracedata.decisions.difference import Piece
from tracedata.decisions.log import Decision, Ends
from tracedata.decisions.matrix import TraceMatrix
from tracedata.workspace.levels import Level, Workspace
from tracefit.matrix.verification import Verification
from tracefit.review.attributes import classifying_attributes

_DEEDS = {
    "accept": "Accepted",
    "reject": "Rejected",
    "defer": "Deferred",
    "no-parent": "No parent, declared",
    "no-child": "No child, declared",
    "withdraw": "Withdrawn",
    "acknowledge": "Acknowledged",
    "rename": "Recorded",
}


class End(NamedTuple):
    """A requirement, a test or a unit of code."""

    level: str
    id: str
    text: str  # for code, its place
    attributes: tuple[tuple[str, str], ...] = ()  # names and values
    outcome: str = ""  # whether a requirement is verified, or a test has passed
    title: str = ""

    @property
    def wording(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text


class Deed(NamedTuple):
    """What a person decided."""

    decision: Decision
    remark: str = ""  # such as that it was for another text

    @property
    def words(self) -> str:
        return _DEEDS[self.decision.action]

    @property
    def day(self) -> str:
        return self.decision.when[:10]

    @property
    def signature(self) -> str:
        return ", ".join(filter(None, (self.decision.who, self.day, self.remark)))


class Row(NamedTuple):
    """The first end is the parent, unless its table is grouped by the child."""

    first: End | None
    second: End | None
    status: str
    detail: str = ""
    deeds: Sequence[Deed] = ()
    changes: Sequence[Piece] = ()
    place: str = ""
    is_known: bool = False  # of a finding: whether the baseline excuses it


class Table(NamedTuple):
    heading: str
    rows: list[Row]
    is_grouped: bool = False


class Reach(NamedTuple):
    """The ids that a change to an item reaches."""

    end: End
    above: list[str]
    below: list[str]


class Catalogue:
    """Every item as the report shows it."""

    def __init__(self, workspace: Workspace, verification: Verification) -> None:
        self._named, self._verification = tuple(workspace.layout.suspect_attributes), verification
        self._ends: dict[tuple[Level, int], End] = {}

    def at(self, level: Level, at: int) -> End:
        if (level, at) not in self._ends:
            item, key = level.requirements.items[at], (level.name, level.requirements.ids[at])
            text = f"{item.code.file}, line {item.code.line}" if item.code else level.requirements.texts[at]
            names = classifying_attributes(level, self._named)
            attributes = tuple((name, value) for name in names if (value := item.attributes.get(name)))
            run = self._verification.tests.get(key)
            outcome = self._verification.requirements.get(key) or (run.status if run else "")
            self._ends[level, at] = End(*key, text, attributes, outcome, level.requirements.titles[at])
        return self._ends[level, at]

    def of(self, matrix: TraceMatrix, ends: Ends, kept: Sequence[str] = ("", "")) -> tuple[End | None, End | None]:
        """`kept` has the wording to show for an end that is gone."""

        def one(level: Level, id_: str | None, text: str) -> End | None:
            if id_ is None:
                return None
            at = level.requirements.positions.get(id_)
            return End(level.name, id_, text) if at is None else self.at(level, at)

        return one(matrix.level_pair.upper, ends[0], kept[0]), one(matrix.level_pair.lower, ends[1], kept[1])


def deeds_of(matrix: TraceMatrix, decisions: Sequence[Decision]) -> list[Deed]:
    """The record of an import is nobody's opinion, so it is left out."""
    return [
        Deed(one, "" if matrix.is_current(one) else "before the change") for one in decisions if one.action != "import"
    ]
