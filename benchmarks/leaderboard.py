"""docs/leaderboard.md, from the results.csv of each sweep in benchmarks/results.

python benchmarks/leaderboard.py > docs/leaderboard.md

TRACEFIT_DATA must name the folder that holds wide.csv, for its families.
"""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from sweeps.registry import known_methods
from sweeps.report.published import published_figures
from tracedata.benchmarks.families import collections
from tracedata.benchmarks.registry import benchmarks

HERE = Path(__file__).parent
# These share the tables by protocol. Every other sweep gets its own.
MAIN = (
    "ranker",
    "baselines",
    "lissa",
    "cm1-bert-fixed",
    "cm1-bert-nested",
    "cm1-minilm-nested",
    "cross-project-minilm",
    "cross-project-bert",
)
METRICS = {"f2": "F2", "f1": "F1", "map": "MAP", "average_precision": "Average precision"}
SHOWN = {
    "cross-project": ("f2", "f1", "map"),
    "pairs": ("f2", "f1"),
    "missing-links": ("f2",),
    "new-sources": ("f2", "map"),
}
NOT_RUN = "–"
PREFACE = """\
# Leaderboard

`make leaderboard` writes this page from [`benchmarks/results`](../benchmarks/results). Each folder there comes from
`tracefit sweep run benchmarks/experiments/NAME.toml`. [Sweeps](sweeps.md#protocols) defines the protocols, and
[Results](results.md) says what the figures mean. Those of `ranker` and the TF-IDF methods are *development
figures*. The wide set is shown by family.

A figure is the mean over folds and seeds, and **– means not run**. *Time* is the mean wall time of the fits behind
one fold, for one worker that shared two cores with other work and was paused at times;
it shows the order of cost and no more. What a
worker keeps between folds, such as the ranker's encodings and weights, counts in one fold only. Rows in italics
are other people's figures, on their own splits.
"""


def read_results() -> pd.DataFrame:
    paths = sorted(HERE.glob("results/*/results.csv"))
    results = pd.concat([pd.read_csv(path).assign(sweep=path.parent.name) for path in paths], ignore_index=True)
    results["model"] = results["model"].fillna("").str.rpartition("/")[2]
    # A mean over only the folds that finished would flatter a method.
    finished = (
        results["status"].eq("done").groupby([results[key] for key in ("sweep", "method", "dataset", "protocol")])
    )
    return results[finished.transform("all")]


def line(name: str, model: str, values: dict[str, float], datasets: Sequence[str], last: str) -> str:
    figures = [values.get(dataset) for dataset in datasets]
    figures += [None if None in figures else sum(figures) / len(figures)] * (len(datasets) > 1)
    cells = [NOT_RUN if figure is None else f"{figure:.3f}" for figure in figures]
    return "| " + " | ".join([name, model, *cells, last]) + " |"


def table(results: pd.DataFrame, metric: str, datasets: Sequence[str], protocol: str = "") -> Iterator[str]:
    """With a protocol, its published figures follow."""
    header = ["method", "encoder", *datasets, *["mean"] * (len(datasets) > 1), "time"]
    yield from ("", "| " + " | ".join(header) + " |", "|" + " --- |" * len(header))
    for (sweep, method, model), folds in results.groupby(["sweep", "method", "model"], sort=False):
        name, seconds = method + ", nested search" * sweep.endswith("nested"), folds["seconds"].mean()
        time = f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
        yield line(name, model, folds.groupby("dataset")[metric].mean().to_dict(), datasets, time)
    for figure in published_figures():
        values = figure.metrics.get(metric.removeprefix("oracle_"))
        if values and (figure.protocol, figure.oracle) == (protocol, metric.startswith("oracle_")):
            yield line(f"*{figure.method}: {figure.source}*", figure.model, values, datasets, "")
    yield ""


def title_of(sweep: str) -> str:
    return tomllib.loads((HERE / "experiments" / f"{sweep}.toml").read_text(encoding="utf-8"))["title"]


def page() -> Iterator[str]:
    results, eight = read_results(), list(benchmarks())
    is_wide = results["sweep"] == "ranker-wide"
    results.loc[is_wide, "dataset"] = results["dataset"][is_wide].map(collections()["wide"])
    main = pd.concat([results[results["sweep"] == sweep] for sweep in MAIN])
    yield PREFACE
    for protocol, metrics in SHOWN.items():
        rows = main[main["protocol"] == protocol]
        missing = ", ".join(f"`{name}`" for name in known_methods() if name not in set(rows["method"]))
        yield f"## `{protocol}`\n\nNot run: {missing}.\n"
        for metric in metrics:
            yield f"### {METRICS[metric]}"
            yield from table(rows, metric, eight, protocol)
        if len(six := rows["dataset"][rows["sweep"] == "lissa"].unique()):
            yield "### F2 on the six projects of LiSSA"
            yield from table(rows[rows["sweep"].isin(("ranker", "baselines", "lissa"))], "f2", six, protocol)
    for sweep, of_sweep in results[~results["sweep"].isin(MAIN)].groupby("sweep"):
        yield f"## {title_of(sweep)}\n"
        for protocol, rows in of_sweep.groupby("protocol", sort=False):
            for metric in ("f2", "map" if protocol == "cross-project" else "average_precision"):
                yield f"### `{protocol}`, {METRICS[metric]}"
                yield from table(rows, metric, rows["dataset"].unique())
    scored = main[main["sweep"] != "lissa"]  # a list of links has no threshold to tune
    yield "## Oracle\n\nEach threshold here was tuned on the scored labels, so no user can reach these figures.\n"
    for protocol, metric in (("cross-project", "f1"), ("cross-project", "f2"), ("pairs", "f2")):
        yield f"### `{protocol}`, {METRICS[metric]}"
        yield from table(scored[scored["protocol"] == protocol], f"oracle_{metric}", eight, protocol)
    wide = results[is_wide & (results["protocol"] == "cross-project")]
    yield "### The wide set, `cross-project`, F2"
    yield from table(wide, "oracle_f2", wide["dataset"].unique())


if __name__ == "__main__":
    print("\n".join(page()), end="")
