"""All that one file says, whatever the requirements are. It is plain data, so that it can be kept between runs."""

import hashlib
import re
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from tracedata.formats.code import conventions, wording
from tracedata.formats.code.markers import ID_LIKE, find_markers

# These talk about requirements, so a bare id in them is no marker, and neither is an example in backticks.
_DOCUMENTS = (".md", ".markdown", ".rst", ".adoc", ".txt", ".html", ".htm", ".sdoc", ".trlc", ".reqif", ".docx", ".pdf")
_EXAMPLE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//|--|;|%|/\*|<!--|\(\*)(.*)|^[ \t]*(?:[*'@]|\[Tags\])(.*)", re.MULTILINE)
_TEST_ROLE = re.compile(r"\[\w*test|Tests?_")
_LONGEST_PROSE = 20_000


class Unit(NamedTuple):
    """A function, a file, or another definition that may carry a marker."""

    kind: str
    name: str  # qualified, and distinct in its file; empty for the file itself
    signature: str  # the name that it has, or would have, as one of several overloads
    first_line: int  # with the comments above it
    head_line: int
    last_line: int
    head: int  # this and `body` are offsets in the file's UTF-8, where a marker may go
    body: int
    is_test: bool
    cases: list[str]
    display_name: str
    fingerprint: str
    # Of what is in no function inside it. Markers in the known forms are gone already.
    words: str
    comments: str
    identifiers: str
    strings: str


class Mention(NamedTuple):
    """What may name a requirement."""

    kind: str  # marker, comment, decorator, name, or exclusion
    text: str  # the id or the reason; for a name, the name
    line: int
    unit: int
    style: str = ""  # how to write another like it


class Scan(NamedTuple):
    language: str
    units: list[Unit]  # the file comes first; where it holds both code and tests, once for each
    mentions: list[Mention]
    error_line: int = 0

    @staticmethod
    def of_json(value: Any) -> "Scan":
        language, units, mentions, error_line = value
        return Scan(language, [*map(Unit._make, units)], [*map(Mention._make, mentions)], error_line)


def is_document(path: str) -> bool:
    return path.lower().endswith(_DOCUMENTS) and not path.endswith("CMakeLists.txt")


def scan_text(path: str, text: str, is_test: bool) -> Scan:
    """A file in no parsed language."""
    if is_prose := is_document(path):
        text = _EXAMPLE.sub(lambda found: "\n" * found[0].count("\n"), text)
    mentions, code = [], []
    lines = text.split("\n")
    for number, line in enumerate(lines, start=1):
        comment, markers = None if is_prose else _COMMENT.search(line), find_markers(line)
        for marker in markers:
            style = comment_style(line[: marker.start], marker.style)
            mentions += [Mention("marker", id_, number, 0, style) for id_, _ in marker.ids]
        if comment and not markers:
            for found in ID_LIKE.finditer(line, comment.start()):
                mentions.append(Mention("comment", found[0], number, 0, comment_style(line[: found.start()], "")))
        if not (markers or (comment and line.lstrip().startswith(("#", "//", "-- ", "<!--", ";", "% ", "/*")))):
            code.append(line)
        elif markers and len(before := line[: comment.start() if comment else markers[0].start].strip()) > 4:
            code.append(before)
    if not mentions:
        return Scan("", [], [])
    is_test = is_test or conventions.is_test_path(path, None) or path.endswith(".feature")
    is_test = is_test or all(_TEST_ROLE.search(one.style) for one in mentions)
    prose = text[:_LONGEST_PROSE]
    prose = wording.without_markers(prose, [marker[:2] for marker in find_markers(prose)])
    fingerprint = hashlib.sha256("".join("".join(code).split()).encode()).hexdigest()[:16]
    words, comments = wording.split_name(PurePosixPath(path).stem), wording.without_delimiters(prose)
    return Scan(
        "",
        [Unit("file", "", "", 1, 1, len(lines), 0, 0, is_test, [], "", fingerprint, words, comments, "", "")],
        mentions,
    )


def comment_style(before: str, style: str) -> str:
    """With the sign that opens the comment. A bare id has no `style`, and keeps a lead-in such as "Implements:"."""
    found = re.search(r"(/\*+|//[/!]?|#|--|<!--|;|%|^\s*\*)\s*(@?[A-Za-z]+:? |)[^/#]*$", before[-200:])
    opening, lead_in = found.groups() if found else ("", "")
    is_whole = found and before.endswith(lead_in) and found.end(2) == len(before[-200:])
    style = style or f"{lead_in if is_whole else ''}{{id}}"
    return f"{'/*' if opening.strip() == '*' else opening} {style}".strip()
