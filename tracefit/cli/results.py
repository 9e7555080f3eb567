"""The commands that write the matrix out."""

from typing import Annotated

from typer import Option

from tracedata.support.errors import exit_on_user_error
from tracedata.support.startup import without_gc
from tracefit.cli import options
from tracefit.cli.checking import Baseline, Results


def report(
    output: options.Output,
    project: options.ProjectName = "tracefit.toml",
    results: Results = None,
    baseline: Baseline = None,
    implausible: Annotated[bool, Option("--implausible", help="Also list the links that the ranker doubts.")] = False,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
    prefix: options.Prefix = None,
) -> None:
    """Write the matrix for an auditor, as a page and a workbook."""
    from tracedata.workspace.lookup import open_project
    from tracefit.report.files import write_report

    with exit_on_user_error(), without_gc():
        ranker = (encoder, weights, prefix or ()) if implausible else None
        write_report(*open_project([project]), output, results or (), baseline, ranker)


def export(
    output: options.Output,
    project: options.ProjectName = "tracefit.toml",
    with_imported: Annotated[bool, Option("--with-imported", help="In a table, also list imported links.")] = False,
) -> None:
    """Write the accepted links as CSV, Excel or ReqIF, or as a patch of markers for source code."""
    from tracedata.decisions.matrix import read_matrices
    from tracedata.workspace.lookup import open_project
    from tracefit.matrix import exporting
    from tracefit.outputs import check_output

    with exit_on_user_error():
        workspace, level = open_project([project])
        check_output(output, workspace)
        exporting.export(workspace, read_matrices(workspace, level), output, with_imported)
