"""Scored pairs, measured against a project's links."""

from pathlib import Path

import numpy as np

from tracedata.formats.tabular.tables import Table
from tracedata.pairs import among
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracerank.metrics import measure, measure_matrix
from tracerank.scored_file import Scored, read_scored_pairs

_OF_THE_RANKING = ("map", "average_precision")


def read_against(project: Project, scores: Path | Table) -> Scored:
    if not len(project.known.links):
        raise UserError(f"{project.name} has no links to measure against. List them in links.csv.")
    left_out = list(project.left_out)
    scored, predicted = read_scored_pairs(scores, project, left_out)
    report_left_out(left_out)
    if not among(project.known.links, scored.pairs).any():
        origin = scores if isinstance(scores, Path) else scores.origin
        say(f"{origin} lists none of the project's links. `suggest` leaves known pairs out: run it with --no-links.")
    return scored, predicted


def evaluate_scores(project: Project, scores: Path | Table, listed_only: bool) -> dict[str, float]:
    scored, predicted = read_against(project, scores)
    chosen = np.zeros(len(scored.pairs), dtype=bool) if predicted is None else predicted
    if listed_only:
        metrics = measure(scored, chosen, project.known.over(scored.pairs))
    else:
        sizes = np.full(len(project.sources), len(project.targets))
        metrics = measure_matrix(scored, chosen, project.known.links, sizes)
    if predicted is not None:
        return metrics
    say("There is no column 'predicted', so only the ranking is measured.")
    return {name: metrics[name] for name in _OF_THE_RANKING}
