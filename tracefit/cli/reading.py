"""The commands that read exports, and save how."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tracedata.support.errors import exit_on_user_error, say
from tracefit.cli import options
from tracefit.cli.options import AsJson

if TYPE_CHECKING:
    from tracedata.formats.settings import Reading


@options.with_reading
def inspect(
    reading: "Reading",
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Exports, or a project; else tracefit.toml.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the fields, levels, links and skipped rows of some files."""
    from tracefit.matrix.inspection import as_text, files_of, inspect_files

    with exit_on_user_error():
        found = inspect_files(*files_of(files or [], reading))
    print(json.dumps(found) if as_json else as_text(found))


@options.with_reading
def init(
    reading: "Reading",
    inputs: options.Inputs = None,
    links: options.Links = None,
    select: options.Select = None,
    reviewer: options.Reviewer = None,
    force: Annotated[bool, Option("--force", help="Replace tracefit.toml. The decisions stay.")] = False,
) -> None:
    """Save your choices in tracefit.toml, and record imported links."""
    from tracedata.decisions.log import default_reviewer
    from tracedata.project import report_left_out
    from tracedata.workspace.lookup import open_workspace
    from tracefit.matrix.initialising import open_log, save_layout

    with exit_on_user_error():
        workspace = open_workspace(inputs or [], links or (), select or (), reading)
        if inputs:
            save_layout(workspace, Path(), force)
            workspace.folder = Path()
        _, recorded = open_log(workspace, reviewer or default_reviewer(Path()))
        report_left_out(workspace.left_out)
        levels = ", ".join(f"{level.name} ({len(level.requirements)})" for level in workspace.levels)
        say(f"Levels: {levels}. {recorded} imported links recorded. Next: `tracefit review`.")
