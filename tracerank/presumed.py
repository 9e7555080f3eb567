"""Non-links for training on a matrix that is not complete."""

import numpy as np

from tracedata.pairs import Labels, Pairs, Texts, among, as_pairs
from tracerank.lexical import TermVectors

NON_LINKS_PER_LINK = 20  # about the ratio in small complete matrices
_SUSPECT_SHARE = 0.25  # the unknown pairs most alike in wording, where missing links gather


def with_presumed_non_links(texts: Texts, known: Labels, seed: int, excluded: Pairs | None = None) -> Labels:
    """Top `known` up to NON_LINKS_PER_LINK with unknown pairs drawn from those that look least like links."""
    wanted = NON_LINKS_PER_LINK * len(known.links) - int((~known.is_link).sum())
    if wanted <= 0:
        return known
    taken = known.pairs if excluded is None else np.concatenate([known.pairs, excluded])
    generator = np.random.RandomState(seed)
    # A sample of the matrix is enough to find the cut, and keeps the cost linear in the links.
    size = len(texts.sources) * len(texts.targets)
    drawn = min(size, 4 * (wanted + len(taken)))
    cells = generator.permutation(size) if drawn == size else generator.randint(size, size=drawn, dtype=np.int64)
    cells = generator.permutation(np.unique(cells))
    unknown = as_pairs(np.column_stack(np.divmod(cells, len(texts.targets))))
    unknown = unknown[~among(unknown, taken)]
    if not len(unknown):
        return known
    likeness = TermVectors(texts).cosines(unknown)
    presumed = unknown[likeness <= np.quantile(likeness, 1 - _SUSPECT_SHARE)][:wanted]
    return known.over(np.unique(np.concatenate([known.pairs, presumed]), axis=0))
