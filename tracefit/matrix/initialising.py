"""Saving a project's choices, and saying once what was made of its files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tracedata.formats.settings import Reading
from tracedata.project import say_some
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracedata.workspace.layout import LAYOUT_FILE, read_layout
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import holds_levels, open_files, open_workspace

_EDITED_BY_HAND = ("settled", "suspect_attributes", "code_needs_requirement")  # no option could give them again


def start_project(
    inputs: Sequence[str], links: Sequence[Path], selectors: Sequence[str], reading: Reading, force: bool
) -> Workspace:
    """Read the files, and save how in the working folder."""
    path = Path(LAYOUT_FILE)
    if path.exists() and not force:
        raise UserError(f"{path} exists. Edit it, or pass --force, which keeps the decisions.")
    is_read_anew = len(inputs) == 1 and Path(inputs[0]).resolve() == Path.cwd() and holds_levels(Path())
    workspace = (open_files if is_read_anew else open_workspace)(inputs, links, selectors, reading)
    layout = workspace.layout
    with suppress(UserError):  # there is none, or it is damaged
        earlier = read_layout(path)
        layout = layout.model_copy(
            update={key: getattr(layout, key) or getattr(earlier, key) for key in _EDITED_BY_HAND}
        )
    write_atomically(path, layout.to_toml(Path()))
    unread = [one for one in workspace.unread if one.key not in layout.settled]
    return replace(workspace, layout=layout, folder=Path(), unread=unread)


def say_what_was_read(workspace: Workspace) -> None:
    say_some("assumed", workspace.assumed)
    say_some("left out", list(dict.fromkeys(workspace.skipped)))
    say_some("unread", [f"{one} [{one.key}]" for one in workspace.unread])
    if workspace.unread:
        say(
            "`tracefit check` fails for what is unread until you mend the file, or settle it under [settled] "
            f'in {LAYOUT_FILE}, as in: {workspace.unread[0].key} = "why it does not matter"'
        )
    for before, level in zip(workspace.levels, workspace.levels[1:], strict=False):
        if (parents := [pair.upper for pair in workspace.above(level)]) not in ([], [before]):
            say(f"{level.name} is traced to {' and '.join(one.name for one in parents)}.")
