"""What tools and people call their fields, types and relations, in English and German."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

_REQUIREMENT = r"(req|reqt|rqmt|requirement|anforderung)s?"
_NUMBER = r"(id|identifier|number|num|no|nr|nummer|#)"

NO_FIELD = "none"  # as a link field, it leaves only those that are named beside it
_AN_ID = re.compile(r"\S*[-_.]\d[\w.-]*|[A-Z]+\d{2,}")  # REQ-4 names no field
_MOST_WORDS = 5  # in a name; more make a sentence

# For each role, patterns for a whole name, the surest first.
_FIELDS = {
    "id": (
        r"id|identifier|uid|(ie )?puid|kennung",
        rf"{_REQUIREMENT} ?({_NUMBER}|tag|ref)",
        rf"(object|foreign|work ?item|artifact|item|unique|formatted) {_NUMBER}|(issue|work item|{_REQUIREMENT}) ?key",
        rf"{_NUMBER}|key|absolute number|issue ?id|global id|ref|reference|tag|code|uri",
        rf".* {_NUMBER}|(tc|test|case|testcase)id|test ?(case )?key",
    ),
    "text": (
        r"text|(primary|object) text",
        rf"(.* )?(text|txt|statement|description|desc|beschreibung|{_REQUIREMENT})( .*)?|anforderungstext"
        r"|contents?|body|wording|specification|inhalt",
    ),
    "title": (
        rf"(({_REQUIREMENT}|test|test ?case|case) )?(title|summary|name|titel)|long name|(object )?short text",
        r"subject|zusammenfassung|title \d",
    ),
    "heading": (r"(object )?heading|header|chapter name|überschrift",),
    "section": (r"section (path|hierarchy)", r"section( name)?|chapter|kapitel", r"folder|test repository( path)?"),
    "type": (
        r"(ie )?(object|item|artifact|issue|work ?item) ?(type|kind)|instance shape",
        r"type|kind|typ|category|tracker",
        rf"{_REQUIREMENT} (type|level)|level",
    ),
    "source": (r"(source|high|high level|upper|parent|from)( artifact)?( id)?",),
    "target": (r"(target|low|low level|lower|child|to)( artifact)?( id)?",),
}
# A field about something else, such as "Requirement Rationale" or "Test Method".
_ABOUT = re.compile(
    r"\b(method|result|status|state|build|date|version|revision|type|notes?|rationale|comments?|count|criteria|level"
    r"|owner|author|priority|source|name|title|summary|category|change|format|by)$"
)
# A field of something that an item merely belongs to, such as "Creator account id" or "Section description".
_OF_ANOTHER = re.compile(
    r"\b(account|creator|author|assignee|reporter|owner|watchers?|project|suite|section|folder|sprint|iteration|area"
    r"|cycle|execution|milestone|step|defects?|status) (id|description)$"
)
_BY_A_PERSON = re.compile(
    r"\b(created|updated|modified|edited|changed|executed|reported|closed|approved|reviewed|assigned|requested|written"
    r"|submitted|activated|resolved|run) by$|\bpages$"
)
_FORMER = re.compile(
    r"\b(old|older|previous(ly)?|prev|former(ly)?|was|obsolete|legacy|deleted|removed|rejected|deprecated|replace[sd]"
    r"|supersede[sd]|proposed|suggested|candidates?|backup|not|alte?r?|bisher\w*|ehemal\w*)\b"
)
_UPPER_LEVEL = re.compile(
    rf"(hlrs?|(source|high level|higher level|upper( level)?|top level|origin(ating)?) {_REQUIREMENT})( {_NUMBER}s?)?"
)
_NORMATIVE = re.compile(r"(?i)\b(shall|must|muss|müssen|darf nicht|dürfen nicht)\b")
_DOWN = re.compile(r"\b(by|child|children|downstream|down|in ?links?|incoming|tests?|test ?cases?|testfall)\b")
_UP = re.compile(
    r"satisf|refine|derive|reali[sz]|implement|fulfil|verifi|validat|\bcover|parent|upstream|\bup\b|elaborat"
    r"|specifies|complies|erfüllt|verfeinert|übergeordnet|abgeleitet"
)
_EITHER_WAY = re.compile(r"trace|tracing|decompos|allocat|\blinks\b|linked")
_NEVER = re.compile(
    r"embed|\bterms?\b|glossar|referenc|relate[sd]|\bsee\b|cross|cop(y|ie)|duplicat|clone|conflict|block|synonym"
    r"|depend|parent needs"
)
_LINK_COLUMN = re.compile(rf"link|{_REQUIREMENT} ?{_NUMBER}s?$|^(source|target)( id)?$")
# Of a whole type name, once the filler is gone: "Image" is a note, and "Image processing" is not.
_HEADING = re.compile(r"((heading|headline|header|chapter|section|title|folder|set|überschrift|kapitel)s? )+")
_NOTE = re.compile(
    r"((information|informational|informative|info|note|comment|remark|diagram|sketche?|figure|picture|image|term"
    r"|glossary|non normative|hinweis|kommentar|(no|not a|non) requirement)s? )+"
)
_FILLER = re.compile(r"and|or|type|object|item|text|only|spec|ie|\w*\d\w*")
_CONTAINER = re.compile(r"\b(specification|module|document|collection)s?\b")
_TESTS = re.compile(r"\b(tests?|testcases?|testf[aä]lle?|tcs?)\b")
_HISTORY = re.compile(
    r"((document|revision|version|change|update|amendment|modification|plan)s? ){1,2}(history|log|record|summary"
    r"|control|sheet)|history( of changes)?|record of (changes|revisions)|revisions?|change ?log"
    r"|(änderungs|versions|dokument(en)?)(historie|verlauf|geschichte|übersicht)|historie"
)
_RESULT_SIGNS = set("✓✔✅✗✘❌")
_OUTCOMES: dict[Literal["passed", "failed", "skipped", "never run"], str] = {
    "failed": r"(test )?(fail(ed|ure|ing|s)?|error|broken|nok|not ok|ko|ng|f|n ?i ?o|fehlgeschlagen)( .*)?|not passed"
    r"|nicht bestanden|[✗✘❌]",
    "passed": r"(test )?(pass(ed|ing)?|ok|success(ful)?|succeeded|p|i ?o|bestanden|erfolgreich)( \d[\d ]*)?|[✓✔✅]",
    "skipped": r"skip(ped)?|blocked|ignored|aborted|cancell?ed|n a|not applicable|inconclusive|blockiert|übersprungen",
    "never run": r"untested|unexecuted|not (yet )?(run|executed|tested|started|completed)|no run|never run|to ?do"
    r"|pending|retest|executing|in progress|wip|incomplete|nicht (getestet|ausgeführt)",
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name as lower-case words, without the wrapping that a tool adds."""
    name = re.sub(r"(?i)^custom field \((.*)\)$", r"\1", name.strip()[:200].replace("(s)", "s"))
    name = re.sub(r"(?i)^(https?://\S*[#/]|reqif\.|(oslc|oslc_rm|dcterms|jazz_rm):)", "", name)
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(maxsize=4096)
def name_rank(role: str, name: str) -> int | None:
    """How surely a field of this name has the role, from 0."""
    words = plain(name)
    if words.count(" ") >= _MOST_WORDS or _AN_ID.fullmatch(name[:200]):
        return None
    if role in ("id", "text") and _OF_ANOTHER.search(words):
        return None
    found = next((at for at, pattern in enumerate(_FIELDS[role]) if re.fullmatch(pattern, words)), None)
    if (
        role == "text"
        and found
        and (_ABOUT.search(words) or name_rank("id", name) is not None or direction(name) == "up")
    ):
        return None
    if (
        role == "id"
        and found == len(_FIELDS["id"]) - 1
        and (direction(name) == "up" or "link" in words or is_former(name))
    ):
        return None
    return found


