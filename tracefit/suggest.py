"""Ranked links for a project."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sweeps.registry import build_method
from sweeps.validation import FOLDS, fit_rule, validation_splits
from tracedata.errors import UserError, say
from tracedata.lookup import load_project, project_files
from tracedata.pairs import Labels, Pairs, among
from tracedata.project import Project, report_left_out
from tracedata.readers import read_project
from tracedata.startup import lasting_imports
from tracerank.method import Fitted, Setup, Task
from tracerank.model_files import find_model
from tracerank.rules import FScore, RuleKind, requested_cut
from tracerank.scored import write_scored_pairs

RUNNERS_UP = 3


def open_inputs(inputs: list[str], links: Path | None, no_links: bool) -> tuple[Project, list[Path]]:
    """The project, and the files that it was read from."""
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
    return replace(project, known=Labels.none()) if no_links else project, read


def check_output(output: Path, read: Sequence[Path]) -> None:
    if output.is_dir() or (output.exists() and any(output.samefile(path) for path in read)):
        raise UserError(f"{output} is a folder or one of the input files. Choose another -o.")


def unknown_pairs(project: Project) -> Pairs:
    pairs = project.texts.all_pairs()
    if len(pairs) == len(project.known):
        raise UserError("Every pair is already known, so there is nothing to suggest.")
    return pairs[~among(pairs, project.known.pairs)]


def from_checkpoint(project: Project, model: str) -> Fitted:
    files = find_model(model)
    with lasting_imports():
        from train.architectures import load_checkpoint
    return load_checkpoint(files, project.texts)


def from_method(
    project: Project, setup: Setup, others: Sequence[Project], kind: RuleKind | None, f_score: FScore | None
) -> Fitted:
    method = build_method(setup)
    if setup.model and not method.model_name:
        raise UserError(f"{setup.name} uses no encoder. Leave --encoder out, or choose a --method that does.")
    task = Task(project.texts, project.known, tuple(map(Task.of, others)), complete=False)
    method.check(task)
    cut = requested_cut(kind, f_score) or method.cut
    splits = validation_splits(task) if cut else []
    if not splits and (kind or f_score):
        raise UserError(f"Fitting a rule needs {FOLDS} known links, or another project with --train-on.")
    for split in splits:
        try:
            method.check(split.task)
        except UserError:
            raise UserError(
                f"Once validation pairs are held out, {setup.name} has too little to learn from. "
                "Add links, or another project with --train-on."
            ) from None
    report_left_out(note for other in others for note in other.left_out)
    if method.presumes_non_links and any(len(one.labels) and not one.complete for one in (task, *task.others)):
        say("Non-links are presumed: unlisted pairs that look least like links.")
    if cut and splits:
        rule = fit_rule(method, splits, cut)
        say(f"Fitted for {cut.f_score.upper()} on held-out links: a link is {rule}.")
        return replace(method.fit(task), rule=rule)
    fitted = method.fit(task)
    if cut:
        say(f"With under {FOLDS} known links to fit a rule on, a link is {fitted.rule}.")
    return fitted


def write_suggestions(project: Project, pairs: Pairs, fitted: Fitted, output: Path, every_pair: bool) -> None:
    scored = fitted.score(pairs)
    predicted = fitted.rule.links(scored)
    rows = write_scored_pairs(output, project, scored, predicted, None if every_pair else RUNNERS_UP)
    report_left_out(project.left_out)
    known = f" The {len(project.known)} known pairs are left out." if len(project.known) else ""
    say(f"Wrote {rows} pairs to {output}, {predicted.sum()} of them predicted links.{known}")
