"""The commands that read exports, and save how."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tracedata.support.errors import say
from tracedata.support.startup import without_gc
from tracefit.cli import options
from tracefit.cli.options import AsJson

if TYPE_CHECKING:
    from tracedata.formats.settings import Reading


@options.with_reading
def inspect(
    reading: Reading,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Exports, or a project; else tracefit.toml.")
    ] = None,
    as_json: AsJson = False,
    items: Annotated[bool, Option("--items", help="Also show each item's text and place, as read.")] = False,
    links: options.Links = None,
    select: options.Select = None,
) -> None:
    """Show what is read from your files, and what is not."""
    from tracedata.workspace.survey import survey
    from tracefit.matrix.inspection import inspect_files
    from tracefit.matrix.inspection_text import as_text

    found = inspect_files(survey([*map(str, files or ())], links or (), select or (), reading), items)
    print(json.dumps(found) if as_json else as_text(found))


@options.with_reading
def init(
    reading: Reading,
    inputs: options.Inputs = None,
    links: options.Links = None,
    select: options.Select = None,
    reviewer: options.Reviewer = None,
    force: Annotated[bool, Option("--force", help="Replace tracefit.toml. The decisions stay.")] = False,
    accept_renames: Annotated[
        bool, Option("--accept-renames", help="Carry decisions over to the ids that `check` calls renamed.")
    ] = False,
) -> None:
    """Start a project, or record its files as they are now.

    Given files, it saves them and your options in tracefit.toml. Given a project or nothing, it changes no setting.
    Either way it records the links in the files, so that they turn suspect when a text changes.
    """
    from tracedata.decisions.log import default_reviewer
    from tracedata.decisions.recording import open_log
    from tracedata.workspace.lookup import layout_named, open_workspace
    from tracefit.matrix.initialising import say_what_was_read, start_project

    inputs = inputs or []
    given = links or (), select or (), reading
    is_saved = not inputs or (not force and layout_named(inputs) is not None)
    with without_gc():
        workspace = open_workspace(inputs, *given) if is_saved else start_project(inputs, *given, force)
        _, recorded = open_log(workspace, reviewer or default_reviewer(workspace.folder or Path()), accept_renames)
    say_what_was_read(workspace)
    levels = ", ".join(f"{level.name} ({len(level.requirements)})" for level in workspace.levels)
    say(f"Levels: {levels}. {recorded} Next: `tracefit review`.")
