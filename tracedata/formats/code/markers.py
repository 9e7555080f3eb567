"""The forms in which tracing tools have code name a requirement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ID = r"\w(?:[\w.~:/-]*\w)?"
_SPACED_ID = rf"{_ID}(?: {_ID}){{0,3}}"
_IDS = rf"{_ID}(?:[ \t]*,[ \t]*{_ID})*"
_OFT_ID = r"[A-Za-z]+~[\w.-]+(?:~[\w.-]*)?"  # one with a mistyped revision must dangle, not vanish
_QUOTED = r'\s*\((?P<ids>(?:\s*"[^"\n]*"\s*,?)+)\s*\)[ \t]*;?'
# More than one plain word.
ID_LIKE = re.compile(r"\b[A-Z]{2,}+ \d++(?:\.\d++)*+\b|\b(?=[^\W\d_]*+(?:[\d_]|[-.~:/]\w))\w++(?:[-.~:/]\w++)*+")


class Form(NamedTuple):
    sign: str  # every such marker holds it, and searching for it is far quicker than matching
    pattern: str
    style: str  # how to write another, with {id}; `pattern` gives the other fields
    is_statement: bool = False


_FORMS = (
    Form(  # OpenFastTrace
        "~",
        rf"\[\s*(?P<role>[A-Za-z]+)(?:~[\w.-]*~\d+)?\s*->\s*(?P<ids>{_OFT_ID}(?:\s*,\s*{_OFT_ID})*)\s*(?:>>[\w, ]*)?\]",
        "[{role}->{id}]",
    ),
    Form(  # StrictDoc
        "@relation",
        rf"@relation[({{][\s*/#]*(?P<ids>{_SPACED_ID}(?:\s*,[\s*/#]*{_SPACED_ID}(?![\w.~:/-]|\s*=))*)"
        r"(?P<options>(?:\s*,[\s*/#]*\w+\s*=\s*\w+)*)[\s*/#]*[)}]",
        "@relation({id}, scope={scope})",
    ),
    Form("llr", rf"(?P<role>[@\\]llr)[ \t]+(?P<ids>{_IDS})", "{role} {id}"),  # reqtraq
    Form(
        "lobster-trace",
        rf"lobster-trace[:;][ \t]*(?P<ids>{_ID}(?:@\d+)?(?:,[ \t]*{_ID}(?:@\d+)?)*)",
        "lobster-trace: {id}",
    ),
    Form("lobster-exclude", r"lobster-exclude[:;][ \t]*(?P<reason>[^\n]*?)[ \t]*(?=\*/|\n|\Z)", ""),
    Form("LOBSTER_TRACE", rf"LOBSTER_TRACE{_QUOTED}", 'LOBSTER_TRACE("{id}");', is_statement=True),
    Form(  # Azure's C libraries
        "SRS_", r"(?P<role>Codes?|Tests?)_(?P<ids>SRS_\w*\d)", "{role}_{id}: [ {text} ]"
    ),
    Form("@need-ids", rf"@need-ids:[ \t]*(?P<ids>{_IDS})", "@need-ids: {id}"),  # sphinx-codelinks
    Form("req-", rf"(?P<role>req-I[Dd]|req-traceability):[ \t]*(?P<ids>{_IDS})", "{role}: {id}"),  # S-CORE
    Form(
        "REQUIREMENT", rf"REQUIREMENT(?<!\wREQUIREMENT){_QUOTED}", 'REQUIREMENT("{id}");', is_statement=True
    ),  # F Prime
)


class Marker(NamedTuple):
    start: int
    end: int
    ids: tuple[tuple[str, int], ...]  # each with its offset
    style: str
    scope: str  # as StrictDoc has it; may be empty
    is_statement: bool
    reason: str | None  # if it says that the code needs no requirement


def find_markers(text: str) -> list[Marker]:
    found = (marker for form in _FORMS if form.sign in text for marker in _markers(form, text))
    return sorted(found, key=lambda marker: marker.start)


def _markers(form: Form, text: str) -> Iterator[Marker]:
    for found in re.finditer(form.pattern, text):
        fields = found.groupdict()
        scope = re.search(r"scope\s*=\s*(\w+)", fields.get("options") or "")
        style = form.style.replace("{role}", fields.get("role", ""))
        if "->" in style and " -> " in found[0]:
            style = style.replace("->", " -> ")
        ids = tuple(_ids(found["ids"], found.start("ids"), form.is_statement)) if "ids" in fields else ()
        yield Marker(*found.span(), ids, style, scope[1] if scope else "", form.is_statement, fields.get("reason"))


def _ids(listed: str, offset: int, is_quoted: bool) -> Iterator[tuple[str, int]]:
    # A statement's string may go on with the requirement's text, as in "SVC-1: the component shall".
    pattern = rf'(?:"|,)\s*({_ID})(?=\s*[,":]|\s+-)' if is_quoted else rf"({_SPACED_ID})(?:@\d+)?"
    found = list(re.finditer(pattern, listed))
    for at, one in enumerate(found or ID_LIKE.finditer(listed)):
        name = one[one.lastindex or 0]
        if not at or ID_LIKE.fullmatch(name) or not ID_LIKE.fullmatch(found[0][1] if found else ""):
            yield name, offset + one.start(one.lastindex or 0)
