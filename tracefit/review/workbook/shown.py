"""The hidden cell of a row, which says what its reviewer was shown."""

from typing import Literal

from tracedata.decisions.log import Ends
from tracedata.decisions.matrix import TraceMatrix
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings
from tracefit.review.standing import version_of

COLUMN = "shown"
HASHES_COLUMN = "hashes"  # of format 1, which held only the hashes of the two texts


class Shown(Settings):
    format: Literal[2] = 2
    workbook: str  # a random id
    ends: Ends
    versions: tuple[str, str]
    decisions: str  # the ids of those in force

    @staticmethod
    def of(matrix: TraceMatrix, ends: Ends, workbook: str) -> "Shown":
        versions = version_of(matrix, 0, ends[0]), version_of(matrix, 1, ends[1])
        return Shown(workbook=workbook, ends=ends, versions=versions, decisions=matrix.seen(ends))

    @staticmethod
    def read(cell: str, place: str) -> "Shown":
        try:
            return Shown.model_validate_json(cell)
        except ValueError:
            raise UserError(
                f"{place}: the hidden column '{COLUMN}' was edited, or is from a newer tracefit. "
                "Empty that cell, or upgrade."
            ) from None

    def changed(self, matrix: TraceMatrix, ends: Ends) -> list[str]:
        """Those of `ends` that read differently now. An id that the reviewer typed in was never shown."""
        return [
            id_
            for side, id_ in enumerate(ends)
            if id_ and id_ == self.ends[side] and version_of(matrix, side, id_) != self.versions[side]
        ]
