"""All that one file says, whatever the requirements are. It is plain data, so that it can be kept between runs."""

import hashlib
import re
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from tracedata.formats.code import conventions, wording
from tracedata.formats.code.markers import ID_LIKE, find_markers
from tracedata.formats.code.syntax.languages import language_of

# These talk about requirements, so a bare id in them is no marker, and neither is an example in backticks.
_DOCUMENTS = (".md", ".markdown", ".rst", ".adoc", ".txt", ".html", ".htm", ".sdoc", ".trlc", ".reqif", ".docx", ".pdf")
_EXAMPLE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//|--|;|%|/\*|<!--|\(\*)(.*)|^[ \t]*(?:[*'@]|\[Tags\])(.*)", re.MULTILINE)
_TEST_ROLE = re.compile(r"\[\w*test|Tests?_")
_LONGEST_PROSE = 20_000
_HINTS = ("comment", "decorator", "name")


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
    comments: str  # line by line
    comment_prose: str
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
    mentions: list[Mention]  # the markers
    hints: str = ""  # all other mentions, packed, as few files have one that names a requirement
    error_line: int = 0

    @staticmethod
    def of(language: str, units: list[Unit], mentions: list[Mention], error_line: int = 0) -> Scan:
        hints = (one for one in mentions if one.kind in _HINTS)
        packed = "\n".join("\t".join(" ".join(str(field).split()) for field in one) for one in hints)
        return Scan(language, units, [one for one in mentions if one.kind not in _HINTS], packed, error_line)

    @staticmethod
    def of_json(value: Any) -> Scan:
        language, units, mentions, hints, error_line = value
        return Scan(language, [*map(Unit._make, units)], [*map(Mention._make, mentions)], hints, error_line)

    @property
    def has_markers(self) -> bool:
        return any(one.kind == "marker" for one in self.mentions)

    def mentions_with(self, sign: re.Pattern[str]) -> list[Mention]:
        """The markers, and the other mentions in which `sign` is found."""
        lines = self.hints.split("\n") if self.hints and sign.search(self.hints) else []
        fields = (line.split("\t") for line in lines if sign.search(line))
        return [
            *self.mentions,
            *(Mention(kind, text, int(at), int(unit), style) for kind, text, at, unit, style in fields),
        ]


def scan_file(path: str, text: str, is_test: bool) -> Scan:
    if language := language_of(path):
        from tracedata.formats.code.units import scan_source  # an unchanged folder needs no parser

        return scan_source(path, text, language, is_test)
    return scan_text(path, text, is_test)


def skim_file(path: str, text: str, is_test: bool) -> Scan:
    """Of a text file with no marker, only the words that could be ids. Should one be, `scan_file` has the rest."""
    if language_of(path) or find_markers(text):
        return scan_file(path, text, is_test)
    comments = "" if is_document(path) else " ".join(first or other for first, other in _COMMENT.findall(text))
    return Scan("", [], [], " ".join(dict.fromkeys(ID_LIKE.findall(comments))))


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
    texts = words, comments, wording.comment_prose(comments), "", ""
    return Scan.of("", [Unit("file", "", "", 1, 1, len(lines), 0, 0, is_test, [], "", fingerprint, *texts)], mentions)


def comment_style(before: str, style: str) -> str:
    """With the sign that opens the comment. A bare id has no `style`, and keeps a lead-in such as "Implements:"."""
    found = re.search(r"(/\*+|//[/!]?|#|--|<!--|;|%|^\s*\*)\s*(@?[A-Za-z]+:? |)[^/#]*$", before[-200:])
    opening, lead_in = found.groups() if found else ("", "")
    is_whole = found and before.endswith(lead_in) and found.end(2) == len(before[-200:])
    style = style or f"{lead_in if is_whole else ''}{{id}}"
    return f"{'/*' if opening.strip() == '*' else opening} {style}".strip()
