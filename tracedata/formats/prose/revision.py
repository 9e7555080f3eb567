"""The revision that a document states of itself."""

import re
from collections.abc import Container, Sequence

from tracedata.formats.prose.blocks import Block, one_line
from tracedata.formats.prose.tables import is_history
from tracedata.formats.tabular.history import version_column
from tracedata.support.text import natural_order

_STATED = re.compile(
    r"(?i)(?:^|[\s(|,])(?:version|revision|rev\.?|issue|ausgabe)(?: (?:no\.?|number))?[ :|]+"
    r"(v?\d[\w.-]{0,20}(?<![.-])|(?-i:[A-Z]{1,2}\d{0,3}))(?=$|[ ,;)|.])"
)
_FRONT_BLOCKS, _SHORT = 40, 100


def revision_of(blocks: Sequence[Block], requirements: Container[Block]) -> str:
    """From a short line before the text begins, or else the highest of its revision history."""
    for block in blocks[:_FRONT_BLOCKS]:
        if block in requirements or block.section.topic in ("requirements", "background", "aside"):
            break
        rows = block.rows if _version_column(block) is None else ()
        for text in (block.text, *(line for row in rows for line in " | ".join(row.cells).split("\n"))):
            is_short = len(text) < _SHORT and not (text.endswith(".") and len(text.split()) > 5)
            if is_short and (stated := _STATED.search(one_line(text))):
                return stated[1]
    for block in blocks:
        if (at := _version_column(block)) is not None:
            versions = (row.cells[at] for row in block.rows[1:] if row.cells[at:])
            return max((one for one in versions if _STATED.fullmatch(f"version {one}")), key=natural_order, default="")
    return ""


def _version_column(block: Block) -> int | None:
    found = (version_column(row.cells) for row in block.rows[:2])
    at = next((at for at in found if at is not None), None)
    return at if at is not None and is_history(block) else None
