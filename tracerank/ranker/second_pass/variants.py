"""More finished matrices from each one. A few dozen projects alone would let a network learn them by heart."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracedata.pairs import Flags
from tracerank.ranker.candidates import Candidates
from tracerank.ranker.evidence import Evidence
from tracerank.ranker.second_pass.shape import FEWEST_TEXTS

_Solved = tuple[Evidence, Flags]  # with whether each candidate is a link

_OF_THE_REAL_ONE = 3
_LARGE = 30_000  # pairs. A larger project is used whole only once.
_EXCERPTS, _MOST_TEXTS, _FEWEST_LINKS = 3, (150, 200), 5


class Variant(NamedTuple):
    evidence: Evidence
    is_link: Flags
    weight: float


def variants(evidence: Evidence, is_link: Flags) -> Iterator[Variant]:
    """The project, without its order, with its sides swapped, and excerpts of it."""
    yield Variant(evidence, is_link, _OF_THE_REAL_ONE)
    if type(evidence) is not Evidence:  # one with features of its own cannot be rearranged from here
        yield Variant(evidence.unordered(), is_link, 1)
        return
    generator = np.random.RandomState(len(is_link))
    if len(is_link) > _LARGE:
        evidence, is_link = _excerpt(evidence, is_link, generator, least_share=1)
    rearranged = [(evidence.unordered(), is_link), _swapped(evidence, is_link)]
    for number in range(_EXCERPTS):
        rearranged.append(_excerpt(*rearranged[number] if number < 2 else (evidence, is_link), generator, 0.4))
    yield from (Variant(*one, 1) for one in rearranged if _FEWEST_LINKS <= one[1].sum() < len(one[1]))


def _swapped(evidence: Evidence, is_link: Flags) -> _Solved:
    candidates = evidence.candidates
    order = np.lexsort(candidates.ends)
    views = {name: values[order] for name, values in evidence.views.items()}
    views["source_covered"], views["target_covered"] = views["target_covered"], views["source_covered"]
    swapped = Candidates(candidates.pairs[order, ::-1], candidates.shape[::-1])
    fused, neighbours = evidence.fused[order], evidence.neighbours[::-1]
    return replace(evidence, candidates=swapped, views=views, fused=fused, neighbours=neighbours), is_link[order]


def _excerpt(evidence: Evidence, is_link: Flags, generator: np.random.RandomState, least_share: float) -> _Solved:
    """Some texts of each side. That leaves others without a link, which are at times left out too."""
    candidates, kept = evidence.candidates, []
    for size, most in zip(candidates.shape, _MOST_TEXTS, strict=True):
        count = np.clip(size * generator.uniform(least_share, 1), FEWEST_TEXTS, most)
        kept.append(generator.permutation(size) < count)
    rows = kept[0][candidates.ends[0]] & kept[1][candidates.ends[1]]
    if not (rows & is_link).any():
        return evidence, is_link
    for side, ends in enumerate(candidates.ends):
        if generator.rand() < 0.4:
            kept[side] &= np.bincount(ends[rows & is_link], minlength=len(kept[side])) > 0
            rows &= kept[side][ends]
    pairs = np.column_stack(
        [(np.cumsum(flags) - 1)[ends[rows]] for flags, ends in zip(kept, candidates.ends, strict=True)]
    )
    excerpt = replace(
        evidence,
        candidates=Candidates(pairs, (int(kept[0].sum()), int(kept[1].sum()))),
        views={name: values[rows] for name, values in evidence.views.items()},
        fused=evidence.fused[rows],
        neighbours=(evidence.neighbours[0].among(kept[0]), evidence.neighbours[1].among(kept[1])),
    )
    return excerpt, is_link[rows]
