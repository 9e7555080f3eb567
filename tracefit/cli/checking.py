"""The command that CI runs."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from tracedata.support.errors import UserError, exit_on_user_error, say
from tracefit.cli import options
from tracefit.cli.options import AsJson


def check(
    project: options.ProjectName = "tracefit.toml",
    as_json: AsJson = False,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Known gaps; else the project's tracefit-baseline.json.")
    ] = None,
    write_baseline: Annotated[bool, Option("--write-baseline", help="Take today's findings as known gaps.")] = False,
) -> None:
    """List gaps, dangling and suspect links, and disagreements. Exits with 1 if there are any."""
    from tracedata.decisions.matrix import read_matrices
    from tracedata.project import report_left_out
    from tracedata.workspace.lookup import open_project
    from tracefit.matrix import findings

    with exit_on_user_error():
        workspace, level = open_project([project])
        matrices = read_matrices(workspace, level)
        report_left_out(workspace.left_out)
        usual = workspace.folder and workspace.folder / findings.BASELINE_FILE
        if write_baseline:
            if not (path := baseline or usual) or level:
                raise UserError("A baseline is of a whole project in a folder. Run `tracefit init`, and name no level.")
            say(f"Wrote {findings.write_baseline(path, workspace, matrices)} known gaps to {path}.")
        result = findings.check(workspace, matrices, baseline or (usual if usual and usual.exists() else None))
    print(json.dumps(result, indent=1) if as_json else findings.check_as_text(result))
    raise typer.Exit(0 if result["ok"] else 1)
