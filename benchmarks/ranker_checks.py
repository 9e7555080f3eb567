"""Calibration, planted wrong links and pruning, with weights fitted without each project's family.

python benchmarks/ranker_checks.py [calibration] [planted] [pruning]
"""

import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
from harness import made_up_requirements, print_table
from held_out import held_out_rankers

from tracedata.pairs import Labels, Texts, among, as_pairs
from tracerank.ranker.evidence import evidence_of
from tracerank.ranker.method import RankerSettings

BANDS = (0, 0.01, 0.05, 0.2, 0.4, 0.6, 1)
PADDED_TO = 10_000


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


def pruning() -> None:
    """The true links that are predicted, once made-up targets are added."""
    rows, padding = [], made_up_requirements(PADDED_TO + 2000)
    for project, ranker, task in held_out_rankers():
        sources, targets = task.texts.sources, task.texts.targets
        extra = [text for text in padding if text not in targets][: PADDED_TO - len(targets)]
        padded, found = replace(task, texts=Texts(sources, (*targets, *extra))), []
        for settings in (RankerSettings(all_pairs_up_to=10**8), RankerSettings()):
            fitted = replace(ranker, settings=settings).fit(padded)
            found.append(fitted.rule.links(fitted.score(project.known.links)))
        evidence_of.cache_clear()
        is_candidate = among(project.known.links, fitted.candidates)
        lost = (found[0] & ~is_candidate).sum(), (found[0] & ~found[1]).sum(), (found[1] & ~found[0]).sum()
        rows.append([project.name, f"{len(fitted.candidates) / len(sources) / PADDED_TO:.0%}", found[0].sum(), *lost])
    rows.append(["in all", "", *np.sum([row[2:] for row in rows], axis=0)])
    print_table(("project", "pairs kept", "found unpruned", "not candidates", "lost", "gained"), rows)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (calibration, planted, pruning)}
    for name in sys.argv[1:] or checks:
        checks[name]()
