"""tracefit from Python. Imports wait for the first call, since every command imports this module."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from pandas import DataFrame

    from tracedata.formats.tabular.tables import Table
    from tracerank.rules import RuleKind

Location: TypeAlias = str | os.PathLike[str]


def suggest(
    sources: DataFrame | Location,
    targets: DataFrame | Location | None = None,
    links: DataFrame | Location | None = None,
    *,
    method: str | None = None,
    model: Location | None = None,
    encoder: Location | None = None,
    weights: Location | None = None,
    train_on: Sequence[Location] = (),
    rule: RuleKind | None = None,
    cut: str | None = None,
    no_links: bool = False,
    all_pairs: bool = False,
    explain: bool = False,
    select: Sequence[str] = (),
    id_field: str | None = None,
    text_field: str | None = None,
    title_field: str | None = None,
    link_field: str | None = None,
) -> DataFrame:
    """What `tracefit suggest` writes, as a data frame. A mistake raises `UserError`.

    Each input is a file, or a data frame with the columns that a file would have. Alone, `sources` names a project.
    """
    from pandas import DataFrame

    from tracedata.formats.document import Fields
    from tracedata.support.errors import UserError
    from tracedata.workspace.lookup import load_project, open_project
    from tracefit.suggesting import Request, projects_in, suggestions
    from tracerank.rules import read_goal

    given = {"sources": sources, "targets": targets, "links": links}
    frames = {name: one for name, one in given.items() if isinstance(one, DataFrame)}
    paths = {
        name: f"the {name} frame" if name in frames else str(one) for name, one in given.items() if one is not None
    }
    if targets is None and "sources" in frames:
        raise UserError("A data frame of sources needs targets too.")
    chosen = {"id": id_field, "text": text_field, "title": title_field, "links": link_field}
    workspace, level = open_project(
        [paths[name] for name in ("sources", "targets") if name in paths],
        [] if links is None else [Path(paths["links"])],
        select,
        Fields(**{role: [name] for role, name in chosen.items() if name}),
        {Path(paths[name]): _table(paths[name], frame) for name, frame in frames.items()},
    )
    request = Request(
        method,
        str(model) if model else None,
        str(encoder) if encoder else None,
        Path(weights) if weights else None,
        train_on=[load_project(str(name)) for name in train_on],
        rule=rule,
        goal=read_goal(cut) if cut else None,
        no_links=no_links,
        every_pair=all_pairs,
        explain=explain,
    )
    return DataFrame(suggestions(projects_in(workspace, level), request))


def _table(origin: str, frame: DataFrame) -> Table:
    from tracedata.formats.tabular.tables import Table

    frame = frame.reset_index() if any(frame.index.names) and frame.index.name not in frame else frame
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    # A column of whole numbers with a gap holds floats.
    rows = [[f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip() for cell in row] for row in cells]
    return Table(origin, [(-1, [*map(str, frame.columns)]), *((at, row) for at, row in enumerate(rows) if any(row))])
