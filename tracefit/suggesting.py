"""Ranked links for a project, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sweeps.registry import build_method
from tracedata.decisions.matrix import project_of, read_matrices
from tracedata.pairs import Labels, Pairs, among, as_pairs
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracedata.workspace.levels import Workspace
from tracefit.ranking import RANKER, default_ranker, describe
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.ranker.reasons import Reason, Reasons
from tracerank.ranker.weights import SHIPPED
from tracerank.rerank import second_pass
from tracerank.rules import Goal, RuleKind, RuleSearch
from tracerank.scored import ScoredPairs
from tracerank.scored_file import scored_columns
from tracerank.validation import FOLDS, fit_rule, validation_splits

RUNNERS_UP = 3
_MENTION = "mention"
MOST_PAIRS = 25_000_000  # that are ever held at once


@dataclass(frozen=True)
class Request:
    method: str | None = None
    model: str | None = None
    encoder: str | None = None
    weights: Path | None = None
    train_on: Sequence[Project] = ()
    rule: RuleKind | None = None
    goal: Goal | None = None
    no_links: bool = False
    every_pair: bool = False
    explain: bool = False
    prefixes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.rule not in (None, *RuleSearch.kinds):
            raise UserError(f"'{self.rule}' is not a rule. Choose from {', '.join(RuleSearch.kinds)}.")
        if self.model and self.method not in (None, RANKER):
            raise UserError("--model goes alone or with --method ranker. Give another method its model with --encoder.")
        if self.model and (self.rule or (not self.method and (self.train_on or self.goal))):
            raise UserError("--model scores with a checkpoint and its own rule. Add --method ranker for --cut.")
        if self.weights and (self.train_on or self.method not in (None, RANKER)):
            raise UserError("--weights is for the ranker, and --train-on would fit others. Leave one out.")


def projects_in(workspace: Workspace, level: str | None) -> list[Project]:
    return [project_of(workspace, matrix) for matrix in read_matrices(workspace, level)]


def suggestions(projects: Sequence[Project], request: Request) -> dict[str, list[Any]]:
    if request.no_links:
        projects = [replace(project, known=Labels.none(), closed=((), ())) for project in projects]
    projects = [project for project in projects if len(project.known) < _size(project)]
    if not projects:
        raise UserError("Every pair is already known, so there is nothing to suggest. --no-links ranks them all.")
    tables = [_suggest(project, request) for project in projects]
    report_left_out(note for project in (*projects, *request.train_on) for note in project.left_out)
    if known := sum(len(project.known) for project in projects):
        say(f"The {known} known pairs are left out.")
    columns = {name: [cell for table in tables for cell in table[name]] for name in tables[0]}
    return {name: cells for name, cells in columns.items() if name != _MENTION or any(cells)}


def _suggest(project: Project, request: Request) -> dict[str, list[Any]]:
    method = _method(request, _size(project))
    if _size(project) > MOST_PAIRS and (request.every_pair or method.scores_every_pair):
        raise UserError(f"{_size(project):,} pairs are over the limit of {MOST_PAIRS:,} for --all and other methods.")
    if method.has_seen(project.name, project.texts):
        say("The weights were fitted on these texts or their family, among others, so this is no fair test of them.")
    others = tuple(map(Task.of, request.train_on))
    task = Task(project.texts, project.known, others, complete=False, closed=project.closed)
    fitted = _fit(method, task, request)
    for note in fitted.notes:
        say(note)
    pairs = project.texts.all_pairs() if request.every_pair or fitted.candidates is None else fitted.candidates
    scored = fitted.score(pairs[task.is_open(pairs)])
    predicted = fitted.rule.links(scored)
    mentions = as_pairs(project.mentions)
    if len(unscored := mentions[task.is_open(mentions) & ~among(mentions, scored.pairs)]):
        scored = ScoredPairs(np.r_[scored.pairs, unscored], np.pad(scored.scores, (0, len(unscored))))
        predicted = np.pad(predicted, (0, len(unscored)))
    is_mentioned = among(scored.pairs, mentions)
    if not request.no_links:  # with it, the file is there to be measured, and mentions are no part of any score
        predicted |= is_mentioned
    runners_up = None if request.every_pair else RUNNERS_UP
    pairs, columns = scored_columns(project, scored, predicted, runners_up, first=is_mentioned)
    reasons = _explained(project, pairs, request) if request.explain else {}
    return columns | reasons | {_MENTION: _mention_reasons(project, pairs, mentions)}


def _mention_reasons(project: Project, pairs: Pairs, mentions: Pairs) -> list[str]:
    reasons = [""] * len(pairs)
    for row in np.flatnonzero(among(pairs, mentions)):
        source, target = project.sources.ids[pairs[row, 0]], project.targets.ids[pairs[row, 1]]
        is_upward = source.casefold() in project.texts.targets[pairs[row, 1]].casefold()
        reasons[row] = f"{target} names {source}" if is_upward else f"{source} names {target}"
    return reasons


def _method(request: Request, size: int) -> Method:
    """A checkpoint is the ranker's second pass if the user asks for both, or if the project is large."""
    checkpoint = build_method(Setup("checkpoint", request.model)) if request.model else None
    if checkpoint and not request.method and (request.every_pair or size <= second_pass.READS_ALL_UP_TO):
        return checkpoint
    name, weights = request.method or RANKER, None if request.train_on else request.weights or SHIPPED
    method = build_method(Setup(name, request.encoder, goal=request.goal, weights=weights, prefixes=request.prefixes))
    if request.encoder and not method.model_name:
        raise UserError(f"{name} uses no encoder. Leave --encoder out, or choose a --method that does.")
    return second_pass.SecondPass(method, checkpoint, blends=bool(request.method)) if checkpoint else method


