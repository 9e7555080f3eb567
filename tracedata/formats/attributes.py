"""What a tool says of an item besides its id, title and text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from tracedata.formats import vocabulary
from tracedata.formats.document import Item

_NOTES = re.compile(
    r"(requirement )?(rationale|notes?|comments?|remarks?|justification|begründung|kommentar|bemerkung)"
)
_DERIVED = re.compile(r"(is )?derived( requirement)?|abgeleitet")
# A tool changes these by itself, with every edit or export.
_BOOKKEEPING = re.compile(
    r"foreign (created|modified|deleted).*|(created|(last )?modified) (on|by|thru)|artifact format"
)
_YES = ("true", "yes", "y", "1", "ja", "x")


def describe(item: Item, values: Iterable[tuple[str, str]]) -> None:
    """Sort named values into the item's attributes and notes."""
    for name, value in values:
        if not value or (role := _role(name)) is None:
            continue
        if role == "notes":
            item.notes = f"{item.notes}\n{value}".strip()
        else:
            item.attributes[name] = value
            item.derived |= role == "derived" and value.casefold() in _YES


def as_text(value: object) -> str:
    """Of a JSON or YAML value. Anything nested more deeply than a list is no attribute."""
    if isinstance(value, list):
        return ", ".join(one for one in value if isinstance(one, str))
    return str(value).lower() if isinstance(value, bool) else value.strip() if isinstance(value, str) else ""


@lru_cache(maxsize=1024)
def _role(name: str) -> Literal["notes", "derived", "attribute"] | None:
    words = vocabulary.plain(name)
    if _BOOKKEEPING.fullmatch(words):
        return None
    return "notes" if _NOTES.fullmatch(words) else "derived" if _DERIVED.fullmatch(words) else "attribute"
