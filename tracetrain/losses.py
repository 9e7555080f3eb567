"""Losses that stay exact however a batch is split over passes and processes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


def class_weights(non_links: int, links: int) -> tuple[float, float]:
    """The weights of a non-link and of a link: pairs / (2 × pairs in the class)."""
    return (non_links + links) / (2 * non_links), (non_links + links) / (2 * links)


@dataclass(frozen=True)
class CrossEntropy:
    weights: tuple[float, float] = (1.0, 1.0)
    focal_gamma: float = 0.0  # above 0, the surer the model is of the right class, the less a pair counts

    def __call__(self, logits: Tensor, labels: Tensor, num_items_in_batch: Tensor | int) -> Tensor:
        losses = functional.cross_entropy(logits.float(), labels, reduction="none")
        if self.focal_gamma:
            # A power below 1 has no finite slope at 0.
            losses = losses * (-torch.expm1(-losses)).clamp(min=1e-12) ** self.focal_gamma
        # Torch's weighted mean divides by the weights in this piece of the batch, which differ by piece.
        return (losses * losses.new_tensor(self.weights)[labels]).sum() / num_items_in_batch


def contrastive_loss(sources: Tensor, targets: Tensor, is_link: Tensor, scale: float = 20.0) -> Tensor:
    """Each source is to pick its own target out of the batch by cosine, and each target its source.

    Row i of `sources` and of `targets` are the vectors of a link. `is_link[i, j]` says that source i is also linked
    to target j, which then is no negative.
    """
    scores = scale * functional.normalize(sources.float()) @ functional.normalize(targets.float()).T
    own = torch.arange(len(scores), device=scores.device)
    scores = scores.masked_fill(is_link & (own[:, None] != own), -torch.inf)
    return (functional.cross_entropy(scores, own) + functional.cross_entropy(scores.T, own)) / 2


class SquaredError(torch.nn.Module):
    """Between cosine and label. `items` is what one piece's sum is divided by."""

    def __init__(self, weights: tuple[float, float], items: float) -> None:
        super().__init__()
        self._weights, self._items = weights, items

    def forward(self, cosines: Tensor, labels: Tensor) -> Tensor:
        errors = (cosines.float() - labels).square()
        return (errors * errors.new_tensor(self._weights)[labels.long()]).sum() / self._items
