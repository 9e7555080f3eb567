"""Which examples make each batch. The order follows from the seed and the epoch alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tracedata.pairs import Flags, Indices


def shuffled_batches(is_link: Flags, batch_size: int, generator: np.random.RandomState) -> Indices:
    """Whole batches of distinct examples; the remainder sits this epoch out."""
    size = min(batch_size, len(is_link))
    return generator.permutation(len(is_link))[: len(is_link) // size * size].reshape(-1, size)


def balanced_batches(is_link: Flags, batch_size: int, generator: np.random.RandomState) -> Indices:
    """Half links and half non-links, with no repeat in a batch unless a class is too small."""
    half, steps = batch_size // 2, max(1, len(is_link) // batch_size)

    def draw(members: Indices) -> Indices:
        # Deal whole halves from reshuffled decks, which uses a class's members evenly.
        deck = max(half, len(members) // half * half)
        decks = [np.resize(generator.permutation(members), deck) for _ in range(-(-steps * half // deck))]
        return np.concatenate(decks)[: steps * half].reshape(steps, half)

    return np.hstack([draw(np.flatnonzero(is_link)), draw(np.flatnonzero(~is_link))])


SAMPLERS = {"shuffled": shuffled_batches, "balanced": balanced_batches}


@dataclass
class SplitBatchSampler:
    """One process's pieces of each batch, so that a step sees the same examples on any number of devices."""

    sampler: str
    is_link: Flags
    lengths: Indices
    batch_size: int
    seed: int
    passes: int = 1
    rank: int = 0
    processes: int = 1
    epoch: int = 0

    def batches(self) -> Indices:
        return SAMPLERS[self.sampler](self.is_link, self.batch_size, np.random.RandomState([self.seed, self.epoch]))

    def __iter__(self) -> Iterator[list[int]]:
        for batch in self.batches():
            # Dealing by length gives processes equal work, and each pass pairs of similar length.
            share = batch[np.argsort(self.lengths[batch], kind="stable")][self.rank :: self.processes]
            yield from (piece.tolist() for piece in np.array_split(share, self.passes))

    def __len__(self) -> int:
        return max(1, len(self.is_link) // self.batch_size) * self.passes
