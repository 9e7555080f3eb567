"""From a parsed file to its units, and to the unit that each marker belongs to."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from tracedata.formats.code import conventions, wording
from tracedata.formats.code.markers import ID_LIKE, Marker, find_markers
from tracedata.formats.code.scanning import Mention, Scan, Unit, comment_style
from tracedata.formats.code.syntax.definitions import Definition
from tracedata.formats.code.syntax.languages import RUST, Language
from tracedata.formats.code.syntax.places import FILE, Places
from tracedata.formats.code.syntax.source_file import Range, SourceFile


def scan_source(path: str, text: str, language: Language, is_test: bool) -> Scan:
    file, found = SourceFile(text, language), find_markers(text)
    markers = list(_in_place(file, text, found))
    if statements := [marker[:2] for marker in markers if marker.is_statement]:
        file.treat_as_comments(statements)
    scanner = _Scanner(path, file, is_test or conventions.is_test_path(path, language), bool(found))
    return scanner.scan([*scanner.marked(markers), *scanner.mentioned(markers)])


def _in_place(file: SourceFile, text: str, markers: Sequence[Marker]) -> Iterator[Marker]:
    """At offsets in bytes. One inside a string is data, unless the string is a decorator's."""
    position = offset = 0
    for marker in markers:
        offset, position = offset + len(text[position : marker.start].encode()), marker.start
        span = file.span_at(offset)
        if span and span.kind == "string" and not any(start <= offset < end for start, end in file.decorators):
            continue
        marker = marker._replace(is_statement=marker.is_statement and not span)
        ids = tuple((id_, offset + len(text[position:at].encode())) for id_, at in marker.ids)
        yield marker._replace(start=offset, end=offset + len(text[position : marker.end].encode()), ids=ids)


