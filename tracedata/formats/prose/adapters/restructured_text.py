"""reStructuredText, on docutils, with Sphinx's directives and roles read as text. No directive is carried out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, roles

from tracedata.formats.document import Unread
from tracedata.formats.markup import as_script
from tracedata.formats.prose.adapters.directives import (
    NOTES,
    REACH_ELSEWHERE,
    blocks_elsewhere,
    is_note,
    marks_requirement,
)
from tracedata.formats.prose.adapters.grids import Cell, grid
from tracedata.formats.prose.blocks import Block, Kind, one_line
from tracedata.formats.prose.source import MAX_TEXT_BYTES, Source
from tracedata.support.errors import UserError

_OF_DOCUTILS = ("list-table", "csv-table", "table", "replace", "unicode")  # none of them reads a file here
_CODE = ("code", "code-block", "sourcecode", "math", "parsed-literal")
_UNSEEN = re.compile(r"raw|image|contents|index|meta|uml|graphviz|mermaid|literalinclude|need\w+|role|auto\w+")
_OPTION = re.compile(r":([\w -]+):(?:\s+|$)")
_MISTYPED = re.compile(r"([\w-]+) ?:")  # one colon, or no space after the two, makes a directive a comment
_SIGNS = {"sup": "^", "superscript": "^", "sub": "_", "subscript": "_"}
_SETTINGS = {
    "report_level": 5,
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "trim_footnote_reference_space": True,
}


class _AnyDirective(rst.Directive):
    """Takes the options and the body of whatever directive, since a project's extensions are not loaded."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        self.name, lines, at = self.name.lower(), list(self.content), 0
        has_argument = bool(self.block_text.split("\n")[0].partition("::")[2].strip())
        while has_argument and at < len(lines) and lines[at].strip() and not _OPTION.match(lines[at]):
            at += 1
        node = nodes.container(directive=self.name, argument=" ".join(lines[:at]), options=[])
        node.line = self.lineno
        while at < len(lines) and lines[at].strip():
            if option := _OPTION.match(lines[at]):
                node["options"].append([option[1], lines[at][option.end() :]])
            elif node["options"] and lines[at].startswith(" "):
                node["options"][-1][1] += lines[at]
            else:
                break
            at += 1
        if self.name in _CODE:
            node += nodes.literal_block(text="\n".join(lines if self.name == "math" else lines[at:]))
        elif self.name == "toctree":
            node["argument"] = " ".join(lines[at:])
        elif not _UNSEEN.fullmatch(self.name):
            self.state.nested_parse(self.content[at:], self.content_offset + at, node)
        return [node]


def _any_role(name: str, _raw: str, text: str, *_: Any, **__: Any) -> tuple[list[nodes.Node], list[nodes.Node]]:
    name = name.lower()
    text = "" if name in ("strike", "del", "s") else utils.unescape(text)
    return [
        nodes.Text(as_script(_SIGNS[name], text) if name in _SIGNS else re.sub(r"(?<=\S)\s<[^<>]+>$", "", text))
    ], []


@contextmanager
def _lenient() -> Iterator[None]:
    """Docutils has only these two global look-ups, which Sphinx replaces in the same way."""
    directive, role = directives.directive, roles.role
    vars(directives)["directive"] = lambda name, *rest: (
        directive(name, *rest) if name.lower() in _OF_DOCUTILS else (_AnyDirective, [])
    )
    vars(roles)["role"] = lambda *_: (_any_role, [])
    try:
        yield
    finally:
        vars(directives)["directive"], vars(roles)["role"] = directive, role


def read_blocks(path: Path, source: Source) -> list[Block]:
    settings = frontend.get_default_settings(rst.Parser)
    vars(settings).update(_SETTINGS)
    tree, text = utils.new_document(str(path), settings), source.text(path)
    if max(map(len, text.expandtabs(settings.tab_width).split("\n"))) > settings.line_length_limit:
        raise UserError(f"{path} has a line past the limit of {settings.line_length_limit} characters. Break it.")
    with _lenient():
        rst.Parser().parse(text, tree)
    return list(_Tree(path, source, tree).blocks(tree, "paragraph", 0, 0))