def best(role: str, names: Sequence[str]) -> list[str]:
    """The names that fit the role most surely."""
    ranks = {name: found for name in names if (found := name_rank(role, name)) is not None}
    return [name for name in names if name in ranks and ranks[name] == min(ranks.values())]


def chosen(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Those of `names` that the user named, in the user's order. An exact spelling goes before a loose one."""
    return [
        name for one in wanted for name in ([one] if one in names else [n for n in names if plain(n) == plain(one)])
    ]


@lru_cache(maxsize=1024)
def direction(kind: str) -> Literal["up", "down"] | None:
    """Where a relation of this name points, seen from the item that holds it."""
    words = plain(kind)
    if _UP.search(words) or re.match(r"outward .*\btests?$", words):
        return "down" if re.search(r"\bby\b|is parent|parent of|^inward", words) else "up"
    return "down" if _DOWN.search(words) and not _ABOUT.search(words) else None


def may_hold_links(column: str) -> bool:
    words = plain(column)
    is_about = (_ABOUT.search(words) and not words.endswith(("by", "source"))) or _BY_A_PERSON.search(words)
    is_about = is_about or re.match(r"(number|no|#) of |total ", words)
    return not is_about and bool(direction(column) or _EITHER_WAY.search(words) or _LINK_COLUMN.search(words))


@lru_cache(maxsize=1024)
def is_former(name: str) -> bool:
    """Whether a field holds what is not in force, as "Old parent" does."""
    return bool(_FORMER.search(plain(name)))


@lru_cache(maxsize=1024)
def never_traces(kind: str) -> bool:
    return bool(_NEVER.search(plain(kind))) or is_former(kind)


@lru_cache(maxsize=1024)
def says_it_traces(kind: str) -> bool:
    return bool(direction(kind) or _EITHER_WAY.search(plain(kind))) and not never_traces(kind)


def names_an_upper_level(name: str) -> bool:
    return bool(_UPPER_LEVEL.fullmatch(plain(name)))


@lru_cache(maxsize=1024)
def names_requirements(name: str) -> bool:
    return bool(re.search(rf"\b({_REQUIREMENT}|[hl]lrs?)\b|anforderung", plain(name)))


def names_a_history(title: str) -> bool:
    return bool(_HISTORY.fullmatch(plain(title).lstrip("0123456789 ")))


def is_normative(text: str) -> bool:
    return bool(_NORMATIVE.search(text))


def tracing_kinds(kinds: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The user's choice; else those whose names say that they trace; else all that do not say otherwise."""
    if (named := chosen(wanted, kinds)) or NO_FIELD in wanted:
        return named
    return [*filter(says_it_traces, kinds)] or [kind for kind in kinds if not never_traces(kind)]


@lru_cache(maxsize=1024)
def role_of_type(name: str) -> Literal["heading", "note", "requirement"] | None:
    words = plain(name)
    if re.search(rf"(?<!\bno )(?<!not a )(?<!\bnon )\b{_REQUIREMENT}\b", words):
        return "heading" if words.endswith("heading") else None if _CONTAINER.search(words) else "requirement"
    words = "".join(f"{word} " for word in words.split() if not _FILLER.fullmatch(word))
    return "heading" if _HEADING.fullmatch(words) else "note" if _NOTE.fullmatch(words) else None


@lru_cache(maxsize=1024)
def names_tests(name: str) -> bool:
    """Whether a type, a level or a heading is that of tests. "Test requirements" are not."""
    words = plain(name)
    return bool(_TESTS.search(words)) and not re.search(rf"\b{_REQUIREMENT}$", words)


@lru_cache(maxsize=1024)
def outcome_of(result: str) -> Literal["passed", "failed", "skipped", "never run"] | None:
    words = result.strip() if result.strip() in _RESULT_SIGNS else plain(result)
    return next((outcome for outcome, pattern in _OUTCOMES.items() if re.fullmatch(pattern, words)), None)
