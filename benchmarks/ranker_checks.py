"""Calibration and planted wrong links, with weights fitted without each project's family.

python benchmarks/ranker_checks.py [calibration] [planted]
"""

import sys
from itertools import pairwise

import numpy as np
from harness import print_table
from held_out import held_out_rankers

from tracedata.pairs import Labels, among, as_pairs

BANDS = (0, 0.01, 0.05, 0.2, 0.4, 0.6, 1)


def calibration() -> None:
    """With no link known. In each band, every project weighs the same."""
    projects = [
        (project.name, ranker.ranking(task).probabilities(task.labels), project.matrix().is_link)
        for project, ranker, task in held_out_rankers()
    ]
    rows = []
    for low, high in pairwise(BANDS):
        inside = [
            (chances[at], is_link[at])
            for _, chances, is_link in projects
            if (at := (low <= chances) & (chances < high)).any()
        ]
        said, true = (np.array([part[side].mean() for part in inside]) for side in (0, 1))
        rows.append([f"{low}–{high}", float(said.mean()), float(true.mean()), f"{true.min():.3f}–{true.max():.3f}"])
    print_table(("probability", "its mean", "share that are links", "range over projects"), rows)
    print(
        "Expected over true links:", ", ".join(f"{name} {one.sum() / true.sum():.2f}" for name, one, true in projects)
    )


def planted() -> None:
    """5% more links, drawn at random from the non-links, five times."""
    rows = []
    for project, ranker, task in held_out_rankers():
        ranking, truth, counts = ranker.ranking(task), project.matrix(), np.zeros(3)
        for seed in range(5):
            wrong = np.random.RandomState(seed).permutation(truth.pairs[~truth.is_link])[
                : round(0.05 * len(truth.links))
            ]
            links = np.concatenate([truth.links, wrong])
            doubted = as_pairs(ranking.doubted(Labels(links, np.ones(len(links), dtype=bool))))
            counts += (among(wrong, doubted).sum(), len(wrong), len(doubted))
        caught, planted_count, listed = counts
        rows.append([project.name, caught / planted_count, (listed - caught) / 5 / len(truth.links), caught / listed])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(("project", "wrong links listed", "true links listed", "share of the list that is wrong"), rows)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (calibration, planted)}
    for name in sys.argv[1:] or checks:
        checks[name]()
