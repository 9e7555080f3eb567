"""What an id looks like, and where one stands as a tag."""

import re
from typing import NamedTuple

from tracedata.formats.prose.rules import wording

_OPENFASTTRACE = r"[A-Za-z]{1,20}~[\w.-]{1,200}~\d{1,9}"
_NAMED = (
    r"(?i:requirement|req\.?|anforderung|use[ -]case|user story|test[ -]case|rule)[ ]#?"
    r"|(?<!\w)[A-Z]{1,5}(?: [A-Z]{2,5})?(?: - |[ ]#?|#)"
)
_PIECES = r"(?:(?:[-_.&‐‑–]|__)[^\W_]{1,60}){0,20}"
_WITH_COLONS = r"(?:[A-Z]{2,12}:){2,4}\d{1,6}"  # as in PUMP:SRS:1
# With a number, as in SW-1, FR1.1 and "Requirement 4"; or spelt out after capitals, as in REQ-DOOR-LOCK.
_ANY = (
    rf"{_OPENFASTTRACE}|{_WITH_COLONS}|(?:{_NAMED})\d{{1,6}}(?:[.-]\d{{1,6}}){{0,6}}[a-z]?"
    rf"|(?=[\w.&‐‑–-]{{1,80}}?\d)[^\W\d_][^\W_]{{0,30}}{_PIECES}|[A-Z]{{2,12}}[-_.][^\W\d_]{{2,60}}{_PIECES}"
    r"|\d[\d.]{0,12}-[A-Z]{2,12}(?:-[A-Z]{1,12})?-\d{1,6}"
)
# Such as standards, figures and versions.
_NO_FAMILY = re.compile(
    r"(?i)rfc|iso|iec|ieee|en|din|mil|do|ansi|ecss|cve|cwe|utf|sha|tls|http|https|www|fig|figure|table|tab|step|v|ver"
    r"|rev|version|page|section|chapter|phase|sprint|week|note|tbd|tbc|todo|ipv|usb|readme|spdx|level|option|example"
    r"|u?int|float"
)
_REQUIREMENT_FAMILY = re.compile(
    r"(?i)(\w*[-_.: ])?(\w{0,4}reqs?|rq|requirement|anforderung|anf|n?frs?|rn?f|[bsuch]r|[sup]y?rs|s[sw][sr]|sys|sw|hw"
    r"|[hl]lr|[ft]sr|uc|us|tc|use case|user story|test case|feat|spec|r)([-_.].*)?"
)
_TEST_FAMILY = re.compile(r"(?i)(\w*[-_. ])?(tcs?|tp|tst|test( ?case)?|[uisav]tc?|uat)([-_.].*)?")
_INTRODUCER = r"(?:(?i:requirement|req\.?|anforderung|use case|test case|user story)(?i: id)?[: ]{1,3})?"
_MAX_ID = 250
NUMBERS_OF_A_SHAPE = r"\d+([.-]\w+)*[a-z]?"


class Tag(NamedTuple):
    id: str
    rest: str  # the block's text without the tag
    is_marked: bool = True  # by brackets, a colon or a line of its own
    is_trailing: bool = False
    is_generated: bool = False
    aside: str = ""  # in brackets between the id and the text: a title, a priority or parents


class Ids:
    """Finds ids by the user's pattern, or by their general look."""

    def __init__(self, pattern: str | None = None) -> None:
        self.pattern = re.compile(pattern) if pattern else None
        self._id = self.pattern or re.compile(rf"(?:{_ANY})(?![^\W_])")

    def leading(self, text: str) -> Tag | None:
        for lead in (_OPENING.match(text), _INTRODUCED.match(text)):
            found = lead and self._id.match(text, lead.end(), lead.end() + _MAX_ID)
            if found and found[0] and self._is_id(found[0]) and (tag := _closed(found[0], text, found.end())):
                return tag
        number = None if self.pattern else _BRACKETED_NUMBER.match(text)
        return _closed(number[1], text, number.end(1)) if number else None

    def beside_verb(self, text: str) -> Tag | None:
        """As in "The pump shall [SW-1] stop."."""
        found = next((one for one in AFTER_VERB.finditer(text) if self.is_one(one[2])), None)
        return found and Tag(_spelt(found[2]), text[: found.end(1)] + text[found.end() :])

    def trailing(self, text: str) -> Tag | None:
        end = _BRACKETED_END.search(text, max(len(text) - _MAX_ID, 0))
        if end and end.start() and self.is_one(end[1]):
            before = text[: end.start()].rstrip()
            return Tag(_spelt(end[1]), before + end[2] * (not before.endswith(".")), is_trailing=True)
        return None

    def is_one(self, text: str) -> bool:
        return len(text) < _MAX_ID and bool(self._id.fullmatch(text)) and self._is_id(text)

    def _is_id(self, id_: str) -> bool:
        return bool(self.pattern) or "~" in id_ or not _NO_FAMILY.fullmatch(family_of(id_))


