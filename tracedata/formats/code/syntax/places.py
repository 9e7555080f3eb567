"""Which definition each place in a file belongs to."""

from bisect import bisect_left, bisect_right

from tracedata.formats.code.syntax.definitions import Definition
from tracedata.formats.code.syntax.source_file import SourceFile

FILE = 0  # as a position among the definitions


class Places:
    """A comment belongs to the definition that it stands in, above, or at the end of."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._comments = [span for span in file.spans if span.kind == "comment"]
        self._comment_ends = [span.end for span in self._comments]
        self.definitions, self.parents = [Definition("file", (), 0, len(file.source))], [FILE]
        self.starts = [0]  # with the comments above
        for one in sorted(file.definitions, key=lambda one: (one.start, -one.end)):
            parent = len(self.definitions) - 1
            while parent != FILE and self.definitions[parent].end <= one.start:
                parent = self.parents[parent]
            if self.definitions[parent].kind != "function":
                floor = self.starts[parent] if parent == len(self.starts) - 1 else self.definitions[-1].end
                self.starts.append(max(self._with_comments(one.start), min(floor, one.start)))
                self.definitions.append(one._replace(end=min(self._with_remark(one.end), self.definitions[parent].end)))
                self.parents.append(parent)
        self.functions = [at for at, one in enumerate(self.definitions) if one.kind == "function"]
        self._function_starts = [self.definitions[at].start for at in self.functions]

    def holder(self, offset: int, scope: str = "") -> int:
        """The innermost definition there, or with a `scope` of "class" or "file" the innermost of that kind."""
        at = FILE if scope == "file" else bisect_right(self.starts, offset) - 1
        while at != FILE and (
            self.definitions[at].end <= offset or (scope == "class" and self.definitions[at].kind != "type")
        ):
            at = self.parents[at]
        return at

    def functions_in(self, start: int, end: int) -> list[int]:
        return self.functions[bisect_left(self._function_starts, start) : bisect_left(self._function_starts, end)]

    def _with_comments(self, start: int) -> int:
        source, file = self._file.source, self._file
        at = bisect_right(self._comment_ends, start) - 1
        reach = start
        while at >= 0 and not source[self._comments[at].end : reach].strip():
            comment = self._comments[at]
            if source[source.rfind(b"\n", 0, comment.start) + 1 : comment.start].strip():
                break  # it ends the line before
            if source[comment.start] not in b"/#":
                break  # the docstring of what is around it
            if file.line_of(reach) - file.line_of(comment.end - 1) > 1:
                start = reach
            reach, at = comment.start, at - 1
        is_file_header = at < 0 and not source[:reach].strip()
        # A blank line parts the file's own opening comment from the first definition.
        return start if is_file_header and self._has_gap(reach, start) else reach

    def _has_gap(self, start: int, end: int) -> bool:
        return start < end and self._file.source[start:end].rstrip(b" \t").endswith(b"\n\n")

    def _with_remark(self, end: int) -> int:
        at = bisect_right(self._comment_ends, end)
        if at < len(self._comments) and self._comments[at].start >= end > 0:
            between = self._file.source[end - 1 : self._comments[at].start]
            if len(between) < 200 and between[:1] != b"\n" and not between[1:].strip(b" \t;,"):
                return self._comments[at].end
        return end
