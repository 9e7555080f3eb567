"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from tracedata.formats.document import Fields

Inputs = Annotated[
    list[str] | None,
    Argument(
        metavar="PROJECT | SOURCES TARGETS...",
        help="A project, a file with all levels, or a file for each level from the top; else tracefit.toml.",
    ),
]
ProjectName = Annotated[str, Argument(metavar="PROJECT", help="A tracefit.toml or its folder.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Links = Annotated[list[Path] | None, Option(metavar="FILE", help="Known links: a table, a matrix or an export.")]
Select = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A level's specification, sheet, type or id prefix; once for each, from the top."),
]
IdField = Annotated[list[str] | None, Option(metavar="NAME", help="The column or attribute with the ids.")]
TextField = Annotated[list[str] | None, Option(metavar="NAME", help="The one with the texts.")]
TitleField = Annotated[list[str] | None, Option(metavar="NAME", help="The one with the titles.")]
LinkField = Annotated[list[str] | None, Option(metavar="NAME", help="A column or relation type with trace links.")]
Encoder = Annotated[str | None, Option(metavar="ID", help="The pretrained model, as a hub name or a folder.")]
Weights = Annotated[Path | None, Option(metavar="FILE", help="The ranker's weights, from `tracefit refit`.")]
Reviewer = Annotated[str | None, Option(metavar="NAME", help="Who decides; else git's user.name, or your login.")]


def fields_of(
    id_: list[str] | None, text: list[str] | None, title: list[str] | None, links: list[str] | None
) -> "Fields":
    from tracedata.formats.document import Fields

    return Fields(id=id_ or [], text=text or [], title=title or [], links=links or [])
