"""Pair examples as a `datasets.Dataset`."""

from datasets import Dataset

from tracedata.pairs import Labels


def pair_examples(labels: Labels) -> Dataset:
    """Rows of `source`, `target` and `label`. The first two are positions, so no text is stored twice."""
    columns = {"source": labels.pairs[:, 0], "target": labels.pairs[:, 1], "label": labels.is_link.astype(int)}
    return Dataset.from_dict(columns)
