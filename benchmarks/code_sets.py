"""The requirement-to-code sets, read as a user's files are.

Each is a folder with sources.csv, code/, links.csv by file and perhaps links_by_function.csv. See docs/code.md.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from tracedata.formats.settings import Reading
from tracedata.pairs import Labels, as_pairs
from tracedata.project import Project
from tracedata.workspace.lookup import open_project
from tracefit.suggesting import projects_in


class CodeSet(NamedTuple):
    name: str
    unit: str
    levels: list[Project]  # two where the folder holds both code and tests
    unmatched: list[tuple[int, str]]  # links to something that is no unit, by source; each counts as a miss

    @property
    def family(self) -> str:
        return self.name.removesuffix("-impl").removesuffix("-tests")


def code_sets(folder: Path) -> Iterator[CodeSet]:
    for path in sorted(folder.glob("*/links.csv")):
        yield _read(path, "file")
    for path in sorted(folder.glob("*/links_by_function.csv")):
        yield _read(path, "function")


def _read(path: Path, unit: Literal["file", "function"]) -> CodeSet:
    inputs = [str(path.with_name(name)) for name in ("sources.csv", "code")]
    projects = projects_in(*open_project(inputs, reading=Reading(unit=unit)))
    units: dict[str, list[tuple[int, int]]] = {}
    for level, project in enumerate(projects):
        for at, id_ in enumerate(project.targets.ids):
            file, _, name = id_.partition("::")
            # The sets name a function without its parameters, and often without its class.
            parts = re.split(r"::|\.", re.split(r"[(#]", name)[0])
            for start in range(len(parts)):
                units.setdefault(f"{file} {'.'.join(parts[start:])}".strip(), []).append((level, at))
    links, unmatched = [set[tuple[int, int]]() for _ in projects], []
    with path.open(encoding="utf-8", newline="") as file:
        for source_id, *target in list(csv.reader(file))[1:]:
            source, name = projects[0].sources.positions[source_id], " ".join(target)
            unmatched += [] if name in units else [(source, name)]
            for level, at in units.get(name, ()):
                links[level].add((source, at))
    levels = [
        replace(one, name=path.parent.name, known=Labels(as_pairs(sorted(own)), np.ones(len(own), bool)), complete=True)
        for one, own in zip(projects, links, strict=True)
    ]
    return CodeSet(path.parent.name, unit, levels, unmatched)
