"""The decision log: one JSON object a line, only ever appended to.

What it says does not depend on the order of its lines, so git's union merge is always right.
"""

import getpass
import os
import re
import subprocess
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self, TypeAlias

from pydantic import Field, ValidationError, model_validator

from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracedata.support.text import read_bytes

Action: TypeAlias = Literal["accept", "reject", "defer", "no-parent", "no-child", "import", "undo"]

LOG_FILE = "decisions.jsonl"
_START = b'{"format":'


class Decision(Settings):
    format: Literal[1] = 1
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:16])
    when: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    who: str
    action: Action
    level: str = ""  # the lower of the two
    source: str | None = None
    target: str | None = None
    source_hash: str | None = None
    target_hash: str | None = None
    method: str | None = None
    score: float | None = None
    rationale: str | None = None
    replaces: tuple[str, ...] | None = None  # for an undo, what it takes back

    @model_validator(mode="after")
    def _names_its_ends(self) -> Self:
        wanted = (self.action not in ("no-parent", "undo"), self.action not in ("no-child", "undo"))
        if (self.source is not None, self.target is not None) != wanted:
            raise ValueError(f"its source and target do not fit '{self.action}'")
        return self


class DecisionLog:
    def __init__(self, folder: Path) -> None:
        self.path = folder / LOG_FILE
        self.torn: list[str] = []  # a note on each line that a crash cut short
        self._parsed: dict[bytes, Decision] = {}

    def read(self) -> list[Decision]:
        content = read_bytes(self.path) if self.path.exists() else b""
        decisions, self.torn = {}, []
        for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").split(b"\n"), start=1):
            if (line := line.strip(b"\0 \t\r")) and (decision := self._parsed.get(line) or self._parse(line, number)):
                decisions[decision.id] = self._parsed[line] = decision
        return list(decisions.values())

    def append(self, decisions: Sequence[Decision]) -> None:
        """When this returns, they are on the disk."""
        from filelock import FileLock

        lines = b"".join(one.model_dump_json(exclude_none=True).encode() + b"\n" for one in decisions)
        with FileLock(self.path.with_name(f".{LOG_FILE}.lock")), self.path.open("a+b") as file:
            is_new = file.tell() == 0
            if not is_new:
                file.seek(-1, os.SEEK_END)
                lines = lines if file.read(1) == b"\n" else b"\n" + lines
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            with suppress(OSError):  # Windows cannot open a folder
                os.fsync(folder := os.open(self.path.parent, os.O_RDONLY))
                os.close(folder)

    def _parse(self, line: bytes, number: int) -> Decision | None:
        try:
            return Decision.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
        place = f"{self.path} line {number}"
        if problem["type"] == "json_invalid" and _START.startswith(line[: len(_START)]) and "EOF" in problem["msg"]:
            self.torn.append(f"{place}: cut short, so it was never confirmed")
            return None
        if re.match(rb'{"format": ?(?!1\b)\d', line):
            raise UserError(f"{place} is from a newer tracefit. Upgrade to read it.")
        raise UserError(f"{place} is not a decision ({problem['msg']}). Restore the line, or remove conflict marks.")


def not_undone(decisions: Sequence[Decision]) -> list[Decision]:
    undone = {id_ for one in decisions if one.action == "undo" for id_ in one.replaces or ()}
    return [one for one in decisions if one.action != "undo" and one.id not in undone]


def in_force(decisions: Sequence[Decision]) -> list[Decision]:
    """Those that are neither undone nor replaced, the oldest first."""
    kept = not_undone(decisions)
    replaced = {id_ for one in kept for id_ in one.replaces or ()}
    return sorted((one for one in kept if one.id not in replaced), key=lambda one: (one.when, one.id))


def default_reviewer(folder: Path) -> str:
    with suppress(OSError):
        asked = subprocess.run(["git", "config", "user.name"], cwd=folder, capture_output=True, check=False)
        if name := asked.stdout.decode(errors="replace").strip():
            return name
    return getpass.getuser()
