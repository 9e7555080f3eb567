"""Scored pairs, measured against a project's links."""

from pathlib import Path

import numpy as np

from tracedata.formats.tabular.tables import Table
from tracedata.pairs import among
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracerank.metrics import measure, measure_matrix
from tracerank.scored_file import read_scored_pairs


def evaluate_scores(project: Project, scores: Path | Table, listed_only: bool) -> dict[str, float]:
    links = project.known.links
    if not len(links):
        raise UserError(f"{project.name} has no links to measure against. List them in links.csv.")
    left_out = list(project.left_out)
    scored, predicted = read_scored_pairs(scores, project, left_out)
    report_left_out(left_out)
    if not among(links, scored.pairs).any():
        origin = scores if isinstance(scores, Path) else scores.origin
        say(f"{origin} lists none of the project's links. `suggest` leaves known pairs out: run it with --no-links.")
    if listed_only:
        return measure(scored, predicted, project.known.over(scored.pairs))
    return measure_matrix(scored, predicted, links, np.full(len(project.sources), len(project.targets)))