def _fit(method: Method, task: Task, request: Request) -> Fitted:
    method.check(task)
    if rule_search := method.rule_to_fit(request.rule, request.goal):
        is_requested = bool(request.rule or request.goal)
        return _with_fitted_rule(request.method or RANKER, method, task, rule_search, is_requested)
    _say_if_presumed(method, task)
    return method.fit(task)


def _explained(project: Project, pairs: Pairs, request: Request) -> dict[str, list[Any]]:
    """The reasons are the ranker's, whichever method has scored the pairs."""
    shares_encoder = request.method in (None, RANKER)
    ranker = default_ranker(request.encoder, prefixes=request.prefixes) if shares_encoder else default_ranker()
    found = Reasons(project.texts, ranker.evidence(project.texts)).of(pairs, project.known.links)
    reasons = [describe(reason, project) for reason in found]
    return {name: [row[name] for row in reasons] for name in describe(Reason({}, ("", ""), None), project)}


def _with_fitted_rule(name: str, method: Method, task: Task, rule_search: RuleSearch, is_requested: bool) -> Fitted:
    splits = validation_splits(task)
    if not splits and is_requested:
        raise UserError(f"Fitting a rule needs {FOLDS} known links, or another project with --train-on.")
    for split in splits:
        try:
            method.check(split.task)
        except UserError:
            raise UserError(
                f"Once validation pairs are held out, {name} has too little to learn from. "
                "Add links, or another project with --train-on."
            ) from None
    _say_if_presumed(method, task)
    if not splits:
        fitted = method.fit(task)
        say(f"With under {FOLDS} known links to fit a rule on, a link is {fitted.rule}.")
        return fitted
    rule = fit_rule(method, splits, rule_search)
    say(f"Fitted for {rule_search.f_score.upper()} on held-out links: a link is {rule}.")
    return replace(method.fit(task), rule=rule)


def _say_if_presumed(method: Method, task: Task) -> None:
    if method.presumes_non_links and any(len(one.labels) and not one.complete for one in (task, *task.others)):
        say("Non-links are presumed: unlisted pairs that look least like links.")


def _size(project: Project) -> int:
    return len(project.sources) * len(project.targets)
