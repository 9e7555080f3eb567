"""What the words of a sentence or a heading say about it."""

import re
from functools import lru_cache

from tracedata.formats import vocabulary
from tracedata.formats.prose.blocks import Topic

_SHALL = (
    r"shall|muss|müssen|soll|sollen|doit|doivent|devra|devront|deber[áa]n?|debe|deben|dever[áã]o?|deve|devem|devono"
)
_MUST = r"must|(?:is|are) required to|muß|darf|dürfen|moet|moeten|dovrà|dovranno"
_SHOULD = r"should|sollte|sollten|devrait|devraient|debería|deberían|(?-i:MAY|REQUIRED|RECOMMENDED)"
# A word in quotation marks is spoken of, as where a document explains its conventions.
_VERB = re.compile(
    rf"\b(?=[smdiar])(?<![\w\"“„'‘«/-])(?:(?P<shall>{_SHALL})|(?P<must>{_MUST})|{_SHOULD})"
    r"(?![\w\"”“'’»/-])(?! not[\"”])"
    r"(?! (?:also )?be (?:noted|read (?:by|in conjunction|together)|mentioned))",
    re.I,
)
_PRIORITY = re.compile(r"(?i)(\w+: )?(must|should)[ -]have\W*")
_WILL = re.compile(
    r"(?i)\b(system|software|application|app|product|users?) (will|can|needs? to|has to)\b"
    r"|^as an? .{2,60}\bI (want|need|can|would)"
)
_REFERS_BACK = re.compile(
    r"(It(?! \w+ be \w+ (to|for|that)\b)"
    r"|Its|They|Their|This(?! (section|chapter|document))|These|That|Those|Such|Otherwise|Then|Doing so"
    r"|In (this|that|such a|either) case|If (so|not|it|this|they)|Es|Er|Sie|Dies\w*|Dabei|Andernfalls|Sonst)\b|[a-z]"
)
_INTRODUCES = re.compile(
    r"(?i)(the following|these|this|the next|die folgenden|dieser?) (\w+ ){0,2}"
    r"(requirements?|(sub)?sections?|chapter|anforderungen|abschnitt|kapitel)\b"
)
_ANNOUNCES = re.compile(r"(?i)\b(following|these|folgenden?) ([\w-]+ ){0,2}(requirements|anforderungen)\b")
_WITHDRAWAL = re.compile(
    r"(?i)\W*((this )?requirement (is |was |has been )?)?(intentionally )?"
    r"(deleted|removed|withdrawn|obsolete|reserved|not used|left blank|entfällt|gelöscht|gestrichen)\W*"
)
_STORY = re.compile(r"(?i)stimul(us|i)\b|(example )?scenarios?\b")
_TOPICS: dict[Topic, str] = {
    "aside": r"(table of )?contents?|inhalt(sverzeichnis)?|index|list of \w+|bibliography|glossary?( .*)?|terminology"
    r"|(\w+ )?references|((applicable|reference|referenced|related|relevant|parent) (and )?)+(documents|standards)"
    r"|((terms|definitions?|acronyms|abbreviations|abkürzungen|begriffe|and|und|of) ?)+|referenzen|literatur\w*",
    "annex": r"(annex|appendix|anhang|anlage)\b.*|.*\b(traceability|verification|compliance) (matrix|table)"
    r"|(requirements? )?traceability|(index|summary) of requirements|requirements? (index|summary)",
    "background": r"introduction|einleitung|einführung|(document )?(purpose|scope|overview|conventions|organi[sz]ation)"
    r"|(intended )?audience.*|background|goals|abstract|foreword|preface|licen[cs]e|copyright.*|zweck",
    "requirements": r"(?!.*\b(specification|document)\b).*(requirement|anforderung|exigence|requisit|user stor).*"
    r"|(system |product )?features",
}
_TOPIC_PATTERNS = {topic: re.compile(pattern) for topic, pattern in _TOPICS.items()}
_TITLE_WORDS = 12

SHOULD, MUST, SHALL = 1, 2, 3


@lru_cache(maxsize=1024)  # several rules ask about each block in turn
def force(text: str) -> int:
    """How strongly the text binds: SHALL, MUST, SHOULD, or 0 if it is not normative."""
    forces = [SHALL if verb["shall"] else MUST if verb["must"] else SHOULD for verb in _VERB.finditer(text)]
    return max(forces) if forces and len(text.split(None, 3)) > 2 and not _PRIORITY.fullmatch(text) else 0


def starts_with_verb(text: str) -> bool:
    return bool(_VERB.match(text))


def states_ability(text: str) -> bool:
    """As in "The system will …", which is a requirement only where a heading says so."""
    return bool(_WILL.search(text))


def tells_a_story(heading: str) -> bool:
    """Whether the statements below it are the steps of an example."""
    return bool(_STORY.match(heading))


def is_title(text: str) -> bool:
    words = text.split(None, _TITLE_WORDS)
    return 0 < len(words) <= _TITLE_WORDS and not text.endswith((".", ";", ",", "!")) and not force(text)


def is_sentence(text: str) -> bool:
    return len(text.split(None, 5)) > 4 or bool(force(text))


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.match(text))


def introduces(text: str) -> bool:
    """As in "The following requirements concern the door."."""
    return bool(_INTRODUCES.match(text))


def announces(text: str) -> bool:
    """As in "The kiln must meet the following requirements:"."""
    return text.endswith(":") and bool(_ANNOUNCES.search(text))


def is_withdrawal(text: str) -> bool:
    """What stands in the place of a requirement that is gone, so that its id is not used again."""
    return bool(_WITHDRAWAL.fullmatch(text[:100]))


def topic_of(heading: str) -> Topic:
    words = " ".join(re.findall(r"[^\W\d_]+", heading[:200].casefold()))
    if vocabulary.names_a_history(words):
        return "history"
    return next((topic for topic, pattern in _TOPIC_PATTERNS.items() if pattern.fullmatch(words)), "")
