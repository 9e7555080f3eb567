"""Writing a sweep's results.csv, page, Markdown, LaTeX and studies."""

import json
import re
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, select_autoescape

from sweeps.report.figures import comparison_figure
from sweeps.report.results import group_folds, read_folds
from sweeps.report.studies import write_studies
from sweeps.report.tables import METRIC_NAMES, Table, comparison_tables, environment_table, overall_table
from sweeps.store.folder import SweepFolder
from tracedata.formats.tabular.tables import write_rows
from tracedata.support.storage import write_atomically

_DESCRIPTION = ("method", "model", "dataset", "protocol", "seed", "fold", "status", "seconds")
_MEASURES = (*METRIC_NAMES, "true_positives", "false_positives", "false_negatives", "true_negatives")
_DETAILS = ("settings", "rule", "failed_trials", "oracle_f1", "oracle_f2")
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "\n": " ",
}


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table]
    figure: str | None = None


def write_report(manifest: dict[str, Any], folder: SweepFolder) -> tuple[str, int]:
    """Returns the main tables as Markdown, and how many folds have no result."""
    # Under the lock, a report of an older state cannot replace one of a newer state.
    with folder.lock("report"):
        folds = read_folds(manifest, folder)
        write_rows(folder.path / "results.csv", (*_DESCRIPTION, *_MEASURES, *_DETAILS), map(_row, folds))
        comparisons = group_folds(folds)
        sections = [
            Section(
                f"{comparison.dataset}, {comparison.protocol}",
                comparison_tables(comparison, manifest),
                comparison_figure(comparison, manifest["objective"]),
            )
            for comparison in comparisons
        ]
        headlines = [Section(section.title, section.tables[:1]) for section in sections]
        if (overall := overall_table(comparisons, manifest.get("families", {}))).rows:
            sections.insert(0, Section("Summary", [overall]))
            headlines.append(sections[0])
        sections.append(Section("Provenance", [environment_table(folds)]))
        missing = sum(fold["status"] != "done" for fold in folds)
        for name in ("report.html", "report.md", "report.tex"):
            write_atomically(folder.path / name, _render(name, manifest, sections, missing))
        write_studies(folder.path / "studies.log", folds)
    return _render("report.md", manifest, headlines, missing), missing


def _row(fold: dict[str, Any]) -> list[object]:
    cells = [fold.get(name, "") for name in _DESCRIPTION]
    if fold["status"] != "done":
        return cells + [""] * (len(_MEASURES) + len(_DETAILS))
    failed = sum(trial["outcome"] not in ("complete", "pruned") for trial in fold["trials"])
    details = (
        json.dumps(fold["settings"]),
        "{kind} {value:g}".format(**fold["rule"]),
        failed,
        *fold["oracle"].values(),
    )
    return [*cells, *(fold["metrics"][name] for name in _MEASURES), *details]


def _render(name: str, manifest: dict[str, Any], sections: list[Section], missing: int) -> str:
    environment = Environment(
        loader=PackageLoader("sweeps.report"), autoescape=select_autoescape(["html.jinja"]), trim_blocks=True
    )
    environment.filters["md"] = lambda text: re.sub(r"[\\`*|<>\[\]&]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
    environment.filters["tex"] = lambda text: text.translate(str.maketrans(_LATEX))
    notes = [manifest["note"]] if manifest["note"] else []
    if manifest["sample_pairs"]:
        notes.append(
            f"Only a sample of {manifest['sample_pairs']} pairs was used, which is richer in links than the whole."
        )
    if missing:
        notes.append(f"{missing} of {len(manifest['units'])} folds have no result.")
    return environment.get_template(f"{name}.jinja").render(title=manifest["title"], notes=notes, sections=sections)
