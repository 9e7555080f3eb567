"""Projects that share text or authors. Holding one out means holding out all of them."""

import os
from functools import cache, lru_cache
from pathlib import Path

from tracedata.benchmarks.registry import benchmarks
from tracedata.pairs import Texts
from tracedata.project import Project
from tracedata.support.errors import UserError

WIDE = "wide"
_SHARED_TEXTS = 0.1
# Public sets in no list, by how their names begin. A translation or an edit hides what they share.
_FAMILY_BY_PREFIX = {"hipaa": "cchit", "easyclinic": "easyclinic", "score": "score"}


def are_related(one: Project, other: Project) -> bool:
    """Of one known family, or sharing a tenth of either one's texts."""
    ours, theirs = _wordings(one.texts), _wordings(other.texts)
    return family_of(one.name) == family_of(other.name) or len(ours & theirs) >= _SHARED_TEXTS * min(
        len(ours), len(theirs)
    )


def family_of(name: str) -> str:
    if name in benchmarks():
        return benchmarks()[name].family
    listed = (projects[name] for projects in collections().values() if name in projects)
    return next(listed, _FAMILY_BY_PREFIX.get(name.partition("-")[0], name))


def is_listed(name: str) -> bool:
    return any(name in projects for projects in collections().values())


def collections() -> dict[str, dict[str, str]]:
    """A CSV file in TRACEFIT_DATA with the columns `name` and `family` lists projects of that folder."""
    folder = os.environ.get("TRACEFIT_DATA")
    return _collections_in(Path(folder).absolute()) if folder else {}


def expand_collections(names: list[str]) -> list[str]:
    """Replace each collection's name with those of its projects."""
    if WIDE in names and WIDE not in collections() and not Path(WIDE).exists():
        raise UserError(f"'{WIDE}' needs TRACEFIT_DATA set to the folder that holds {WIDE}.csv and its projects.")
    return [one for name in names for one in (not Path(name).exists() and collections().get(name)) or [name]]


@cache
def _collections_in(folder: Path) -> dict[str, dict[str, str]]:
    from tracedata.formats.tabular.tables import csv_table

    found = {}
    for path in sorted(path for path in folder.glob("*") if path.suffix.casefold() == ".csv"):
        rows = (cells for _, cells in csv_table(path).rows)
        headers = ([cell.casefold() for cell in row] for row in rows)
        if header := next((header for header in headers if {"name", "family"} <= {*header}), None):
            projects = [dict(zip(header, row, strict=False)) for row in rows]
            found[path.stem] = {one["name"]: one.get("family") or one["name"] for one in projects if one.get("name")}
    return found


@lru_cache(maxsize=64)
def _wordings(texts: Texts) -> set[str]:
    return {" ".join(text.casefold().split()) for text in texts.sources + texts.targets}
