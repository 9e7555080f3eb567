"""Ranked links for a project, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sweeps.registry import build_method
from sweeps.validation import FOLDS, fit_rule, validation_splits
from tracedata.decisions.matrix import project_of, read_matrices
from tracedata.pairs import Flags, Labels, Pairs, Scores, among
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.startup import imports_without_gc
from tracedata.workspace.levels import Workspace
from tracefit.ranking import RANKER, default_ranker, describe, rank
from tracerank.encoders.model_files import find_model
from tracerank.method import Fitted, Method, Setup, Task
from tracerank.ranker.inference import Ranking
from tracerank.ranker.method import Ranker
from tracerank.ranker.reasons import Reason, Reasons
from tracerank.ranker.weights import SHIPPED
from tracerank.rerank.blend import blended
from tracerank.rules import Goal, RuleKind, RuleSearch
from tracerank.scored import ScoredPairs
from tracerank.scored_file import scored_columns

RUNNERS_UP = 3
MOST_PAIRS = 25_000_000  # that are ever held at once
# A checkpoint reads every pair of a project up to this size, and else each text's best few.
_CHECKPOINT_READS_ALL, _FOR_A_SOURCE, _FOR_A_TARGET = 20_000, 20, 3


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

    def __post_init__(self) -> None:
        if self.rule not in (None, *RuleSearch.kinds):
            raise UserError(f"'{self.rule}' is not a rule. Choose from {', '.join(RuleSearch.kinds)}.")
        if self.model and self.method not in (None, RANKER):
            raise UserError("--model goes alone or with --method ranker. Give another method its model with --encoder.")
        if self.model and (self.rule or (not self.method and (self.train_on or self.goal))):
            raise UserError("--model scores with a checkpoint and its own rule. Add --method ranker for --cut.")
        if self.weights and (self.train_on or self.method not in (None, RANKER)):
            raise UserError("--weights is for the ranker, and --train-on would fit others. Leave one out.")


def suggestions(workspace: Workspace, level: str | None, request: Request) -> dict[str, list[Any]]:
    projects = [project_of(workspace, one) for one in read_matrices(workspace, level)]
    if request.no_links:
        projects = [replace(project, known=Labels.none(), closed=((), ())) for project in projects]
    projects = [project for project in projects if len(project.known) < _size(project)]
    if not projects:
        raise UserError("Every pair is already known, so there is nothing to suggest.")
    tables = [_suggest(project, request) for project in projects]
    report_left_out(note for project in (*projects, *request.train_on) for note in project.left_out)
    if known := sum(len(project.known) for project in projects):
        say(f"The {known} known pairs are left out.")
    return {name: [cell for table in tables for cell in table[name]] for name in tables[0]}


def _suggest(project: Project, request: Request) -> dict[str, list[Any]]:
    if _size(project) > MOST_PAIRS and (request.every_pair or request.method not in (None, RANKER)):
        raise UserError(f"{_size(project):,} pairs are over the limit of {MOST_PAIRS:,} for --all and other methods.")
    checkpoint = _load_checkpoint(project, request.model) if request.model else None
    fitted = _fit(project, request, checkpoint) if request.method or not checkpoint else checkpoint
    if fitted is checkpoint and not request.every_pair and _size(project) > _CHECKPOINT_READS_ALL:
        ranking = rank(default_ranker(request.encoder, request.weights), project)
        rows = _shortlist(project, ranking, ranking.probabilities(project.known))
        fitted = replace(fitted, candidates=ranking.candidates.pairs[rows])
    pairs = project.texts.all_pairs() if request.every_pair or fitted.candidates is None else fitted.candidates
    scored = fitted.score(pairs[_is_open(project, pairs)])
    pairs, columns = scored_columns(
        project, scored, fitted.rule.links(scored), None if request.every_pair else RUNNERS_UP
    )
    if request.explain:
        is_ranker = request.method in (None, RANKER)
        evidence = default_ranker(request.encoder if is_ranker else None).evidence(project.texts)
        reasons = [
            describe(reason, project) for reason in Reasons(project.texts, evidence).of(pairs, project.known.links)
        ]
        columns |= {name: [row[name] for row in reasons] for name in describe(Reason({}, ("", ""), None), project)}
    return columns


def _fit(project: Project, request: Request, checkpoint: Fitted | None) -> Fitted:
    name, weights = request.method or RANKER, None if request.train_on else request.weights or SHIPPED
    method = build_method(Setup(name, request.encoder, goal=request.goal, weights=weights))
    if request.encoder and not method.model_name:
        raise UserError(f"{name} uses no encoder. Leave --encoder out, or choose a --method that does.")
    task = Task(project.texts, project.known, tuple(map(Task.of, request.train_on)), complete=False)
    method.check(task)
    rule_search = method.rule_to_fit(request.rule, request.goal)
    if isinstance(method, Ranker):
        ranking = rank(method, project, request.train_on)
        if not rule_search:
            return method.decide(ranking, task, _open_probabilities(project, ranking, checkpoint))
    if rule_search:
        return _with_fitted_rule(name, method, task, rule_search, is_requested=bool(request.rule or request.goal))
    _say_if_presumed(method, task)
    return method.fit(task)


def _open_probabilities(project: Project, ranking: Ranking, checkpoint: Fitted | None) -> Scores:
    probabilities = ranking.probabilities(project.known) * _is_open(project, ranking.candidates.pairs)
    if checkpoint and (rows := _shortlist(project, ranking, probabilities)).any():
        probabilities[rows] = blended(probabilities[rows], checkpoint.score(ranking.candidates.pairs[rows]).scores)
    return probabilities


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


def _load_checkpoint(project: Project, model: str) -> Fitted:
    if (files := find_model(model)).hub_name:
        say(f"Using {files.hub_name} at commit {files.version[:8]}. `hf download {files.hub_name}` gets a newer one.")
    with imports_without_gc():
        from tracetrain.runs.checkpoint_scoring import load_checkpoint

    return load_checkpoint(files, project.texts)


def _shortlist(project: Project, ranking: Ranking, probabilities: Scores) -> Flags:
    """The candidates that a checkpoint is to read."""
    rows = _is_open(project, ranking.candidates.pairs)
    if _size(project) > _CHECKPOINT_READS_ALL:
        pairs, scores = ranking.candidates.pairs[rows], probabilities[rows]
        forward, backward = (ScoredPairs(ends, scores).ranks for ends in (pairs, pairs[:, ::-1]))
        rows[rows] = (forward <= _FOR_A_SOURCE) | (backward <= _FOR_A_TARGET)
        say(f"The checkpoint scores only the ranker's best {rows.sum():,} candidates, of {_size(project):,} pairs.")
    return rows


def _is_open(project: Project, pairs: Pairs) -> Flags:
    return ~(project.is_closed(pairs) | among(pairs, project.known.pairs))


def _size(project: Project) -> int:
    return len(project.sources) * len(project.targets)
