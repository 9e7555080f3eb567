"""Seeded, stratified parts. A training run's --fold and a sweep share them."""

import numpy as np

from tracedata.pairs import Flags, Indices
from tracedata.support.errors import UserError


def stratified_parts(has_link: Flags, count: int, seed: int, unit: str = "links") -> Indices:
    """A part number for each item, so that the parts have equal shares of the items with and without a link.

    This is dealt by hand on NumPy's frozen legacy generator: stored results stay comparable only
    if a seed means the same split under every library version.
    """
    if has_link.sum() < count:
        raise UserError(f"{has_link.sum()} {unit} cannot fill {count} folds. Use fewer folds or add links.")
    shuffled = np.random.RandomState(seed).permutation(len(has_link))
    links_first = shuffled[np.argsort(~has_link[shuffled], kind="stable")]
    parts = np.empty(len(has_link), dtype=np.int64)
    parts[links_first] = np.arange(len(has_link)) % count
    return parts


def stratified_share(is_link: Flags, share: float, seed: int) -> Flags:
    """That share of the links and of the non-links, each rounded down."""
    generator, chosen = np.random.RandomState(seed), np.zeros(len(is_link), dtype=bool)
    for members in (np.flatnonzero(is_link), np.flatnonzero(~is_link)):
        chosen[generator.permutation(members)[: int(share * len(members))]] = True
    return chosen
