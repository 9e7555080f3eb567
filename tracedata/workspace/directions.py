"""What the names of columns and relations say about which end of a link is the upper one."""

import re
from collections.abc import Sequence

from tracedata.formats import vocabulary
from tracedata.formats.document import Reference
from tracedata.workspace.levels import Level

# "Derived requirements" and "Implementation" are used both ways. Doorstop's "links" are always parents.
_ONE_WAY = re.compile(
    r"\b(parents?|child|children|upstream|downstream|derive[sd] from|\w+ed by|satisfies|refines|verifies|validates"
    r"|implements|covers|reali[sz]es|fulfill?s|erfüllt|verfeinert|übergeordnet\w*)\b|^links$"
)
_SAYS_NOTHING = re.compile(r"ids?|no|nr|numbers?|keys?|req|reqs|requirements?|anforderung(en)?|level|column")


def states_its_direction(reference: Reference) -> bool:
    return reference.is_directed and bool(_ONE_WAY.search(vocabulary.plain(reference.kind)))


def level_of_heading(heading: str, levels: Sequence[Level]) -> int | None:
    """The position of the only level that a heading such as "Software ID" or "SW" stands for."""
    words = _words(heading)
    names = [
        _words(level.name) | _words(level.collection.items[0].part) if level.collection.items else set()
        for level in levels
    ]
    shared = [len(words & name) for name in names]
    abbreviated = [
        sum(_abbreviates(word, own) or _abbreviates(own, word) for word in words for own in name) for name in names
    ]
    for scores in (shared, abbreviated):
        if max(scores):
            return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None
    return None


def _words(name: str) -> set[str]:
    return {word for word in vocabulary.plain(name).split() if not (_SAYS_NOTHING.fullmatch(word) or word.isdecimal())}


def _abbreviates(short: str, word: str) -> bool:
    letters = iter(word)
    return len(short) > 1 and short[0] == word[0] and all(letter in letters for letter in short)
