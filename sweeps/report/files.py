"""Writing a sweep's results.csv, page, Markdown, LaTeX and studies."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, select_autoescape

from sweeps.report.archive import RESULTS_FILE, families_of, manifest_from, read_results, write_results
from sweeps.report.figures import Chart, comparison_chart, rank_chart
from sweeps.report.latex import as_latex, paper_tables
from sweeps.report.results import group_folds, read_folds
from sweeps.report.summary import ProtocolSummary, overall_table
from sweeps.report.tables import Table, comparison_tables, environment_table, gains_table, means_table
from sweeps.store.folder import SweepFolder
from tracedata.support.storage import write_atomically


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]
    chart: Chart | None = None


@dataclass(frozen=True)
class Report:
    title: str
    notes: list[str]
    verdicts: list[str]
    lead: Table
    across: list[Section] = field(default_factory=list)  # data sets, for each protocol
    details: list[Section] = field(default_factory=list)


def write_report(manifest: dict[str, Any], folder: SweepFolder) -> tuple[str, int]:
    """Returns the verdict and the main tables as Markdown, and how many folds have no result."""
    from sweeps.report.studies import write_studies

    # Under the lock, a report of an older state cannot replace one of a newer state.
    with folder.lock("report"):
        folds = read_folds(manifest, folder)
        write_results(folder.path, folds)
        write_studies(folder.path / "studies.log", folds)
        return _write(manifest, folds, folder.path)


def holds_only_results(folder: SweepFolder) -> bool:
    return (folder.path / RESULTS_FILE).is_file() and not folder.has_manifest


def rebuild_report(folder: SweepFolder) -> tuple[str, int]:
    """As `write_report`, from results.csv alone."""
    folds = read_results(folder.path)
    return _write(manifest_from(folder.path, folds), folds, folder.path)


def _write(manifest: dict[str, Any], folds: list[dict[str, Any]], folder: Path) -> tuple[str, int]:
    comparisons, objective = group_folds(folds), manifest["objective"]
    families = manifest.get("families") or families_of(folds)
    summaries = [
        ProtocolSummary(
            protocol,
            [one for one in comparisons if one.protocol == protocol],
            families,
            objective,
            manifest["folds"],
        )
        for protocol in dict.fromkeys(one.protocol for one in comparisons)
    ]
    several = [summary for summary in summaries if len(summary.comparisons) > 1]
    missing = sum(fold["status"] != "done" for fold in folds)
    report = Report(
        manifest["title"],
        _notes(manifest, missing, len(folds)) + _one_class_notes(folds),
        [summary.verdict() for summary in summaries],
        overall_table(summaries) if comparisons[1:] else means_table(comparisons[0], objective, manifest["folds"]),
        [Section(one.protocol, [one.by_dataset()], rank_chart(one.ranks)) for one in several],
        [
            Section(
                f"{one.dataset}, {one.protocol}", comparison_tables(one, manifest), comparison_chart(one, objective)
            )
            for one in comparisons
        ],
    )
    if (environments := environment_table(folds)).rows:
        report.details.append(Section("Provenance", [environments]))
    for name in ("report.html", "report.md"):
        write_atomically(folder / name, _render(name, report=report, in_full=True))

    for_paper = {"summary": report.lead} | {f"{one.title}-by-dataset": one.tables[0] for one in report.across}
    for one in (summary.comparisons[0] for summary in summaries if summary not in several):
        for_paper[f"{one.protocol}-gains"] = gains_table(one, objective, manifest["folds"], only_of_best=True)
    _write_for_paper(report, for_paper, folder)
    return _render("report.md", report=report, in_full=False), missing


def _write_for_paper(report: Report, tables: dict[str, Table], folder: Path) -> None:
    prefix = re.sub(r"[^a-z0-9]+", "-", report.title.lower())[:30].strip("-")
    sources = {
        f"{label}.tex": _render("table.tex", report=report, table=table, label=f"tab:{prefix}-{label}")
        for label, table in paper_tables(tables)
    }
    charts = {f"{section.title}-ranks.pdf": section.chart.pdf() for section in report.across if section.chart}
    for pattern in ("summary*.tex", "*-by-dataset*.tex", "*-gains*.tex", "*-ranks.pdf"):  # of an earlier state
        for path in (folder / "paper").glob(pattern):
            path.unlink()
    for name, content in (sources | charts).items():
        write_atomically(folder / "paper" / name, content)
    write_atomically(folder / "report.tex", "\n".join(sources.values()))


def _notes(manifest: dict[str, Any], missing: int, total: int) -> list[str]:
    notes = [manifest["note"]] if manifest["note"] else []
    if manifest["sample_pairs"]:
        notes.append(
            f"Only a sample of {manifest['sample_pairs']} pairs was used, which is richer in links than the whole."
        )
    return notes + [f"{missing} of {total} folds have no result."] * bool(missing)


def _one_class_notes(folds: list[dict[str, Any]]) -> list[str]:
    """Calling every pair a link can give a fair F2, and would pass for a result."""
    done = [(fold["method"], fold["metrics"]) for fold in folds if fold["status"] == "done"]
    totals = Counter(method for method, _ in done)
    collapsed = Counter(
        method
        for method, counts in done
        if not counts["true_positives"] + counts["false_positives"]
        or not counts["true_negatives"] + counts["false_negatives"]
    )
    listed = ", ".join(f"{method} in {count} of {totals[method]}" for method, count in collapsed.items())
    return [f"In some folds a method called every pair a link, or none: {listed}."] * bool(collapsed)


def _render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.jinja").render(**values)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("sweeps.report"),
        autoescape=select_autoescape(["html.jinja"]),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["md"] = lambda text: re.sub(r"[\\`*|<>\[\]&]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
    environment.filters["tex"] = as_latex
    return environment
