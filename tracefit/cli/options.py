"""Options that several commands share."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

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
Prefix = Annotated[
    list[str] | None,
    Option(
        metavar="TEXT",
        help="What the encoder wants before each text, such as 'query: '; twice for sources, then targets.",
    ),
]
Weights = Annotated[Path | None, Option(metavar="FILE", help="The ranker's weights, from `tracefit refit`.")]
Reviewer = Annotated[str | None, Option(metavar="NAME", help="Who decides; else git's user.name, or your login.")]

# An option for each of the reading settings.
_READING: dict[str, Any] = {
    "id_field": IdField,
    "text_field": TextField,
    "title_field": TitleField,
    "link_field": LinkField,
    "label_field": Annotated[
        list[str] | None, Option(metavar="NAME", help="In a table of links, the column that says which rows are links.")
    ],
    "encoding": Annotated[str | None, Option(metavar="NAME", help="The code page of files that are not Unicode.")],
    "fill_down": Annotated[
        bool | None, Option("--fill-down/--no-fill-down", help="Whether an empty id cell repeats the one above.")
    ],
    "read_hidden": Annotated[bool | None, Option("--read-hidden", help="Also read hidden sheets and rows.")],
    "id_pattern": Annotated[str | None, Option(metavar="REGEX", help="What the ids in a document look like.")],
    "id_clashes": Annotated[
        Literal["stop", "first", "number"] | None,
        Option(help="Where one id has two texts: stop, keep the first, or number the others."),
    ],
    "keep_order": Annotated[
        bool | None,
        Option("--keep-order", help="Take the first level or column for the upper, whatever the links say."),
    ],
    "unit": Annotated[Literal["file", "function"] | None, Option(help="Of source code; else function.")],
    "include": Annotated[list[str] | None, Option(metavar="GLOB", help="Read only these source files.")],
    "exclude": Annotated[list[str] | None, Option(metavar="GLOB", help="Leave these source files out.")],
}


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options. It receives them together, as its parameter `reading`."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        from tracedata.formats.settings import Reading

        reading = Reading.of_options(**{name: values.pop(name) for name in _READING})
        command(reading=reading, **values)

    signature = inspect.signature(command, annotation_format=Format.FORWARDREF)  # Reading is not imported yet
    own = [one for one in signature.parameters.values() if one.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _READING.items()
    ]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
    return run
