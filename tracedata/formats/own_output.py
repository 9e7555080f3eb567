"""Telling the files that tracefit wrote, so that a report in a folder of inputs is not read as one of them."""

import re
from pathlib import Path

from tracedata.support.errors import UserError

# The pages, the Markdown and the plain text of `check`, and the tables of pairs.
_START = re.compile(
    rb'.{0,200}"generator" content="tracefit|## tracefit |(?:unread|renamed|suspect) {4}|source_id,target_id,',
    re.DOTALL,
)


def starts_as_own_output(content: bytes) -> bool:
    return bool(_START.match(content))


def is_own_output(path: Path) -> bool:
    if path.suffix.casefold() == ".xlsx":
        return b"creator>tracefit<" in workbook_properties(path)
    with path.open("rb") as file:
        return starts_as_own_output(file.read(256))


def workbook_properties(path: Path) -> bytes:
    """The XML that says who wrote it and why. It is empty if there is none."""
    from tracedata.formats.markup import open_archive

    try:
        with open_archive(path, ("core.xml",)) as archive:
            return archive.read("docProps/core.xml")
    except UserError, KeyError:
        return b""
