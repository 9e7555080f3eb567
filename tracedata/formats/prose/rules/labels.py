"""Lines such as "Covers: SYS-1" and "Rationale: …", and paragraph styles that say the same."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tracedata.formats import vocabulary
from tracedata.formats.prose.rules.ids import ids_within

# A "part" is text that keeps its label, a "source" may or may not name a requirement, and a "group" holds more labels.
Role = Literal["id", "title", "text", "part", "link", "source", "note", "attribute", "group"]

_OF = r"((requirement|req|use case|test case|test|user story|story|uc|anforderungs?) ?)"
_ROLES: dict[Role, str] = {
    "id": rf"(unique )?{_OF}?(id|identifier|uid|kennung)|{_OF}(number|no|nr|#|tag)",
    "title": rf"{_OF}?(title|name|titel)",
    "text": rf"{_OF}?(description|desc|statement|text|beschreibung)|requirement|anforderung|definition",
    "part": r"(acceptance|fit) criteri(a|on)|(pre|post) ?conditions?|((test|main|basic|normal|alternat\w+) )?(steps"
    r"|flows?|procedure|scenario)( of events)?|expected( (outcomes?|behaviou?r))?"
    r"|(expected )?(results?|outputs?)|inputs?|processing|actors?|trigger"
    r"|exceptions?|objective|goal|purpose|summary|details|user story",
    "note": r"rationale?|rat|notes?( \d+)?|comments?|remarks?|examples?( \d+)?|justification|reason(ing)?|motivation"
    r"|assumptions?|considered alternatives|explanation|discussion|guidance|background|hint|tip|see( also)?"
    r"|actual( (results?|outcomes?|outputs?))?"
    r"|begründung|hinweis|anmerkung|bemerkung|kommentar|beispiel",
    "attribute": r"status|state|priority|prio|priorität|version|revision|needs|tags?|(requirement )?type|category"
    r"|(verification|validation|test)( (method|criteria|level))?|safety( \w+)?|a?sil|dal|criticality|risk|security"
    r"|author|owner|date|created( by| on)?|depends( on)?|dependenc(y|ies)|dep|component|release|stability|derived"
    r"|allocation|allocated to|importance|effort|stakeholders?|(test )?(verdict|outcome)|test (result|status)"
    r"|(status )?pass fail",
    "link": r"(covers|satisfies|refines|implements|verifies|validates|fulfill?s|reali[sz]es|derive[sd] from|erfüllt"
    r"|verfeinert|abgeleitet von|(parents?|upstream|child|children)( requirements?| reqs?)?( ids?)?"
    r"|(covered|satisfied|refined|implemented|verified|validated|tested|reali[sz]ed) by)( requirements?)?"
    r"|requirements? (covered|tested|verified)|(covered|tested|verified) requirements?",
    "source": r"refs?|references?|sources?( requirements?)?|origin|quelle|(up ?)?links?|trace[sd]?( (to|from|up))?"
    r"|traceability|coverage|(related|linked|system) requirements?|requirements",
    "group": r"attributes|properties|metadata",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_LABEL = re.compile(r"[\[(]?([^\W\d][\w ()/#.-]{0,38}?) ?[:：](?!//)\s*")
_BARE_LABEL = re.compile(r"[\[(]?([^\W\d]\w{2,12}(?: (?:from|to|by))?) (?=\S)")
_WITHIN = re.compile(r"[\[(]([^\[\]()]{5,400})[\])]|(?<=[.!?;|]) (?=[A-Z])")
_MAPS = re.compile(r"(?i)map(s|ped|ping)\b|addresses|supports|meets")
_STYLE = re.compile(r"(?:\w+ )?(?:requirement|req|anforderung)s? ?(.*)")
_STYLE_ROLES: dict[str, Role] = {"cov": "link", "body": "text", "attribute": "group", "heading": "title"}


class Label(NamedTuple):
    role: Role
    name: str
    value: str


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    words = vocabulary.plain(name)
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


@lru_cache(maxsize=1024)
def role_of_style(style: str) -> Role | Literal["requirement"] | None:
    """Of a style such as "Requirement", "REQ_TEXT" or "Rationale"."""
    if not style:
        return None
    if not (named := _STYLE.fullmatch(vocabulary.plain(style))):
        return "note" if role_of(style) == "note" else None
    rest = re.sub(r"\b(level|style|paragraph|numbered)\b|\d", "", named[1]).strip()
    return _STYLE_ROLES.get(rest) or role_of(rest) if rest else "requirement"


def label_of(text: str, link_names: Sequence[str] = ()) -> Label | None:
    """The known label that the text begins with. `link_names` are the user's own for lines of links."""
    if link_names and (found := _LABEL.match(text)) and vocabulary.chosen(link_names, [found[1]]):
        return Label("link", found[1], _unbracketed(text, found.end()))
    return _known_label(text)