class _Tree:
    def __init__(self, path: Path, source: Source, tree: nodes.document) -> None:
        self._path, self._source = path, source
        self._line, self._substituted = 1, 0
        for name, definition in tree.substitution_defs.items():
            source.substitutions |= {
                name: definition,
                name.lower(): tree.substitution_defs.get(name.lower(), definition),
            }
        # These come first, since an included file may define what is substituted above it.
        self._elsewhere: dict[nodes.Element, list[Block]] = {}
        for node in tree.findall(nodes.container):
            if (name := node["directive"]) in REACH_ELSEWHERE:
                about = Block(
                    "directive", node["argument"], str(path), node.line or 0, style=name, fields=_options(node)
                )
                self._elsewhere[node] = blocks_elsewhere(about, path, source, ".rst")

    def blocks(self, parent: nodes.Node, kind: Kind, level: int, depth: int) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, nodes.Element) and not isinstance(node, nodes.Invisible):
                self._line = node.line or self._line
                yield from self._node(node, kind, level, depth)
            elif isinstance(node, nodes.comment):
                self._report_if_mistyped(node)

    def _report_if_mistyped(self, comment: nodes.comment) -> None:
        text, place = comment.astext(), f"{self._path} line {comment.line or self._line}"
        name = named[1].lower() if (named := _MISTYPED.match(text)) else ""
        if name == "include" or (marks_requirement(name, ()) and "\n" in text) or (name and "\n:id:" in text):
            reason = f"this is a comment; if it is meant as a directive, write '.. {name}:: '"
            self._source.document.unread.append(Unread(place, reason, text))

    def _node(self, node: nodes.Element, kind: Kind, level: int, depth: int) -> Iterator[Block]:
        origin, line = str(self._path), self._line
        if isinstance(node, nodes.title):
            is_heading = isinstance(node.parent, nodes.section)
            yield Block("heading" if is_heading else "note", self._text(node), origin, line - is_heading, depth)
        elif isinstance(node, nodes.literal_block | nodes.doctest_block):
            yield Block("code", node.astext(), origin, line, level)
        elif isinstance(node, nodes.system_message):
            # What docutils could not parse, such as a table whose lines do not meet.
            # A csv-table that names a file is only a warning to docutils.
            is_lost = node["level"] > 2 or "deactivated" in node.children[0].astext()
            for text in (one.astext() for one in node.findall(nodes.literal_block) if is_lost):
                reason = f"this cannot be parsed ({one_line(node.children[0].astext())[:80]}); correct it"
                self._source.document.unread.append(Unread(f"{origin} line {node.get('line', line)}", reason, text))
        elif isinstance(node, nodes.TextElement):
            is_bold = len(node.children) == 1 and isinstance(node.children[0], nodes.strong)
            yield Block(kind, self._text(node), origin, line, level, is_bold=is_bold)
        elif isinstance(node, nodes.transition):
            yield Block("break", "", origin, line)
        elif isinstance(node, nodes.tgroup):
            yield self._table(node)
        elif "directive" in node:
            yield from self._directive(node, kind, level, depth)
        elif isinstance(node, nodes.field):
            first, *others = [*self.blocks(node[1], kind, level, depth)] or [Block(kind, "", origin, line)]
            yield Block(kind, f"{node[0].astext()}: {first.text * (first.kind == kind)}", origin, line, level)
            yield from others if first.kind == kind else (first, *others)
        elif isinstance(node, nodes.bullet_list | nodes.enumerated_list):
            for count, item in enumerate(node.children, start=node.get("start", 1)):
                for at, block in enumerate(self.blocks(item, kind, level + 1, depth)):
                    if not at and block.kind == "paragraph":
                        block.kind, block.number = "item", f"{count}." if "enumtype" in node else ""
                    yield block
        else:
            kind = "note" if isinstance(node, nodes.footnote | nodes.citation) else kind
            is_indented = isinstance(node, nodes.definition)
            yield from self.blocks(node, kind, level + is_indented, depth + isinstance(node, nodes.section))

    def _directive(self, node: nodes.Element, kind: Kind, level: int, depth: int) -> Iterator[Block]:
        name, argument, origin, line = node["directive"], node["argument"], str(self._path), self._line
        options = _options(node)
        if name in REACH_ELSEWHERE:
            for block in self._elsewhere[node]:
                block.level += depth * (block.kind == "heading")
                yield block
        elif marks_requirement(name, options):
            if name == "item":  # of mlx.traceability, whose id comes before the title
                id_, _, argument = argument.partition(" ")
                options.append(("id", id_))
            inner = list(self.blocks(node, "paragraph", 0, depth))
            yield Block("directive", argument, origin, line, style=name, fields=options, inner=inner)
        else:
            if is_note(name, argument) and not _UNSEEN.fullmatch(name):
                yield Block("note", argument, origin, line)
            elif name == "rubric":
                yield Block("paragraph", argument, origin, line, is_bold=True)
            yield from self.blocks(node, "note" if name in NOTES else kind, level, depth)

    def _table(self, table: nodes.Element) -> Block:
        first, places, rows = self._line, list[str](), list[list[Cell]]()
        for row in (row for part in table.children for row in part.children if isinstance(row, nodes.row)):
            line = next((one.line for one in row.findall(nodes.paragraph) if one.line), first)
            place = f"{self._path} line {line}"
            places.append(f"{place} row {len(rows) + 1}" if places and line <= self._line else place)
            self._line = max(line, self._line)
            rows.append([self._cell(entry) for entry in row.children if isinstance(entry, nodes.Element)])
        return Block("table", "", str(self._path), first, rows=grid(rows, places))

    def _cell(self, entry: nodes.Element) -> Cell:
        texts = (
            one
            for one in entry.findall(nodes.TextElement)
            if isinstance(one, nodes.paragraph | nodes.line | nodes.term | nodes.literal_block)
        )
        text = "\n".join(one_line(self._text(one)) for one in texts if not isinstance(one.parent, nodes.system_message))
        return Cell(text, entry.get("morecols", 0) + 1, entry.get("morerows", 0) + 1)

    def _text(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.substitution_reference):
            return self._substitute(node["refname"])
        if isinstance(node, nodes.footnote_reference):
            return ""
        if isinstance(node, nodes.citation_reference):
            return f"[{node.astext()}]"
        return "".join(map(self._text, node.children)) if node.children else node.astext()

    def _substitute(self, name: str) -> str:
        known = self._source.substitutions
        if (definition := known.get(name, known.get(name.lower()))) is None:
            return f"|{name}|"
        text = self._text(definition)
        self._substituted += len(text) + 80  # so that empty ones, nested, also reach the limit
        if self._substituted > MAX_TEXT_BYTES:
            limit = f"the limit of {MAX_TEXT_BYTES >> 20} MB"
            raise UserError(f"{self._path} is past {limit} once its substitutions are made. Split it.")
        return text


def _options(directive: nodes.Element) -> list[tuple[str, str]]:
    return [(option, one_line(value)) for option, value in directive["options"]]
