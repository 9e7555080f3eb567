"""Fitting a method on a user's project, with its decision rule fitted on pairs that it did not train on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tracedata.pairs import Labels, Pairs, among
from tracedata.splits import stratified_parts
from tracerank.method import Fitted, Method, Task
from tracerank.rules import Rule, RuleSearch

FOLDS = 4


@dataclass(frozen=True, eq=False)
class Split:
    task: Task
    # Every pair outside the training set, so that outer folds with this training set share one fit.
    to_score: Pairs
    truth: Labels  # the pairs among those that this split is judged on


def validation_splits(task: Task) -> list[Split]:
    """From the project's own links if they fill the folds, else from the other projects. There may be none."""
    return list(_own_splits(task) if len(task.labels.links) >= FOLDS else _other_splits(task))


def fit_rule(method: Method, splits: list[Split], rule_search: RuleSearch) -> Rule:
    fits: dict[str, Fitted] = {}  # a method that reads no label has the same fit for every split
    validation = []
    for split in splits:
        task = method.narrowed(split.task)
        if task.digest not in fits:
            fits = {task.digest: method.fit(task)}
        validation.append((fits[task.digest].score(split.truth.pairs), split.truth))
    return rule_search.fit(validation)


def _own_splits(task: Task) -> Iterator[Split]:
    """Hide a part of the known pairs among the unknown ones, which count as non-links here."""
    parts, every_pair = stratified_parts(task.labels.is_link, FOLDS, task.seed), task.texts.all_pairs()
    for part in np.unique(parts):
        given = task.labels[parts != part]
        hidden = every_pair[~among(every_pair, given.pairs)]
        yield Split(replace(task, labels=given, closed=((), ())), hidden, task.labels.over(hidden))


def _other_splits(task: Task) -> Iterator[Split]:
    for other in task.others:
        rest, pairs = tuple(one for one in task.others if one is not other), other.texts.all_pairs()
        yield Split(Task(other.texts, Labels.none(), rest, task.seed), pairs, other.labels.over(pairs))
