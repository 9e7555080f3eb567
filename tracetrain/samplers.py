"""Which examples make each batch. The order follows from the seed and the epoch alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tracedata.pairs import Flags, Indices
from tracedata.support.errors import UserError
from tracetrain.data.stage_data import StageData
from tracetrain.recipe import Stage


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


class BalancedBatchSampler:
    """A `batch_sampler` for any DataLoader. Each pass over it is a new epoch, unless `set_epoch` says which."""

    def __init__(self, labels: Iterable[int], batch_size: int = 32, seed: int = 0) -> None:
        self._is_link = np.array([label == 1 for label in labels])
        if batch_size < 2 or batch_size % 2 or self._is_link.all() or not self._is_link.any():
            raise UserError("Balanced batches need an even batch size, and both links and non-links.")
        self.batch_size, self._seed, self._epoch = batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        generator = np.random.RandomState([self._seed, self._epoch])
        self._epoch += 1
        yield from balanced_batches(self._is_link, self.batch_size, generator).tolist()

    def __len__(self) -> int:
        return max(1, len(self._is_link) // self.batch_size)


@dataclass(frozen=True)
class EpochOrder:
    """An epoch is a draw from the stage's data, cut into batches. By default the draw is all of it."""

    stage: Stage
    data: StageData
    seed: int

    @property
    def class_sizes(self) -> tuple[int, int]:
        """The non-links and links in one draw."""
        links = int(self.data.labels.is_link.sum())
        non_links = len(self.data.labels) - links
        if self.stage.compares_links:
            return 0, links
        per_link = 1 if self.stage.sampler == "undersampled" else self.stage.non_links_per_link
        return min(per_link * links, non_links) if per_link else non_links, links

    @property
    def batch_size(self) -> int:
        size = self.stage.batch_size
        return size if self.stage.sampler == "balanced" else min(size, sum(self.class_sizes))

    @property
    def steps(self) -> int:
        return max(1, sum(self.class_sizes) // self.batch_size)

    def batches(self, epoch: int) -> Indices:
        generator = np.random.RandomState([self.seed, epoch])
        drawn = self._draw(generator)
        batches_of = balanced_batches if self.stage.sampler == "balanced" else shuffled_batches
        return drawn[batches_of(self.data.labels.is_link[drawn], self.batch_size, generator)]

    def _draw(self, generator: np.random.RandomState) -> Indices:
        stage, is_link = self.stage, self.data.labels.is_link
        non_links, links = self.class_sizes
        takes_all = non_links + links == len(is_link) and stage.sampler != "undersampled"
        if takes_all and not (stage.equal_projects or stage.hard_negatives):
            return np.arange(len(is_link))
        drawn = [self._pick(is_link, links, generator)]
        if stage.sampler == "undersampled":
            generator = np.random.RandomState(self.seed)  # the same non-links are dropped in every epoch
        if hard := round(stage.hard_negatives * non_links):
            drawn.append(self._pick(self.data.is_hard, hard, generator))
        return np.concatenate([*drawn, self._pick(~is_link, non_links - hard, generator)])

    def _pick(self, among: Flags, count: int, generator: np.random.RandomState) -> Indices:
        """`count` rows, repeating none until all of its group are used."""
        projects = self.data.projects
        groups = (
            [among & (projects == one) for one in np.unique(projects[among])] if self.stage.equal_projects else [among]
        )
        shares = np.array_split(np.arange(count), len(groups))
        decks = (generator.permutation(np.flatnonzero(group)) for group in groups)
        return np.concatenate([np.resize(deck, len(share)) for deck, share in zip(decks, shares, strict=True)])


@dataclass
class SplitBatchSampler:
    """One process's pieces of each batch, so that a step sees the same examples on any number of devices."""

    order: EpochOrder
    lengths: Indices
    passes: int = 1
    rank: int = 0
    processes: int = 1
    epoch: int = 0

    def __iter__(self) -> Iterator[list[int]]:
        for batch in self.order.batches(self.epoch):
            # Dealing by length gives processes equal work, and each pass pairs of similar length.
            share = batch[np.argsort(self.lengths[batch], kind="stable")][self.rank :: self.processes]
            yield from (piece.tolist() for piece in np.array_split(share, self.passes))

    def __len__(self) -> int:
        return self.order.steps * self.passes


def derive_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
