"""The ranker on the requirement-to-code sets, with weights for code that were fitted without the scored family.

    python benchmarks/code_quality.py FOLDER [--review]
    python benchmarks/code_quality.py FOLDER --write-weights

FOLDER holds the sets, as code_sets.py describes. The second pass is the shipped one, which has seen no code.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
from code_sets import CodeSet, code_sets
from harness import parser_for, print_table

from sweeps.protocols import Dataset, make_fold
from sweeps.registry import build_method
from tracedata.pairs import Indices, as_pairs
from tracedata.project import Project
from tracefit.ranking import default_ranker, refit
from tracerank.lexical import terms_of
from tracerank.method import Method, Setup, Task
from tracerank.metrics import measure, measure_matrix
from tracerank.ranker.code.weights import SHIPPED_FOR_CODE
from tracerank.ranker.method import Ranker
from tracerank.scored import ScoredPairs
from tracerank.validation import fit_rule

_FOLDS, _MANY_PAIRS = 4, 400_000  # of a larger set, only the first fold is run
_USE_CASES, _NOT_MARKED = ("etour", "itrust", "smos"), ("etour", "itrust", "smos", "libest", "c-util")


def without_links(method: Method, one: CodeSet) -> dict[str, float]:
    """As `suggest` would have it, with the levels side by side."""
    pairs, scores, predicted, links, width = [], [], [], [], 0
    for level in one.levels:
        fitted = method.fit(Task(level.texts))
        scored = fitted.score(level.texts.all_pairs() if fitted.candidates is None else fitted.candidates)
        pairs.append(scored.pairs + np.array([0, width]))
        links.append(level.known.links + np.array([0, width]))
        scores.append(scored.scores)
        predicted.append(fitted.rule.links(scored))
        width += len(level.targets)
    links.append(as_pairs([(source, width + at) for at, (source, _) in enumerate(one.unmatched)]))
    widths = np.full(len(one.levels[0].sources), width + len(one.unmatched))
    scored = ScoredPairs(np.concatenate(pairs), np.concatenate(scores))
    return measure_matrix(scored, np.concatenate(predicted), np.concatenate(links), widths)


def missing_links(method: Method, project: Project) -> float:
    """F2 under that protocol. A method with no cut of its own gets one from the inner folds."""
    dataset, found = Dataset(project.name, project), []
    for index in range(_FOLDS if len(dataset.labels) < _MANY_PAIRS else 1):
        fold = make_fold("missing-links", dataset, [], _FOLDS, index, 0)
        fitted = method.fit(fold.outer.task)
        rule = fit_rule(method, fold.inner, method.rule_search) if method.rule_search else fitted.rule
        scored = fitted.score(fold.outer.truth.pairs)
        found.append(measure(scored, rule.links(scored), fold.outer.truth)["f2"])
    return mean(found)


def decisions(ranker: Ranker, project: Project) -> list[int]:
    """For 90% of the links: with the ranker, which ranks again as the answers grow by a tenth, and `vsm`."""
    truth, ranking = project.matrix(), ranker.ranking(Task(project.texts))
    wanted, ties = math.ceil(0.9 * len(truth.links)), np.random.RandomState(0).permutation(len(truth))

    def needed(order: Indices) -> int:
        return int(np.searchsorted(np.cumsum(truth.is_link[order]), wanted)) + 1

    rows, asked = ranking.candidates.pairs @ [len(project.targets), 1], list[int]()
    is_open = np.ones(len(rows), dtype=bool)
    while is_open.any() and truth.is_link[asked].sum() < wanted:
        known = truth[np.array(asked, dtype=int)]
        batch = ranking.queue(ranking.probabilities(known), is_open, known)[: max(1, len(asked) // 10)]
        is_open[batch] = False
        asked += rows[batch].tolist()
    by_vsm = ties[np.argsort(-terms_of(project.texts).tf_idf().matrix().ravel()[ties], kind="stable")]
    return [needed(np.r_[asked, ties[~np.isin(ties, asked)]]), needed(by_vsm)]


def report(sets: Sequence[CodeSet], held_out: Callable[[str], Ranker], with_review: bool) -> None:
    rows = {}
    for one in sets:
        ranker, largest = held_out(one.family), max(one.levels, key=lambda level: len(level.known))
        ours, for_f1, vsm = (
            without_links(method, one) for method in (ranker, replace(ranker, goal="f1"), build_method(Setup("vsm")))
        )
        missing = [missing_links(method, largest) for method in (ranker, build_method(Setup("vsm-feedback")))]
        needed = decisions(ranker, largest) if with_review else []
        rows[one.name, one.family] = [ours["f2"], for_f1["f1"], ours["map"], vsm["map"], *missing, *needed]
        print(one.name, *(f"{figure:.3g}" for figure in rows[one.name, one.family]), file=sys.stderr)
    groups = {
        "the six marked sets other than c-util": [row for key, row in rows.items() if key[1] not in _NOT_MARKED],
        "etour, itrust and smos": [row for key, row in rows.items() if key[1] in _USE_CASES],
        "all": list(rows.values()),
    }
    means = [
        [
            name,
            *(
                mean(column) if at < 6 else round(geometric_mean(column))
                for at, column in enumerate(zip(*group, strict=True))
            ),
        ]
        for name, group in groups.items()
        if group
    ]
    header = [f"by {sets[0].unit}", "F2", "F1", "MAP", "MAP, `vsm`", "missing links: F2", "`vsm-feedback`"]
    header += ["decisions", "`vsm`"] * with_review
    print_table(header, [*([name, *row] for (name, _), row in rows.items()), *means])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--review", action="store_true", help="also simulate a review of each set")
    parser.add_argument("--write-weights", action="store_true", help="fit the shipped weights on all the sets")
    options = parser.parse_args()
    sets = list(code_sets(options.folder))
    if options.write_weights:
        named = [replace(level, name=f"{one.name} by {one.unit}") for one in sets for level in one.levels[:1]]
        return refit(named, None, SHIPPED_FOR_CODE)

    @cache
    def held_out(family: str) -> Ranker:
        others = [(one.levels[0].texts, one.levels[0].known.links) for one in sets if one.family != family]
        return replace(shipped := default_ranker(), code_weights=shipped.fitted_for_code(others))

    for unit in ("file", "function"):
        report([one for one in sets if one.unit == unit], held_out, options.review)
    return None


if __name__ == "__main__":
    main()
