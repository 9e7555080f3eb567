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
    items: Annotated[bool, Option("--items", help="Also show each item's text and place, as read.")] = False,
    links: options.Links = None,
    select: options.Select = None,
) -> None:
    """Show the fields, levels and links of some files, and what was not read."""
    from tracedata.workspace.survey import survey
    from tracefit.matrix.inspection import inspect_files
    from tracefit.matrix.inspection_text import as_text

    with exit_on_user_error():
        found = inspect_files(survey([*map(str, files or ())], links or (), select or (), reading), items)
    print(json.dumps(found) if as_json else as_text(found))


@options.with_reading
def init(
    reading: "Reading",
    inputs: options.Inputs = None,
    links: options.Links = None,
    select: options.Select = None,
    reviewer: options.Reviewer = None,
    force: Annotated[bool, Option("--force", help="Replace tracefit.toml. The decisions stay.")] = False,
    accept_renames: Annotated[
        bool, Option("--accept-renames", help="Carry decisions over to the ids that `check` calls renamed.")
    ] = False,
) -> None:
    """Save your choices in tracefit.toml, and record imported links."""
    from tracedata.decisions.log import default_reviewer
    from tracedata.decisions.recording import open_log
    from tracedata.workspace.lookup import open_workspace
    from tracefit.matrix.initialising import say_what_was_read, start_project

    with exit_on_user_error():
        given = links or (), select or (), reading
        workspace = start_project(inputs, *given, force) if inputs else open_workspace([], *given)
        _, recorded = open_log(workspace, reviewer or default_reviewer(Path()), accept_renames)
        say_what_was_read(workspace)
        levels = ", ".join(f"{level.name} ({len(level.requirements)})" for level in workspace.levels)
        say(f"Levels: {levels}. {recorded} Next: `tracefit review`.")
