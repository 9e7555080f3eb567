"""Ranked links for a project."""

from dataclasses import replace
from pathlib import Path

from tracedata.errors import UserError, say
from tracedata.lookup import load_project, project_files
from tracedata.pairs import Labels, among
from tracedata.project import Project, report_left_out
from tracedata.readers import read_project
from tracedata.startup import lasting_imports
from tracerank.model_files import find_model
from tracerank.rules import LIKELIER_CLASS
from tracerank.scored import write_scored_pairs

RUNNERS_UP = 3


def open_inputs(inputs: list[str], links: Path | None, no_links: bool, output: Path) -> Project:
    if links and (no_links or len(inputs) == 1):
        raise UserError("--links goes with SOURCES TARGETS, and not with --no-links.")
    if len(inputs) == 1:
        project = load_project(inputs[0])
        read = project_files(inputs[0])
    elif len(inputs) == 2:
        project = read_project("the project", Path(inputs[0]), Path(inputs[1]), links)
        read = [*map(Path, inputs), *([links] if links else [])]
    else:
        raise UserError("Give either PROJECT, or SOURCES and TARGETS.")
    if output.is_dir() or (output.exists() and any(output.samefile(path) for path in read)):
        raise UserError(f"{output} is a folder or one of the input files. Choose another -o.")
    return replace(project, known=Labels.none()) if no_links else project


def write_suggestions(project: Project, model: str, output: Path, every_pair: bool) -> None:
    files = find_model(model)
    pairs = project.texts.all_pairs()
    pairs = pairs[~among(pairs, project.known.pairs)]
    if not len(pairs):
        raise UserError("Every pair is already known, so there is nothing to suggest.")

    with lasting_imports():
        from train.scoring import score_with_checkpoint

    scored = score_with_checkpoint(files, project.texts, pairs)
    predicted = LIKELIER_CLASS.links(scored)
    rows = write_scored_pairs(output, project, scored, predicted, None if every_pair else RUNNERS_UP)
    report_left_out(project.left_out)
    known = f" The {len(project.known)} known pairs are left out." if len(project.known) else ""
    say(f"Wrote {rows} pairs to {output}, {predicted.sum()} of them predicted links.{known}")
