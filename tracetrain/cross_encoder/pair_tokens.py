"""Model inputs for pairs, from texts that are each tokenised once."""

from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from tracedata.pairs import Indices, Pairs, Texts


class PairTokens:
    """Gives what `tokenizer(sources, targets, truncation=True, padding=True)` gives."""

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, texts: Texts, max_length: int, truncation: str = "longer"
    ) -> None:
        self._truncation = truncation
        self.max_length = max_length
        self._tokenizer = tokenizer
        self._room = max_length - tokenizer.num_special_tokens_to_add(pair=True)
        self._ids: list[list[list[int]]] = [
            tokenizer(list(side), add_special_tokens=False, verbose=False).input_ids
            for side in (texts.sources, texts.targets)
        ]
        self._sizes = [np.array([len(ids) for ids in side]) for side in self._ids]
        # The tokenizer's own layout of a pair: (side or None for a special token, token, segment).
        probe = tokenizer("a", "a", return_token_type_ids=True)
        layout = zip(probe.sequence_ids(), probe.input_ids, probe.token_type_ids, strict=True)
        self._layout = [
            (side, [token for _, token, _ in run], segment)
            for (side, segment), run in groupby(layout, key=lambda slot: (slot[0], slot[2]))
        ]

    def lengths(self, pairs: Pairs) -> Indices:
        return np.asarray(self._kept(pairs).sum(axis=1) + self.max_length - self._room)

    def inputs(self, pairs: Pairs) -> dict[str, Tensor]:
        lengths = self.lengths(pairs)
        width = lengths.max()
        starts = width - lengths if self._tokenizer.padding_side == "left" else np.zeros_like(lengths)
        ids = np.full((len(pairs), width), self._tokenizer.pad_token_id)
        segments, mask = np.full_like(ids, self._tokenizer.pad_token_type_id), np.zeros_like(ids)
        rows = zip(pairs.tolist(), self._kept(pairs).tolist(), starts.tolist(), strict=True)
        for row, (pair, kept, start) in enumerate(rows):
            for side, special, segment in self._layout:
                tokens = special if side is None else self._ids[side][pair[side]][: kept[side]]
                span = row, slice(start, start + len(tokens))
                ids[span], segments[span], mask[span] = tokens, segment, 1
                start += len(tokens)
        inputs = {"input_ids": ids, "attention_mask": mask}
        if "token_type_ids" in self._tokenizer.model_input_names:
            inputs["token_type_ids"] = segments
        return {name: torch.from_numpy(values) for name, values in inputs.items()}

    def _kept(self, pairs: Pairs) -> Indices:
        """Tokens kept of each side: the longer text is cut first, and keeps the odd token.

        If the target is to be cut, that rule is left for a source that would leave it no room.
        """
        source, target = self._sizes[0][pairs[:, 0]], self._sizes[1][pairs[:, 1]]
        half = (self._room + (source > target)) // 2
        whole = (source < self._room) & (self._truncation == "target")
        source = np.where(whole, source, np.minimum(source, np.maximum(half, self._room - target)))
        return np.column_stack([source, np.minimum(target, self._room - source)])
