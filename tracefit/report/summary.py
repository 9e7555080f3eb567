"""The figures on the report's first page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tracedata.decisions.log import AUTOMATIC, Decision
from tracedata.decisions.matrix import TraceMatrix

_MAP_CELLS = 120  # along a side; more requirements share cells


class Coverage(NamedTuple):
    level: str
    traced_to: str
    size: int
    linked: int
    only_suspect: int
    with_rationale: int
    gaps: int
    others: int  # linked in another level, or in no need of a link


class Reviewer(NamedTuple):
    """With the decisions of theirs that stand."""

    name: str
    accepted: int
    rejected: int
    others: int
    first_day: str
    last_day: str


class Map(NamedTuple):
    upper: str
    lower: str
    width: int
    height: int
    cells: list[tuple[bool, int, int]]  # whether it is suspect, and where


def coverage(matrices: Sequence[TraceMatrix]) -> list[Coverage]:
    rows = []
    for matrix in matrices:
        levels, links = (matrix.level_pair.upper, matrix.level_pair.lower), matrix.links()
        for side, level in enumerate(levels):
            linked = {pair[side] for pair in links}
            sound = {pair[side] for pair in links if matrix.states[pair] != "suspect"}
            exempt, size = matrix.needing_none(side), len(level.requirements)
            counts = len(sound), len(linked - sound), len(exempt - linked), len(matrix.gaps(side))
            rows.append(Coverage(level.name, levels[1 - side].name, size, *counts, size - sum(counts)))
    return rows


def link_counts(matrices: Sequence[TraceMatrix]) -> dict[str, int]:
    counts = Counter(matrix.states[pair] for matrix in matrices for pair in matrix.links())
    return {"accepted": counts["accepted"], "imported": counts["imported"], "suspect": counts["suspect"]}


def reviewers(matrices: Sequence[TraceMatrix]) -> list[Reviewer]:
    by_name: dict[str, dict[str, Decision]] = defaultdict(dict)
    for matrix in matrices:
        for one in (one for own in matrix.decisions.values() for one in own):
            if one.action not in AUTOMATIC and matrix.is_current(one):
                by_name[one.who][one.id] = one
    rows = []
    for name, own in sorted(by_name.items()):
        actions, days = Counter(one.action for one in own.values()), [one.when[:10] for one in own.values()]
        votes = actions["accept"], actions["reject"]
        rows.append(Reviewer(name, *votes, len(own) - sum(votes), min(days), max(days)))
    return rows


def map_of(matrix: TraceMatrix) -> Map:
    sizes = [len(side) for side in matrix.level_pair.sides]
    height, width = (min(size, _MAP_CELLS) for size in sizes)
    cells = {
        (matrix.states[pair] == "suspect", pair[1] * width // sizes[1], pair[0] * height // sizes[0])
        for pair in matrix.links()
    }
    return Map(matrix.level_pair.upper.name, matrix.level_pair.lower.name, width, height, sorted(cells))
