"""The tables about one data set under one protocol, as plain text cells."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean
from typing import Any, NamedTuple

from sweeps.configs.space import spelt_settings
from sweeps.report.published import published_figures
from sweeps.report.results import CONFUSION, METRIC_NAMES, Comparison, MethodResults
from sweeps.report.significance import SIGNIFICANCE, holm, interval, paired_p_value, spelt_p
from tracerank.metrics import f_score

NOTHING = "–"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers
    marked: Set[tuple[int, int]] = frozenset()  # the row and column of each winning cell


class Gain(NamedTuple):
    better: MethodResults
    worse: MethodResults
    p_value: float
    adjusted_p: float


def metric_name(metric: str, protocol: str) -> str:
    """Under `pairs`, MAP ranks only a part of each source's list. That is easier, so it goes by another name."""
    return "part MAP" if (metric, protocol) == ("map", "pairs") else METRIC_NAMES[metric]


def highest_cells(cells: list[list[str]], rows: Iterable[int], columns: Iterable[int]) -> set[tuple[int, int]]:
    """There is no winner without a rival."""
    values = {(row, at): float(cells[row][at]) for row, at in product(rows, columns) if cells[row][at] != NOTHING}
    return {place for place, value in values.items() if len(values) > 1 and value == max(values.values())}


def comparison_tables(comparison: Comparison, manifest: dict[str, Any]) -> list[Table]:
    is_benchmark = comparison.dataset in manifest["benchmarks"]
    tables = [
        means_table(comparison, manifest["objective"], manifest["folds"]),
        _intervals(comparison, manifest["folds"]),
        *([_published(comparison, oracle=False)] if is_benchmark else ()),
        gains_table(comparison, manifest["objective"], manifest["folds"]),
        _seeds(comparison, manifest["objective"]),
        _confusion(comparison),
        _settings(comparison),
        _oracle(comparison),
        *([_published(comparison, oracle=True)] if is_benchmark else ()),
    ]
    return [table for table in tables if table.rows]


def means_table(comparison: Comparison, objective: str, folds: int) -> Table:
    def progress(results: MethodResults) -> str:
        missing = Counter(fold["status"] for fold in results.folds if fold["status"] != "done")
        return ", ".join(
            [f"{len(results.done)}/{len(results.folds)}", *(f"{n} {state}" for state, n in missing.items())]
        )

    header = ["method", "model", "folds", *(metric_name(metric, comparison.protocol) for metric in METRIC_NAMES)]
    rows = [
        [results.method, results.model, progress(results)]
        + [f"{results.mean(metric):.3f}" if results.is_whole else NOTHING for metric in METRIC_NAMES]
        for results in comparison.methods
    ]
    name = metric_name(objective, comparison.protocol)
    caption = f"Means over outer folds and seeds, {_place(comparison)}."
    if comparison.has_folds:
        header.append(f"95% interval of {name}")
        for row, results in zip(rows, comparison.methods, strict=True):
            row.append(_spelt_interval(results, objective, folds) if results.is_whole else NOTHING)
    if comparison.protocol == "pairs":
        caption += " Part MAP ranks only the scored part of each source's list, and is higher than MAP."
    if len(comparison.whole) < len(comparison.methods):
        caption += " A method with a missing fold gets no mean."
    marked = highest_cells(rows, range(len(rows)), [header.index(name)])
    return Table("Results", caption, header, rows, text_columns=3, marked=marked)


def paired_gains(comparison: Comparison, metric: str, folds: int) -> list[Gain]:
    """Of every two methods, from the best down. Without folds there is no test, and p is 1."""
    pairs = list(combinations(sorted(comparison.whole, key=lambda results: -results.mean(metric)), 2))
    differences = ([a - b for a, b in zip(x.values(metric), y.values(metric), strict=True)] for x, y in pairs)
    p_values = [paired_p_value(values, folds) if comparison.has_folds else 1.0 for values in differences]
    return [Gain(*pair, *both) for pair, *both in zip(pairs, p_values, holm(p_values), strict=True)]


def gains_table(comparison: Comparison, metric: str, folds: int, only_of_best: bool = False) -> Table:
    header = ["method", "against", f"gain in {metric_name(metric, comparison.protocol)}", "relative"]
    gains, rows = paired_gains(comparison, metric, folds), []
    for better, worse, p_value, adjusted in gains[: len(comparison.whole) - 1] if only_of_best else gains:
        gain = better.mean(metric) - worse.mean(metric)
        relative = f"{gain / worse.mean(metric):+.1%}" if worse.mean(metric) else NOTHING
        tested = [spelt_p(p_value), spelt_p(adjusted), "yes" if adjusted < SIGNIFICANCE else "no"]
        rows.append([better.method, worse.method, f"{gain:+.3f}", relative, *tested * comparison.has_folds])
    caption = f"Differences of the means, {_place(comparison)}."
    if not comparison.has_folds:
        return Table("Gains", caption, header, rows, text_columns=2)
    caption += " Corrected resampled t-test on paired folds, Holm-adjusted over all pairs of methods, at the 5% level."
    return Table("Gains", caption, [*header, "p", "Holm p", "beyond noise"], rows, text_columns=2)


