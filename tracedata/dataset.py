"""A project's pairs as a `datasets.Dataset`, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow
from datasets import ClassLabel, Dataset, DatasetInfo, Features, Value

from tracedata.pair_table import (
    LABEL_NAMES,
    UNKNOWN,
    Columns,
    PairRows,
    id_column,
    is_read_column,
    label_column,
    named_labels,
    pair_rows,
)
from tracedata.pairs import Labels, among
from tracedata.project import Project
from tracedata.support.errors import UserError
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


def given_dataset(data: Any, name: str, keeps_columns: bool = False) -> Dataset:
    """From a Dataset, a data frame, a dict of columns or a list of rows. `name` is the argument that it came in."""
    if isinstance(data, Mapping) and any(isinstance(value, Dataset) for value in data.values()):
        raise UserError(f"{name} holds several splits. Pass one, such as data['train'].")
    if not hasattr(data, "__len__") or not len(data):
        raise UserError(f"{name} is empty, or is a stream. Pass a Dataset with rows.")
    if isinstance(data, Dataset):
        return data
    if hasattr(data, "iloc"):
        data = data.astype(object).where(data.notna(), None).rename(columns=str).to_dict("list")
    elif not isinstance(data, Mapping):
        rows = [data[row] for row in range(len(data))]
        if not all(isinstance(row, Mapping) for row in rows):
            raise UserError(f"The rows of {name} have no column names. Make each a dict with source, target and label.")
        data = {column: [row.get(column) for row in rows] for column in rows[0]}
    if not keeps_columns and "input_ids" not in data:  # Arrow may be unable to hold the others
        unread = [None] * len(next(iter(data.values())))
        data = {column: values if _is_read(column) else unread for column, values in data.items()}
    try:
        return Dataset.from_dict(dict(data))
    except pyarrow.ArrowException as error:
        raise UserError(f"{name} is no table: {error}. Give each column one type and one length.") from None


def dataset_columns(dataset: Dataset, origin: str) -> Columns:
    """Columns that say nothing of the pair are left empty, since they may be large."""
    plain = dataset.with_format(None)
    read = [*filter(_is_read, plain.column_names)]
    columns = {**dict.fromkeys(plain.column_names, ()), **(plain.select_columns(read)[:] if read else {})}
    if (label := label_column(read)) and isinstance(feature := plain.features[label], ClassLabel):
        columns[label] = named_labels(columns[label], feature.names, origin)
    return columns


def as_project(data: Dataset | Mapping[str, Dataset], name: str = "the dataset") -> Project:
    """The texts and the labels. A pair that has no label, or only a presumed one, is unknown.

    Of several splits, only `train` gives its labels, so that the others can be scored.
    """
    splits = dict(data) if isinstance(data, Mapping) else {"train": data}
    merged: dict[str, list[object]] = {column: [] for column in ("source_id", "target_id", "source", "target", "label")}
    places: list[str] = []
    for split, dataset in splits.items():
        origin = name if len(splits) == 1 else f"{name}'s {split} split"
        columns = dataset_columns(dataset, origin)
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


def _is_read(column: str) -> bool:
    return is_read_column(column) or column == _PRESUMED
