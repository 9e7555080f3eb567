"""Each requirement shares one unit of belief among the files, and each file's share goes to its functions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tracedata.pairs import Indices, Scores
from tracerank.encoders.encoding_cache import Floats
from tracerank.ranker.candidates import Candidates
from tracerank.ranker.code.passages import Passages
from tracerank.ranker.evidence import Features
from tracerank.vectors import Vectors

# Weights fitted on other projects did no better than these round ones.
_WEIGHTS = {"words": 1.0, "letters": 1.0, "word_pairs": 0.5, "meaning": 1.5, "title": 1.0, "name": 3.0}
_ALL_WEIGHT = 10.0  # of the standardised views, a file's and its best passage's together
_AMONG_FILES, _AMONG_PASSAGES = 0.16, 0.3
_CELLS_AT_ONCE, _TYPICAL_SOURCES = 2**21, 128


class Shares(NamedTuple):
    candidates: Candidates
    of_target: Scores  # the logarithm, for each candidate
    of_file: Floats  # by source and file
    views: Features  # for each candidate
    plain: Features  # some of the file's as they are, since all else would be the same for unrelated code
    best_cosine: float


class _Block(NamedTuple):
    """The candidates of some sources."""

    targets: Indices
    shares: Scores
    of_file: Floats
    views: Features
    plain: Features


class _View:
    """In standard deviations from each source's mean. Half of the deviation is that of a typical source, so that
    one which matches nothing well stays unsure."""

    def __init__(self, vectors: Vectors, starts: Indices | None = None) -> None:
        self._vectors, self._starts = vectors, starts
        count = vectors.sources.shape[0]
        sample = self.raw(np.unique(np.linspace(0, count - 1, _TYPICAL_SOURCES).astype(int)))
        self._typical = [one.std(axis=1).mean() for one in self._with_best(sample)]

    def raw(self, rows: Indices) -> Floats:
        products = self._vectors.sources[rows] @ self._vectors.targets.T
        return np.asarray(products if isinstance(products, np.ndarray) else products.toarray(), np.float32)

    def of(self, raw: Floats, is_standardised: bool) -> list[Floats]:
        """Of each column, and given `starts` also of the best in each file."""
        if not is_standardised:
            return self._with_best(raw)
        return [
            (one - one.mean(axis=1, keepdims=True)) / np.maximum((one.std(axis=1, keepdims=True) + typical) / 2, 1e-4)
            for one, typical in zip(self._with_best(raw), self._typical, strict=True)
        ]

    def _with_best(self, raw: Floats) -> list[Floats]:
        return [raw] if self._starts is None else [raw, np.maximum.reduceat(raw, self._starts, axis=1)]


def share_out(
    passages: Passages, of_files: Mapping[str, Vectors], of_passages: Mapping[str, Vectors], sizes: Scores, kept: int
) -> Shares:
    """`sizes` are the files' words. The candidates are the `kept` best targets of each source."""
    file_views = {name: _View(vectors) for name, vectors in of_files.items()}
    passage_views = {name: _View(vectors, passages.starts) for name, vectors in of_passages.items()}
    # Fewer views must not make every source less sure.
    scale = _ALL_WEIGHT / sum(_WEIGHTS[name] for name in (*of_files, *of_passages) if name != "name")
    height, width = next(iter(of_files.values())).sources.shape[0], len(passages.of_target)
    files, kept, best_cosine = passages.file_of[passages.of_target], min(kept, width), 0.0
    blocks = []
    for rows in np.array_split(np.arange(height), min(height, height * len(passages.all) // _CELLS_AT_ONCE + 1)):
        raws = {name: view.raw(rows) for name, view in file_views.items()}
        by_file = {name: view.of(raws[name], True)[0] for name, view in file_views.items()}
        by_passage, by_best = {}, {}
        for name, view in passage_views.items():
            by_passage[name], by_best[name] = view.of(raw := view.raw(rows), name != "name")
            best_cosine = max(best_cosine, float(raw.max())) if name == "meaning" else best_cosine
        fused = scale * (_weighted(by_file) + _weighted(by_best)) + np.log(sizes + 1, dtype=np.float32)
        belief = np.exp(_AMONG_FILES * (fused - fused.max(axis=1, keepdims=True)).clip(-400))
        shares = of_file = belief / belief.sum(axis=1, keepdims=True)
        if not passages.by_file:
            belief = np.exp((_AMONG_PASSAGES * scale * _weighted(by_passage)).clip(-20, 20))
            within = belief[:, passages.of_target] / np.add.reduceat(belief, passages.starts, axis=1)[:, files]
            shares = of_file[:, files] * within
        best = np.sort(np.argpartition(shares, -kept, axis=1)[:, -kept:], axis=1)
        own, columns = (by_best, files[best]) if passages.by_file else (by_passage, passages.of_target[best])
        views = {f"file_{name}": _taken(values, files[best]) for name, values in by_file.items()}
        views |= {f"function_{name}": _taken(values, columns) for name, values in own.items()}
        plain: Features = {name: _taken(raws[name], files[best]) for name in ("words", "meaning") if name in raws}
        blocks.append(_Block(best.ravel(), _taken(shares, best), of_file, views, plain))
    pairs = np.column_stack([np.arange(height).repeat(kept), np.concatenate([block.targets for block in blocks])])
    return Shares(
        Candidates(pairs, (height, width)),
        np.log(np.concatenate([block.shares for block in blocks]) + 1e-9),
        np.concatenate([block.of_file for block in blocks]),
        _joined([block.views for block in blocks]),
        _joined([block.plain for block in blocks]),
        float(best_cosine) if "meaning" in of_passages else 1.0,
    )


def _joined(parts: list[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _weighted(views: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(_WEIGHTS[name] * values for name, values in views.items()))


def _taken(values: Floats, columns: Indices) -> Scores:
    return np.take_along_axis(values, columns, axis=1).ravel().astype(float)
