"""A file of one JSON object a line, only ever appended to.

What it says must not depend on the order of its lines, so that git's union merge is always right.
"""

import os
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tracedata.support.errors import UserError
from tracedata.support.text import read_bytes

LOCK_FILE = ".decisions.jsonl.lock"  # for all journals of a folder
_START = b'{"format":'


class Journal[Record: BaseModel]:
    def __init__(self, path: Path, model: type[Record], noun: str) -> None:
        self.path, self._model, self._noun = path, model, noun
        self.torn: list[str] = []  # a note on each line that a crash cut short
        self._content = b""
        self._records: dict[Hashable, Record] = {}  # of that content, each once

    def read(self) -> list[Record]:
        """Where lines were only added since the last call, only those are parsed."""
        content = read_bytes(self.path) if self.path.exists() else b""
        if content != self._content:
            if self.torn or not (self._content.endswith(b"\n") and content.startswith(self._content)):
                self._content, self._records, self.torn = b"", {}, []
            records = dict(self._records)  # a line that cannot be read must leave no trace
            added = content[len(self._content) :].removeprefix(b"\xef\xbb\xbf")
            for number, line in enumerate(added.split(b"\n"), start=self._content.count(b"\n") + 1):
                if (line := line.strip(b"\0 \t\r")) and (record := self._parse(line, number)):
                    records[self._key(line, record)] = record
            self._content, self._records = content, records
        return list(self._records.values())

    def append(self, records: Sequence[Record]) -> None:
        """When this returns, they are on the disk."""
        from tracedata.support.locks import locked

        lines = b"".join(one.model_dump_json(exclude_none=True).encode() + b"\n" for one in records)
        with locked(self.path.with_name(LOCK_FILE)), self.path.open("a+b") as file:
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

    def _key(self, line: bytes, record: Record) -> Hashable:
        """Records with the same key are one, as a merge may repeat a line."""
        return line

    def _parse(self, line: bytes, number: int) -> Record | None:
        try:
            return self._model.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
        place = f"{self.path} line {number}"
        if problem["type"] == "json_invalid" and _START.startswith(line[: len(_START)]) and "EOF" in problem["msg"]:
            self.torn.append(f"{place}: cut short, so it was never confirmed")
            return None
        stated = re.match(rb'{"format": ?(\d{1,9})', line)
        if stated and int(stated[1]) > self._model.model_fields["format"].default:
            raise UserError(f"{place} is from a newer tracefit. Upgrade to read it.")
        raise UserError(f"{place} is not {self._noun} ({problem['msg']}). Restore the line, or remove conflict marks.")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
