"""The hidden cell of a row, which says what its reviewer was shown."""

from collections import defaultdict
from functools import lru_cache
from typing import Literal

from tracedata.decisions.log import Ends
from tracedata.decisions.matrix import TraceMatrix
from tracedata.decisions.wordings import NOT_YET
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracefit.review.level_status import version_of

COLUMN = "shown"
HASHES_COLUMN = "hashes"  # of format 1, which held only the hashes of the two texts


class Shown(Settings):
    format: Literal[2] = 2
    workbook: str  # a random id
    ends: Ends
    versions: tuple[str, str]
    decisions: str  # the ids of those in force

    @staticmethod
    def of(matrix: TraceMatrix, ends: Ends, workbook: str) -> Shown:
        versions = version_of(matrix, 0, ends[0]), version_of(matrix, 1, ends[1])
        return Shown(workbook=workbook, ends=ends, versions=versions, decisions=matrix.seen(ends))

    @staticmethod
    def read(cell: str, place: str) -> Shown:
        try:
            return Shown.model_validate_json(cell)
        except ValueError:
            raise UserError(
                f"{place}: the hidden column '{COLUMN}' was edited, or is from a newer tracefit. "
                "Empty that cell, or upgrade."
            ) from None

    def ids_today(self, matrix: TraceMatrix) -> Ends:
        """An end that was renamed since goes by its new id, if its text is unchanged and tells it from all others."""
        source, target = (_id_today(matrix, side, self.ends[side], self.versions[side]) for side in (0, 1))
        return source, target

    def changed(self, matrix: TraceMatrix, ends: Ends) -> list[str]:
        """Those of `ends` that read differently now. An id that the reviewer typed in was never shown."""
        return [
            id_
            for side, id_ in enumerate(ends)
            if id_ and id_ == self.ends[side] and version_of(matrix, side, id_) != self.versions[side]
        ]


def _id_today(matrix: TraceMatrix, side: int, id_: str | None, version: str) -> str | None:
    if id_ is None or not version or version_of(matrix, side, id_) == version:
        return id_
    revisions = matrix.ledger.store.revisions
    newcomers = [
        other
        for other, hash_ in _by_version(matrix, side).get(version, ())
        if revisions.came.get((other, hash_), NOT_YET) >= revisions.went.get((id_, hash_), NOT_YET)
    ]
    return newcomers[0] if len(newcomers) == 1 else id_


@lru_cache(maxsize=8)
def _by_version(matrix: TraceMatrix, side: int) -> dict[str, list[tuple[str, str]]]:
    level, holders = matrix.level_pair.sides[side], defaultdict(list)
    for id_, hash_ in zip(level.ids, level.hashes, strict=True):
        holders[version_of(matrix, side, id_)].append((id_, hash_))
    return holders
