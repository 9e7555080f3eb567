"""The probability that each pair is a link."""

import numpy as np
import torch
from accelerate.utils import gather_object

from tracedata.errors import UserError
from tracedata.pairs import Pairs, Scores, Texts
from tracedata.progress import progress_bar
from tracerank.model_files import ModelFiles
from tracerank.scored import ScoredPairs
from train.classifier import PairClassifier
from train.encoders import load_tokenizer, load_trained, longest_input
from train.hardware import Hardware, find_hardware
from train.options import CPU_TOKENS_PER_PASS, Execution
from train.pair_tokens import PairTokens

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


def score_with_checkpoint(files: ModelFiles, texts: Texts, pairs: Pairs) -> ScoredPairs:
    hardware = find_hardware(Execution())
    model, tokenizer = load_trained(files), load_tokenizer(files)
    tokens = PairTokens(tokenizer, texts, min(tokenizer.model_max_length, longest_input(model)))
    scores = score_pairs(PairClassifier(model).to(hardware.device), tokens, pairs, hardware, show_progress=True)
    if not np.isfinite(scores).all():
        raise UserError(f"{files.name} gives scores that are not numbers. Train it again at a lower rate.")
    return ScoredPairs(pairs, scores)
