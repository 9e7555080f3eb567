"""Source code as prose, for methods to read. No marker, and no requirement text that one quotes, is left in it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_ONLY_NAMES = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256))
_THREE_LETTERS = re.compile(r"[^\W\d_]{3}")
_DELIMITERS = re.compile(
    r"""^[ \t]*+(?:/[/*]++!?<?|\*++(?!/)|\#++|[rRuU]?(?:\"\"\"|''')|--++|<!--)?[ \t]*+|\*++/|\"\"\"|'''|-->""",
    re.MULTILINE,
)
_DOC_TAG = re.compile(
    r"[@\\](?:author|version|since|date|file)\b.*|[@\\](?:param|returns?|brief|throws|link|code|see)\b(?:\[\w+\])?"
    r"|</?(?:p|br|b|i|ul|li|code|pre|summary|param|returns|remarks)\b[^<>\n]{0,80}>|[-=*/#_~{}]{3,}|[{}]"
)
_LICENCE = re.compile(r"copyright|spdx-|all rights reserved|licensed under|license", re.IGNORECASE)
_ESCAPE = re.compile(r"\\[nrt0]|%[-#0-9.lz]*[a-zA-Z]\b|\{[^{}\s]{0,40}\}")
_KEYWORDS = frozenset(
    """abstract and as assert async auto await bool boolean break byte case catch chan char class const constexpr
    continue crate def default define defer do double dyn elif else endif enum err except export extends extern false
    final finally float fn for foreach from func function goto if ifdef ifndef impl implements import in include inline
    instanceof int int8_t int16_t int32_t int64_t interface internal is lambda let long match mod mut namespace new nil
    none not null nullptr ok or override package pass pragma private protected pub public raise readonly ref return
    self short signed size_t sizeof some static std str string struct super switch template this throw throws trait
    true try typedef typename typeof uint8_t uint16_t uint32_t uint64_t undefined unsigned unwrap use using usize var
    virtual void volatile where while with yield""".split()  # noqa: SIM905
)
_LEAD_IN_WORDS = 3  # as in "Implements: REQ-1"
_QUOTED_SHARE = 0.6  # of a line's pairs of words
_LONGEST_QUOTE = 40  # lines


@lru_cache(maxsize=2**17)
def split_name(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def identifiers(code: bytes) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(_identifier, code.translate(_ONLY_NAMES).split()))))


@lru_cache(maxsize=2**16)
def _identifier(token: bytes) -> str:
    name = token.decode(errors="replace")
    return "" if len(name) < 2 or name[0].isdigit() or name.lower() in _KEYWORDS else split_name(name)


def strings(literals: Iterable[str]) -> str:
    """Those that hold a word, one to a line."""
    return "\n".join(dict.fromkeys(filter(None, (_string(literal[:300]) for literal in literals))))


@lru_cache(maxsize=2**14)
def _string(literal: str) -> str:
    text = " ".join(_ESCAPE.sub(" ", literal).split()).strip("\"'`#@$ ")
    return text if _THREE_LETTERS.search(text) else ""


def without_delimiters(comment: str) -> str:
    return _DELIMITERS.sub("", comment)


def is_licence(comment: str) -> bool:
    return bool(_LICENCE.search(comment))


def comment_prose(comments: str) -> str:
    return " ".join(_DOC_TAG.sub(" ", comments).split())


def without_markers(comments: str, markers: Sequence[tuple[int, int]]) -> str:
    """Each goes with its lead-in, and with all that follows it to the end of the brackets or the sentence."""
    kept, position = [], 0
    for start, end in markers:
        if start < position:
            position = max(position, _end_of_quote(comments, end)) if end > position else position
            continue
        line_start = max(comments.rfind("\n", position, start) + 1, position)
        before = comments[line_start:start]
        kept.append(comments[position : start if len(before.split()) > _LEAD_IN_WORDS else line_start])
        position = _end_of_quote(comments, end)
    return "".join([*kept, comments[position:]])


def _end_of_quote(comments: str, position: int) -> int:
    depth = 0
    for _ in range(_LONGEST_QUOTE):
        end = found if (found := comments.find("\n", position)) >= 0 else len(comments)
        line = comments[position:end].strip()
        depth += line.count("[") - line.count("]")
        goes_on = (len(line.split()) > _LEAD_IN_WORDS and not line.endswith((".", "]", "!", '"'))) or line.endswith(":")
        if end == len(comments) or not (depth > 0 or goes_on):
            break
        position = end + 1
    return end


def word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(split_name.__wrapped__(text).split()))


def without_quotes(lines: str, quoted: set[tuple[str, str]]) -> str:
    """Without the lines that are mostly made of the `quoted` pairs of words."""

    def is_quote(line: str) -> bool:
        pairs = word_pairs(line)
        return len(pairs) > 1 and len(pairs & quoted) >= _QUOTED_SHARE * len(pairs)

    return "\n".join(line for line in lines.split("\n") if not is_quote(line))
