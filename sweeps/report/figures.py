"""The report's figures, as SVG inside data addresses."""

import base64
import io
from itertools import accumulate

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweeps.report.results import Comparison, MethodResults
from sweeps.report.tables import METRIC_NAMES
from tracerank.metrics import RECALLS

_STYLE = {"text.parse_math": False, "svg.hashsalt": "tracefit", "font.size": 9}


def comparison_figure(comparison: Comparison, metric: str) -> str | None:
    """Each fold's score, the mean precision-recall curves and the mean training curves."""
    if not comparison.whole:
        return None
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(11, 3.6), layout="constrained")
        folds, curves, losses = figure.subplots(1, 3)
        lines = []
        for index, results in enumerate(comparison.whole):
            colour, values = f"C{index}", results.values(metric)
            folds.plot(index + np.linspace(-0.18, 0.18, len(values)), values, "o", color=colour, alpha=0.55, ms=4)
            folds.hlines(results.mean(metric), index - 0.3, index + 0.3, color=colour, linewidth=2)
            precisions = np.mean([fold["precision_at_recalls"] for fold in results.done], axis=0)
            lines += curves.plot(RECALLS, precisions, color=colour)
            _plot_losses(losses, results, colour)
        folds.set(title="Outer folds and their mean", ylabel=METRIC_NAMES[metric], xticks=[], ylim=(0, None))
        curves.set(
            title="Precision–recall (interpolated)", xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02)
        )
        losses.set(title="Training loss (a dot ends a stage)", xlabel="step", ylabel="loss")
        for axes in (folds, curves, losses):
            axes.spines[["top", "right"]].set_visible(False)
        names = [results.method for results in comparison.whole]
        figure.legend(lines, names, loc="outside lower center", ncols=min(6, len(names)), frameon=False)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _plot_losses(axes: Axes, results: MethodResults, colour: str) -> None:
    """Folds may have chosen different epochs, so each step is the mean of the folds that reach it."""
    stages = []
    for curves in zip(*(fold["losses"] for fold in results.done), strict=True):
        steps = max(map(len, curves))
        stages.append(np.nanmean([curve + [np.nan] * (steps - len(curve)) for curve in curves], axis=0))
    if stages:
        curve, ends = np.concatenate(stages), [end - 1 for end in accumulate(map(len, stages))]
        axes.plot(np.arange(len(curve)) + 1, curve, "-o", markevery=ends, color=colour, linewidth=1, ms=4)
