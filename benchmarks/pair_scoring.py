"""Scoring pairs with a classifier, beside Sentence Transformers' CrossEncoder.predict.

    python benchmarks/pair_scoring.py [--model ID] [--pairs N]

Both score the same sample of cchit with the same weights, once the model is loaded. Tokenising is timed.
"""

import tempfile
import time

import numpy as np
from harness import parser_for
from sentence_transformers import CrossEncoder

from tracedata.workspace.lookup import load_project
from tracerank.encoders.model_files import find_model
from tracerank.method import Setup, Task
from tracetrain.cross_encoder.loading import load_for_training, load_tokenizer
from tracetrain.runs.checkpoint_method import checkpoint


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--pairs", type=int, default=2000)
    options = parser.parse_args()
    texts, base = load_project("cchit").texts, find_model(options.model)
    pairs = np.random.RandomState(0).permutation(texts.all_pairs())[: options.pairs]
    with tempfile.TemporaryDirectory() as folder:
        load_for_training(base, 0).save_pretrained(folder)
        load_tokenizer(base).save_pretrained(folder)
        stock = CrossEncoder(folder, local_files_only=True)
        ours = checkpoint(Setup("checkpoint", folder)).fit(Task(texts))
        started = time.perf_counter()
        expected = stock.predict([(texts.sources[i], texts.targets[j]) for i, j in pairs], apply_softmax=True)[:, 1]
        between = time.perf_counter()
        found = ours.score(pairs).scores
        seconds = between - started, time.perf_counter() - between
    print(f"{options.model}, {len(pairs)} pairs: CrossEncoder {seconds[0]:.1f} s, tracefit {seconds[1]:.1f} s")
    print(f"{seconds[0] / seconds[1]:.2f}×; the scores differ by at most {np.abs(found - expected).max():.0e}")


if __name__ == "__main__":
    main()