class _Scanner:
    """A definition goes by its position in `places.definitions`, where the file comes first."""

    def __init__(self, path: str, file: SourceFile, is_test: bool, has_markers: bool) -> None:
        self.has_markers = has_markers
        self.path, self.file, self.places = path, file, Places(file)
        self.definitions = self.places.definitions
        self.decorators = [self._decorators(one) for one in self.definitions]
        self.cases = self._cases(is_test)
        # Only Rust keeps tests beside the code that they test.
        self.is_test = [is_test or (bool(self.cases) and file.language is not RUST)]
        cases = set(self.cases)
        for at, parent in enumerate(self.places.parents[1:], start=1):
            is_own = at in cases or conventions.is_only_for_tests(self.decorators[at])
            self.is_test.append(self.is_test[parent] or is_own)

    def marked(self, markers: Sequence[Marker]) -> Iterator[Mention]:
        opened: dict[str, int] = {}
        for marker in markers:
            holder = self.places.holder(marker.start, marker.scope)
            style = marker.style if marker.is_statement else self._style(marker.start, marker.style)
            if marker.reason is not None:
                yield Mention("exclusion", marker.reason, self.file.line_of(marker.start), holder)
            for id_, offset in marker.ids:
                holders = [holder]
                if marker.scope == "range_end" and id_ in opened:
                    offset = opened.pop(id_)
                    holders = self.places.functions_in(offset, marker.start) or [self.places.holder(offset)]
                elif marker.scope == "range_start" and id_ not in opened:
                    opened[id_] = offset
                    continue
                yield from (Mention("marker", id_, self.file.line_of(offset), one, style) for one in holders)
        for id_, offset in opened.items():
            yield Mention("marker", id_, self.file.line_of(offset), self.places.holder(offset))

    def mentioned(self, markers: Sequence[Marker]) -> Iterator[Mention]:
        """What looks like an id in a comment or a decorator, and the names of the tests."""
        file, listed = self.file, {id_ for marker in markers for id_, _ in marker.ids}
        marked_lines = {file.line_of(offset) for marker in markers for _, offset in marker.ids}
        heads = [(one.start, file.source.find(b"{", one.start)) for one in self.definitions if one.framework == "macro"]
        comments = [span[:2] for span in file.spans if span.kind == "comment"]
        for kind, ranges in (("comment", comments), ("decorator", [*file.decorators, *heads])):
            for start, end in ranges:
                if not ID_LIKE.search(text := file.text(start, end)):
                    continue
                holder = self.places.holder(start)
                for number, line in enumerate(text.split("\n"), start=file.line_of(start)):
                    for found in ID_LIKE.finditer(line):
                        if not (number in marked_lines and any(id_ in found[0] for id_ in listed)):
                            style = comment_style(line[: found.start()], "") if kind == "comment" else ""
                            yield Mention(kind, found[0], number, holder, style)
        for at in self.cases:
            yield Mention("name", " ".join(self.definitions[at].names), file.line_of(self.definitions[at].name_at), at)

    def scan(self, mentions: list[Mention]) -> Scan:
        held = {mention.unit for mention in mentions}
        kept = sorted({*self.places.functions, *held} - {FILE})
        files = self._files(any(self.is_test[at] for at in held))
        positions = {at: position for position, at in enumerate(kept, start=len(files))} | {FILE: 0}
        names = self._distinct_names()
        units = [self._unit(at, [(self.places.starts[at], self.definitions[at].end)], *names[at]) for at in kept]
        mentions = [one._replace(unit=positions[one.unit]) for one in mentions]
        return Scan.of(self.file.language.name, [*files, *units], mentions, self.file.error_line)

    def _files(self, has_marked_tests: bool) -> list[Unit]:
        whole = [(0, len(self.file.source))]
        outermost = [at for at, parent in enumerate(self.places.parents) if self.is_test[at] > self.is_test[parent]]
        if not (outermost and (self.cases or has_marked_tests)):
            return [self._unit(FILE, whole)]
        tests = [(self.places.starts[at], self.definitions[at].end) for at in outermost]
        of_tests = self._unit(FILE, tests)._replace(is_test=True)
        if self.file.fingerprint(code := _without(whole, tests)) == self.file.fingerprint([]):
            return [of_tests]
        return [self._unit(FILE, code), of_tests]

    def _unit(self, at: int, ranges: list[Range], name: str = "", signature: str = "") -> Unit:
        file, definition = self.file, self.definitions[at]
        inside = (
            [at]
            if definition.kind == "function"
            else [one for part in ranges for one in self.places.functions_in(*part)]
        )
        holes = [(self.places.starts[one], self.definitions[one].end) for one in inside if one != at]
        parts: dict[str, list[bytes]] = {"code": [], "comment": [], "string": []}
        for kind, piece in file.pieces(_without(ranges, holes)):
            if kind in parts:
                parts[kind].append(piece)
        comments, strings = (
            [piece.decode(errors="replace") for piece in parts[kind]] for kind in ("comment", "string")
        )
        if at == FILE:
            comments = _without_licence(comments)
        last = ranges[-1][1] if file.source[slice(*ranges[-1])].strip() or len(ranges) == 1 else ranges[-2][1]
        return Unit(
            definition.kind,
            name,
            signature,
            file.line_of(ranges[0][0]),
            file.line_of(head := max(definition.start, ranges[0][0])),
            file.line_of(max(last - 1, 0)),
            head,
            definition.body,
            self.is_test[at],
            [self._name(one) for one in inside if _holds(self.cases, one)],
            conventions.display_name(self.decorators[at]),
            file.fingerprint(ranges),
            ", ".join(map(wording.split_name, definition.names or [PurePosixPath(self.path).stem])),
            lines := self._unmarked(wording.without_delimiters("\n".join(comments))) if comments else "",
            wording.comment_prose(lines),
            wording.identifiers(b" ".join(parts["code"])),
            wording.strings(map(self._unmarked, dict.fromkeys(strings))),
        )

    def _unmarked(self, text: str) -> str:
        markers = find_markers(text) if self.has_markers else []
        return wording.without_markers(text, [marker[:2] for marker in markers]) if markers else text

    def _distinct_names(self) -> dict[int, tuple[str, str]]:
        """Where names are the same, the parameters decide, then the conditions, and only then the order."""
        choices = {}
        for at, one in enumerate(self.definitions):
            signature = f"{self._name(at)}({one.parameters})"
            condition = " ".join(f"{one.condition} {self.decorators[at]}".split())[:80]
            choices[at] = self._name(at), signature, f"{signature} {condition}".strip()
        # Functions come first, so that a prototype or a class of the same name leaves theirs as it is.
        names: dict[int, tuple[str, str]] = {}
        taken = Counter[str]()
        others = [at for at, one in enumerate(self.definitions) if one.kind != "function"]
        for group in (self.places.functions, others):
            counts = Counter(choice for at in group for choice in set(choices[at]) if group is not others)
            for at in group:
                name = next((one for one in choices[at] if counts[one] <= 1), choices[at][0])
                taken[name] += 1
                names[at] = name if taken[name] == 1 else f"{name}#{taken[name]}", choices[at][1]
        return names

    def _name(self, at: int) -> str:
        one = self.definitions[at]
        return (" > " if one.framework == "callback" else self.file.language.separator).join(one.names)

    def _cases(self, is_test_file: bool) -> list[int]:
        language, named = self.file.language, [at for at in self.places.functions if self.definitions[at].names]
        return [
            at
            for at in named
            if self.definitions[at].framework or conventions.is_declared_case(self.decorators[at], language)
        ] or [
            at
            for at in named
            if conventions.is_named_case(
                self.definitions[at].names[-1], self.decorators[at], language, self.path, is_test_file
            )
        ]

    def _decorators(self, definition: Definition) -> str:
        ranges = self.file.decorators
        first, last = (bisect_left(ranges, (offset, 0)) for offset in (definition.start, definition.name_at))
        return " ".join(self.file.text(*one) for one in ranges[first:last])

    def _style(self, offset: int, style: str) -> str:
        file, start = self.file, max(0, offset - 200)
        if (span := file.span_at(offset)) and file.source[span.start] not in b"/#":
            return f'""" {style}'
        return comment_style(file.text(max(start, file.source.rfind(b"\n", start, offset) + 1), offset), style)


def _holds(ordered: list[int], value: int) -> bool:
    return bisect_left(ordered, value) < bisect_right(ordered, value)


def _without(ranges: Sequence[Range], holes: Sequence[Range]) -> list[Range]:
    """Every hole lies inside one of the ranges."""
    edges = sorted(edge for one in (*ranges, *holes) for edge in one)
    return list(zip(edges[::2], edges[1::2], strict=True))


def _without_licence(comments: list[str]) -> list[str]:
    """A licence in line comments is many of them, of which only some say so."""
    last = max((at for at, comment in enumerate(comments[:30]) if wording.is_licence(comment)), default=-1)
    return comments[last + 1 :]
