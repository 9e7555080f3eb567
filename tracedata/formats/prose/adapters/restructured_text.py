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
from tracedata.formats.prose.adapters.directives import marks_requirement
from tracedata.formats.prose.adapters.grids import Cell, grid
from tracedata.formats.prose.blocks import Block, Kind, one_line
from tracedata.formats.prose.source import Source
from tracedata.support.errors import UserError

_OF_DOCUTILS = ("list-table", "csv-table", "table", "replace", "unicode")  # none of them reads a file here
_CODE = ("code", "code-block", "sourcecode", "math", "parsed-literal")
_NOTES = ("note", "tip", "hint", "seealso", "todo", "admonition", "warning", "caution", "important", "figure")
_UNSEEN = re.compile(r"raw|image|contents|index|meta|uml|graphviz|mermaid|literalinclude|need\w+|role|auto\w+")
_OPTION = re.compile(r":([\w -]+):(?:\s+|$)")
_SIGNS = {"sup": "^", "superscript": "^", "sub": "_", "subscript": "_"}
_SETTINGS = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False, "raw_enabled": False}


class _AnyDirective(rst.Directive):
    """Takes the options and the body of whatever directive, since a project's extensions are not loaded."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        lines, at = list(self.content), 0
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
    text = "" if name in ("strike", "del", "s") else utils.unescape(text)
    return [
        nodes.Text(as_script(_SIGNS[name], text) if name in _SIGNS else re.sub(r"(?<=\S)\s<[^<>]+>$", "", text))
    ], []


@contextmanager
def _lenient() -> Iterator[None]:
    """Docutils has only these two global look-ups, which Sphinx replaces in the same way."""
    directive, role = directives.directive, roles.role
    vars(directives)["directive"] = lambda name, *rest: (
        directive(name, *rest) if name in _OF_DOCUTILS else (_AnyDirective, [])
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
    if max(map(len, text.split("\n"))) > settings.line_length_limit:
        raise UserError(f"{path} has a line past the limit of {settings.line_length_limit} characters. Break it.")
    with _lenient():
        rst.Parser().parse(text, tree)
    return list(_Tree(path, source, tree).blocks(tree, "paragraph", 0, 0))


class _Tree:
    def __init__(self, path: Path, source: Source, tree: nodes.document) -> None:
        self._path, self._source, self._tree = path, source, tree
        self._line = 1

    def blocks(self, parent: nodes.Node, kind: Kind, level: int, depth: int) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, nodes.Element) and not isinstance(node, nodes.Invisible):
                self._line = node.line or self._line
                yield from self._node(node, kind, level, depth)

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
        options = [(option, one_line(value)) for option, value in node["options"]]
        if name == "include" and not argument.startswith("<") and not {"literal", "code"} & dict(options).keys():
            for block in self._source.include(argument, self._path, f"{origin} line {line}", ".rst"):
                block.level += depth * (block.kind == "heading")
                yield block
        elif name == "toctree" and self._source.document.path.is_file():
            reason = "the documents of a toctree are not read; give their folder"
            self._source.document.unread.append(Unread(f"{origin} line {line}", reason, argument))
        elif name in ("needextend", "needimport"):
            reason = f"a {name} is not carried out; give the needs.json that Sphinx builds"
            content = " ".join((argument, *(f"{option} {value}" for option, value in options)))
            self._source.document.unread.append(Unread(f"{origin} line {line}", reason, content))
        elif marks_requirement(name, options):
            if name == "item":  # of mlx.traceability, whose id comes before the title
                id_, _, argument = argument.partition(" ")
                options.append(("id", id_))
            inner = list(self.blocks(node, "paragraph", 0, depth))
            yield Block("directive", argument, origin, line, style=name, fields=options, inner=inner)
        else:
            if name in _NOTES and argument:
                yield Block("note", argument, origin, line)
            elif name == "rubric":
                yield Block("paragraph", argument, origin, line, is_bold=True)
            yield from self.blocks(node, "note" if name in _NOTES else kind, level, depth)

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
            defined = self._tree.substitution_defs.get(node["refname"])
            return f"|{node.astext()}|" if defined is None else defined.astext()
        if isinstance(node, nodes.citation_reference):
            return f"[{node.astext()}]"
        return "".join(map(self._text, node.children)) if node.children else node.astext()