def environment_table(folds: list[dict[str, Any]]) -> Table:
    environments = Counter(tuple(fold["environment"].items()) for fold in folds if "environment" in fold)
    rows = [
        [hardware, ", ".join(f"{name} {version}" for name, version in versions), str(count)]
        for ((_, hardware), *versions), count in environments.items()
    ]
    return Table("Versions and hardware", "Where the folds ran.", ["hardware", "versions", "folds"], rows, 2)


def _place(comparison: Comparison) -> str:
    return f"on {comparison.dataset} under the {comparison.protocol} protocol"


def _published(comparison: Comparison, oracle: bool) -> Table:
    metrics = ("precision", "recall", "f1", "f2")
    rows = [
        [
            figure.method,
            figure.model,
            figure.source,
            *(f"{values[m]:.3f}" if m in values else NOTHING for m in metrics),
        ]
        for figure in published_figures()
        if (figure.protocol, figure.oracle) == (comparison.protocol, oracle)
        and (values := figure.on(comparison.dataset))
    ]
    header = ["method", "model", "source", *(METRIC_NAMES[metric] for metric in metrics)]
    if oracle:
        return Table("Oracle, published", "Other people's figures, tuned on the scored labels.", header, rows, 3)
    return Table("Published", "Other people's figures on these pairs.", header, rows, 3)


def _oracle(comparison: Comparison) -> Table:
    rows = [
        [results.method, *(f"{fmean(fold['oracle'][metric] for fold in results.done):.3f}" for metric in ("f1", "f2"))]
        for results in comparison.whole
    ]
    caption = "At the threshold that suits each fold's own test labels best. No user can reach these figures."
    return Table("Oracle", caption, ["method", "oracle F1", "oracle F2"], rows)


def _intervals(comparison: Comparison, folds: int) -> Table:
    rows = [
        [results.method, *(_spelt_interval(results, metric, folds) for metric in METRIC_NAMES)]
        for results in comparison.whole
        if comparison.has_folds
    ]
    header = ["method", *(metric_name(metric, comparison.protocol) for metric in METRIC_NAMES)]
    return Table("Intervals", "95% intervals of the means, corrected for overlapping folds.", header, rows)


def _spelt_interval(results: MethodResults, metric: str, folds: int) -> str:
    return "{:.3f}–{:.3f}".format(*interval(results.values(metric), folds))


def _seeds(comparison: Comparison, metric: str) -> Table:
    rows = [
        [results.method, str(seed), *(f"{pick(results.values(metric, seed)):.3f}" for pick in (fmean, min, max))]
        for results in comparison.whole
        for seed in results.seed_means(metric)
    ]
    header = ["method", "seed", "mean", "lowest fold", "highest fold"]
    caption = f"{metric_name(metric, comparison.protocol)} of each seed, and its range over folds."
    return Table("Seeds", caption, header, rows)


def _confusion(comparison: Comparison) -> Table:
    rows = []
    for results in comparison.whole:
        found, wrong, missed, _ = counts = [results.mean(count) for count in CONFUSION]
        pooled = (f_score(found, found + wrong, found + missed, beta) for beta in (1, 2))
        rows.append([results.method, *(f"{count:.1f}" for count in counts), *(f"{value:.3f}" for value in pooled)])
    header = ["method", *(count.replace("_", " ") for count in CONFUSION), "pooled F1", "pooled F2"]
    return Table("Confusion counts", "Pairs in one outer fold, on average, and the F-scores of those.", header, rows)


def _settings(comparison: Comparison) -> Table:
    rows = []
    for results in comparison.methods:
        chosen = Counter(spelt_settings(fold["settings"]) for fold in results.done)
        rows += [[results.method, settings, str(count)] for settings, count in chosen.most_common()]
    outcomes = Counter(
        trial["outcome"] for results in comparison.methods for fold in results.done for trial in fold.get("trials", ())
    )
    trials = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    caption = "Chosen on inner folds only." + f" Trials: {trials}." * bool(trials)
    return Table("Settings chosen", caption, ["method", "settings", "folds"], rows, text_columns=2)
