"""TOML files checked against Pydantic models."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from tracedata.support.errors import UserError
from tracedata.support.text import read_text


class Settings(BaseModel):
    """Frozen settings, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: object) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError(f"{origin}: {_explain(error, cls)}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def _explain(error: ValidationError, model: type[BaseModel]) -> str:
    # A misspelt key is also reported as a missing one; the misspelling is the better hint.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] != "extra_forbidden":
        return f"{place}: {problem['msg'].removeprefix('Value error, ')}.".removeprefix(": ")
    schema = model.model_json_schema()
    keys = {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
    key = str(problem["loc"][-1])
    close = get_close_matches(key, keys - {key}, n=1)
    return f"unknown key '{key}' ({place}). " + (f"Did you mean '{close[0]}'?" if close else "Remove it.")
