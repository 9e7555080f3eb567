"""The items and links of one revision, from an export, a project or git."""

import tempfile
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tracedata.decisions.log import LOG_FILE
from tracedata.decisions.matrix import LINKS, read_matrices
from tracedata.decisions.wordings import WORDINGS_FILE
from tracedata.formats.document import Document, Item, name_of
from tracedata.formats.settings import Reading
from tracedata.project import Requirements, say_some
from tracedata.support.errors import UserError
from tracedata.workspace.collection import collect
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import LAYOUT_FILE, read_layout
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import is_project_folder, layout_or_itself, open_workspace
from tracefit.matrix.diff.checkout import Checkout

EXPORT = ""  # the name of the one level that an export is read as


class Link(NamedTuple):
    source: str
    target: str
    status: str
    levels: tuple[str | None, str | None]  # of its ends; None for one that is in neither revision


@dataclass
class Snapshot:
    levels: dict[str, Requirements]
    links: list[Link]
    project_links: list[Link] = field(default_factory=list)  # that the project holds on an export's items


def read_snapshots(old: str, new: str | None, project: str, reading: Reading) -> tuple[Snapshot, Snapshot]:
    layout_path = layout_or_itself(Path(project))
    if project != LAYOUT_FILE and not layout_path.exists():
        raise UserError(f"--project {project}: no such file or folder. Check the path.")
    with tempfile.TemporaryDirectory() as scratch:
        checkouts: list[Checkout] = []
        try:
            paths = [
                _on_disk(name, layout_path, Path(scratch).resolve() / side, checkouts)
                for name, side in ((old, "old"), (new or str(layout_path), "new"))
            ]
            return _read(paths, layout_path, reading)
        except UserError as error:
            message = str(error)
            for checkout in checkouts:
                message = message.replace(f"{checkout.root}/", f"{checkout.revision}:")
            raise UserError(message) from None


def _on_disk(name: str, layout_path: Path, scratch: Path, checkouts: list[Checkout]) -> Path:
    if Path(name).exists() or name == str(layout_path):
        return Path(name)
    revision, _, file = name.partition(":")
    checkouts.append(checkout := Checkout(revision, Path() if file else layout_path.parent, scratch))
    copy = checkout.place_of(Path(file) if file else layout_path)
    if file:
        checkout.require([copy])
        return copy
    if not checkout.fetch(copy):  # the exports may be older than the project
        read_layout(layout_path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(layout_path.read_bytes())
    layout = read_layout(copy)
    checkout.require([Path(path) for path in (*(one for level in layout.levels for one in level.files), *layout.links)])
    for own in (LOG_FILE, WORDINGS_FILE):
        checkout.fetch(copy.with_name(own))
    return copy


def _read(paths: Sequence[Path], layout_path: Path, reading: Reading) -> tuple[Snapshot, Snapshot]:
    is_project = [path.suffix.casefold() == ".toml" or is_project_folder(path) for path in paths]
    if is_project[0] != is_project[1]:
        raise UserError(f"{paths[is_project.index(False)]} is one export, not a project. Name two exports.")
    if is_project[0]:
        old, new = (_of_project(open_workspace([str(path)], reading=reading)) for path in paths)
        return old, new
    workspace = open_workspace([str(layout_path)]) if layout_path.is_file() else None
    if workspace and reading == Reading():  # its settings may name fields that only its other files have
        others = [path for level in workspace.levels for path in level.files]
        documents = read_inputs([*others, *paths], [*map(Path, workspace.layout.links)], workspace.layout)
    else:
        documents = read_inputs(paths, [], reading)
    settled = workspace.layout.settled if workspace else {}
    old, new = (_of_export(documents[path], settled) for path in paths)
    if workspace:
        new.project_links = _links_on(_of_project(workspace), [old.levels[EXPORT], new.levels[EXPORT]])
    return old, new


def _of_project(workspace: Workspace) -> Snapshot:
    return Snapshot({level.name: level.requirements for level in workspace.levels}, list(_links_of(workspace)))


def _links_of(workspace: Workspace) -> Iterator[Link]:
    for matrix in read_matrices(workspace):
        names = matrix.level_pair.upper.name, matrix.level_pair.lower.name
        for pair, status in sorted(matrix.states.items()):
            if status in (*LINKS, "disputed"):
                yield Link(*matrix.ends(pair), status, names)
        lost = {(str(one.source), str(one.target)) for one in matrix.dangling}
        lost |= {(one.source, one.target) for one in workspace.dangling if one.level == matrix.level_pair.name}
        yield from (Link(*ends, "dangling", names) for ends in sorted(lost))


def _of_export(document: Document, settled: Container[str]) -> Snapshot:
    check_has_items(document)
    collection = collect(document.items, "number")
    if not collection.items:
        raise UserError(f"{document.path} holds no requirements. `tracefit inspect` shows what was read.")
    say_some("unread", [str(one) for one in (*document.unread, *collection.unread) if one.key not in settled])
    links = []
    for reference in (one for one in document.references if one.is_link):
        ids, levels = [], []
        for end in (reference.upper, reference.lower):
            # A bare number in a column of parents is more likely of another list than of this one.
            at = collection.positions.get(end) if isinstance(end, Item) or not end.isdecimal() else None
            ids.append(name_of(end) if at is None else collection.ids[at])
            levels.append(None if at is None else EXPORT)
        links.append(Link(ids[0], ids[1], "imported", (levels[0], levels[1])))
    return Snapshot({EXPORT: collection.requirements()}, links)


def _links_on(project: Snapshot, exports: Sequence[Requirements]) -> list[Link]:
    """Those of the levels that the exports are revisions of: they share an item, or else most of their ids."""
    versions = {one for export in exports for one in zip(export.ids, export.hashes, strict=True)}
    ids = {id_ for id_, _ in versions}
    levels = project.levels.items()
    names = {name for name, level in levels if not versions.isdisjoint(zip(level.ids, level.hashes, strict=True))}
    names = names or {name for name, level in levels if 2 * len(ids.intersection(level.ids)) > len(level)}
    return [
        link._replace(levels=(EXPORT if upper in names else None, EXPORT if lower in names else None))
        for link in project.links
        for upper, lower in [link.levels]
    ]
