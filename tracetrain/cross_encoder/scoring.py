"""The probability that each pair is a link."""

import numpy as np
import torch
from accelerate.utils import gather_object

from tracedata.pairs import Pairs, Scores
from tracedata.support.progress import progress_bar
from tracetrain.cross_encoder.classifier import PairClassifier
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.hardware import Hardware
from tracetrain.options import CPU_TOKENS_PER_PASS

_GPU_TOKENS_PER_PASS = 16_384


@torch.no_grad()
def score_pairs(
    classifier: PairClassifier, tokens: PairTokens, pairs: Pairs, hardware: Hardware, show_progress: bool = False
) -> Scores:
    """Score in full precision, shared between the processes. The random state is left alone."""
    classifier.eval()
    lengths = tokens.lengths(pairs)
    by_length = np.argsort(lengths, kind="stable")
    mine = by_length[hardware.rank :: hardware.processes]
    passes = np.cumsum(lengths[mine]) // (CPU_TOKENS_PER_PASS if hardware.on_cpu else _GPU_TOKENS_PER_PASS)
    scores = np.zeros(len(pairs))
    with progress_bar("scoring", len(mine), "pair", show_progress and hardware.is_main, leave=False) as bar:
        for rows in filter(len, np.split(mine, np.flatnonzero(np.diff(passes)) + 1)):
            inputs = {name: values.to(hardware.device) for name, values in tokens.inputs(pairs[rows]).items()}
            # In single precision, confident pairs would all tie at 1.
            scores[rows] = classifier.logits(inputs).cpu().double().softmax(dim=1)[:, 1].numpy()
            bar.update(len(rows))
    return np.asarray(np.sum(gather_object([scores]), axis=0)) if hardware.processes > 1 else scores
