"""A trainer's rows, with each text held once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset

from tracedata.dataset import dataset_columns, given_dataset, rows_of
from tracedata.pair_table import UNKNOWN, has_texts
from tracedata.pairs import Flags, Labels, Texts
from tracerank.method import Task


@dataclass(frozen=True, eq=False)
class PairDataset:
    """Indexing gives a row's `source`, `target` and `label`. The trainers take one in place of a Dataset."""

    texts: Texts
    labels: Labels
    others: tuple[Task, ...] = ()  # other projects to learn from
    complete: bool = True  # if not, non-links are presumed
    is_unknown: Flags | None = None  # rows without a label, if there are any
    rows: Dataset | None = None  # kept where the user makes the model's inputs; a pair's target is then its row

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, row: int) -> dict[str, Any]:
        source, target = self.labels.pairs[row]
        label = UNKNOWN if self.is_unknown is not None and self.is_unknown[row] else int(self.labels.is_link[row])
        return {"source": self.texts.sources[source], "target": self.texts.targets[target], "label": label}

    @property
    def known(self) -> Labels:
        return self.labels if self.is_unknown is None else self.labels[~self.is_unknown]

    def task(self, seed: int) -> Task:
        return Task(self.texts, self.known, self.others, seed, self.complete)

    @staticmethod
    def of_task(task: Task) -> PairDataset:
        return PairDataset(task.texts, task.labels, task.others, task.complete)

    @staticmethod
    def of(data: Any, name: str, has_collator: bool = False, needs_labels: bool = True) -> PairDataset:
        """From whatever `given_dataset` takes. `name` is the argument that it came in."""
        if isinstance(data, PairDataset):
            return data
        dataset = given_dataset(data, name, keeps_columns=has_collator)
        columns, keeps_rows = dataset_columns(dataset, name), has_collator or "input_ids" in dataset.column_names
        if keeps_rows and not has_texts(columns):
            columns = {**columns, **dict.fromkeys(("source", "target"), ["?"] * len(dataset))}
        rows = rows_of(columns, name)
        if needs_labels:
            rows.check_labelled(name)
        texts, pairs = Texts(rows.sources.texts, rows.targets.texts), rows.pairs
        if keeps_rows:
            texts = Texts(texts.sources, tuple(texts.targets[at] for at in pairs[:, 1]))
            pairs = np.column_stack([pairs[:, 0], np.arange(len(pairs))])
        is_unknown = rows.labels == UNKNOWN
        return PairDataset(
            texts,
            Labels(pairs, rows.labels == 1),
            complete=keeps_rows or bool((rows.labels == 0).any()),
            is_unknown=is_unknown if is_unknown.any() else None,
            rows=dataset if keeps_rows else None,
        )
