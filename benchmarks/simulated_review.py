"""The ranker in reviews that are answered from the known links, with weights fitted without each project's family.

    python benchmarks/simulated_review.py [ranker | ranker-wide] [--shuffled] [--no-review]

The reviewer always takes the first pair of the queue. It is ranked again after each of the first 100 answers, and from
then on whenever the answers have grown by 2%.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import parser_for, print_table
from held_out import held_out_rankers

from sweeps.protocols import assign_parts
from tracedata.benchmarks.families import family_of
from tracedata.pairs import Flags, Labels, Scores
from tracedata.project import Project
from tracerank.lexical import terms_of
from tracerank.metrics import measure
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.inference import Ranking
from tracerank.ranker.outlook import STOPPING_RECALL
from tracerank.scored import ScoredPairs

FIRST_ANSWERS = 30
RATIOS = ("decisions to 90%, against `vsm`", "decisions to stop, against those to 90%")


def f2(probabilities: Scores, truth: Labels, is_open: Flags) -> float:
    scored = ScoredPairs(truth.pairs[is_open], probabilities[is_open])
    return measure(scored, expected_rule(scored.scores, "f2").links(scored), truth[is_open])["f2"]


def before_review(ranking: Ranking, truth: Labels) -> dict[str, float]:
    def given(is_known: Flags) -> float:
        return f2(ranking.probabilities(truth[is_known]), truth, ~is_known)

    guess, is_first = ranking.probabilities(Labels.none()), np.zeros(len(truth), dtype=bool)
    is_first[np.argsort(-guess, kind="stable")[:FIRST_ANSWERS]] = True
    parts = assign_parts("missing-links", truth, 4, seed=0)
    return {
        "no links": given(is_first & False),
        "`missing-links`": np.mean([given(truth.is_link & (parts != part)) for part in range(4)]),
        f"gain from {FIRST_ANSWERS} answers": given(is_first) - f2(guess, truth, ~is_first),
    }


def review(ranking: Ranking, project: Project) -> dict[str, float]:
    truth = project.matrix()
    asked, links, held, needed, stop = np.zeros(len(truth), dtype=bool), len(truth.links), [], None, None
    wanted = math.ceil(STOPPING_RECALL * links)
    while not (needed and stop):
        known = truth[asked]
        probabilities, found = ranking.probabilities(known), len(known.links)
        if not stop:
            outlook = ranking.outlook(probabilities, ~asked, known)
            held.append(outlook.low <= links - found <= outlook.high)
            stop = outlook.may_stop and (len(known), found)
        batch = ranking.queue(probabilities, ~asked, known)[: max(1, len(known) // 50)]
        running = found + np.cumsum(truth.is_link[batch])
        if not needed and running[-1] >= wanted:
            needed = len(known) + int(np.searchsorted(running, wanted)) + 1
        asked[batch] = True

    ties = np.random.RandomState(0).permutation(len(truth))
    by_words = ties[np.argsort(-terms_of(project.texts).tf_idf().matrix().ravel()[ties], kind="stable")]
    return {
        RATIOS[0]: needed / (np.searchsorted(np.cumsum(truth.is_link[by_words]), wanted) + 1),
        "interval holds": np.mean(held),
        "stop reaches 90%": float(stop[1] >= wanted),
        RATIOS[1]: stop[0] / needed,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("experiment", nargs="?", default="ranker")
    for flag in ("--shuffled", "--no-review"):
        parser.add_argument(flag, action="store_true")
    options, rows = parser.parse_args(), {}
    for project, ranker, task in held_out_rankers(options.experiment):
        if options.shuffled:
            project = project.shuffled(seed=0)
        ranking = ranker.ranking(replace(task, texts=project.texts))
        rows[project.name] = before_review(ranking, project.matrix())
        rows[project.name] |= {} if options.no_review else review(ranking, project)

    table = pd.DataFrame(rows).T
    is_ratio = table.columns.isin(RATIOS)
    logs = table.apply(lambda column: np.log(column) if column.name in RATIOS else column)
    means = (logs.groupby(family_of).mean() if options.experiment == "ranker-wide" else logs).mean()
    last = ["mean; geometric for ratios", *np.where(is_ratio, np.exp(means), means)]
    print_table(("project", *table.columns), [*table.itertuples(), last])


if __name__ == "__main__":
    main()
