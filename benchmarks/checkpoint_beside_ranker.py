"""Whether a checkpoint fine-tuned on a project's links adds to the ranker, from a finished sweep's stored scores.

    python benchmarks/checkpoint_beside_ranker.py CONFIG DIR METHOD...

The ranker gets the same folds and labels as the checkpoint did.
"""

import sys
from pathlib import Path

import numpy as np
from harness import print_table
from held_out import held_out_rankers

from sweeps.configs.config import load_config
from sweeps.plan import Sweep
from sweeps.store.folder import SweepFolder
from tracerank.metrics import measure
from tracerank.ranker.expected_rule import expected_rule
from tracerank.rerank.blend import blended
from tracerank.scored import ScoredPairs
from tracerank.scored_file import read_scored_pairs

WEIGHTS = (0, 0.25, 0.5, 1)


def main(config: str, folder: str, *methods: str) -> None:
    sweep, results = Sweep(load_config(config, methods=list(methods))), {}
    names = [dataset.name for dataset in sweep.datasets]
    rankings = {
        project.name: ranker.ranking(task) for project, ranker, task in held_out_rankers() if project.name in names
    }
    for unit in sweep.units:
        split, ranking = unit.make_fold().outer, rankings[unit.dataset.name]
        theirs, _ = read_scored_pairs(SweepFolder(Path(folder)).scores_path(unit.name), unit.dataset.project, [])
        ours = ranking.scored(ranking.probabilities(split.task.labels), theirs.pairs).scores
        for weight in WEIGHTS:
            both = ScoredPairs(theirs.pairs, blended(ours, theirs.scores, weight))
            metrics = measure(both, expected_rule(both.scores, "f2").links(both), split.truth)
            results.setdefault((unit.method.name, weight), []).append((metrics["f2"], metrics["average_precision"]))
    rows = [[method, str(weight), *np.mean(values, axis=0)] for (method, weight), values in results.items()]
    print_table(("checkpoint", "weight", "F2", "average precision"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
