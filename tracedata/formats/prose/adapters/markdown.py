"""Markdown with GitHub's tables and struck text, on markdown-it, by way of HTML."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

from tracedata.formats.document import Unread
from tracedata.formats.prose.adapters.directives import REACH_ELSEWHERE, blocks_elsewhere, is_note, marks_requirement
from tracedata.formats.prose.adapters.html import blocks_of
from tracedata.formats.prose.blocks import Block, one_line
from tracedata.formats.prose.rules.ids import Ids
from tracedata.formats.prose.rules.labels import role_of
from tracedata.formats.prose.rules.wording import SHALL, force
from tracedata.formats.prose.source import Source
from tracedata.support.errors import UserError

MAX_NESTING = 60  # the parser passes over what is deeper
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_SWITCHED_OFF = re.compile(r"^<!-- oft:off -->$.*?(?:^<!-- oft:on -->$|\Z)", re.DOTALL | re.MULTILINE)
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}\s*(.*)")
_OPTION = re.compile(r":([\w-]+):[ \t]*(.*)\n?")
_KEY = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_COLON_FENCE = re.compile(r"^([ \t]*)(:{3,})(?=(\{[\w:-]+\})|[ \t]*$)", re.MULTILINE)
_LINK_DEFINITION = re.compile(r"\[([^\]\n]+)\]:\s*(\S+)")
_ADDRESS = re.compile(r"<?(\w+://|[#./])|.*\.[a-z]{2,5}(#|>|$)")
_CELL_END = re.compile(r"(?<!\\)\|")
# Any other word in angle brackets is text, such as <ALARM_ID>.
_HTML_TAG = re.compile(
    r"<!--|</?(a|abbr|b|big|br|center|code|d[dlt]|del|details|div|em|figure|font|h[1-6r]|i|img|ins|kbd|li|mark|[ou]l|p"
    r"|pre|s|script|section|small|span|strike|strong|style|su[bp]|summary|t[dhrt]|table|tbody|thead|u)(\s+[\w-]+=|\s*/?>)"
)


def read_blocks(path: Path, source: Source) -> list[Block]:
    text = _SWITCHED_OFF.sub(lambda off: "\n" * off[0].count("\n"), source.text(path))
    fields = []
    if front := _FRONT_MATTER.match(text):
        fields = [
            (name, re.sub(r"(?<!\s)\s*\n\s*- ", ", ", value).strip(" ,\"'[]")) for name, value in _KEY.findall(front[1])
        ]
        text = "\n" * front[0].count("\n") + text[front.end() :]
    blocks = list(
        _followed(blocks_of(_render(_with_tildes(text), path, source, 0), path, source, is_rendered=True), path, source)
    )
    values = {name.casefold(): value for name, value in fields}
    if any(role_of(name) == "id" and re.search(r"[A-Z].*\d", value[:250]) for name, value in fields) and _is_one_text(
        blocks
    ):
        return [Block("directive", "", str(path), 1, fields=fields, inner=blocks)]  # a file for each requirement
    source.document.revision = values.get("version") or values.get("revision") or source.document.revision
    return blocks


def _with_tildes(text: str) -> str:
    """In place of the colons that MyST also allows around a directive."""
    depth = 0

    def fence(found: re.Match[str]) -> str:
        nonlocal depth
        if not (found[3] or depth):
            return found[0]
        depth += 1 if found[3] else -1
        return found[1] + "~" * len(found[2])

    return _COLON_FENCE.sub(fence, text)


def _followed(blocks: Sequence[Block], path: Path, source: Source) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "directive" and block.style in REACH_ELSEWHERE:
            yield from blocks_elsewhere(block, path, source, ".md")
        else:
            block.inner = list(_followed(block.inner, path, source))
            yield block


def _render(text: str, path: Path, source: Source, first_line: int) -> str:
    parser = _parser()
    environment = {"path": path, "source": source, "first_line": first_line}
    tokens = parser.parse(text, environment)
    for at, token in enumerate(tokens):
        if token.children:
            _drop_decoration(token.children, tokens[max(at - 2, 0) : at])
        if token.level >= MAX_NESTING - 1:
            raise UserError(f"{path} nests lists or quotations past the limit of {MAX_NESTING // 2}. Flatten it.")
        if token.map and token.nesting == 1:
            token.attrSet("data-line", first_line + token.map[0] + 1)
    for line, row in _overfull_rows(tokens, text.split("\n")):
        reason = "this row has more cells than its header, and the last are lost; write a | in a text as \\|"
        source.document.unread.append(Unread(f"{path} line {first_line + line}", reason, row))
    html: str = parser.renderer.render(tokens, parser.options, environment)
    return html


def _overfull_rows(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of its line. The parser drops their last cells without a word."""
    width = 0
    for token, following in pairwise(tokens):
        width = 0 if token.type == "table_open" else width + (token.type == "th_open")
        if token.type == "tr_open" and following.type == "td_open" and token.map:
            row = lines[token.map[0]].lstrip("> \t")
            if any(map(str.strip, _CELL_END.split(row.removeprefix("|"))[width:])):
                yield token.map[0] + 1, row


