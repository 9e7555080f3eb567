"""Model inputs that the user makes: tokenised rows, or a collator of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from datasets import Dataset

from tracedata.pairs import Indices, Pairs


class GivenInputs:
    """A pair's target is the number of its row. Without `columns`, the collator gets whole rows."""

    def __init__(self, rows: Dataset, collator: Callable[..., Any], columns: Sequence[str], max_length: int) -> None:
        self._rows, self._collator = rows.select_columns(list(columns)) if columns else rows, collator
        tokens = rows.with_format(None)["input_ids"] if "input_ids" in rows.column_names else None
        self._lengths = np.full(len(rows), max_length) if tokens is None else np.array(list(map(len, tokens)))

    def lengths(self, pairs: Pairs) -> Indices:
        return self._lengths[pairs[:, 1]]

    def inputs(self, pairs: Pairs) -> dict[str, Any]:
        return dict(self._collator([self._rows[row] for row in pairs[:, 1].tolist()]))
