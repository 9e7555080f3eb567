"""How a project's files are read. Each setting is a key of tracefit.toml and an option of inspect, init and suggest."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from tracedata.support.settings import Settings


class Fields(Settings):
    """The user's choice of columns or attributes. Of several names, a file's first match counts."""

    id: list[str] = Field(default_factory=list)
    text: list[str] = Field(default_factory=list)
    title: list[str] = Field(default_factory=list)
    links: list[str] = Field(default_factory=list)  # columns or relation types; all of them count
    label: list[str] = Field(default_factory=list)  # in a table of links, the column that says which rows are links


FIELD_OPTIONS = {role: f"{role.removesuffix('s')}_field" for role in Fields.model_fields}


class Reading(Settings):
    fields: Fields = Fields()
    encoding: str | None = None  # of text files that are not Unicode
    fill_down: bool | None = None  # whether an empty cell repeats the one above; None stops where that is a guess
    read_hidden: bool = False  # whether hidden sheets and rows count
    id_pattern: str | None = None  # a regular expression for the ids in prose
    id_clashes: Literal["stop", "first", "number"] = "stop"  # what to do where one id has two texts
    keep_order: bool = False  # whether order alone says which end of a link is the upper one
    unit: Literal["file", "function"] = "function"  # of source code
    include: list[str] = Field(default_factory=list)  # patterns as in .gitignore, for a folder of source code
    exclude: list[str] = Field(default_factory=list)

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        """From options named as on the command line, such as `id_field` and `encoding`. None means not given."""
        values = {name: value for name, value in options.items() if value not in (None, [], ())}
        fields = {role: values.pop(option) for role, option in FIELD_OPTIONS.items() if option in values}
        fields = {role: [names] if isinstance(names, str) else names for role, names in fields.items()}
        return cls.checked({**values, "fields": fields}, "The options")

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError, UnicodeError:
            raise ValueError(f"'{name}' is no known encoding. Try cp1252, cp850 or mac-roman") from None
        return name

    @field_validator("id_pattern")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"'{pattern}' is no regular expression ({error}). Write one such as 'SW-\\d+'") from None
        return pattern
