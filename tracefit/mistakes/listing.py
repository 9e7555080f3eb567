"""Which pairs `tracefit errors` lists, for one file of scored pairs or for two side by side."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from tracedata.pairs import Pairs, among
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.storage import write_atomically
from tracefit.evaluation import read_against
from tracerank.scored import ScoredPairs

FALSE_POSITIVE, MISS = "false positive", "miss"


class Verdicts:
    """What one file says of a project's pairs."""

    def __init__(self, project: Project, path: Path, listed_only: bool) -> None:
        self.path, links = path, project.known.links
        self._scored, predicted = read_against(project, path)
        if predicted is None:
            raise UserError(f"{path} has no column 'predicted', so no pair is wrong. Add one with 1 or 0.")
        self._links = self._scored.pairs[predicted]
        false = self._scored[predicted & ~among(self._scored.pairs, links)]
        missed = links[~among(links, self._links) & (among(links, self._scored.pairs) | (not listed_only))]
        # The worst first: the false positives that score highest, and the misses that are absent or score lowest.
        self.mistakes = {
            FALSE_POSITIVE: false.pairs[np.argsort(-false.scores, kind="stable")],
            MISS: missed[np.argsort(np.nan_to_num(self._scored.at(missed), nan=-np.inf), kind="stable")],
        }

    def columns(self, pairs: Pairs) -> dict[str, list[Any]]:
        """A pair that the file lacks has no score and no rank. Nor has any a rank in a mere list of links."""
        scores, ranks = (
            self._scored.at(pairs),
            ScoredPairs(self._scored.pairs, self._scored.ranks.astype(float)).at(pairs),
        )
        is_ranking = np.ptp(self._scored.scores) > 0
        return {
            "score": ["" if np.isnan(score) else score for score in scores.tolist()],
            "rank": [int(rank) if is_ranking and not np.isnan(rank) else "" for rank in ranks],
            "predicted": among(pairs, self._links).astype(int).tolist(),
        }


def worst_mistakes(project: Project, files: Sequence[Verdicts], count: int) -> dict[str, list[Any]]:
    """Of each kind, every file's worst `count`, taken in turn. A second file's columns end in _2."""
    kinds, rows = list[str](), list[tuple[int, int]]()
    for kind in (FALSE_POSITIVE, MISS):
        turns = zip_longest(*(one.mistakes[kind][:count].tolist() for one in files))
        rows += (chosen := dict.fromkeys((pair[0], pair[1]) for turn in turns for pair in turn if pair))
        kinds += [kind] * len(chosen)
    pairs = np.array(rows, dtype=np.int64).reshape(-1, 2)
    columns: dict[str, list[Any]] = {
        "error": kinds,
        "source_id": [project.sources.ids[source] for source, _ in rows],
        "target_id": [project.targets.ids[target] for _, target in rows],
    }
    for ending, one in zip(("", "_2"), files, strict=False):
        columns |= {name + ending: cells for name, cells in one.columns(pairs).items()}
    columns["source_text"] = [project.sources.wordings[source] for source, _ in rows]
    columns["target_text"] = [project.targets.wordings[target] for _, target in rows]
    return columns


def write_page(path: Path, project: Project, files: Sequence[Verdicts], columns: dict[str, list[Any]]) -> None:
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("page.html.jinja")
    are_distinct = len({one.path.name for one in files}) == len(files)
    labels = [one.path.name if are_distinct else one.path for one in files]
    page = template.render(name=project.name, files=files, labels=labels, rows=rows, kinds=(FALSE_POSITIVE, MISS))
    write_atomically(path, page)
