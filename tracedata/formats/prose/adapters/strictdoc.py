"""StrictDoc's .sdoc files. Its own parser would bring some eighty packages with it, for a format of tagged fields."""

import re
from pathlib import Path

from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.source import Source
from tracedata.support.errors import UserError

_NODE = re.compile(r"\[\[?(/?)([A-Z][A-Z0-9_]*)\]\]?")
_FIELD = re.compile(r"( *+-? *+)([A-Z][A-Za-z0-9_-]*):(?: (.*))?")
_TEXT_FIELDS = ("STATEMENT", "DESCRIPTION", "CONTENT")
_Fields = list[tuple[str, str]]


def read_blocks(path: Path, source: Source) -> list[Block]:
    blocks: list[Block] = []
    depth = 0
    for line, name, fields in _nodes(source.text(path), path):
        values = dict(fields)
        if name == "DOCUMENT":
            source.document.revision = source.document.revision or values.get("VERSION", "")
        if name in ("DOCUMENT", "SECTION"):
            depth += 1
            blocks.append(Block("heading", values.get("TITLE", ""), str(path), line, depth))
        elif name == "/SECTION":
            depth -= 1
        elif name == "DOCUMENT_FROM_FILE":
            for block in source.include(values.get("FILE", ""), path, f"{path} line {line}", ".sdoc"):
                block.level += depth * (block.kind == "heading")
                blocks.append(block)
        elif name in ("TEXT", "FREETEXT"):
            blocks.append(Block("note", values.get("STATEMENT", ""), str(path), line))
        elif name != "GRAMMAR" and not name.startswith("/"):
            blocks.append(_requirement(name, fields, path, line))
    return blocks


def _requirement(name: str, fields: _Fields, path: Path, line: int) -> Block:
    values = dict(fields)
    text = next((field for field in _TEXT_FIELDS if field in values), "")
    block = Block("directive", values.get("TITLE", ""), str(path), line, style=name)
    block.inner = [Block("code", values[text], str(path), line)] if text else []  # so that it stays as typed
    relation = ""
    for field, value in fields:
        if field == "- TYPE":
            relation = value
        elif field == "- VALUE" and relation != "File":
            block.fields.append((relation, value))
        elif field == "MID" and "UID" not in values:
            block.fields.append(("id", value))
        elif field not in (text, "TITLE", "MID") and not field.startswith("- "):
            block.fields.append((field, value))
    return block


def _nodes(text: str, path: Path) -> list[tuple[int, str, _Fields]]:
    nodes: list[tuple[int, str, _Fields]] = []
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        if node := _NODE.fullmatch(line.rstrip()):
            nodes.append((number, node[1] + node[2], []))
        elif not line.strip() or (nodes and nodes[-1][1] == "GRAMMAR"):
            continue
        elif nodes and nodes[-1][1] == "FREETEXT":
            nodes[-1][2].append(("STATEMENT", line))
        elif nodes and (field := _FIELD.fullmatch(line.rstrip())):
            value = field[3] or ""
            if value == ">>>":
                body = []
                for _, inner in lines:
                    if inner.rstrip() == "<<<":
                        break
                    body.append(inner)
                else:
                    raise UserError(f"{path} line {number}: this >>> has no <<<. Close it.")
                value = "\n".join(body).strip()
            is_listed = bool(field[1]) and nodes[-1][1] != "DOCUMENT"
            nodes[-1][2].append(("- " * is_listed + field[2], value))
        elif not (nodes and nodes[-1][1] == "DOCUMENT"):
            raise UserError(f"{path} line {number} is neither a node nor a field of StrictDoc. Correct it.")
    return nodes
