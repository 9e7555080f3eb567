"""A sweep's output folder. A unit's state is read off its files, so no crash can leave it wrong."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import Timeout

from tracedata.support.errors import UserError
from tracedata.support.locks import locked
from tracedata.support.storage import read_versioned_json, write_json

type UnitState = Literal["done", "running", "failed", "pending"]

FORMAT = 1
_MANIFEST = "sweep.json"


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    def claim(self, manifest: dict[str, Any]) -> None:
        """Note which units the latest command was about. Earlier ones' results stay."""
        names = [path.name for path in self.path.glob("[!.]*")]
        if names and _MANIFEST not in names:
            raise UserError(f"{self.path} holds files that are not from a sweep. Choose a new or empty --output.")
        manifest = {"format": FORMAT, "bf16_on_cpu": self.allows_bf16_on_cpu, **manifest}
        if not names or self.manifest() != manifest:
            write_json(self.path / _MANIFEST, manifest)

    @property
    def has_manifest(self) -> bool:
        return (self.path / _MANIFEST).is_file()

    @property
    def allows_bf16_on_cpu(self) -> bool:
        """A manifest that does not say so is of a sweep whose stored fits are in fp32."""
        return not self.has_manifest or bool(self.manifest().get("bf16_on_cpu"))

    def manifest(self) -> dict[str, Any]:
        if not self.has_manifest:
            raise UserError(f"{self.path} holds no sweep. Give the --output of `sweep run` or `sweep submit`.")
        return read_versioned_json(self.path / _MANIFEST, FORMAT)

    def record_path(self, unit: str) -> Path:
        return self.path / "folds" / f"{unit}.json"

    def scores_path(self, unit: str) -> Path:
        return self.path / "scores" / f"{unit}.csv"

    def log_path(self, unit: str) -> Path:
        return self.path / "logs" / f"{unit}.log"

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[None]:
        return locked(self.path / "locks" / name, wait)

    def is_done(self, unit: str) -> bool:
        return self.record_path(unit).is_file()

    def record(self, unit: str) -> dict[str, Any]:
        return read_versioned_json(self.record_path(unit), FORMAT)

    def state(self, unit: str) -> UnitState:
        if self.is_done(unit):
            return "done"
        if not self.log_path(unit).is_file():
            return "pending"
        try:
            with self.lock(unit, wait=False):
                return "done" if self.is_done(unit) else "failed"
        except Timeout:
            return "running"

    def describe(self, unit: str) -> str:
        """One line: the state, and the result or the failure with its log."""
        state = self.state(unit)
        line = f"{state:<8}{unit}"
        if state == "done":
            return f"{line}  F2 {self.record(unit)['metrics']['f2']:.3f}"
        if state != "failed":
            return line
        last = (self.log_path(unit).read_text("utf-8", "replace").splitlines() or [""])[-1]
        reason = last.removeprefix("failed: ") if last.startswith("failed: ") else "Stopped or killed."
        return f"{line}  {reason} Log: {self.log_path(unit)}"
