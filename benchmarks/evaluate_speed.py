"""`tracefit evaluate` on every pair of a large project, beside a script of pandas and scikit-learn.

python benchmarks/evaluate_speed.py [--shape SOURCES TARGETS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from every_command import write_project
from harness import TRACEFIT, parser_for, timed

from tracedata.workspace.lookup import load_project
from tracerank.scored import ScoredPairs
from tracerank.scored_file import write_scored_pairs

SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import average_precision_score as ap, fbeta_score
links, scored = (pd.read_csv(path) for path in sys.argv[1:])
rows = scored.merge(links.assign(link=1), how="left").fillna(0)
by_source = [ap(own.link, own.score) for _, own in rows.groupby("source_id") if own.link.any()]
print(fbeta_score(rows.link, rows.predicted, beta=2), ap(rows.link, rows.score), sum(by_source) / len(by_source))
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--shape", nargs=2, type=int, default=[1000, 5000])
    with tempfile.TemporaryDirectory() as name:
        write_project(folder := Path(name), *parser.parse_args().shape)
        pairs = (project := load_project(name)).texts.all_pairs()
        scores = np.random.RandomState(0).rand(len(pairs))
        write_scored_pairs(path := folder / "all.csv", project, ScoredPairs(pairs, scores), scores > 0.999)
        script = timed([sys.executable, "-c", SCRIPT, folder / "links.csv", path])
        ours = timed([*TRACEFIT, "evaluate", folder, path])
    print(
        "evaluate, {:,} pairs: script {:.1f} s, {:.1f} GB; tracefit {:.1f} s, {:.1f} GB".format(
            len(pairs), *script, *ours
        )
    )
    print(f"{script[0] / ours[0]:.1f}×")


if __name__ == "__main__":
    main()
