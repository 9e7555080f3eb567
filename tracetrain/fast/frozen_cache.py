"""The output of frozen layers, kept within a memory budget."""

from collections.abc import Hashable, Iterable
from functools import cache

import xxhash
from torch import Tensor


def weights_digest(weights: Iterable[Tensor]) -> str:
    hasher = xxhash.xxh3_128()
    for weight in weights:
        hasher.update(weight.detach().cpu().numpy().data)
    return hasher.hexdigest()


class FrozenCache:
    """Outputs by data_folder (the layers' weights and the precision) and by the tokens of a pair.

    When it is full, other shelves give way. The data_folder in use keeps what it has: an epoch
    visits every pair once, so replacing its entries would only evict each before its next use.
    """

    def __init__(self, budget_gb: float) -> None:
        self._budget = int(budget_gb * 1e9)
        self._shelves: dict[Hashable, dict[bytes, Tensor]] = {}
        self.bytes_used = 0

    def get(self, data_folder: Hashable, tokens: bytes) -> Tensor | None:
        return self._shelves.get(data_folder, {}).get(tokens)

    def offer(self, data_folder: Hashable, tokens: bytes, output: Tensor) -> None:
        for other in [other for other in self._shelves if other != data_folder]:
            if self.bytes_used + output.nbytes > self._budget:
                self.bytes_used -= sum(kept.nbytes for kept in self._shelves.pop(other).values())
        entries = self._shelves.setdefault(data_folder, {})
        if tokens not in entries and self.bytes_used + output.nbytes <= self._budget:
            entries[tokens] = output.clone()  # a view would keep its whole batch alive
            self.bytes_used += output.nbytes


@cache
def shared_cache(budget_gb: float) -> FrozenCache:
    """One cache for all the fits of a process."""
    return FrozenCache(budget_gb)
