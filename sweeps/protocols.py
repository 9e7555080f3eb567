"""The four protocols, as outer folds with their inner splits. No split depends on the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sweeps.config import ProtocolName
from tracedata.benchmarks import benchmarks
from tracedata.errors import UserError
from tracedata.pairs import Flags, Indices, Labels, Pairs, Texts, among
from tracedata.project import Project
from tracedata.splits import stratified_parts
from tracedata.storage import digest
from tracerank.method import Task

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

    def is_related(self, other: "Dataset") -> bool:
        """Of one benchmark family, or sharing a tenth of either one's texts."""
        ours, theirs = (benchmarks().get(dataset.project.name) for dataset in (self, other))
        shared = len(self._wordings & other._wordings) / min(len(self._wordings), len(other._wordings))
        return shared >= 0.1 or bool(ours and theirs and ours.family == theirs.family)

    @cached_property
    def _wordings(self) -> set[str]:
        texts = self.project.texts
        return {" ".join(text.casefold().split()) for text in texts.sources + texts.targets}


@dataclass(frozen=True, eq=False)
class Split:
    task: Task
    # Every pair outside the training set, so that outer folds with this training set share one fit.
    to_score: Pairs
    truth: Labels  # the pairs among those that this split is judged on


@dataclass(frozen=True, eq=False)
class Fold:
    outer: Split
    inner: list[Split]


def make_fold(
    protocol: ProtocolName, dataset: Dataset, datasets: Sequence[Dataset], folds: int, index: int, seed: int
) -> Fold:
    if protocol == "cross-project":
        return _cross_project_fold(dataset, datasets, seed)
    try:
        parts = assign_parts(protocol, dataset.labels, folds, seed)
        return fold_from_parts(protocol, dataset.project.texts, dataset.labels, parts, index, seed)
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


def fold_from_parts(
    protocol: ProtocolName, texts: Texts, labels: Labels, parts: Indices, index: int, seed: int
) -> Fold:
    """The other outer parts are the inner folds. With only two parts, the training part is halved."""

    def split(given: Flags, judged: Flags, answers: Labels) -> Split:
        return Split(Task(texts, labels[given], seed=seed), labels.pairs[~given], answers.over(labels.pairs[judged]))

    never_given = parts == _NO_PART
    given = (parts != index) & ~never_given
    training = labels[given]
    inner_parts = np.where(given, parts, _NO_PART)
    if parts.max() == 1:
        inner_parts[given] = assign_parts(protocol, training, 2, seed)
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
        others = tuple(Task(other.project.texts, other.labels) for other in pool if not other.is_related(scored))
        return Split(Task(scored.project.texts, Labels.none(), others, seed), scored.labels.pairs, scored.labels)

    pool = [other for other in datasets if not other.is_related(dataset)]
    if not pool:
        raise UserError(f"cross-project needs a data set that shares no text with {dataset.name}. Add one.")
    inner = [split(validation, pool) for validation in pool]
    return Fold(split(dataset, pool), [split for split in inner if split.task.others])


def judged_rows(split: Split) -> Flags:
    return among(split.to_score, split.truth.pairs)
