"""One requirement, test or unit of code."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Token

from tracedata.formats.document import Code, Item
from tracedata.project import Requirements
from tracerank.words import stem, words

_WORD = re.compile(r"[^\W_]+")
_EXCERPT_LINES = 40
_COLOURS = {
    "comment": (Token.Comment.Single, Token.Comment.Multiline, Token.Comment.Special, Token.String.Doc),
    "string": (Token.String, Token.Number),
    "keyword": (Token.Keyword, Token.Comment.Preproc, Token.Operator.Word),
    "name": (Token.Name.Function, Token.Name.Class, Token.Name.Decorator),
}


def shown_item(
    level: Requirements, at: int, prominent: Sequence[str], is_whole: bool, shared: Container[str] = ()
) -> dict[str, Any]:
    """Of long code, unless `is_whole`, the lines that hold the most `shared` words."""
    item = level.items[at]
    attributes = {name: value for name, value in {"result": item.result, **item.attributes}.items() if value}
    beside = [(name, attributes.pop(name)) for name in ("result", *prominent) if name in attributes]
    return {
        "id": level.ids[at],
        "title": level.titles[at],
        "section": "" if item.code else level.sections[at],
        "text": "" if item.code else level.texts[at],
        "code": item.code and _shown_code(item.code, is_whole, shared),
        "is_generated": item.id_is_generated,
        "attributes": [("derived", "yes")] * item.derived + beside,
        "other_attributes": list(attributes.items()),
        "notes": item.notes,
    }


def as_read(item: Item) -> str:
    """What a person reads of it."""
    return item.code.source if item.code else item.text


def shared_words(text: str, stems: Container[str]) -> set[str]:
    """The words and identifiers of the text that hold one of these stems."""
    return {word for key, spellings in _spellings(text).items() if key in stems for word in spellings}


@lru_cache(maxsize=512)
def _spellings(text: str) -> dict[str, list[str]]:
    by_stem: dict[str, list[str]] = {}
    for word in set(_WORD.findall(text)):
        for part in words(word):
            by_stem.setdefault(stem(part), []).append(word)
    return by_stem


def _shown_code(code: Code, is_whole: bool, shared: Container[str]) -> dict[str, Any]:
    lines = code.source.replace("\r\n", "\n").rstrip().split("\n")
    start, end = 0, len(lines)
    if not is_whole and len(lines) > _EXCERPT_LINES:
        hits = [0, *accumulate(any(word in shared for word in _WORD.findall(line)) for line in lines)]
        # It starts after an empty line, which is seldom inside a comment or a statement.
        starts = [0, *(at + 1 for at, line in enumerate(lines) if not line.strip())]
        start = max(starts, key=lambda at: hits[min(at + _EXCERPT_LINES // 4, len(lines))] - hits[at])
        end = start + _EXCERPT_LINES
    return {
        "place": f"{code.file}, line {code.line}",
        "first": code.line + start,
        "lines": _coloured("\n".join(lines[start:end]), code.file.rpartition(".")[2]),
        "total": len(lines),
    }


@lru_cache(maxsize=256)
def _coloured(source: str, suffix: str) -> list[list[tuple[str, str]]]:
    """Each line as runs of one colour."""
    lines: list[list[tuple[str, str]]] = [[]]
    for _, token, text in _lexer(suffix).get_tokens_unprocessed(source + "\n"):
        colour = next((name for name, kinds in _COLOURS.items() if any(token in kind for kind in kinds)), "")
        for at, part in enumerate(text.split("\n")):
            if at:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == colour:
                part = lines[-1].pop()[1] + part
            lines[-1].append((colour, part))
    return lines[:-1]


@lru_cache
def _lexer(suffix: str) -> Any:
    return (find_lexer_class_for_filename(f"file.{suffix}") or TextLexer)()
