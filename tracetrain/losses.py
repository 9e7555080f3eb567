"""Losses that stay exact however a batch is split over passes and processes.

Each is called as Trainer calls its `compute_loss_func`, so it also serves a stock Trainer. In place of a model's
outputs it takes their logits alone, and without `num_items_in_batch` it gives the mean.
"""

import annotationlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn import functional


class Loss(Protocol):
    def __call__(self, outputs: Any, labels: Tensor, num_items_in_batch: Tensor | int | None = None) -> Tensor: ...


def class_weights(non_links: int, links: int) -> tuple[float, float]:
    """The weights of a non-link and of a link: pairs / (2 × pairs in the class)."""
    return (non_links + links) / (2 * non_links), (non_links + links) / (2 * links)


@dataclass(frozen=True)
class CrossEntropy:
    weights: tuple[float, float] = (1.0, 1.0)
    focal_gamma: float = 0.0  # above 0, the surer the model is of the right class, the less a pair counts
    label_smoothing: float = 0.0

    def __call__(self, outputs: Any, labels: Tensor, num_items_in_batch: Tensor | int | None = None) -> Tensor:
        logits = _logits(outputs).float()
        losses = functional.cross_entropy(logits, labels, reduction="none", label_smoothing=self.label_smoothing)
        if self.focal_gamma:
            # A power below 1 has no finite slope at 0.
            losses = losses * (-torch.expm1(-losses)).clamp(min=1e-12) ** self.focal_gamma
        return _weighted_mean(losses, labels, self.weights, num_items_in_batch)


@dataclass(frozen=True)
class SquaredError:
    """Between a sentence encoder's cosine and the label."""

    weights: tuple[float, float] = (1.0, 1.0)

    def __call__(self, outputs: Any, labels: Tensor, num_items_in_batch: Tensor | int | None = None) -> Tensor:
        return _weighted_mean((_logits(outputs).float() - labels).square(), labels, self.weights, num_items_in_batch)


def contrastive_loss(sources: Tensor, targets: Tensor, is_link: Tensor, scale: float = 20.0) -> Tensor:
    """Each source is to pick its own target out of the batch by cosine, and each target its source.

    Row i of `sources` and of `targets` are the vectors of a link. `is_link[i, j]` says that source i is also linked
    to target j, which then is no negative.
    """
    scores = scale * functional.normalize(sources.float()) @ functional.normalize(targets.float()).T
    own = torch.arange(len(scores), device=scores.device)
    scores = scores.masked_fill(is_link & (own[:, None] != own), -torch.inf)
    return (functional.cross_entropy(scores, own) + functional.cross_entropy(scores.T, own)) / 2


def users_loss(function: Callable[..., Any], device: torch.device) -> Loss:
    """From a function or torch module that takes logits and labels, or from its class.

    If its first parameter is called `outputs`, as in a Trainer's `compute_loss_func`, it gets the model's outputs.
    """
    function = function() if isinstance(function, type) else function
    called = function.to(device).forward if isinstance(function, torch.nn.Module) else function
    # An annotation may name a type that is imported only for type checkers.
    unresolved = annotationlib.Format.FORWARDREF
    names = [] if inspect.isbuiltin(called) else [*inspect.signature(called, annotation_format=unresolved).parameters]
    counts, takes_outputs = "num_items_in_batch" in names, names[:1] == ["outputs"]

    def loss(outputs: Any, labels: Tensor, num_items_in_batch: Tensor | int | None = None) -> Tensor:
        count = {"num_items_in_batch": num_items_in_batch} if counts else {}
        logits = _logits(outputs)
        # Torch compares a cosine only with a label of its own type.
        labels = labels.to(logits.dtype) if logits.dim() == 1 else labels
        value: Tensor = function(outputs if takes_outputs else logits, labels, **count)
        return value.mean()

    return loss


def _logits(outputs: Any) -> Tensor:
    logits: Tensor = getattr(outputs, "logits", outputs)
    return logits


def _weighted_mean(losses: Tensor, labels: Tensor, weights: tuple[float, float], count: Tensor | int | None) -> Tensor:
    # Torch's weighted mean divides by the weights in this piece of the batch, which differ by piece.
    return (losses * losses.new_tensor(weights)[labels.long()]).sum() / (len(labels) if count is None else count)