@lru_cache(maxsize=1024)  # several rules ask about each block in turn
def _known_label(text: str) -> Label | None:
    if (found := _LABEL.match(text)) and (role := role_of(found[1])):
        return Label(role, found[1], _unbracketed(text, found.end()))
    if found and _traces(found[1]) and lists_ids(value := _unbracketed(text, found.end())):
        return Label("source", found[1], value)
    if len(text) < 30 and (role := role_of(text)) in ("note", "part", "text", "group", "link"):
        return Label(role, text, "")
    if (found := _BARE_LABEL.match(text)) and (role := role_of(found[1])):
        value = _unbracketed(text, found.end())
        if (role == "link" and lists_ids(value)) or (found[1] == "Status" and value.isalpha()):
            return Label(role, found[1], value)
    return None


def _traces(name: str) -> bool:
    """Whether a label that is not known says so, where only ids follow it."""
    is_named = vocabulary.says_it_traces(name) or vocabulary.names_requirements(name) or _MAPS.match(name)
    return bool(is_named) and not vocabulary.never_traces(name)


def names_the_tested(label: Label) -> bool:
    """Within a test, "Requirement ID: SW-1" begins no requirement."""
    return label.role in ("id", "text") and vocabulary.names_requirements(label.name) and lists_ids(label.value)


def has_label(text: str) -> bool:
    """Known or not."""
    return bool((found := _LABEL.match(text)) and found[1].count(" ") < 3 and found[1][0].isupper())


def split_labels(text: str, link_names: Sequence[str] = ()) -> tuple[str, list[Label]]:
    """Take out what is labelled within a paragraph: in brackets, or after the end of a sentence."""
    kept, labels, start = list[str](), list[Label](), 0
    for found in _WITHIN.finditer(text):
        if found[1]:
            inner = [label_of(piece.strip(), link_names) for piece in re.split(r"; (?=[\w ]{3,30}:)", found[1])]
            if all(label and _stands_apart(label) for label in inner):
                kept.append(text[start : found.start()].rstrip())
                labels += filter(None, inner)
                start = found.end()
        elif (label := label_of(text[found.end() : found.end() + 80], link_names)) and _stands_apart(label, True):
            return "".join([*kept, text[start : found.start()]]).rstrip(" |"), labels + _run_of(
                text[found.end() :], link_names
            )
    return "".join([*kept, text[start:]]).replace("..", ".", bool(kept) and text[start:] == "."), labels


def _run_of(text: str, link_names: Sequence[str]) -> list[Label]:
    starts = [0]
    for gap in re.finditer(r"(?<=[.!?;|,\d]) (?=[A-Z])", text):
        if (label := label_of(text[gap.end() : gap.end() + 80], link_names)) and _stands_apart(label, True):
            starts.append(gap.end())
    pieces = (text[start:end].strip(" |;,") for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
    return [label for piece in pieces if (label := label_of(piece, link_names))]


def lists_ids(text: str) -> bool:
    ids = ids_within(text)
    return bool(ids) and sum(map(str.isalnum, text.replace(" and ", ""))) == sum(map(str.isalnum, "".join(ids)))


def _stands_apart(label: Label, with_notes: bool = False) -> bool:
    if label.role == "source":
        return bool(ids_within(label.value))
    is_note = label.role == "note" and (with_notes or label.name.casefold().startswith("rational"))
    return bool(label.value) and (label.role in ("link", "attribute") or is_note)


def _unbracketed(text: str, start: int) -> str:
    return (re.sub(r"[\])]\.?$", "", text[start:]) if text[0] in "[(" else text[start:]).strip()
