"""The usual way, for comparison: python embedding_script.py SOURCES.csv TARGETS.csv OUTPUT.csv"""

import csv
import sys
from pathlib import Path

from sentence_transformers import SentenceTransformer, util

sources, targets = (list(csv.DictReader(Path(name).read_text().splitlines(keepends=True))) for name in sys.argv[1:3])
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", local_files_only=True)
vectors = (model.encode([row["text"] for row in side], convert_to_tensor=True) for side in (sources, targets))
with Path(sys.argv[3]).open("w") as file:
    for source, hits in zip(sources, util.semantic_search(*vectors, top_k=10), strict=True):
        csv.writer(file).writerows((source["id"], targets[hit["corpus_id"]]["id"], hit["score"]) for hit in hits)