def _drop_decoration(parts: Sequence[Token], above: Sequence[Token]) -> None:
    """The box of a task, the anchor of a heading, and the mark that makes a quotation a note."""
    if above[0].type == "list_item_open":
        parts[0].content = re.sub(r"^\[[ xX]\] +", "", parts[0].content)
    elif above[-1].type == "heading_open":
        parts[-1].content = re.sub(r" ?\{[#:][^{}]*\}$", "", parts[-1].content)
    elif above[0].type == "blockquote_open" and re.fullmatch(r"\[![A-Z]+\]", parts[0].content):
        parts[0].content = ""
        above[0].attrSet("class", "note")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
    parser.block.ruler.at("reference", _link_definition)
    parser.add_render_rule("html_inline", _inline_html)
    parser.add_render_rule("html_block", _html_block)
    parser.add_render_rule("fence", _fence)
    parser.add_render_rule("code_block", _indented)
    return parser


def _link_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The parser takes `[SW-1]: text` for one if the text has no space, as a Japanese sentence has none."""
    found = _LINK_DEFINITION.match(state.src, state.bMarks[line] + state.tShift[line])
    is_requirement = found and Ids().is_one(found[1]) and not _ADDRESS.match(found[2])
    return not is_requirement and reference(state, line, end, silent)


def _inline_html(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    content = tokens[at].content
    return content if _HTML_TAG.match(content) else escape(content)


def _html_block(_: Any, tokens: Sequence[Token], at: int, __: Any, environment: dict[str, Any]) -> str:
    token = tokens[at]
    first = environment["first_line"] + (token.map or [0])[0] + 1
    if not _HTML_TAG.match(token.content.lstrip()):
        return f'<p data-line="{first}">{escape(token.content).replace(chr(10), "<br>")}</p>'
    lines = enumerate(token.content.replace("data-directive", "").split("\n"), start=first)
    return "\n".join(
        re.sub(r"<(p|div|tr|li|table|h\d)\b", rf'\g<0> data-line="{number}"', line) for number, line in lines
    )


def _indented(_: Any, tokens: Sequence[Token], at: int, __: Any, environment: dict[str, Any]) -> str:
    """Code by Markdown's rules, but people also indent a requirement under another."""
    token = tokens[at]
    line = environment["first_line"] + (token.map or [0])[0]
    if force(token.content) and Ids().leading(re.sub(r"[*`]", "", token.content[:300]).lstrip("- ")):
        return _render(dedent(token.content), environment["path"], environment["source"], line)
    return f'<pre data-line="{line + 1}">{escape(token.content)}</pre>'


def _fence(_: Any, tokens: Sequence[Token], at: int, __: Any, environment: dict[str, Any]) -> str:
    """Code, or a directive as MyST writes it."""
    token = tokens[at]
    line, body = environment["first_line"] + (token.map or [0])[0] + 1, token.content
    if not (directive := _DIRECTIVE.fullmatch(token.info.strip())) or directive[1].startswith("code"):
        return f'<pre data-line="{line}">{escape(body)}</pre>'
    name, argument, fields = directive[1].lower(), directive[2], []
    while option := _OPTION.match(body):
        fields.append((option[1], option[2].strip()))
        body = body[option.end() :]
    inner = _render(body, environment["path"], environment["source"], line + len(fields))
    if name in REACH_ELSEWHERE or marks_requirement(name, fields):
        about = escape(json.dumps([name, one_line(body) if name == "toctree" else argument, fields]))
        return f'<div data-line="{line}" data-directive="{about}">{inner}</div>'
    return f'<aside data-line="{line}">{escape(argument) * is_note(name, argument)}{inner}</aside>'


def _is_one_text(blocks: Sequence[Block]) -> bool:
    """Whether the id in the front matter can be that of a requirement, and is not just the document's."""
    tags = {tag.id for block in blocks if (tag := Ids().leading(block.text)) and tag.is_marked}
    return (
        len(tags) < 2
        and not any(block.rows for block in blocks)
        and sum(map(force, (block.text for block in blocks))) < 4 * SHALL
    )
