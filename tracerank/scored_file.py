"""Scored pairs with their ids, as columns and as a file."""

import math
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from tracedata.formats.registry import read_tables
from tracedata.formats.tabular.tables import Table, named_rows, read_flag, write_columns
from tracedata.pairs import Flags, Pairs, as_pairs
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.text import check_file
from tracerank.scored import ScoredPairs

COLUMNS = ("source_id", "target_id", "score", "rank", "predicted")
_MOST_BYTES = 4 * 2**30  # room for all that `suggest --all` writes
_BYTES_WORTH_ARROW = 2**20
_PLAIN_NAME = re.compile("[a-z]+(_[a-z]+)*")

type Scored = tuple[ScoredPairs, Flags | None]  # with which of them are predicted links, if the file says


def scored_columns(
    project: Project, scored: ScoredPairs, predicted: Flags, runners_up: int | None = None, first: Flags | None = None
) -> tuple[Pairs, dict[str, list[Any]]]:
    """Every pair, or the predicted ones and each source's best few others, by source and rank; and their COLUMNS.

    The pairs marked `first` lead their source's, whatever they score.
    """
    first = np.zeros(len(predicted), dtype=bool) if first is None else first
    ordered = ScoredPairs(scored.pairs, scored.scores + first * (np.ptp(scored.scores) + 1)) if first.any() else scored
    sources, ranks = scored.pairs[:, 0], ordered.ranks
    rows = np.arange(len(ranks))
    if runners_up is not None:
        last_rank = np.bincount(sources[predicted | first], minlength=len(project.sources)) + runners_up
        rows = np.flatnonzero(predicted | (ranks <= last_rank[sources]))
    rows = rows[np.argsort(sources[rows] << 32 | ranks[rows])]
    columns = (
        np.array(project.sources.ids, dtype=object)[sources[rows]],
        np.array(project.targets.ids, dtype=object)[scored.pairs[rows, 1]],
        scored.scores[rows],
        ranks[rows],
        predicted[rows].astype(int),
    )
    return scored.pairs[rows], {name: column.tolist() for name, column in zip(COLUMNS, columns, strict=True)}


def write_scored_pairs(path: Path, project: Project, scored: ScoredPairs, predicted: Flags) -> None:
    write_columns(path, COLUMNS, list(scored_columns(project, scored, predicted)[1].values()))


def read_scored_pairs(scores: Path | Table, project: Project, left_out: list[str]) -> Scored:
    if isinstance(scores, Table):
        return _read_row_by_row(scores.origin, [scores], project, left_out)
    check_file(scores, _MOST_BYTES)
    is_worth_arrow = scores.stat().st_size > _BYTES_WORTH_ARROW and find_spec("pyarrow")  # a light install has none
    if is_worth_arrow and (read := _read_as_written(scores, project)):
        return read
    return _read_row_by_row(str(scores), read_tables(scores, left_out)[:1], project, left_out)


def _read_as_written(path: Path, project: Project) -> Scored | None:
    """Millions of rows at once, if none of them needs a message."""
    import pyarrow
    from pyarrow import csv

    ids = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    types = {"source_id": ids, "target_id": ids, "score": pyarrow.float64(), "predicted": pyarrow.bool_()}
    try:
        table = csv.read_csv(path, convert_options=csv.ConvertOptions(column_types=types, null_values=[]))
    except pyarrow.ArrowInvalid:
        return None
    names = table.column_names
    if tuple(names[:3]) != COLUMNS[:3] or len(set(names)) < len(names) or not all(map(_PLAIN_NAME.fullmatch, names)):
        return None
    sources, targets, scores = (table[name].combine_chunks() for name in COLUMNS[:3])
    predicted = table["predicted"].to_numpy() if "predicted" in names else None
    ends = [
        np.array([level.positions.get(id_, -1) for id_ in column.dictionary.to_pylist()])[column.indices.to_numpy()]
        for level, column in ((project.sources, sources), (project.targets, targets))
    ]
    scored = ScoredPairs(as_pairs(np.column_stack(ends)), scores.to_numpy())
    are_distinct = np.diff(np.sort(scored.pairs @ [len(project.targets), 1])).all()
    is_sound = len(table) and are_distinct and scored.pairs.min() >= 0 and np.isfinite(scored.scores).all()
    return (scored, predicted) if is_sound else None


def _read_row_by_row(origin: str, tables: list[Table], project: Project, left_out: list[str]) -> Scored:
    rows: dict[tuple[int, int], tuple[float, bool | None]] = {}
    sources, targets = project.sources.positions, project.targets.positions
    for table in tables:
        for place, cells in named_rows(table, ("source_id", "target_id"), left_out):
            source, target = cells["source_id"], cells["target_id"]
            if source not in sources or target not in targets:
                left_out.append(
                    f"{place}: unknown " + (f"target '{target}'" if source in sources else f"source '{source}'")
                )
                continue
            row = _read_verdict(cells, place)
            if rows.setdefault((sources[source], targets[target]), row) != row:
                raise UserError(f"{place}: an earlier row gives this pair another score. Keep one.")
    if not rows:
        raise UserError(f"{origin} lists no pair of {project.name}. Check that the two belong together.")
    scores, predicted = zip(*rows.values(), strict=True)
    return ScoredPairs(as_pairs(list(rows)), np.array(scores)), None if None in predicted else np.array(predicted)


def _read_verdict(cells: dict[str, str], place: str) -> tuple[float, bool | None]:
    """A table of nothing but ids lists predicted links. Beside a column that might be a score, that is a guess."""
    predicted = read_flag(cells["predicted"], "predicted", place) if "predicted" in cells else None
    if "score" in cells:
        return _read_score(cells["score"], place), predicted
    if others := [name for name, cell in cells.items() if cell and name not in ("source_id", "target_id", "predicted")]:
        raise UserError(
            f"{place} has no column 'score'. Give '{others[0]}' that name, or delete it if every row is a link."
        )
    return float(predicted is not False), predicted is not False


def _read_score(text: str, place: str) -> float:
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise UserError(f"{place}: the score '{text}' is not a number. Correct it or delete the row.")
    return score
