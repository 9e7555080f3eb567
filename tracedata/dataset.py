"""A project's pairs as a `datasets.Dataset`, and back."""

from collections.abc import Mapping

import numpy as np
import pyarrow
from datasets import ClassLabel, Dataset, DatasetInfo, Features, Value

from tracedata.pair_table import LABEL_NAMES, UNKNOWN, Columns, PairRows, id_column, is_read_column, pair_rows
from tracedata.pairs import Labels, among
from tracedata.project import Project
from tracedata.support.storage import digest

_PRESUMED = "presumed"


def as_dataset(project: Project, labels: Labels) -> Dataset:
    """A row for each labelled pair. Unless the project is complete, `presumed` marks the labels that nobody gave."""
    sources, targets = project.sources, project.targets
    sides = {
        "source_id": (sources.ids, 0),
        "target_id": (targets.ids, 1),
        "source": (sources.wordings, 0),
        "target": (targets.wordings, 1),
    }
    # Arrow's ordinary strings stop at 2 GB for a column.
    is_large = max(map(len, sources.wordings + targets.wordings), default=0) * 4 * len(labels) >= 2**31
    text = "large_string" if is_large else "string"
    columns = {name: pyarrow.array(values, text).take(labels.pairs[:, at]) for name, (values, at) in sides.items()}
    features = {**{name: Value(text) for name in sides}, "label": ClassLabel(names=list(LABEL_NAMES))}
    columns["label"] = labels.is_link.astype(np.int64)
    if not project.complete:
        columns[_PRESUMED], features[_PRESUMED] = ~among(labels.pairs, project.known.pairs), Value("bool")
    # Given a fingerprint, `datasets` does not hash every row's texts.
    fingerprint = digest(sources.ids, targets.ids, project.texts.digest, labels.digest, project.known.digest, *features)
    return Dataset(pyarrow.table(columns), DatasetInfo(features=Features(features)), fingerprint=fingerprint)


def dataset_columns(dataset: Dataset) -> Columns:
    """Columns that say nothing of the pair are left empty, since they may be large."""
    plain = dataset.with_format(None)
    read = [name for name in plain.column_names if is_read_column(name) or name == _PRESUMED]
    return {**dict.fromkeys(plain.column_names, ()), **(plain.select_columns(read)[:] if read else {})}


def as_project(data: Dataset | Mapping[str, Dataset], name: str = "the dataset") -> Project:
    """The texts and the labels. A pair that has no label, or only a presumed one, is unknown.

    Of several splits, only `train` gives its labels, so that the others can be scored.
    """
    splits = dict(data) if isinstance(data, Mapping) else {"train": data}
    merged: dict[str, list[object]] = {column: [] for column in ("source_id", "target_id", "source", "target", "label")}
    places: list[str] = []
    for split, dataset in splits.items():
        origin = name if len(splits) == 1 else f"{name}'s {split} split"
        columns = dataset_columns(dataset)
        rows = rows_of(columns, origin)
        is_given = ~np.array(columns.get(_PRESUMED, False), dtype=bool) & (split == "train" or len(splits) == 1)
        merged["label"] += np.where(is_given, rows.labels, UNKNOWN).tolist()
        for role, side, positions in zip(("source", "target"), (rows.sources, rows.targets), rows.pairs.T, strict=True):
            merged[role] += [side.texts[at] for at in positions]
            merged[f"{role}_id"] += id_column(columns, role) or [None] * len(dataset)
        places += map(rows.place, range(len(dataset)))
    return pair_rows(merged, name, places.__getitem__).project(name)


def rows_of(columns: Columns, origin: str) -> PairRows:
    return pair_rows(columns, origin, lambda row: f"{origin}, row {row}")
