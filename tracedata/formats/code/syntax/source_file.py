"""One parsed file: its definitions, its comments and strings, and its code without regard to formatting."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pkgutil import resolve_name
from typing import NamedTuple

import tree_sitter

from tracedata.formats.code.syntax import c_family
from tracedata.formats.code.syntax.definitions import Finder
from tracedata.formats.code.syntax.languages import C_FAMILY, PYTHON, SCRIPTS, Language

Range = tuple[int, int]

_TRAILING_COMMA = re.compile(rb",(?=[)\]}>])")
_PARTED_SIGNS = re.compile(rb" (?:(?<=\+ )\s*(?=\+)|(?<=- )\s*(?=-))")  # a + ++b is not a++ + b
# Directly inside these, parentheses only let a line wrap.
_TAKE_ANY_EXPRESSION = re.compile(r"_statement$|_clause$|assignment|^arrow_function|^variable_declarator|^pair$")


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # comment, string, optional, comma, or { and } at the ends of an indented block


class SourceFile:
    """Offsets count the bytes of its UTF-8."""

    def __init__(self, text: str, language: Language) -> None:
        self.language, self.source = language, text.encode()
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]
        self.decorators: list[Range] = []
        parser, query = _tools(language)
        parsed: bytes | bytearray = self.source
        if query:
            tree, heads = parser.parse(parsed), dict[int, Range]()
            self.spans = self._captured(tree_sitter.QueryCursor(query).captures(tree.root_node))
        else:
            lexemes = c_family.lexemes(self.source)
            parsed, heads = c_family.without_macros(self.source, lexemes)
            tree, self.spans = parser.parse(bytes(parsed)), [*map(Span._make, lexemes)]
        self._starts = [span.start for span in self.spans]
        self.definitions = list(Finder(language, self.source, parsed, heads).definitions(tree.root_node))
        self.error_line = self.line_of(_first_error(tree.root_node)) if tree.root_node.has_error else 0

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def span_at(self, offset: int) -> Span | None:
        at = bisect_right(self._starts, offset) - 1
        return self.spans[at] if at >= 0 and offset < self.spans[at].end else None

    def treat_as_comments(self, ranges: Sequence[Range]) -> None:
        self.spans = _outermost([*self.spans, *(Span(*one, "comment") for one in ranges)])
        self._starts = [span.start for span in self.spans]

    def pieces(self, ranges: Sequence[Range]) -> Iterator[tuple[str, bytes]]:
        """Each stretch of the ranges with its kind, which is "code" between the spans."""
        for start, end in ranges:
            first, last = bisect_left(self._starts, start), bisect_right(self._starts, end)
            for span_start, span_end, kind in self.spans[first:last]:
                if span_end <= end:
                    yield "code", self.source[start:span_start]
                    yield kind, self.source[span_start:span_end]
                    start = span_end
            yield "code", self.source[start:end]

    def fingerprint(self, ranges: Sequence[Range]) -> str:
        """Comments, white space, and the commas, quotes and brackets that formatters change, do not count.

        Decisions store it, so it must never change.
        """
        tokens, depth = [], 0
        for kind, piece in self.pieces(ranges):
            if kind == "code":
                tokens.append(piece)
            elif kind == "comma":
                tokens.append(b";")
            elif kind == "string":
                tokens.append(b'"%s"' % self._without_quoting(piece).hex().encode())
            elif kind == "{" or (kind == "}" and depth):  # the block around a function may end where it does
                depth += 1 if kind == "{" else -1
                tokens.append(kind.encode())
        code = b"".join(tokens).replace(b"\\\n", b"")
        code = (code if self.language is PYTHON else _PARTED_SIGNS.sub(b"_", code)).translate(None, b" \t\n\r\f\v")
        if self.language in C_FAMILY:
            code = code.replace(b'""', b"")  # a long string is split in two
        return hashlib.sha256(_TRAILING_COMMA.sub(b"", code)).hexdigest()[:16]

    def _without_quoting(self, string: bytes) -> bytes:
        if self.language is PYTHON or self.language in SCRIPTS:
            return string.replace(b"'", b'"').replace(b'\\"', b'"')
        return string[1:-1] if self.language in C_FAMILY and string[:1] == b'"' else string

    def _captured(self, captures: dict[str, list[tree_sitter.Node]]) -> list[Span]:
        self.decorators = sorted(node.byte_range for node in captures.get("decorator", ()))
        kinds = {"comment": "comment", "docstring": "comment", "string": "string", "optional": "optional"}
        kinds["comma"] = "comma"
        spans = [Span(*node.byte_range, kind) for name, kind in kinds.items() for node in captures.get(name, ())]
        for node in captures.get("block", ()):
            spans += [Span(node.start_byte, node.start_byte, "{"), Span(node.end_byte, node.end_byte, "}")]
        for node in captures.get("semicolon", ()):
            if node.parent and node.parent.type not in ("empty_statement", "for_statement"):
                spans.append(Span(*node.byte_range, "optional"))
        for node in captures.get("parentheses", ()):
            if node.parent and _TAKE_ANY_EXPRESSION.search(node.parent.type):
                spans += [Span(at, at + 1, "optional") for at in (node.start_byte, node.end_byte - 1)]
        return _outermost(spans)


@cache
def _tools(language: Language) -> tuple[tree_sitter.Parser, tree_sitter.Query | None]:
    grammar = tree_sitter.Language(resolve_name(language.grammar)())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, language.query) if language.query else None


def _outermost(spans: list[Span]) -> list[Span]:
    """In order, and of two that are the same the first."""
    kept, end = [], 0
    for span in sorted(spans, key=lambda span: (span.start, span.end > span.start, -span.end)):
        if span.start >= end:
            kept.append(span)
            end = span.end
    return kept


def _first_error(node: tree_sitter.Node) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte
