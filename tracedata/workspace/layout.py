"""tracefit.toml: which files hold a project's levels and links, and how to read them."""

import os
from pathlib import Path
from typing import Literal, Self

import tomli_w
from pydantic import Field, model_validator

from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.settings import Settings, read_toml

LAYOUT_FILE = "tracefit.toml"
FORMAT = 1


class LevelLayout(Settings):
    name: str = Field(min_length=1)
    files: list[str] = Field(min_length=1)
    select: list[str] = Field(default_factory=list)
    parent: str | list[str] | None = None  # else the level before it
    optional_parents: list[str] = Field(default_factory=list)  # its links may go there, but need not cover them

    @property
    def parents(self) -> list[str] | None:
        return [self.parent] if isinstance(self.parent, str) else self.parent


class Layout(Reading):
    format: Literal[1] = 1
    complete: bool = False
    links: list[str] = Field(default_factory=list)
    suspect_attributes: list[str] = Field(default_factory=list)  # a change in one of them makes a link suspect
    code_needs_requirement: bool = False  # whether code or a test with no requirement is a finding
    settled: dict[str, str] = Field(default_factory=dict)  # by its key, why something unread does not matter
    levels: list[LevelLayout] = Field(min_length=2)

    @model_validator(mode="after")
    def _parents_come_first(self) -> Self:
        names = [level.name for level in self.levels]
        for at, level in enumerate(self.levels):
            if level.name in names[:at]:
                raise ValueError(f"two levels are named '{level.name}'")
            if not {*(level.parents or ()), *level.optional_parents} <= set(names[:at]):
                raise ValueError(f"the parent of '{level.name}' must be a level before it")
        return self

    def to_toml(self, folder: Path) -> str:
        """With paths relative to `folder`, where the file will be."""

        def relative(paths: list[str]) -> list[str]:
            return [Path(os.path.relpath(absolute(Path(path)), folder.resolve())).as_posix() for path in paths]

        values = self.model_copy(update={"links": relative(self.links)}).model_dump(exclude_defaults=True)
        levels = [tomli_w.dumps(level | {"files": relative(level["files"])}) for level in values.pop("levels")]
        return "\n[[levels]]\n".join([tomli_w.dumps({"format": FORMAT, **values}), *levels])


def absolute(path: Path) -> Path:
    """With its symbolic links kept, since one may point to a later revision tomorrow."""
    plain = Path(os.path.normpath(path.absolute()))
    return plain if plain.resolve() == path.resolve() else path.parent.resolve() / path.name  # as for link/../file


def read_layout(path: Path) -> Layout:
    """With paths as seen from the working folder."""
    if not path.is_file():
        raise UserError(f"There is no {path}. Name the files, or save them with `tracefit init SOURCES TARGETS`.")
    values = read_toml(path)
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(f"{path} has format {values['format']}, from a newer tracefit. Upgrade to read it.")
    layout = Layout.checked(values, path)

    def beside(paths: list[str]) -> list[str]:
        return [str(path.parent / one.replace("\\", "/")) for one in paths]

    levels = [level.model_copy(update={"files": beside(level.files)}) for level in layout.levels]
    return layout.model_copy(update={"levels": levels, "links": beside(layout.links)})
