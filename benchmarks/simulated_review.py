"""The decisions that a reviewer needs to find 90% of the links, answering from the known ones.

    python benchmarks/simulated_review.py

The reviewer always takes the best open pair of the whole matrix. A list that learns is ranked again after
each of the first 100 answers, and from then on whenever the answers have grown by 2%.
"""

import math
from collections.abc import Callable
from statistics import geometric_mean

import numpy as np
from harness import print_table
from held_out import held_out_rankers

from tracedata.pairs import Labels, Scores
from tracerank.lexical import terms_of


def decisions_needed(truth: Labels, score: Callable[[Labels], Scores], learns: bool) -> int:
    asked, wanted = np.zeros(len(truth), dtype=bool), math.ceil(0.9 * truth.is_link.sum())
    ties = np.random.RandomState(0).permutation(len(truth))
    while True:
        order = ties[np.argsort(-score(truth[asked])[ties], kind="stable")]
        count = int(asked.sum())
        batch = order[~asked[order]][: max(1, count // 50) if learns else None]
        found = truth.is_link[asked].sum() + np.cumsum(truth.is_link[batch])
        if found[-1] >= wanted:
            return count + int(np.searchsorted(found, wanted)) + 1
        asked[batch] = True


def main() -> None:
    rows = []
    for project, ranker, task in held_out_rankers():
        truth, terms = project.matrix(), terms_of(project.texts)
        scorers = (
            ranker.ranking(task).probabilities,
            lambda labels, terms=terms: terms.with_feedback(labels).matrix().ravel(),
        )
        needed = [decisions_needed(truth, score, learns) for score in scorers for learns in (True, False)]
        rows.append([project.name, len(truth.links), *needed, f"{needed[1] / len(truth):.1%}"])
    shares = [f"{geometric_mean(row[at] / row[5] for row in rows):.2f}" for at in range(2, 6)]
    header = ("project", "links", "ranker, re-ranking", "ranker", "`vsm`, Rocchio", "`vsm`", "ranker: share of pairs")
    print_table(header, [*rows, ["against `vsm`, geometric mean", "", *shares, ""]])


if __name__ == "__main__":
    main()
