"""From a command's arguments to a workspace or a project."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from glob import glob
from pathlib import Path

from tracedata.benchmarks.registry import benchmarks
from tracedata.decisions.matrix import project_of, read_matrices
from tracedata.formats.document import Document
from tracedata.formats.settings import FIELD_OPTIONS, Reading
from tracedata.formats.tabular.tables import Table
from tracedata.project import Project
from tracedata.support.errors import UserError
from tracedata.support.storage import bundled
from tracedata.workspace.assembly import assemble, read_documents
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import LAYOUT_FILE, Layout, LevelLayout, absolute, read_layout
from tracedata.workspace.levels import Workspace
from tracedata.workspace.selection import ALL, find_levels, level_name

EXAMPLE = "example"
_STEMS = ("sources", "targets", "links")


def load_project(name: str, complete: bool = False) -> Project:
    project = project_in(*open_project([name]))
    return replace(project, complete=complete or project.complete)


def project_in(workspace: Workspace, level: str | None) -> Project:
    """Two levels with their decisions."""
    matrices = read_matrices(workspace, level)
    matrix, *others = [one for one in matrices if one.level_pair.name == level] or matrices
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
    reading: Reading | None = None,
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
    reading: Reading | None = None,
    in_memory: Mapping[Path, Table] | None = None,
) -> Workspace:
    """No input means tracefit.toml. One is a project, or a file with all levels. Several are a file for each level."""
    reading = reading or Reading()
    if path := layout_named(inputs):
        if links or selectors or reading != Reading():
            raise UserError(f"{path} already says how to read the files. Make the change there.")
        return _open_saved(path)
    return open_files(inputs, links, selectors, reading, in_memory)


def open_files(
    inputs: Sequence[str],
    links: Sequence[Path],
    selectors: Sequence[str],
    reading: Reading,
    in_memory: Mapping[Path, Table] | None = None,
) -> Workspace:
    """As they are, whatever a tracefit.toml beside them says."""
    if len(inputs) > 1:
        layout = layout_of(inputs, links, selectors, reading)
        return assemble("the project", layout, read_documents(layout, in_memory))
    name, path = inputs[0], Path(inputs[0])
    if path.is_file() or (not files_in(path) and _holds_doorstop(path)):
        documents = read_inputs([path], links, reading, in_memory)
        return assemble(str(path), layout_within(documents[path], links, selectors, reading), documents)
    if folder := _find_folder(name):
        sources, targets, known = (_only(folder, stem) for stem in _STEMS)
        files = [str(sources or folder / "sources.csv"), str(targets or folder / "targets.csv")]
        layout = layout_of(files, [*filter(None, [known]), *links], selectors, reading)
        workspace = assemble(name, layout, read_documents(layout, in_memory))
        if folder == path:
            # Spelt as a path, so that a user's folder never passes for the benchmark of the same name.
            return replace(workspace, name=f"{folder}/", folder=folder)
        return replace(workspace, complete=name in (*benchmarks(), EXAMPLE))
    if links or selectors or reading != Reading():
        raise UserError(f"{name} is a benchmark, which takes no --links, --select or fields.")
    return benchmarks()[name].load()


def layout_named(inputs: Sequence[str]) -> Path | None:
    """The project file that a command's arguments stand for, if they do."""
    path = layout_or_itself(Path(inputs[0] if inputs else LAYOUT_FILE))
    return path if len(inputs) < 2 and path.suffix.casefold() == ".toml" else None


def holds_levels(folder: Path) -> bool:
    """Whether it is a project even without a tracefit.toml."""
    return bool(files_in(folder)) or _holds_doorstop(folder)


def layout_or_itself(path: Path) -> Path:
    """A folder with a tracefit.toml stands for that file."""
    return path / LAYOUT_FILE if (path / LAYOUT_FILE).is_file() else path


def is_project_folder(folder: Path) -> bool:
    return bool(files_in(folder)) or (folder / LAYOUT_FILE).is_file()


def files_in(folder: Path) -> list[Path]:
    return [path for stem in _STEMS for path in _named(folder, stem)]


def layout_of(files: Sequence[str], links: Sequence[Path], selectors: Sequence[str], reading: Reading) -> Layout:
    if len(selectors) not in (0, len(files)):
        raise UserError(
            f"Give one --select for each of the {len(files)} levels, from the top; '{ALL}' takes a whole file."
        )
    chosen = [[selector] for selector in selectors] or [[] for _ in files]
    names = [
        level_name(select[0]) if select and select != [ALL] else _stem(Path(file))
        for file, select in zip(files, chosen, strict=True)
    ]
    if len(set(names)) < len(names) or "" in names:
        names = [f"level {number}" for number in range(1, len(names) + 1)]
    levels = [
        LevelLayout(name=name, files=_matching(file), select=select)
        for name, file, select in zip(names, files, chosen, strict=True)
    ]
    return Layout(levels=levels, links=[*map(str, links)], **reading.model_dump(exclude_defaults=True))


def layout_within(document: Document, links: Sequence[Path], selectors: Sequence[str], reading: Reading) -> Layout:
    """Of one file that holds all levels."""
    check_has_items(document)
    if len(selectors) == 1:
        raise UserError("Give one --select for each level, from the top: at least two.")
    parents = {} if selectors else find_levels(document)
    layout = layout_of([str(document.path)] * len(selectors or parents), links, selectors or list(parents), reading)
    names = {selector: level.name for selector, level in zip(parents, layout.levels, strict=False)}
    for at, own in enumerate([names[up] for up in ups] for ups in parents.values()):
        if at and own != [layout.levels[at - 1].name]:
            layout.levels[at] = layout.levels[at].model_copy(update={"parent": own[0] if len(own) == 1 else own})
    return layout


def _open_saved(path: Path) -> Workspace:
    layout = read_layout(path)
    for name in (*(file for level in layout.levels for file in level.files), *layout.links):
        if not Path(name).exists():
            raise UserError(f"{name}: no such file. If it has moved or has a new name, change it in {path}.")
    try:
        workspace = assemble(str(path), layout, read_documents(layout), is_saved=True)
    except UserError as error:
        raise UserError(f"{error}{_as_keys(str(error), path)}") from None
    return replace(workspace, folder=path.parent)


def _as_keys(message: str, path: Path) -> str:
    """The commands that read a project file take no reading options, so a remedy that names one needs its key."""
    keys = {option: f"{role} under [fields]" for role, option in FIELD_OPTIONS.items()}
    keys |= {name: name for name in Reading.model_fields} | {"select": "select under [[levels]]"}
    options = dict.fromkeys(re.findall(r"(?<!\S)--([a-z-]+)", message))
    named = [f"--{one} is the key {key}" for one in options if (key := keys.get(one.replace("-", "_")))]
    return f" In {path}, {' and '.join(named)}." if named else ""


def _holds_doorstop(folder: Path) -> bool:
    return any(folder.rglob(".doorstop.yml"))


def _matching(name: str) -> list[str]:
    """A pattern such as */doc/design.md makes one level of several files."""
    return ("*" in name and not Path(name).exists() and sorted(glob(name, recursive=True))) or [name]  # noqa: PTH207


def _stem(path: Path) -> str:
    return absolute(path).name if path.is_dir() else absolute(path).stem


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
