"""What a tool says of an item besides its id, title and text."""

import re
from collections.abc import Iterable
from functools import lru_cache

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
_STATUS = re.compile(r"((req|requirement|object|item|lifecycle|workflow|link) )?(status|state)|zustand")
_GONE = re.compile(r"(is )?(deleted|removed|gelöscht)")
_IN_DOUBT = re.compile(
    r"obsolete|withdrawn|retired|superseded|void|rejected|declined|cancell?ed|deprecated|won\W?t (do|fix)|entfallen"
    r"|entfällt|abgelehnt|verworfen|gestrichen|dropped|de ?scoped|out of scope|inactive|duplicate"
)
_GIVEN_UP = f"{_GONE.pattern}|{_IN_DOUBT.pattern}"
# As in "Deleted in rev B" and "[Obsolete] The pump shall …", but not "Deleted files shall …".
_STAMP = re.compile(
    rf"(?i)[\[(<*]*(?:(?:this )?requirement (?:was |has been )?)?({_GIVEN_UP})"
    r"(?=$|[\])>*.:,]| [-–(]| (in|by|per|with|as|since|from) (?!.*\b(shall|must|should)\b))"
)
_STAND_IN = re.compile(r"(?i)\W{0,3}(tb[cd]|n/a|reserved|not used|(intentionally )?left blank)\W{0,3}")
_IN_FORCE = re.compile(r"(is )?(active|normative)")
_YES, _NO = ("true", "yes", "y", "1", "ja", "x", "wahr"), ("false", "no", "n", "0", "nein", "falsch")

DELETED = "is marked as deleted"


def describe(item: Item, values: Iterable[tuple[str, str]]) -> None:
    """Sort named values into the item's attributes and notes."""
    for name, value in values:
        if not value or (role := _role(name)) is None:
            continue
        if role == "notes":
            item.notes = f"{item.notes}\n{value}".strip()
        else:
            item.attributes[name] = f"{item.attributes[name]}, {value}" if name in item.attributes else value
            if role != "attribute":
                _take_in(item, role, name, value)


@lru_cache(maxsize=1024)
def is_given_up(text: str) -> bool:
    """Whether a status, or a whole text, is a word such as "Deleted" or "Obsolete"."""
    return len(text) < 20 and any(pattern.fullmatch(vocabulary.plain(text)) for pattern in (_GONE, _IN_DOUBT))


def doubt_in(text: str) -> str:
    """The words by which a text or a status says that its item may be given up, or is not written yet."""
    found = _STAMP.match(text) or _STAND_IN.fullmatch(text)
    return found[1] if found else ""


def _take_in(item: Item, role: str, name: str, value: str) -> None:
    word = value.casefold()
    item.derived |= role == "derived" and word in _YES
    if role == "status" and is_given_up(value) and _GONE.fullmatch(vocabulary.plain(value)):
        item.skipped = item.skipped or f"has the status '{value}'"
    elif role == "status" and (is_given_up(value) or _STAMP.match(value)):
        item.doubtful_status = value
    elif role == "deleted" and word in _YES:
        item.skipped = item.skipped or DELETED
    elif role == "in force" and word in _NO:
        item.skipped = item.skipped or f"is not {vocabulary.plain(name).removeprefix('is ')}"


def as_text(value: object) -> str:
    """Of a JSON or YAML value. Anything nested more deeply than a list is no attribute."""
    if isinstance(value, list):
        return ", ".join(one for one in value if isinstance(one, str))
    return str(value).lower() if isinstance(value, bool) else value.strip() if isinstance(value, str) else ""


@lru_cache(maxsize=1024)
def _role(name: str) -> str | None:
    words = vocabulary.plain(name)
    if _BOOKKEEPING.fullmatch(words):
        return None
    roles = {"notes": _NOTES, "derived": _DERIVED, "status": _STATUS, "deleted": _GONE, "in force": _IN_FORCE}
    return next((role for role, pattern in roles.items() if pattern.fullmatch(words)), "attribute")
