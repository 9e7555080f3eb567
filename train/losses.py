"""Losses that stay exact however a batch is split over passes and processes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from tracedata.pairs import Flags


def class_weights(is_link: Flags) -> tuple[float, float]:
    """The weights of a non-link and of a link: pairs / (2 × pairs in the class)."""
    links = int(is_link.sum())
    return len(is_link) / (2 * (len(is_link) - links)), len(is_link) / (2 * links)


@dataclass(frozen=True)
class CrossEntropy:
    weights: tuple[float, float] = (1.0, 1.0)

    def __call__(self, logits: Tensor, labels: Tensor, num_items_in_batch: Tensor | int) -> Tensor:
        # Torch's weighted mean divides by the weights in this piece of the batch, which differ by piece.
        weights = torch.tensor(self.weights, device=logits.device)
        return functional.cross_entropy(logits.float(), labels, weights, reduction="sum") / num_items_in_batch
