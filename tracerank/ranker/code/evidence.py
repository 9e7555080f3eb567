"""What the texts and the structure of the code say about each candidate pair. No label is read here."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array

from tracedata.pairs import Indices, Scores, Texts
from tracerank.encoders.encoding import encode_sides
from tracerank.encoders.model_files import ModelFiles
from tracerank.ranker.code.passages import Passages, summary
from tracerank.ranker.code.shares import Shares, share_out
from tracerank.ranker.code.wording import Wording
from tracerank.ranker.evidence import MOST_UNREAD, Evidence, Features, Part
from tracerank.ranker.neighbours import Neighbours, find_neighbours
from tracerank.vectors import Vectors, unit_rows

_FEWEST_CANDIDATES = 100  # of each source
_COMPARED_WHOLE, _COMPARED_TOGETHER = 2048, 512  # among more targets, only those of nearby folders are compared
# In words. A requirement of a sentence or two has about one place in the code, and a use case has many.
_NARROW, _FEW_WORDS = 30, 5
_FROM_ADJACENT = 0.6


@dataclass(frozen=True, eq=False)
class CodeEvidence(Evidence):
    """`fused` is the logarithm of the pair's share of its source's belief."""

    of_code: Features  # those that the order of the sources does not change
    file_shares: Any  # by source and file
    files: Indices  # of each candidate

    @cached_property
    def of_first_guess(self) -> Features:
        candidates, sources, shares = self.candidates, self.neighbours[0], np.exp(self.fused)
        around = _FROM_ADJACENT * sources.adjacent + (1 - _FROM_ADJACENT) * sources.nearby
        of_target, by_file = candidates.totals(shares, 1), self.file_shares

        def lift(found: Scores, usual: Scores) -> Scores:
            """Requirements that stand together are met in the same place."""
            return np.log((found + usual / 2 + 0.002) / (usual + 0.002)) * bool(around.nnz)

        return {
            "share": self.fused,
            "target_share": np.log(shares / of_target),
            "order": lift(candidates.spread(candidates.matrix(shares), 0, around), of_target / candidates.shape[0]),
            "order_of_file": lift((around @ by_file)[candidates.ends[0], self.files], by_file.mean(axis=0)[self.files]),
            **self.of_code,
        }

    @cached_property
    def similarity(self) -> Scores:
        """On the scale that it has for requirements."""
        return self.fused / 2 + 4


@lru_cache(maxsize=32)
def code_evidence(texts: Texts, encoder: ModelFiles, without: frozenset[Part], all_pairs_up_to: int) -> CodeEvidence:
    passages, height = Passages(texts.outlines), len(texts.sources)
    encoded = encode_sides(encoder, Texts(texts.sources, tuple(map(summary, passages.all))))
    if "words" not in without and np.mean([text.unread for text in encoded[:height]]) > MOST_UNREAD:
        without |= {"encoder"}
    meaning = Vectors.split(unit_rows(np.array([text.vector for text in encoded])), height)
    del encoded
    wording = Wording(texts.sources, passages)
    of_files, of_passages = ({}, {}) if "words" in without else (dict(wording.of_files), dict(wording.of_passages))
    compared = [] if "words" in without else [wording.terms.tf_idf()]
    if "encoder" not in without:
        of_files["meaning"] = Vectors(meaning.sources, unit_rows(passages.members @ meaning.targets))
        of_passages["meaning"] = meaning
        targets = of_files["meaning"].targets if passages.by_file else meaning.targets[passages.of_target]
        compared.append(Vectors(*(unit_rows(side - side.mean(axis=0)) for side in (meaning.sources, targets))))
    kept = max(_FEWEST_CANDIDATES, all_pairs_up_to // height)
    shares = share_out(passages, of_files, of_passages, wording.file_sizes, kept)
    kinds = "neighbours" not in without, "order" not in without
    neighbours = (
        find_neighbours([view.sources for view in compared], *kinds),
        _neighbours_by_folder([view.targets for view in compared], *kinds),
    )
    files = passages.file_of[passages.of_target][shares.candidates.ends[1]]
    return CodeEvidence(
        candidates=shares.candidates,
        views=shares.views,
        fused=shares.of_target,
        neighbours=neighbours,
        without=without,
        terms=wording.terms,
        best_cosine=shares.best_cosine,
        of_code=_of_code(passages, wording, shares, files, by_likeness=kinds[0]),
        file_shares=shares.of_file,
        files=files,
    )


def _of_code(passages: Passages, wording: Wording, shares: Shares, files: Indices, by_likeness: bool) -> Features:
    sources, targets = shares.candidates.ends
    lengths = np.log(wording.source_sizes + _FEW_WORDS)
    breadth = float(np.clip(np.median(lengths) - np.log(_NARROW), 0, 1))
    naming = passages.naming()
    related = {
        "named": (naming * (1 / (naming.sum(axis=1) + 1))[:, None]).T,
        "alike": _neighbours_by_folder([wording.files], True, False).most_alike,
    }
    # A broad requirement also takes in the files that work with those that it matches.
    support = {
        f"{name}_files": by_likeness * np.log(0.1 + 20 * (matrix @ shares.of_file.T)[files, sources])
        for name, matrix in related.items()
    }
    sizes = np.log1p([passages.all[at].identifiers.count(",") for at in passages.of_target])
    return {
        "breadth": np.full(len(sources), breadth),
        "share_if_broad": breadth * (shares.of_target + 2),
        "length": (lengths - np.median(lengths))[sources],
        "named_files": support["named_files"],
        **{f"{name}_if_broad": breadth * values for name, values in support.items()},
        "words_met": np.log(shares.plain["words"] + 0.05) + 1 if "words" in shares.plain else 0 * shares.of_target,
        "closeness": 5 * shares.plain["meaning"] - 2.5 if "meaning" in shares.plain else 0 * shares.of_target,
        "is_function": np.full(len(sources), float(not passages.by_file)),
        "function_size": (sizes - sizes.mean())[targets] * (not passages.by_file),
    }


def _neighbours_by_folder(views: list[Any], by_likeness: bool, by_order: bool) -> Neighbours:
    if (size := views[0].shape[0]) <= _COMPARED_WHOLE:
        return find_neighbours(views, by_likeness, by_order)
    edges = np.linspace(0, size, size // _COMPARED_TOGETHER + 1).astype(int)
    parts = [
        find_neighbours([_without_empty_columns(view[start:end]) for view in views], by_likeness, by_order)
        for start, end in pairwise(edges)
    ]
    return Neighbours(
        *(csr_array(block_diag([getattr(one, kind.name) for one in parts])) for kind in fields(Neighbours))
    )


def _without_empty_columns(rows: Any) -> Any:
    return rows if isinstance(rows, np.ndarray) else rows[:, np.unique(rows.indices)]
