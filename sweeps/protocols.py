"""The four protocols, as outer folds with their inner splits. No split depends on the method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tracedata.benchmarks.families import are_related
from tracedata.benchmarks.registry import benchmarks
from tracedata.pairs import Flags, Indices, Labels
from tracedata.project import Project
from tracedata.splits import stratified_parts
from tracedata.support.errors import UserError
from tracedata.support.storage import digest
from tracerank.method import Task
from tracerank.validation import Split

type ProtocolName = Literal["pairs", "missing-links", "new-sources", "cross-project"]

_NO_PART = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """A project and the labelled pairs that an experiment uses."""

    name: str
    project: Project
    sample_pairs: int | None = None

    @cached_property
    def labels(self) -> Labels:
        matrix = self.project.matrix()
        if self.sample_pairs is None or self.sample_pairs >= len(matrix):
            return matrix
        # Links fill up to a quarter of a sample, so that a small one still has some in every fold.
        order = np.random.RandomState(0).permutation(len(matrix))
        links = order[matrix.is_link[order]][: self.sample_pairs // 4]
        non_links = order[~matrix.is_link[order]][: self.sample_pairs - len(links)]
        return matrix[np.sort(np.concatenate([links, non_links]))]

    @cached_property
    def digest(self) -> str:
        project = self.project
        return digest(project.texts.digest, project.sources.ids, project.targets.ids, self.labels.digest)

    @property
    def is_benchmark(self) -> bool:
        """Whether published figures are about these very pairs."""
        return self.project.name in benchmarks() and self.sample_pairs is None

    def others_among(self, datasets: Sequence[Dataset]) -> list[Dataset]:
        """Those that a method may learn from while this one is scored."""
        return [other for other in datasets if not are_related(self.project, other.project)]

    @cached_property
    def as_task(self) -> Task:
        return Task(self.project.texts, self.labels)


@dataclass(frozen=True, eq=False)
class Fold:
    outer: Split
    inner: list[Split]


def make_fold(
    protocol: ProtocolName, dataset: Dataset, datasets: Sequence[Dataset], folds: int, index: int, seed: int
) -> Fold:
    """`datasets` are the other projects on offer. Those related to the scored one are held out with it."""
    if protocol == "cross-project":
        return _cross_project_fold(dataset, datasets, seed)
    try:
        parts = assign_parts(protocol, dataset.labels, folds, seed)
        others = tuple(other.as_task for other in dataset.others_among(datasets))
        return fold_from_parts(protocol, Task(dataset.project.texts, dataset.labels, others, seed), parts, index)
    except UserError as error:
        raise UserError(f"{dataset.name} under {protocol}: {error}") from None


def assign_parts(protocol: ProtocolName, labels: Labels, count: int, seed: int) -> Indices:
    """The part of each pair. Under missing-links only links have one, since no non-link is ever given."""
    if protocol == "new-sources":
        sources, source_of_pair = np.unique(labels.pairs[:, 0], return_inverse=True)
        has_link = np.isin(sources, labels.links[:, 0])
        return stratified_parts(has_link, count, seed, "sources with a link")[source_of_pair]
    parts = stratified_parts(labels.is_link, count, seed)
    return np.where(labels.is_link, parts, _NO_PART) if protocol == "missing-links" else parts


def fold_from_parts(protocol: ProtocolName, whole: Task, parts: Indices, index: int) -> Fold:
    """The other outer parts are the inner folds. With only two parts, the training part is halved."""

    def split(given: Flags, judged: Flags, answers: Labels) -> Split:
        return Split(
            replace(whole, labels=labels[given], complete=protocol != "missing-links"),
            labels[~given].pairs,
            answers.over(labels[judged].pairs),
        )

    labels = whole.labels
    never_given = parts == _NO_PART
    given = (parts != index) & ~never_given
    training = labels[given]
    inner_parts = np.where(given, parts, _NO_PART)
    if parts.max() == 1:
        inner_parts[given] = assign_parts(protocol, training, 2, whole.seed)
    inner = []
    for part in np.unique(inner_parts[given]):
        validation = inner_parts == part
        # Inner answers come from the training labels alone. Under missing-links a test link
        # therefore counts as a non-link there, as it would for a user.
        judged = validation | ~given if protocol == "missing-links" else validation
        inner.append(split(given & ~validation, judged, training))
    return Fold(split(given, ~given, labels), inner)


def _cross_project_fold(dataset: Dataset, datasets: Sequence[Dataset], seed: int) -> Fold:
    def split(scored: Dataset, pool: Sequence[Dataset]) -> Split:
        others = tuple(other.as_task for other in scored.others_among(pool))
        return Split(Task(scored.project.texts, Labels.none(), others, seed), scored.labels.pairs, scored.labels)

    pool = dataset.others_among(datasets)
    if not pool:
        raise UserError(f"cross-project needs a data set that shares no text with {dataset.name}. Add one.")
    inner = [split(validation, pool) for validation in pool]
    return Fold(split(dataset, pool), inner)
