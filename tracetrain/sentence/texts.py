"""A sentence encoder's inputs and outputs for a batch of pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor

from tracedata.pairs import Indices, Pairs, Texts, among


class PairTexts:
    """Each side is tokenised alone, after its prompt. `is_link` says which of a batch's texts are linked."""

    def __init__(self, encoder: SentenceTransformer, prompts: tuple[str, str], texts: Texts, links: Pairs) -> None:
        self._encoder, self._prompts, self._sides = encoder, prompts, (texts.sources, texts.targets)
        self._sizes = [np.array(list(map(len, side))) for side in self._sides]
        # Equal texts get one number, since the encoder cannot tell them apart.
        self._numbers = [np.unique(np.array(side, dtype=object), return_inverse=True)[1] for side in self._sides]
        self._links = self._numbered(links)

    def lengths(self, pairs: Pairs) -> Indices:
        return np.asarray(self._sizes[0][pairs[:, 0]] + self._sizes[1][pairs[:, 1]])

    def inputs(self, pairs: Pairs) -> dict[str, Any]:
        sources, targets = (
            self._encoder.preprocess([side[at] for at in positions], prompt=prompt or None)
            for side, positions, prompt in zip(self._sides, pairs.T, self._prompts, strict=True)
        )
        crossed = np.column_stack([pairs[:, 0].repeat(len(pairs)), np.tile(pairs[:, 1], len(pairs))])
        is_link = among(self._numbered(crossed), self._links).reshape(len(pairs), -1)
        return {"sources": sources, "targets": targets, "is_link": torch.from_numpy(is_link)}

    def _numbered(self, pairs: Pairs) -> Pairs:
        return np.column_stack([numbers[positions] for numbers, positions in zip(self._numbers, pairs.T, strict=True)])


@dataclass(frozen=True)
class PairVectors:
    sources: Tensor
    targets: Tensor
    is_link: Tensor  # of each source with each target

    @property
    def logits(self) -> Tensor:
        """Each pair's cosine."""
        return torch.cosine_similarity(self.sources, self.targets)