def _closed(id_: str, text: str, end: int) -> Tag | None:
    """The tag, if what follows the id sets it apart."""
    after = _CLOSING.match(text, end)
    if not after or not (after[0] or end == len(text)):
        return None
    rest = text[after.end() :].strip()
    is_marked = bool(after[0].strip(" .\n") or "\n" in after[0] or not rest)
    if rest.startswith("[") and rest.endswith("]") and after[0].strip() == ":":
        rest = rest[1:-1].strip()  # as in "SRS_1: [ text ]"
    elif (aside := _ASIDE.match(rest)) and (aside[3] or not rest[aside.end() :][:1].islower()):
        text = rest[aside.end() :]
        return Tag(_spelt(id_), text, is_marked or bool(aside[3]) or not text, aside=aside[1] or aside[2])
    return Tag(_spelt(id_), rest, is_marked)


AFTER_VERB = re.compile(r"(?i)\b((?:shall|must|should)(?: not)?) ?[\[({]([^\[\](){}]{2,60})[\])}]")
_ASIDE = re.compile(r"(?:[(\[]([^()\[\]]{2,150})[)\]]|/ ?([A-Z](?:, ?[A-Z])*)\b)(?: ?(:|[-–—](?= )))?(?:\s+|$)")
_BRACKETED_NUMBER = re.compile(r"\[(\d{3,9}(?:[.-]\d{1,4}){0,4})\]")
_OPENING = re.compile(
    r"(?:[\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff]\ufe0f? ?)?[\[({<«§#@/]{0,2} ?"
)  # emoji too
_INTRODUCED = re.compile(rf"[\[({{<]?{_INTRODUCER}[\[({{<]?")
_CLOSING = re.compile(r"(?: ?[\])}>»]{1,2}|/(?= ))?(?:\s{0,9}(?::|[-–—|](?=\s)|—)|\.(?=\s|$)|\t)?\s*")
_BRACKETED_END = re.compile(r"[\[({] ?([^\[\](){}]+?) ?[\])}](\.?)$")
_WORD = re.compile(rf"(?<![\w~/-])(?:{_ANY})(?![^\W_])")


def ids_within(text: str) -> list[str]:
    return [_spelt(id_) for id_ in _WORD.findall(text) if "~" in id_ or not _NO_FAMILY.fullmatch(family_of(id_))]


def family_of(id_: str) -> str:
    """What the ids of one series share: their first letters."""
    letters = re.match(r"(?i)(use|user|test)[ -](case|story)|[^\W\d_]*~?", id_)
    return letters[0] if letters else ""


def shape_of(id_: str) -> str:
    """A pattern that `--id-pattern` would take for its series."""
    if ":" in id_ and re.fullmatch(_WITH_COLONS, id_):
        return id_.rstrip("0123456789") + NUMBERS_OF_A_SHAPE
    family = family_of(id_)
    if numbered := re.fullmatch(r"([-_. #]*)\d+(?:[.-]\d+)*(?:\.?[a-z])?", id_[len(family) :]):
        return family + numbered[1].replace(".", r"\.") + NUMBERS_OF_A_SHAPE
    return family + (r"[A-Z\d #.-]*\d" if " " in id_ else r"[\w.~-]*\w")


def is_openfasttrace(id_: str) -> bool:
    return "~" in id_ and bool(re.fullmatch(_OPENFASTTRACE, id_))


def names_requirement(id_: str) -> bool:
    """Whether its letters alone say so, as those of REQ-1 and NFR2 do."""
    return is_openfasttrace(id_) or bool(_REQUIREMENT_FAMILY.fullmatch(_letters_of(id_)))


def names_test(id_: str) -> bool:
    return bool(_TEST_FAMILY.fullmatch(_letters_of(id_)))


def _letters_of(id_: str) -> str:
    return re.split(r"[ #]*\d", id_[:_MAX_ID])[0].strip("-_.: ")


def is_subject(tag: Tag) -> bool:
    """Whether the id is the first word of its sentence, as in "RS232 shall be used" and "SW-1 is tested below"."""
    return not tag.is_marked and (not tag.rest[:1].isupper() or wording.starts_with_verb(tag.rest))


def _spelt(id_: str) -> str:
    return re.sub(r" - |[‐‑–]", "-", id_)
