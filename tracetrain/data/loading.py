"""From a name to training and test pairs, for the commands and for Python alike. Torch is not needed."""

import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from tracedata.pair_table import labelled_project, load_project_or_table
from tracedata.pairs import Labels, among
from tracedata.project import Project, report_left_out
from tracedata.splits import stratified_parts
from tracedata.support.errors import UserError, explaining_light_install, say
from tracerank.method import Task
from tracerank.presumed import with_presumed_non_links

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from pandas import DataFrame

_TABLE = "the table"


def load_dataset(
    name: str | os.PathLike[str] | Project | Dataset | DataFrame,
    *,
    fold: str | None = None,
    seed: int = 0,
    complete: bool = False,
) -> DatasetDict:
    """Labelled pairs, with the columns `source_id`, `target_id`, `source`, `target` and `label` (1 for a link).

    Args:
        name: A benchmark, a project as the commands name it or as `load_project` gives it, or
            a table of pairs: a CSV, JSONL or Parquet file, a Dataset or a data frame.
        fold: "I/K" holds out the I-th of K stratified parts as `test`. Without it there is only `train`.
        seed: Draws the parts. They are those of `tracefit train` and of a sweep with this seed.
        complete: Every unlisted pair is a non-link, as in a benchmark. Otherwise a project's `train` has its known
            pairs and a sample of presumed non-links, which the column `presumed` marks.
    """
    with explaining_light_install():
        from datasets import DatasetDict

        from tracedata.dataset import as_dataset, dataset_columns, given_dataset, rows_of

    if not 0 <= seed < 2**32:
        raise UserError(f"The seed {seed} is out of range. Give one from 0 to {2**32 - 1}.")
    if isinstance(name, str | os.PathLike):
        project = load_pairs(os.fspath(name), complete)
    elif isinstance(name, Project):
        project = load_pairs(name, complete)
    else:
        rows = rows_of(dataset_columns(given_dataset(name, _TABLE), _TABLE), _TABLE)
        project = load_pairs(labelled_project(rows, _TABLE, complete))
    training, held_out = split_pairs(project, fold, seed)
    report_left_out(project.left_out)
    for note in presumptions(project, training, held_out, "complete=True"):
        say(note)
    splits = {"train": training, "test": held_out}
    return DatasetDict({split: as_dataset(project, labels) for split, labels in splits.items() if labels is not None})


def load_pairs(name: str | Project, complete: bool = False) -> Project:
    """A project or a table of pairs, with links to learn from."""
    if isinstance(name, Project):
        project = replace(name, complete=complete or name.complete)
    else:
        project = load_project_or_table(name, complete)
    if not len(project.known.links):
        cause = f" ({project.left_out[-1]})" if project.left_out else ""
        raise UserError(f"{project.name} has no links to learn from{cause}. List some first.")
    return project


def split_pairs(project: Project, fold: str | None, seed: int) -> tuple[Labels, Labels | None]:
    """The pairs to train on, and the fold that is held out."""
    training, held_out = Task.of(project).labels, None
    if fold:
        index, count = _parse_fold(fold)
        matrix = project.matrix()
        held_out = matrix[stratified_parts(matrix.is_link, count, seed) == index - 1]
        training = training[~among(training.pairs, held_out.pairs)]
    if not project.complete:  # here and not in training, which cannot know the held-out pairs
        training = with_presumed_non_links(project.texts, training, seed, held_out.pairs if held_out else None)
    return training, held_out


def presumptions(project: Project, training: Labels, held_out: Labels | None, option: str) -> list[str]:
    """What the user must be told about an incomplete project. `option` is how they can call it complete."""
    if project.complete:
        return []
    notes = []
    if presumed := (~among(training.pairs, project.known.pairs)).sum():
        notes.append(
            f"{presumed} non-links are presumed: unlisted pairs that look least like links. "
            f"If every unlisted pair is a non-link, pass {option}."
        )
    if held_out:
        notes.append("The held-out fold counts every unlisted pair as a non-link.")
    return notes


def _parse_fold(fold: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(fold))
    if not match or not 1 <= int(match[1]) <= int(match[2]) or int(match[2]) < 2:
        raise UserError(f"'{fold}' names no fold. Write I/K with K from 2 and I from 1 to K, such as 1/4.")
    return int(match[1]), int(match[2])
