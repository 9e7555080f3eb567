"""What the directives of reStructuredText, MyST and AsciiDoc mean."""

import re
from collections.abc import Iterable
from pathlib import Path

from tracedata.formats.document import Unread
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules.ids import ids_within
from tracedata.formats.prose.rules.wording import force
from tracedata.formats.prose.source import Source

NOTES = (
    *("note", "tip", "hint", "seealso", "todo", "admonition", "figure"),
    *("attention", "caution", "danger", "error", "important", "warning"),
)
REACH_ELSEWHERE = ("include", "toctree", "needextend", "needimport")
_NAMES = re.compile(r"(\w+[-_:])?(req|requirement|spec|specification|need|impl|test|story|feat|item)")


def marks_requirement(name: str, options: Iterable[tuple[str, str]]) -> bool:
    """sphinx-needs lets a project name its own, so any with an id counts, unless it only shows or changes one."""
    if (name.startswith("need") and name != "need") or name in ("grid-item", "tab-item"):
        return False
    return bool(_NAMES.fullmatch(name)) or any(option == "id" for option, _ in options)


def is_note(name: str, argument: str) -> bool:
    """Whether the words after a directive's name are for a reader. Those of other directives are mostly settings."""
    return bool(argument) and (name in NOTES or bool(force(argument) and ids_within(argument)))


def blocks_elsewhere(directive: Block, path: Path, source: Source, ending: str) -> list[Block]:
    """Of one that reaches elsewhere. Only an include is followed, and the others are reported."""
    name, argument, unread = directive.style, directive.text, source.document.unread
    if name == "include":
        is_text = not argument.startswith("<") and not {"literal", "code"} & dict(directive.fields).keys()
        return source.include(argument, path, directive.place, ending) if is_text else []
    if name != "toctree":
        content = " ".join((argument, *(f"{option} {value}" for option, value in directive.fields)))
        reason = f"a {name} is not carried out; give the needs.json that Sphinx builds"
        unread.append(Unread(directive.place, reason, content))
    elif source.document.path.is_file():
        unread.append(Unread(directive.place, "the documents of a toctree are not read; give their folder", argument))
    return []
