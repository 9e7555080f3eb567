"""The report's charts."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweeps.report.results import Comparison, MethodResults
from sweeps.report.significance import RankTest
from sweeps.report.tables import metric_name
from tracerank.metrics import RECALLS

_STYLE = {"text.parse_math": False, "svg.hashsalt": "tracefit", "font.size": 9, "pdf.fonttype": 42}
_PLOT_INCHES, _LABELS_INCHES, _TITLE_INCHES, _LEGEND_ROW_INCHES = 2.2, 0.6, 0.3, 0.2
_COLOURS, _DASHES = 10, ("-", "--", ":")  # when the colours repeat, the lines differ
_LEGEND_LETTERS = 50  # that fit under one panel


@dataclass(frozen=True)
class Chart:
    figure: Figure
    caption: str
    is_laid_out: bool = False  # else it is cropped to what it shows, which draws it twice

    @property
    def address(self) -> str:
        """As SVG inside a data address."""
        return "data:image/svg+xml;base64," + base64.b64encode(self._saved("svg", "Date")).decode()

    def pdf(self) -> bytes:
        return self._saved("pdf", "CreationDate")

    def _saved(self, kind: str, date_key: str) -> bytes:
        crop = None if self.is_laid_out else "tight"
        with _styled():
            self.figure.savefig(content := io.BytesIO(), format=kind, metadata={date_key: None}, bbox_inches=crop)
        return content.getvalue()


def comparison_chart(comparison: Comparison, metric: str) -> Chart | None:
    """Each fold's score, the mean precision-recall curves and, if anything was trained, the mean training curves."""
    methods = [results for results in comparison.whole if "losses" in results.done[0]]
    if not methods:
        return None
    has_losses = any(results.done[0]["losses"] for results in methods)
    names, count = [results.method for results in methods], 2 + has_losses
    columns = max(1, count * _LEGEND_LETTERS // (max(map(len, names)) + 10))
    below = _LABELS_INCHES + _LEGEND_ROW_INCHES * -(-len(names) // columns)
    width, height = 3.4 * count, below + _PLOT_INCHES + _TITLE_INCHES
    margins = {
        "left": _LABELS_INCHES / width,
        "right": 0.98,
        "bottom": below / height,
        "top": 1 - _TITLE_INCHES / height,
    }
    with _styled():
        figure = Figure(figsize=(width, height))
        panels = figure.subplots(1, count, gridspec_kw={"wspace": 0.28, **margins})
        folds, curves, lines = panels[0], panels[1], []
        for index, results in enumerate(methods):
            colour, dashes, values = f"C{index}", _DASHES[index // _COLOURS % len(_DASHES)], results.values(metric)
            spread = np.linspace(-0.18, 0.18, len(values)) * (len(values) > 1)
            folds.plot(index + spread, values, "o", color=colour, alpha=0.55, ms=4, clip_on=False)
            folds.hlines(results.mean(metric), index - 0.3, index + 0.3, color=colour, linewidth=2)
            precisions = np.mean([fold["precision_at_recalls"] for fold in results.done], axis=0)
            lines += curves.plot(RECALLS, precisions, color=colour, linestyle=dashes)
            _plot_losses(panels[-1], results, colour, dashes)
        name = metric_name(metric, comparison.protocol)
        folds.set(title="Outer folds and their mean", ylabel=name, xticks=[], ylim=(0, None))
        curves.set(title="Precision–recall", xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        if has_losses:
            panels[-1].set(title="Training loss (a dot ends a stage)", xlabel="step", ylabel="loss")
            panels[-1].locator_params(axis="x", integer=True)
        for axes in panels:
            axes.spines[["top", "right"]].set_visible(False)
        figure.legend(lines, names, loc="lower center", ncols=columns, frameon=False)
    return Chart(figure, "Curves are means over the outer folds, and precision is interpolated.", is_laid_out=True)


def rank_chart(ranks: RankTest | None) -> Chart | None:
    """The critical-difference plot of Demšar (2006)."""
    if not ranks or ranks.critical_difference is None:
        return None
    names, means = zip(*sorted(ranks.means.items(), key=lambda entry: entry[1]), strict=True)
    count, groups = len(names), ranks.groups()
    first_label, half = len(groups) * 0.5 + 1, (count + 1) // 2
    with _styled():
        figure = Figure(figsize=(5, 0.22 * (first_label + half + 2)))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(1, count), ylim=(first_label + half, 0), yticks=[])
        axes.set_xticks(range(1, count + 1, count // 15 + 1))
        axes.xaxis.tick_top()
        axes.spines[["left", "right", "bottom"]].set_visible(False)
        axes.set_title(f"Mean rank; the critical difference is {ranks.critical_difference:.2f}", fontsize=9)
        for place, (name, mean) in enumerate(zip(names, means, strict=True)):
            is_left = place < half
            level, edge = first_label + (place if is_left else count - 1 - place), 1 if is_left else count
            axes.plot([mean, mean, edge], [0, level, level], color="black", linewidth=0.7, clip_on=False)
            axes.text(edge, level, f" {name} ({mean:.2f}) ", ha="right" if is_left else "left", va="center")
        for level, (low, high) in enumerate(groups, start=1):
            axes.plot([low, high], [level * 0.5] * 2, color="black", linewidth=3, clip_on=False)
    return Chart(figure, "A bar joins methods that the Nemenyi test does not tell apart at the 5% level.")


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield


def _plot_losses(axes: Axes, results: MethodResults, colour: str, dashes: str) -> None:
    """Folds may have chosen different epochs, so each step is the mean of the folds that reach it."""
    stages = []
    for curves in zip(*(fold["losses"] for fold in results.done), strict=True):
        steps = max(map(len, curves))
        stages.append(np.nanmean([curve + [np.nan] * (steps - len(curve)) for curve in curves], axis=0))
    if stages:
        curve, ends = np.concatenate(stages), [end - 1 for end in accumulate(map(len, stages))]
        axes.plot(np.arange(len(curve)) + 1, curve, f"{dashes}o", markevery=ends, color=colour, linewidth=1, ms=4)
