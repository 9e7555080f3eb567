"""The report's tables, as plain text cells."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from sweeps.report.published import published_figures
from sweeps.report.results import Comparison, MethodResults
from sweeps.report.significance import half_interval, holm, paired_p_value
from tracerank.metrics import f_score

METRIC_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "f2": "F2",
    "map": "MAP",
    "average_precision": "AP",
}
_CONFUSION = ("true_positives", "false_positives", "false_negatives", "true_negatives")
_SIGNIFICANCE = 0.05
_NOTHING = "–"


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest hold numbers


def comparison_tables(comparison: Comparison, manifest: dict[str, Any]) -> list[Table]:
    is_benchmark = comparison.dataset in manifest["benchmarks"]
    tables = [
        means_table(comparison, manifest["folds"]),
        *([_published(comparison, oracle=False)] if is_benchmark else ()),
        _differences(comparison, manifest["objective"], manifest["folds"]),
        _seeds(comparison, manifest["objective"]),
        _confusion(comparison),
        _settings(comparison),
        _oracle(comparison),
        *([_published(comparison, oracle=True)] if is_benchmark else ()),
    ]
    return [table for table in tables if table.rows]


def means_table(comparison: Comparison, folds: int) -> Table:
    def cell(results: MethodResults, metric: str) -> str:
        if not results.is_whole:
            return _NOTHING
        interval = f" ± {half_interval(results.values(metric), folds):.3f}" if comparison.has_folds else ""
        return f"{results.mean(metric):.3f}{interval}"

    def progress(results: MethodResults) -> str:
        missing = Counter(fold["status"] for fold in results.folds if fold["status"] != "done")
        return ", ".join(
            [f"{len(results.done)}/{len(results.folds)}", *(f"{n} {state}" for state, n in missing.items())]
        )

    rows = [
        [results.method, results.model, progress(results), *(cell(results, metric) for metric in METRIC_NAMES)]
        for results in comparison.methods
    ]
    caption = "Means over outer folds and seeds"
    caption += ", with 95% intervals corrected for overlapping folds." if comparison.has_folds else "."
    if len(comparison.whole) < len(comparison.methods):
        caption += " A method with a missing fold gets no mean."
    return Table("Results", caption, ["method", "model", "folds", *METRIC_NAMES.values()], rows, text_columns=3)


def overall_table(comparisons: list[Comparison], families: Mapping[str, str]) -> Table:
    """A data set that `families` does not name is a family of its own."""
    by_method: dict[tuple[str, str], dict[str, list[MethodResults]]] = {}
    for comparison in comparisons:
        family = families.get(comparison.dataset, comparison.dataset)
        for results in comparison.methods:
            by_method.setdefault((comparison.protocol, results.method), {}).setdefault(family, []).append(results)

    def cell(groups: Collection[list[MethodResults]], metric: str) -> str:
        if not all(results.is_whole for group in groups for results in group):
            return _NOTHING
        return f"{fmean(fmean(results.mean(metric) for results in group) for group in groups):.3f}"

    rows = [
        [*key, str(count), str(len(by_family)), *(cell(by_family.values(), metric) for metric in METRIC_NAMES)]
        for key, by_family in by_method.items()
        if (count := sum(map(len, by_family.values()))) > 1
    ]
    header = ["protocol", "method", "data sets", "families", *METRIC_NAMES.values()]
    return Table("All data sets", "Means over families, each of which weighs the same.", header, rows, text_columns=2)


def environment_table(folds: list[dict[str, Any]]) -> Table:
    environments = Counter(tuple(fold["environment"].items()) for fold in folds if fold["status"] == "done")
    rows = [
        [hardware, ", ".join(f"{name} {version}" for name, version in versions), str(count)]
        for ((_, hardware), *versions), count in environments.items()
    ]
    return Table("Versions and hardware", "Where the folds ran.", ["hardware", "versions", "folds"], rows, 2)


def _published(comparison: Comparison, oracle: bool) -> Table:
    metrics = ("precision", "recall", "f1", "f2")
    rows = [
        [
            figure.method,
            figure.model,
            figure.source,
            *(f"{values[m]:.3f}" if m in values else _NOTHING for m in metrics),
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


def _differences(comparison: Comparison, metric: str, folds: int) -> Table:
    pairs = list(combinations(sorted(comparison.whole, key=lambda results: -results.mean(metric)), 2))
    rows = []
    for better, worse in pairs:
        gain = better.mean(metric) - worse.mean(metric)
        relative = f"{gain / worse.mean(metric):+.1%}" if worse.mean(metric) else _NOTHING
        rows.append([better.method, worse.method, f"{gain:+.3f}", relative])
    header, caption = ["method", "against", METRIC_NAMES[metric], "relative"], "Differences of the means."
    if comparison.has_folds:
        differences = ([a - b for a, b in zip(x.values(metric), y.values(metric), strict=True)] for x, y in pairs)
        p_values = [paired_p_value(values, folds) for values in differences]
        for row, p_value, adjusted in zip(rows, p_values, holm(p_values), strict=True):
            row += [f"{p_value:.3f}", f"{adjusted:.3f}", "yes" if adjusted < _SIGNIFICANCE else "no"]
        header += ["p", "Holm p", "beyond noise"]
        caption = "Corrected resampled t-test on paired folds, Holm-adjusted over this table, at the 5% level."
    return Table("Gains", caption, header, rows, text_columns=2)


def _seeds(comparison: Comparison, metric: str) -> Table:
    rows = [
        [results.method, str(seed), *(f"{pick(results.values(metric, seed)):.3f}" for pick in (fmean, min, max))]
        for results in comparison.whole
        for seed in results.seed_means(metric)
    ]
    header = ["method", "seed", "mean", "lowest fold", "highest fold"]
    return Table("Seeds", f"{METRIC_NAMES[metric]} of each seed, and its range over folds.", header, rows)


def _confusion(comparison: Comparison) -> Table:
    rows = []
    for results in comparison.whole:
        found, wrong, missed, _ = counts = [results.mean(count) for count in _CONFUSION]
        pooled = (f_score(found, found + wrong, found + missed, beta) for beta in (1, 2))
        rows.append([results.method, *(f"{count:.1f}" for count in counts), *(f"{value:.3f}" for value in pooled)])
    header = ["method", *(count.replace("_", " ") for count in _CONFUSION), "pooled F1", "pooled F2"]
    return Table("Confusion counts", "Pairs in one outer fold, on average, and the F-scores of those.", header, rows)


def _settings(comparison: Comparison) -> Table:
    def spell(settings: dict[str, Any]) -> str:
        return ", ".join(
            f"{name} {f'{value:g}' if isinstance(value, float) else value}" for name, value in settings.items()
        )

    rows = []
    for results in comparison.methods:
        chosen = Counter("; then ".join(map(spell, fold["settings"])) or "defaults" for fold in results.done)
        rows += [[results.method, settings, str(count)] for settings, count in chosen.most_common()]
    outcomes = Counter(
        trial["outcome"] for results in comparison.methods for fold in results.done for trial in fold["trials"]
    )
    trials = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()) or "none"
    return Table(
        "Settings chosen", f"Chosen on inner folds only. Trials: {trials}.", ["method", "settings", "folds"], rows, 2
    )
