"""From the PROJECT argument of a command to a project."""

import os
from dataclasses import replace
from pathlib import Path

from tracedata.benchmarks import benchmarks
from tracedata.errors import UserError
from tracedata.project import Project
from tracedata.readers import read_project
from tracedata.storage import bundled

EXAMPLE = "example"


def load_project(name: str, complete: bool = False) -> Project:
    """Open a folder, else a project under TRACEFIT_DATA, else a benchmark or the bundled example."""
    folder = _find_folder(name)
    project = _read_folder(folder) if folder else benchmarks()[name].load()
    if folder == Path(name):
        # Spelt as a path, so that a user's folder never passes for the benchmark of the same name.
        return replace(project, name=f"{folder}/", complete=complete)
    return replace(project, name=name, complete=complete or name in (*benchmarks(), EXAMPLE))


def project_files(name: str) -> list[Path]:
    """The user's files behind a project, which no command may write to."""
    folder = _find_folder(name)
    return files_in(folder) if folder else []


def _find_folder(name: str) -> Path | None:
    if files_in(Path(name)):
        return Path(name)
    shelf = os.environ.get("TRACEFIT_DATA")
    if shelf and not Path(shelf).is_dir():
        raise UserError(f"TRACEFIT_DATA names {shelf}, which is not a folder. Correct or unset it.")
    if shelf and files_in(Path(shelf) / name):
        return Path(shelf) / name
    if name == EXAMPLE:
        return bundled("examples") / "level-crossing"
    if name not in benchmarks():
        raise UserError(
            f"'{name}' is not a project. Give a folder that holds sources.csv and targets.csv, "
            f"or one of {', '.join((*benchmarks(), EXAMPLE))}."
        )
    return None


def files_in(folder: Path) -> list[Path]:
    return [path for stem in ("sources", "targets", "links") for path in _named(folder, stem)]


def _named(folder: Path, stem: str) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.stem.casefold() == stem)


def _read_folder(folder: Path) -> Project:
    def only(stem: str) -> Path | None:
        found = _named(folder, stem)
        if len(found) > 1:
            raise UserError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one.")
        return found[0] if found else None

    sources, targets = only("sources") or folder / "sources.csv", only("targets") or folder / "targets.csv"
    return read_project(str(folder), sources, targets, only("links"))
