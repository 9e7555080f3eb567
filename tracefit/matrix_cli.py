"""The commands that lead from exports to an approved matrix."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracedata.errors import UserError, exit_on_user_error, say
from tracefit import options
from tracefit.options import fields_of

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def inspect(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Exports, or a project; else tracefit.toml.")
    ] = None,
    as_json: AsJson = False,
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    title_field: options.TitleField = None,
    link_field: options.LinkField = None,
) -> None:
    """Show the fields, levels, links and skipped rows of some files."""
    from tracefit.inspection import as_text, files_of, inspect_files

    with exit_on_user_error():
        found = inspect_files(*files_of(files or [], fields_of(id_field, text_field, title_field, link_field)))
    print(json.dumps(found) if as_json else as_text(found))


def init(
    inputs: options.Inputs = None,
    links: options.Links = None,
    select: options.Select = None,
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    title_field: options.TitleField = None,
    link_field: options.LinkField = None,
    reviewer: options.Reviewer = None,
    force: Annotated[bool, Option("--force", help="Replace tracefit.toml. The decisions stay.")] = False,
) -> None:
    """Save your choices in tracefit.toml, and record imported links."""
    from tracedata.decisions import default_reviewer
    from tracedata.lookup import open_workspace
    from tracedata.project import report_left_out
    from tracefit.initialising import open_log, save_layout

    with exit_on_user_error():
        fields = fields_of(id_field, text_field, title_field, link_field)
        workspace = open_workspace(inputs or [], links or (), select or (), fields)
        if inputs:
            save_layout(workspace, Path(), force)
            workspace.folder = Path()
        _, recorded = open_log(workspace, reviewer or default_reviewer(Path()))
        report_left_out(workspace.left_out)
        levels = ", ".join(f"{level.name} ({len(level.requirements)})" for level in workspace.levels)
        say(f"Levels: {levels}. {recorded} imported links recorded. Next: `tracefit review`.")


def review(
    project: options.ProjectName = "tracefit.toml",
    reviewer: options.Reviewer = None,
    to_workbook: Annotated[
        Path | None, Option("--export", metavar="FILE", help="Write the queue as a workbook.")
    ] = None,
    answers: Annotated[Path | None, Option("--import", metavar="FILE", help="Take in a workbook's answers.")] = None,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Accept and reject suggestions, on a page or in a workbook."""
    from tracedata.decisions import default_reviewer
    from tracedata.lookup import open_project
    from tracedata.project import report_left_out
    from tracefit.review import workbook
    from tracefit.review.desk import Desk

    with exit_on_user_error():
        workspace, level = open_project([project])
        desk = Desk(workspace, level, reviewer or default_reviewer(workspace.folder or Path()), encoder, weights)
        report_left_out([*workspace.left_out, *desk.log.torn])
        if answers:
            workbook.take_answers(desk, answers)
        if to_workbook:
            workbook.write_queue(desk, to_workbook)
        if not (answers or to_workbook):
            from tracefit.review.server import serve

            serve(desk, port, browser)


def check(
    project: options.ProjectName = "tracefit.toml",
    as_json: AsJson = False,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Known gaps; else the project's tracefit-baseline.json.")
    ] = None,
    write_baseline: Annotated[bool, Option("--write-baseline", help="Take today's findings as known gaps.")] = False,
) -> None:
    """List gaps, dangling and suspect links, and disagreements. Exits with 1 if there are any."""
    from tracedata.lookup import open_project
    from tracedata.project import report_left_out
    from tracedata.standing import read_standings
    from tracefit import findings

    with exit_on_user_error():
        workspace, level = open_project([project])
        standings = read_standings(workspace, level)
        report_left_out(workspace.left_out)
        usual = workspace.folder and workspace.folder / findings.BASELINE_FILE
        if write_baseline:
            if not (path := baseline or usual) or level:
                raise UserError("A baseline is of a whole project in a folder. Run `tracefit init`, and name no level.")
            say(f"Wrote {findings.write_baseline(path, workspace, standings)} known gaps to {path}.")
        result = findings.check(workspace, standings, baseline or (usual if usual and usual.exists() else None))
    print(json.dumps(result, indent=1) if as_json else findings.check_as_text(result))
    raise typer.Exit(0 if result["ok"] else 1)


def report(
    output: options.Output,
    project: options.ProjectName = "tracefit.toml",
    implausible: Annotated[bool, Option("--implausible", help="Also list the links that the ranker doubts.")] = False,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
) -> None:
    """Write the matrix for an auditor, as a page and a workbook."""
    from tracedata.lookup import open_project
    from tracefit.report.files import write_report

    with exit_on_user_error():
        write_report(*open_project([project]), output, (encoder, weights) if implausible else None)


def export(
    output: options.Output,
    project: options.ProjectName = "tracefit.toml",
    with_imported: Annotated[bool, Option("--with-imported", help="In a table, also list imported links.")] = False,
) -> None:
    """Write the accepted links as CSV, Excel or ReqIF."""
    from tracedata.lookup import open_project
    from tracedata.standing import read_standings
    from tracefit import exporting
    from tracefit.outputs import check_output

    with exit_on_user_error():
        workspace, level = open_project([project])
        check_output(output, workspace)
        exporting.export(read_standings(workspace, level), output, with_imported)
