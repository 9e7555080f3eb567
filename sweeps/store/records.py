"""Fits on disk, by key. Scores stay for good; weights stay within a budget, while a later stage may need them."""

import io
import os
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tracedata.pairs import Pairs, Scores, pairs_digest
from tracedata.support.errors import UserError
from tracedata.support.locks import locked
from tracedata.support.storage import PARTIAL_SUFFIX, read_versioned_json, write_atomically, write_json
from tracerank.rules import Rule

_FIT_FORMAT = 1


@dataclass(frozen=True)
class FitRecord:
    rule: Rule | None  # None if training diverged
    seconds: float  # since the run's last stored epoch, so that a run's records add up to its cost
    losses: list[float]

    @property
    def diverged(self) -> bool:
        return self.rule is None


@dataclass(frozen=True)
class FitStore:
    folder: Path
    group: str  # the folds that may share weights: one data set, protocol and seed
    disk_budget_gb: float

    def lock(self, key: str, wait: bool = True) -> AbstractContextManager[None]:
        return locked(self.folder / "locks" / key, wait)

    def read_record(self, key: str) -> FitRecord | None:
        path = self.folder / "fits" / f"{key}.json"
        if not path.is_file():
            return None
        stored = read_versioned_json(path, _FIT_FORMAT)
        return FitRecord(stored["rule"] and Rule(**stored["rule"]), stored["seconds"], stored["losses"])

    def write_record(self, key: str, record: FitRecord) -> None:
        if self.read_record(key) is None:
            write_json(self.folder / "fits" / f"{key}.json", {"format": _FIT_FORMAT, **asdict(record)})

    def has_scores(self, key: str, pairs: Pairs) -> bool:
        return self._scores_path(key, pairs).is_file()

    def read_scores(self, key: str, pairs: Pairs) -> Scores:
        return np.asarray(np.load(self._scores_path(key, pairs)))

    def write_scores(self, key: str, pairs: Pairs, scores: Scores) -> None:
        np.save(content := io.BytesIO(), scores)
        write_atomically(self._scores_path(key, pairs), content.getvalue())

    def read_weights(self, key: str) -> bytes | None:
        try:
            os.utime(self._weights_path(key))
            return self._weights_path(key).read_bytes()
        except FileNotFoundError:
            return None

    def write_weights(self, key: str, weights: bytes) -> None:
        """Make room by deleting the weights used longest ago. If they are wanted again, they are trained again."""
        room = self.disk_budget_gb * 1e9 - len(weights)
        if room < 0:
            raise UserError(f"One stage's weights take {len(weights) / 1e9:.3g} GB. Raise disk_budget_gb.")
        with self.lock("weights"):
            for path in sorted(self._weights_folder.glob("*"), key=lambda path: -path.stat().st_mtime):
                torn = path.suffix == PARTIAL_SUFFIX  # writers hold this lock, so its writer is dead
                room -= 0 if torn else path.stat().st_size
                if torn or room < 0:
                    path.unlink()
            write_atomically(self._weights_path(key), weights)

    def release_weights(self) -> None:
        with self.lock("weights"):
            for pattern in (f"{self.group}-*", f"*{PARTIAL_SUFFIX}"):
                for path in self._weights_folder.glob(pattern):
                    path.unlink()

    @property
    def _weights_folder(self) -> Path:
        return self.folder / "weights"

    def _weights_path(self, key: str) -> Path:
        return self._weights_folder / f"{self.group}-{key}.safetensors"

    def _scores_path(self, key: str, pairs: Pairs) -> Path:
        return self.folder / "fits" / f"{key}-{pairs_digest(pairs)[:16]}.npy"
