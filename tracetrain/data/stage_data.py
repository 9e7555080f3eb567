"""The examples that one stage trains on, out of a task's projects."""

from dataclasses import dataclass, replace

import numpy as np

from tracedata.pairs import Flags, Indices, Labels, Texts
from tracedata.splits import stratified_share
from tracedata.support.errors import UserError
from tracerank.method import Task
from tracerank.presumed import labelled_projects
from tracetrain.recipe import Recipe, Stage

_HARD_SHARE = 0.1  # of a project's non-links, those most alike in wording


@dataclass(frozen=True, eq=False)
class StageData:
    """Several projects' training pairs as one set. No pair crosses from one project to another."""

    texts: Texts
    labels: Labels
    projects: Indices  # of each pair
    is_hard: Flags  # only marked for a stage that draws hard negatives


def stage_data(task: Task, recipe: Recipe, stage: Stage) -> StageData:
    projects = _training_projects(task, recipe, stage)
    sources: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    pairs = []
    for project in projects:
        pairs.append(project.labels.pairs + np.array([len(sources), len(targets)]))
        sources, targets = sources + project.texts.sources, targets + project.texts.targets
    labels = Labels(np.concatenate(pairs), np.concatenate([project.labels.is_link for project in projects]))
    is_hard = np.concatenate(list(map(_hard_non_links, projects))) if stage.hard_negatives else np.zeros(0, dtype=bool)
    membership = np.repeat(np.arange(len(projects)), list(map(len, pairs)))
    return StageData(Texts(sources, targets), labels, membership, is_hard)


def split_projects(task: Task, recipe: Recipe, stage: Stage) -> tuple[list[Task], list[Task]]:
    """The training part and the validation part of each project that the stage reads."""
    if stage.data == "others" and not task.others:
        raise UserError('A stage has data = "others", and there is no other project. Name one with --train-on.')
    readable = {"all": task, "own": replace(task, others=()), "others": replace(task, labels=Labels.none())}
    projects = labelled_projects(readable[stage.data])
    if not recipe.validation:
        return projects, []
    training, validation = [], []
    for project in projects:
        held = stratified_share(project.labels.is_link, recipe.validation, task.seed)
        training.append(replace(project, labels=project.labels[~held]))
        validation += [replace(project, labels=project.labels[held])] if held.any() else []
    if not any(len(project.labels.links) for project in validation):
        raise UserError(f"A validation share of {recipe.validation:g} holds no link. Add links, or raise the share.")
    return training, validation


def check_task(task: Task, recipe: Recipe) -> None:
    """Refuse data that the recipe cannot train on or score."""
    recipe.kind.check_texts(recipe, task.texts)
    for stage in {stage.data: stage for stage in recipe.stages}.values():
        _training_projects(task, recipe, stage)


def _training_projects(task: Task, recipe: Recipe, stage: Stage) -> list[Task]:
    return recipe.kind.training_pairs(split_projects(task, recipe, stage)[0], task.seed)


def _hard_non_links(project: Task) -> Flags:
    from tracerank.lexical import terms_of  # scikit-learn takes a second to import

    labels = project.labels
    likeness = terms_of(project.texts).tf_idf().score(labels.pairs).scores
    by_likeness = np.argsort(-likeness, kind="stable")
    non_links = by_likeness[~labels.is_link[by_likeness]]
    return np.isin(np.arange(len(labels)), non_links[: int(np.ceil(_HARD_SHARE * len(non_links)))])
