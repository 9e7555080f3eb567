"""Scored pairs: the one table that every method yields and every metric reads."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tracedata.errors import UserError
from tracedata.pairs import Flags, Indices, Pairs, Scores, as_pairs
from tracedata.project import Project
from tracedata.readers import read_tables
from tracedata.tables import named_rows, read_flag, write_rows

COLUMNS = ("source_id", "target_id", "score", "rank", "predicted")


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """A pair that is absent ranks last."""

    pairs: Pairs
    scores: Scores

    def __getitem__(self, rows: Flags | Indices) -> "ScoredPairs":
        return ScoredPairs(self.pairs[rows], self.scores[rows])

    def ranks(self) -> Indices:
        """Each pair's rank within its source, from 1. Ties keep the targets' order."""
        sources, targets = self.pairs.T
        order = np.lexsort((targets, -self.scores, sources))
        ranks = np.empty(len(order), dtype=np.int64)
        ranks[order] = np.arange(len(order)) - np.searchsorted(sources[order], sources[order]) + 1
        return ranks


def scored_columns(
    project: Project, scored: ScoredPairs, predicted: Flags, runners_up: int | None = None
) -> tuple[Pairs, dict[str, list[Any]]]:
    """Every pair, or the predicted ones and each source's best few others, by source and rank; and their COLUMNS."""
    ranks = scored.ranks()
    kept = predicted.copy()
    kept[~predicted] = runners_up is None or scored[~predicted].ranks() <= runners_up
    order = np.flatnonzero(kept)
    order = order[np.lexsort((ranks[order], scored.pairs[order, 0]))]
    columns = (
        [project.sources.ids[source] for source in scored.pairs[order, 0].tolist()],
        [project.targets.ids[target] for target in scored.pairs[order, 1].tolist()],
        scored.scores[order].tolist(),
        ranks[order].tolist(),
        predicted[order].astype(int).tolist(),
    )
    return scored.pairs[order], dict(zip(COLUMNS, columns, strict=True))


def write_scored_pairs(path: Path, project: Project, scored: ScoredPairs, predicted: Flags) -> None:
    write_rows(path, COLUMNS, zip(*scored_columns(project, scored, predicted)[1].values(), strict=True))


def read_scored_pairs(path: Path, project: Project, left_out: list[str]) -> tuple[ScoredPairs, Flags]:
    rows: dict[tuple[int, int], tuple[float, bool]] = {}
    sources, targets = project.sources.positions, project.targets.positions
    for table in read_tables(path, left_out)[:1]:
        for place, cells in named_rows(table, ("source_id", "target_id", "score", "predicted"), left_out):
            source, target = cells["source_id"], cells["target_id"]
            if source not in sources or target not in targets:
                left_out.append(
                    f"{place}: unknown " + (f"target '{target}'" if source in sources else f"source '{source}'")
                )
                continue
            row = (_read_score(cells["score"], place), read_flag(cells["predicted"], "predicted", place))
            if rows.setdefault((sources[source], targets[target]), row) != row:
                raise UserError(f"{place}: an earlier row gives this pair another score. Keep one.")
    if not rows:
        raise UserError(f"{path} lists no pair of {project.name}. Check that the two belong together.")
    scores, predicted = zip(*rows.values(), strict=True)
    return ScoredPairs(as_pairs(list(rows)), np.array(scores)), np.array(predicted)


def _read_score(text: str, place: str) -> float:
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise UserError(f"{place}: the score '{text}' is not a number. Correct it or delete the row.")
    return score
