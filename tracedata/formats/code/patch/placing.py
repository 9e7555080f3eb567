"""Where in a file a new marker goes, and in which kind of comment."""

import re
from typing import NamedTuple

from tracedata.formats.code.markers import find_markers
from tracedata.formats.code.patch.styles import Wording
from tracedata.formats.code.scanning import Scan, Unit
from tracedata.formats.code.syntax.languages import PYTHON

_CLOSINGS = {"/*": " */", "<!--": " -->", '"""': '"""'}
_HEADER = re.compile(rb"(?:[ \t]*(?://[^\n]*|/\*(?:[^*]|\*(?!/))*+\*/[ \t]*)\n)+(?=[ \t]*\n)")
_PYTHON_HEADER = re.compile(rb"(?:#[^\n]*\n)+(?=[ \t]*\n)|(?:#[^\n]*\n)?#[^\n]*coding[:=][^\n]*\n|#![^\n]*\n")
_DOCSTRING = re.compile(rb'[rRuU]?"""(?:[^"\\]|\\.|"(?!""))*?(?=(\n[ \t]*)?""")', re.DOTALL)


class Insertion(NamedTuple):
    offset: int  # in the file's UTF-8, with \n at the end of each line
    text: str


def scope_of(unit: Unit) -> str:
    """In StrictDoc's words."""
    if unit.kind == "file":
        return "line" if unit.head else "file"  # Rust's inline tests are only a part of their file
    return {"function": "function", "type": "class"}.get(unit.kind, "line")


def insertion(source: bytes, scan: Scan, unit: Unit, wording: Wording) -> Insertion:
    opening, text, is_of_this_file = wording
    if not scan.language:
        line = source.split(b"\n")[: min(one.line for one in scan.mentions_with(re.compile(""))) - 1]
        return _above(source, sum(len(one) + 1 for one in line), _comment(opening, text))
    is_python = scan.language == PYTHON.name
    comment = _comment("#" if is_python else "/*" if opening.startswith("/*") else "//", text)
    if unit.kind == "file" and not unit.head:
        header = (_PYTHON_HEADER if is_python else _HEADER).match(source)
        return Insertion(header.end(), f"{comment}\n") if header else Insertion(0, f"{comment}\n\n")
    # Elsewhere the macro may not be defined, so it is written as a comment.
    is_statement = is_of_this_file and not opening and any(marker.is_statement for marker in find_markers(text))
    if unit.body and is_python and _starts_its_line(source, unit.body):
        if opening == '"""':
            return _in_docstring(source, unit.body, text)
        if "lobster-trace" in text:  # LOBSTER looks only inside a function
            return _above(source, unit.body, comment)
    elif unit.kind == "function" and source[unit.body : unit.body + 1] == b"{" and (is_statement or "lobster" in text):
        first = re.compile(rb"[ \t]*\n\s*").match(source, unit.body + 1)
        if first or is_statement:
            written = text if is_statement else comment
            return _above(source, first.end(), written) if first else Insertion(unit.body + 1, f" {written}")
    if _starts_its_line(source, unit.head) or is_python:
        return _above(source, unit.head, comment)
    return Insertion(unit.head, f"{_comment('/*', text)} ")


def _comment(opening: str, text: str) -> str:
    return f"{opening} {text}{_CLOSINGS.get(opening, '')}".strip()


def _line_start(source: bytes, offset: int) -> int:
    return source.rfind(b"\n", 0, offset) + 1


def _starts_its_line(source: bytes, offset: int) -> bool:
    return not source[_line_start(source, offset) : offset].strip()


def _indent(source: bytes, offset: int) -> str:
    line = source[_line_start(source, offset) : offset + 200]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def _above(source: bytes, offset: int, line: str) -> Insertion:
    return Insertion(_line_start(source, offset), f"{_indent(source, offset)}{line}\n")


def _in_docstring(source: bytes, body: int, text: str) -> Insertion:
    if not (found := _DOCSTRING.match(source, body)):
        return _above(source, body, f'"""{text}"""')
    return Insertion(found.end(), f"\n{_indent(source, body)}{text}")
