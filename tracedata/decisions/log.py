"""The decision log: what each reviewer said, and the records that keep it attached to the right items."""

import getpass
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from tracedata.decisions.git import git
from tracedata.decisions.journal import Journal, now
from tracedata.decisions.wordings import Wording, WordingStore
from tracedata.support.settings import Settings

type Action = Literal[
    "accept", "reject", "defer", "no-parent", "no-child", "import", "undo", "withdraw", "acknowledge", "rename", "watch"
]
type Ends = tuple[str | None, str | None]

LOG_FILE = "decisions.jsonl"
LINKING: tuple[Action, ...] = ("accept", "import")
EXEMPTING: tuple[Action, ...] = ("no-child", "no-parent")  # of a source, and of a target
STATEMENTS: tuple[Action, ...] = (*LINKING, *EXEMPTING, "reject", "defer")  # the other actions act on these
AUTOMATIC: tuple[Action, ...] = ("import", "rename", "watch")

_SOURCE, _TARGET, _BOTH = (True, False), (False, True), (True, True)
_NAMED_ENDS: dict[Action, tuple[tuple[bool, bool], ...]] = {
    "no-child": (_SOURCE,),
    "no-parent": (_TARGET,),
    "undo": ((False, False),),
    "rename": (_SOURCE, _TARGET),
    "withdraw": (_SOURCE, _TARGET, _BOTH),
    "acknowledge": (_SOURCE, _TARGET, _BOTH),
}


class Decision(Settings):
    format: Literal[1, 2] = 2  # one of format 1 does not know its ends' attributes
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:16])
    when: str = Field(default_factory=now)
    who: str
    action: Action
    level: str = ""  # the name of the pair of levels
    source: str | None = None
    target: str | None = None
    source_hash: str | None = None
    target_hash: str | None = None
    source_attributes: str | None = None
    target_attributes: str | None = None
    method: str | None = None
    score: float | None = None
    rationale: str | None = None
    via: str | None = None  # the id of the workbook that the answer came in
    replaces: tuple[str, ...] | None = None  # for an undo, what it takes back
    concerns: tuple[str, ...] | None = None  # the decisions that are acknowledged, renamed or watched
    was: str | None = None  # the id before a rename
    wordings: tuple[Wording, ...] = Field(default=(), exclude=True, repr=False)  # on their way to the store

    @model_validator(mode="after")
    def _names_its_ends(self) -> Self:
        if (self.source is not None, self.target is not None) not in _NAMED_ENDS.get(self.action, (_BOTH,)):
            raise ValueError(f"its source and target do not fit '{self.action}'")
        return self

    @property
    def ends(self) -> Ends:
        return self.source, self.target

    @property
    def hashes(self) -> Ends:
        return self.source_hash, self.target_hash

    @property
    def attributes(self) -> Ends:
        return self.source_attributes, self.target_attributes

    @property
    def drops_a_link(self) -> bool:
        """Whether it rejects one whose end was gone already."""
        return self.action == "reject" and None in self.hashes

    def moved(self, side: int, id_: str | None) -> Self:
        return self.model_copy(update={"target" if side else "source": id_})


class DecisionLog(Journal[Decision]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / LOG_FILE, Decision, "a decision")
        self.store = WordingStore(folder)

    def append(self, records: Sequence[Decision]) -> None:
        """The wording goes first, so that no crash leaves a decision without it."""
        self.store.keep(wording for one in records for wording in one.wordings)
        super().append(records)

    def _key(self, line: bytes, record: Decision) -> str:
        return record.id


def not_undone(decisions: Sequence[Decision]) -> list[Decision]:
    undone = {id_ for one in decisions if one.action == "undo" for id_ in one.replaces or ()}
    return [one for one in decisions if one.action != "undo" and one.id not in undone]


def last_to_undo(decisions: Sequence[Decision], who: str) -> Decision | None:
    own = [one for one in not_undone(decisions) if one.who == who and one.action not in AUTOMATIC]
    return max(reversed(own), key=lambda one: one.when, default=None)


def default_reviewer(folder: Path) -> str:
    return (git(folder, "config", "user.name") or b"").decode(errors="replace").strip() or getpass.getuser()
