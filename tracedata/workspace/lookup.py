"""From a command's arguments to a workspace or a project."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tracedata.benchmarks.registry import benchmarks
from tracedata.decisions.matrix import project_of, read_matrices
from tracedata.formats.document import Document
from tracedata.formats.settings import Fields, Reading
from tracedata.formats.tabular.tables import Table
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.storage import bundled
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import LAYOUT_FILE, Layout, LevelLayout, read_layout
from tracedata.workspace.levels import Workspace, assemble, read_workspace
from tracedata.workspace.selection import ALL, find_levels, level_name

EXAMPLE = "example"
_STEMS = ("sources", "targets", "links")


def load_project(name: str, complete: bool = False) -> Project:
    project = project_in(*open_project([name]))
    return replace(project, complete=complete or project.complete)


def project_in(workspace: Workspace, level: str | None) -> Project:
    """Two levels with their decisions."""
    matrix, *others = read_matrices(workspace, level)
    if others:
        name = workspace.name
        raise UserError(
            f"{name} has more than two levels. Name the lower of two, as in '{name}#{matrix.level_pair.name}'."
        )
    return project_of(workspace, matrix)


def open_project(
    inputs: Sequence[str],
    links: Sequence[Path] = (),
    selectors: Sequence[str] = (),
    reading: Reading | Fields | None = None,
    in_memory: Mapping[Path, Table] | None = None,
) -> tuple[Workspace, str | None]:
    """The workspace, and the level that `PROJECT#LEVEL` picks."""
    name, level = split_level(inputs[0]) if len(inputs) == 1 else (None, None)
    return open_workspace([name] if name else inputs, links, selectors, reading, in_memory), level


def split_level(name: str) -> tuple[str, str | None]:
    project, mark, level = name.rpartition("#")
    return (project or LAYOUT_FILE, level) if mark and not Path(name).exists() else (name, None)


def open_workspace(
    inputs: Sequence[str],
    links: Sequence[Path] = (),
    selectors: Sequence[str] = (),
    reading: Reading | Fields | None = None,
    in_memory: Mapping[Path, Table] | None = None,
) -> Workspace:
    """No input means tracefit.toml. One is a project, or a file with all levels. Several are a file for each level."""
    reading = Reading(fields=reading) if isinstance(reading, Fields) else reading or Reading()
    if len(inputs) > 1:
        return read_workspace("the project", _layout(inputs, links, selectors, reading), in_memory)
    name = inputs[0] if inputs else LAYOUT_FILE
    path = layout_or_itself(Path(name))
    if path.suffix == ".toml":
        if links or selectors or reading != Reading():
            raise UserError(f"{path} already says how to read the files. Make the change there.")
        if not path.is_file():
            raise UserError(f"There is no {path}. Name the files, or save them with `tracefit init SOURCES TARGETS`.")
        return replace(read_workspace(str(path), read_layout(path)), folder=path.parent)
    if path.is_file() or (not files_in(path) and any(path.rglob(".doorstop.yml"))):
        return _open_single_file(read_inputs([path], links, reading, in_memory), path, links, selectors, reading)
    if folder := _find_folder(name):
        sources, targets, known = (_only(folder, stem) for stem in _STEMS)
        files = [str(sources or folder / "sources.csv"), str(targets or folder / "targets.csv")]
        workspace = read_workspace(
            name, _layout(files, [*filter(None, [known]), *links], selectors, reading), in_memory
        )
        if folder == path:
            # Spelt as a path, so that a user's folder never passes for the benchmark of the same name.
            return replace(workspace, name=f"{folder}/", folder=folder)
        return replace(workspace, complete=name in (*benchmarks(), EXAMPLE))
    if links or selectors or reading != Reading():
        raise UserError(f"{name} is a benchmark, which takes no --links, --select or fields.")
    return benchmarks()[name].load()


def layout_or_itself(path: Path) -> Path:
    """A folder with a tracefit.toml stands for that file."""
    return path / LAYOUT_FILE if (path / LAYOUT_FILE).is_file() else path


def is_project_folder(folder: Path) -> bool:
    return bool(files_in(folder)) or (folder / LAYOUT_FILE).is_file()


def files_in(folder: Path) -> list[Path]:
    return [path for stem in _STEMS for path in _named(folder, stem)]


def _layout(files: Sequence[str], links: Sequence[Path], selectors: Sequence[str], reading: Reading) -> Layout:
    if len(selectors) not in (0, len(files)):
        raise UserError(
            f"Give one --select for each of the {len(files)} levels, from the top; '{ALL}' takes a whole file."
        )
    chosen = [[selector] for selector in selectors] or [[] for _ in files]
    names = [
        level_name(select[0]) if select and select != [ALL] else Path(file).resolve().stem
        for file, select in zip(files, chosen, strict=True)
    ]
    if len(set(names)) < len(names) or "" in names:
        names = [f"level {number}" for number in range(1, len(names) + 1)]
    levels = [LevelLayout(name=one[0], files=[one[1]], select=one[2]) for one in zip(names, files, chosen, strict=True)]
    return Layout(levels=levels, links=[*map(str, links)], **reading.model_dump(exclude_defaults=True))


def _open_single_file(
    documents: Mapping[Path, Document], path: Path, links: Sequence[Path], selectors: Sequence[str], reading: Reading
) -> Workspace:
    check_has_items(documents[path])
    if len(selectors) == 1:
        raise UserError("Give one --select for each level, from the top: at least two.")
    found = [(selector, None) for selector in selectors] or find_levels(documents[path])
    layout = _layout([str(path)] * len(found), links, [selector for selector, _ in found], reading)
    names = {selector: level.name for (selector, _), level in zip(found, layout.levels, strict=True)}
    for at, (_, parent) in enumerate(found):
        if parent and parent != found[at - 1][0]:
            layout.levels[at] = layout.levels[at].model_copy(update={"parent": names[parent]})
    return assemble(str(path), layout, documents)


def _find_folder(name: str) -> Path | None:
    if files_in(Path(name)):
        return Path(name)
    data_folder = os.environ.get("TRACEFIT_DATA")
    if data_folder and not Path(data_folder).is_dir():
        raise UserError(f"TRACEFIT_DATA names {data_folder}, which is not a folder. Correct or unset it.")
    if data_folder and files_in(Path(data_folder) / name):
        return Path(data_folder) / name
    if name == EXAMPLE:
        return bundled("examples") / "level-crossing"
    if name not in benchmarks():
        raise UserError(
            f"'{name}' is not a project or a file. Give a folder that holds sources.csv and targets.csv, "
            f"a {LAYOUT_FILE}, or one of {', '.join((*benchmarks(), EXAMPLE))}."
        )
    return None


def _named(folder: Path, stem: str) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.stem.casefold() == stem)


def _only(folder: Path, stem: str) -> Path | None:
    found = _named(folder, stem)
    if len(found) > 1:
        raise UserError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None
