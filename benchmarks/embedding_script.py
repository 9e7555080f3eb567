"""What a careful user would write: python embedding_script.py MODEL.onnx tokenizer.json SOURCES.csv TARGETS.csv OUT.csv

An 8-bit encoder, batches sorted by length, and each source's ten best cosines.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

BATCH, SOURCES_AT_ONCE = 16, 1024

model, vocabulary, *tables, output = sys.argv[1:]
sources, targets = (list(csv.DictReader(Path(name).read_text().splitlines(keepends=True))) for name in tables)
tokenizer, options = Tokenizer.from_file(vocabulary), onnxruntime.SessionOptions()
tokenizer.no_padding()
tokenizer.enable_truncation(256)
options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
tokens = [one.ids for one in tokenizer.encode_batch([row["text"] for row in sources + targets])]
order, vectors = np.argsort([len(ids) for ids in tokens]), np.empty((len(tokens), 384), np.float32)
for batch in np.split(order, range(BATCH, len(order), BATCH)):
    ids = np.array([tokens[at] + [0] * (len(tokens[batch[-1]]) - len(tokens[at])) for at in batch])
    states = session.run(None, {"input_ids": ids, "attention_mask": ids.clip(max=1), "token_type_ids": ids * 0})[0]
    vectors[batch] = ((ids[:, None] > 0).astype(np.float32) @ states)[:, 0]
ours, theirs = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [len(sources)])
with Path(output).open("w") as file:
    for start in range(0, len(sources), SOURCES_AT_ONCE):
        for source, row in zip(sources[start:], ours[start : start + SOURCES_AT_ONCE] @ theirs.T, strict=False):
            best = np.argpartition(-row, min(10, len(row) - 1))[:10]
            csv.writer(file).writerows(
                (source["id"], targets[at]["id"], row[at]) for at in best[np.argsort(-row[best])]
            )
