"""tracefit's commands as Python functions. A mistake raises `UserError`."""

from __future__ import annotations  # so that inspect.signature needs neither pandas nor datasets

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, TypeGuard, Unpack

from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import Table
from tracedata.project import Project, report_left_out
from tracedata.support.errors import UserError, explaining_light_install, say
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import open_project, project_in

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict
    from pandas import DataFrame

    from tracerank.rules import RuleKind

type Location = str | os.PathLike[str]
type Names = str | Sequence[str] | None


class ReadingOptions(TypedDict, total=False):
    """How files are read. Each is the command line's option of the same name."""

    select: Sequence[str]
    id_field: Names
    text_field: Names
    title_field: Names
    link_field: Names
    label_field: Names
    encoding: str
    fill_down: bool
    read_hidden: bool
    id_pattern: str
    id_clashes: Literal["stop", "first", "number"]
    unit: Literal["file", "function"]
    include: Sequence[str]
    exclude: Sequence[str]


def load_project(
    sources: DataFrame | Location,
    targets: DataFrame | Location | None = None,
    links: DataFrame | Location | None = None,
    *,
    complete: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Project:
    """Two levels with their known pairs, which `suggest`, `evaluate` and `load_dataset` all take.

    Each input is a path, or a data frame with the columns that a file would have. Alone, `sources` names a project.
    With `complete`, every pair that is not listed as a link is a non-link.
    """
    project = project_in(*_open(sources, targets, links, reading))
    report_left_out(project.left_out)
    return replace(project, complete=complete or project.complete, left_out=())


def suggest(
    sources: Project | Dataset | DatasetDict | DataFrame | Location,
    targets: DataFrame | Location | None = None,
    links: DataFrame | Location | None = None,
    *,
    method: str | None = None,
    model: Location | None = None,
    encoder: Location | None = None,
    prefix: Names = None,
    weights: Location | None = None,
    train_on: Sequence[Project | Location] = (),
    rule: RuleKind | None = None,
    cut: str | None = None,
    no_links: bool = False,
    all_pairs: bool = False,
    explain: bool = False,
    **reading: Unpack[ReadingOptions],
) -> DataFrame:
    """What `tracefit suggest` writes, as a data frame.

    The inputs are those of `load_project`, or a project, or a `Dataset` of pairs, whose labels are the known pairs.
    """
    with explaining_light_install():
        from pandas import DataFrame

        from tracefit.suggesting import Request, projects_in, suggestions
        from tracerank.rules import read_goal

        if isinstance(sources, Project) or (targets is None and _is_dataset(sources)):
            if targets is not None or links is not None or reading:
                raise UserError("A project or a Dataset is read already. Give it without targets, links or fields.")
            projects = [project := _as_project(sources)]
            if not no_links and len(project.known) == len(project.sources) * len(project.targets):
                say("Every pair is labelled, so they are all ranked as if none were.")
                no_links = True
        else:
            projects = projects_in(*_open(sources, targets, links, reading))
        request = Request(
            method,
            str(model) if model else None,
            str(encoder) if encoder else None,
            Path(weights) if weights else None,
            train_on=[*map(_as_project, train_on)],
            rule=rule,
            goal=read_goal(cut) if cut else None,
            no_links=no_links,
            every_pair=all_pairs,
            explain=explain,
            prefixes=(prefix,) if isinstance(prefix, str) else tuple(prefix or ()),
        )
        return DataFrame(suggestions(projects, request))


def evaluate(
    project: Project | Dataset | Location, scores: DataFrame | Location, *, listed_only: bool = False
) -> dict[str, float]:
    """What `tracefit evaluate` prints: precision, recall, F1, F2, MAP, average precision and the confusion counts.

    `scores` is what `suggest` gives with `no_links`, or a file of the same columns. A pair that it lacks ranks last,
    unless `listed_only` leaves such pairs out.
    """
    from tracefit.evaluation import evaluate_scores

    given = Path(scores) if isinstance(scores, str | os.PathLike) else _table("the scores frame", scores)
    with explaining_light_install():
        return evaluate_scores(_as_project(project), given, listed_only)


def _as_project(given: Project | Dataset | DatasetDict | Location) -> Project:
    if isinstance(given, Project):
        return given
    if isinstance(given, str | os.PathLike):
        return load_project(given)
    from tracedata.dataset import as_project

    return as_project(given, "the dataset")


def _open(
    sources: DataFrame | Location,
    targets: DataFrame | Location | None,
    links: DataFrame | Location | None,
    options: ReadingOptions,
) -> tuple[Workspace, str | None]:
    if unknown := options.keys() - ReadingOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    paths, tables = {}, {}
    for name, given in {"sources": sources, "targets": targets, "links": links}.items():
        if isinstance(given, str | os.PathLike):
            paths[name] = os.fspath(given)
        elif given is not None:
            paths[name] = f"the {name} frame"
            tables[Path(paths[name])] = _table(paths[name], given)
    if targets is None and Path(paths["sources"]) in tables:
        raise UserError("A data frame of sources needs targets too.")
    reading = Reading.of_options(**{name: value for name, value in options.items() if name != "select"})
    link_files = [Path(paths.pop("links"))] if "links" in paths else []
    return open_project([*paths.values()], link_files, options.get("select", ()), reading, tables)


def _table(origin: str, frame: DataFrame | Dataset) -> Table:
    frame = frame.to_pandas() if _is_dataset(frame) else frame
    frame = frame.reset_index() if any(frame.index.names) and frame.index.name not in frame else frame
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [[*map(_cell, row)] for row in cells]
    return Table(origin, [(-1, [*map(str, frame.columns)]), *((at, row) for at, row in enumerate(rows) if any(row))])


def _cell(value: object) -> str:
    # A column of whole numbers with a gap holds floats.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def _is_dataset(given: object) -> TypeGuard[Dataset]:
    datasets = sys.modules.get("datasets")  # which takes a second to import, and no Dataset exists until then
    return datasets is not None and isinstance(given, datasets.Dataset | datasets.DatasetDict)
