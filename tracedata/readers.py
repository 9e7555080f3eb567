"""From files to a project: one reader for each form."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from tracedata import coest
from tracedata.errors import UserError
from tracedata.project import LinkRow, Project, RequirementRow, collect_labels, collect_requirements
from tracedata.tables import read_flag, read_rows

RequirementReader: TypeAlias = Callable[[Path, list[str]], Iterable[RequirementRow]]
LinkReader: TypeAlias = Callable[[Path, list[str]], Iterable[LinkRow]]

_LINK_ALIASES = {"source": "source_id", "target": "target_id", "high": "source_id", "low": "target_id"}


def read_requirements(path: Path, left_out: list[str]) -> Iterable[RequirementRow]:
    if path.is_dir():
        return coest.read_folder(path)
    if path.suffix.casefold() == ".xml":
        return coest.read_collection(path)
    rows = read_rows(path, ("id", "text"), left_out)
    return (RequirementRow(cells["id"], cells["text"], place) for place, cells in rows)


def read_links(path: Path, left_out: list[str]) -> Iterable[LinkRow]:
    match path.suffix.casefold():
        case ".xml":
            return coest.read_answer_set(path)
        case ".txt":
            return coest.read_answer_blocks(path)
    return _read_link_table(path, left_out)


def read_project(
    name: str,
    sources: Path,
    targets: Path,
    links: Path | None,
    requirement_reader: RequirementReader = read_requirements,
    link_reader: LinkReader = read_links,
) -> Project:
    left_out: list[str] = []
    high = collect_requirements(requirement_reader(sources, left_out), sources, left_out)
    low = collect_requirements(requirement_reader(targets, left_out), targets, left_out)
    rows = (
        row if row.source_id in high.positions and row.target_id in low.positions else coest.without_extensions(row)
        for row in (link_reader(links, left_out) if links else ())
    )
    known = collect_labels(rows, high, low, left_out)
    return Project(name, high, low, known, left_out=tuple(left_out))


def _read_link_table(path: Path, left_out: list[str]) -> Iterator[LinkRow]:
    for place, cells in read_rows(path, ("source_id", "target_id"), left_out, _LINK_ALIASES):
        if "predicted" in cells and "label" not in cells:
            raise UserError(f"{path} holds suggestions, not known links. Add a 'label' column of 1 and 0.")
        is_link = "label" not in cells or read_flag(cells, "label", place)
        yield LinkRow(cells["source_id"], cells["target_id"], is_link, place)
