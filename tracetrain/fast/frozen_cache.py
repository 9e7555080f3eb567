"""The output of frozen layers, kept within a memory budget."""

from collections.abc import Hashable, Iterable
from functools import cache

import xxhash
from torch import Tensor


def weights_digest(weights: Iterable[Tensor]) -> str:
    hasher = xxhash.xxh3_128()
    for weight in weights:
        hasher.update(weight.detach().cpu().float().contiguous().numpy().data)
    return hasher.hexdigest()


class FrozenCache:
    """Outputs by `layers` (their weights and the precision) and by the tokens of a pair.

    When it is full, other layers' outputs give way. Those of the layers in use stay: an epoch
    visits every pair once, so replacing them would only evict each before its next use.
    """

    def __init__(self, budget_gb: float = 2.0) -> None:
        self._budget = int(budget_gb * 1e9)
        self._outputs: dict[Hashable, dict[bytes, Tensor]] = {}
        self.bytes_used = 0

    def get(self, layers: Hashable, tokens: bytes) -> Tensor | None:
        return self._outputs.get(layers, {}).get(tokens)

    def offer(self, layers: Hashable, tokens: bytes, output: Tensor) -> None:
        for other in [other for other in self._outputs if other != layers]:
            if self.bytes_used + output.nbytes > self._budget:
                self.bytes_used -= sum(kept.nbytes for kept in self._outputs.pop(other).values())
        entries = self._outputs.setdefault(layers, {})
        if tokens not in entries and self.bytes_used + output.nbytes <= self._budget:
            entries[tokens] = output.clone()  # a view would keep its whole batch alive
            self.bytes_used += output.nbytes

    def clear(self) -> None:
        self._outputs.clear()
        self.bytes_used = 0


@cache
def shared_cache(budget_gb: float) -> FrozenCache:
    """One cache for all the fits of a sweep's worker."""
    return FrozenCache(budget_gb)
