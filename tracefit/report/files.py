"""Writing the report as a page that needs no other file, and as a workbook."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from tracedata.decisions.matrix import Pair, TraceMatrix, project_of, read_matrices
from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracedata.workspace.levels import Workspace
from tracefit.matrix.findings import findings_of
from tracefit.outputs import check_output, was_written_for, write_workbook
from tracefit.report import content

_PURPOSE = "Trace report"
_MAP_CELLS = 120  # along a side; more requirements share cells


def write_report(
    workspace: Workspace, level: str | None, output: Path, ranker: tuple[str | None, Path | None] | None
) -> None:
    """With `ranker`, an encoder and weights, it also lists the links that the ranker doubts."""
    if output.suffix.casefold() not in (".html", ".xlsx"):
        raise UserError(f"{output}: name an .html or .xlsx file. The other is written beside it.")
    page, book = (output if output.suffix.casefold() == end else output.with_suffix(end) for end in (".html", ".xlsx"))
    for path, is_ours in ((page, _is_our_page), (book, lambda path: was_written_for(_PURPOSE, path))):
        check_output(path, workspace)
        if path != output and path.exists() and not is_ours(path):
            raise UserError(f"{path} would be replaced, and is not a report as tracefit wrote it. Choose another name.")
    matrices = read_matrices(workspace, level)
    findings, made = findings_of(workspace, matrices), datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    doubted, models = _doubted(workspace, matrices, *ranker) if ranker else (None, {})
    sheets = [
        content.coverage(matrices),
        content.findings_table(findings),
        content.matrix_sheet(matrices, side=0),
        content.matrix_sheet(matrices, side=1),
        content.rationales(matrices),
        content.impact(workspace, matrices),
        *([] if doubted is None else [content.implausible(doubted)]),
        content.provenance(workspace, made, models),
        content.left_out(workspace),
    ]
    environment = Environment(loader=PackageLoader("tracefit.report", ""), autoescape=True, trim_blocks=True)
    html = environment.get_template("report.html.jinja").render(
        purpose=_PURPOSE,
        levels=[one.name for one in workspace.levels],
        made=made,
        links=sum(len(matrix.links()) for matrix in matrices),
        counts=Counter(finding.kind for finding in findings),
        maps=[_map(matrix) for matrix in matrices],
        coverage=sheets[0].rows,
        tables=[{"name": one.name, "columns": dict(one.columns), "rows": one.rows} for one in sheets[1:]],
    )
    write_workbook(book, sheets, _PURPOSE)
    write_atomically(page, html)
    report_left_out(workspace.left_out)
    say(f"Wrote {page} and {book}.")


def _is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f'<meta name="generator" content="tracefit: {_PURPOSE}">'.encode() in file.read(500)


def _map(matrix: TraceMatrix) -> dict[str, Any]:
    sizes = [len(side) for side in matrix.level_pair.sides]
    height, width = (min(size, _MAP_CELLS) for size in sizes)
    cells = sorted(
        {
            (matrix.states[pair] == "suspect", pair[1] * width // sizes[1], pair[0] * height // sizes[0])
            for pair in matrix.links()
        }
    )
    return {
        "upper": matrix.level_pair.upper.name,
        "lower": matrix.level_pair.name,
        "size": (width, height),
        "cells": cells,
    }


def _doubted(
    workspace: Workspace, matrices: Sequence[TraceMatrix], encoder: str | None, weights: Path | None
) -> tuple[list[tuple[TraceMatrix, Pair]], dict[str, str]]:
    from tracedata.support.storage import digest
    from tracefit.ranking import default_ranker, rank

    method, doubted = default_ranker(encoder, weights), []
    for matrix in matrices:
        project = project_of(workspace, matrix)
        doubted += [(matrix, (source, target)) for source, target in rank(method, project).doubted(project.known)]
    name = method.encoder.hub_name or method.encoder.folder.name
    return doubted, {"Encoder": f"{name} {method.encoder.version}", "Ranker": digest(method.identity())}
