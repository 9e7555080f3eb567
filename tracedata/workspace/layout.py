"""tracefit.toml: which files hold a project's levels and links, and how to read them."""

import os
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from tracedata.formats.settings import Fields, Reading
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
        above = (folder for folder in path.absolute().parent.parents if (folder / path.name).is_file())
        if folder := next(above, None):
            raise UserError(f"There is no {path}, but {folder} has one. Run the command in that folder.")
        raise UserError(f"There is no {path}. Start a project with `tracefit init SOURCES TARGETS`.")
    values = read_toml(path)
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(f"{path} has format {values['format']}, from a newer tracefit. Upgrade to read it.")
    _check_key_order(values, path)
    layout = Layout.checked(values, path)

    def beside(paths: list[str]) -> list[str]:
        return [str(path.parent / one.replace("\\", "/")) for one in paths]

    levels = [level.model_copy(update={"files": beside(level.files)}) for level in layout.levels]
    return layout.model_copy(update={"levels": levels, "links": beside(layout.links)})


def _check_key_order(values: dict[str, Any], path: Path) -> None:
    """TOML gives a key that is added at the end of the file to the last table."""
    levels = values.get("levels")
    for table in (values.get("settled"), values.get("fields"), *(levels if isinstance(levels, list) else ())):
        own_keys = Fields.model_fields if table is values.get("fields") else LevelLayout.model_fields
        if isinstance(table, dict) and (misplaced := table.keys() & Layout.model_fields.keys() - own_keys.keys()):
            raise UserError(f"{path}: '{min(misplaced)}' stands below a [table]. Move it to the top of the file.")
