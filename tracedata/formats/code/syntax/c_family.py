"""C and C++ before the preprocessor has run. A grammar alone misreads macros, so they are set aside first."""

import re

_LEXEME = re.compile(
    rb"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?<=R")([^\s()\\]{0,16})\(.*?(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*+"?"""
    rb"""|'(?<![0-9a-fA-F]')(?:\\.[^'\n]{0,8}|[^'\\\n]{1,4})'""",
    re.DOTALL,
)
_ARGUMENTS = rb"\((?:[^(){};]|\((?:[^(){};]|\([^(){};]*+\))*+\))*+\)"
_MACRO_CALL = re.compile(
    rb"^[ \t]*+([A-Z][A-Z0-9_]{2,}+[ \t]*+" + _ARGUMENTS + rb")(?=(\s*+\{)|[ \t]*+$)", re.MULTILINE
)
_EXPORT_MACRO = re.compile(rb"class +([A-Z][A-Z0-9_]+) +(?!final\b)\w+\s*[:{]")
# Its braces are in two different #ifdef blocks.
_EXTERN_C = re.compile(rb'#\s*if[^\n]*__cplusplus[^\n]*\s+(extern\s*"[^"]*"\s*\{|\}\s*;?)\s*#\s*endif')
_PLAIN_HEAD = b"T f()"
_HEAD = re.compile(rb"([\w:~]++)\s*+(" + _ARGUMENTS + rb")[^(){};]*+\Z")
_LONGEST_HEAD = 1000
_TEST_MACRO = re.compile(
    r"(?:\w+_)?TEST(?:_[FP]|_FUNCTION\w*|_METHOD|_CASE\w*|_G)?|SCENARIO\w*|ZTEST(?:_F|_USER)?|BOOST_\w+_TEST_CASE\w*"
)
_TYPE_WORDS = frozenset(("void", "int", "char", "bool", "float", "double", "long", "short", "static", "inline"))
BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def lexemes(source: bytes) -> list[tuple[int, int, str]]:
    """The comments and strings, also those inside a #define, which the grammar does not look into."""
    return [(*found.span(), "comment" if found[0][:1] == b"/" else "string") for found in _LEXEME.finditer(source)]


def without_macros(source: bytes, spans: list[tuple[int, int, str]]) -> tuple[bytearray, dict[int, tuple[int, int]]]:
    """The source as the grammar gets it, at the same offsets, and by each body the place of the macro that heads it."""
    plain, heads = bytearray(source), {}
    for start, end, kind in spans:
        if kind == "comment":
            plain[start:end] = b" " * (end - start)
        elif source[start] == source[end - 1] == ord('"') and end - start > 2 and source[start - 1 : start] != b"R":
            plain[start + 1 : end - 1] = b"s" * (end - start - 2)
    for found in [*_EXPORT_MACRO.finditer(plain), *_EXTERN_C.finditer(plain)]:
        plain[found.start(1) : found.end(1)] = found[1].translate(BLANKS)
    for found in _MACRO_CALL.finditer(bytes(plain)):
        start, end = found.span(1)
        before = plain[max(0, start - _LONGEST_HEAD) : start].rstrip()
        line = before[before.rfind(b"\n") + 1 :].lstrip()
        if not line or line[-1] in b";{}" or (line[0] == ord("#") and line[-1] != ord("\\")):
            plain[start:end] = (_PLAIN_HEAD if found[2] else b"").ljust(end - start)
            if found[2]:
                heads[found.end(2) - 1] = start, end
    return plain, heads


def head_before(source: bytes | bytearray, body: int) -> tuple[int, str, str] | None:
    """For a body whose head did not parse: where that starts, the name and the parameters."""
    start = max(source.rfind(end, max(0, body - _LONGEST_HEAD), body) for end in (b";", b"}", b"{", b"\n\n"))
    start = max(start + 1, body - _LONGEST_HEAD)
    found = _HEAD.search(source, start, body)
    if not found or found[1] in (b"if", b"for", b"while", b"switch", b"catch"):
        return None
    return max(start, source.rfind(b"\n", start, found.start()) + 1), found[1].decode(), found[2].decode()


def macro_name(head: str) -> tuple[str, bool]:
    """What a macro such as TEST(Brake, holds) calls the function that it defines, and whether that is a test."""
    macro, _, arguments = (part.strip() for part in head.partition("("))
    words = re.findall(r"(?:^|,)\s*(\w+)\s*(?=[,)])", arguments)
    if _TEST_MACRO.fullmatch(macro):
        if title := re.match(r'(?:[\w:<> ]+,\s*)?"((?:\\.|[^"\\])*)"', arguments):
            return title[1], True
        return ".".join(words[: 1 if macro.startswith("BOOST") or "FUNCTION" in macro else 2]) or macro, True
    names = [word for word in words if not (word in _TYPE_WORDS or word.isupper() or word.endswith("_t"))]
    return (names[0] if names and len(words) > 1 else "".join(head.split())), False
