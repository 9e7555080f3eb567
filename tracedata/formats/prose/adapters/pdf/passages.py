"""The blocks of a PDF. Its passages are kept by the file's content, so that an unchanged file is laid out once."""

import gzip
import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

from tracedata.formats.document import Unread
from tracedata.formats.prose.blocks import MARGIN, Block, Row
from tracedata.formats.prose.source import Source
from tracedata.support.errors import say
from tracedata.support.storage import cache_folder, write_atomically
from tracedata.support.text import read_bytes

_FORMAT = 1
_MOST_FILES = 200


class TableRow(NamedTuple):
    page: int
    cells: list[str]
    struck: list[str]
    merged: list[int]


class Passage(NamedTuple):
    """It depends on no setting, nor on the file's name."""

    kind: Literal["text", "table", "margin", "scan", "turned"]
    page: int
    text: str = ""
    with_struck: str = ""  # only if anything is
    level: int = 0
    size: float = 0
    stands_out: bool = False
    rows: Sequence[TableRow] = ()


def read_blocks(path: Path, source: Source) -> list[Block]:
    return list(_blocks(_passages(path), path, source))


def _blocks(passages: Sequence[Passage], path: Path, source: Source) -> Iterator[Block]:
    rows_on = Counter[int]()
    for one in passages:
        place = f"{path} page {one.page}"
        if one.kind == "scan":
            reason = "this page is scanned or has no text layer; run OCR on it"
            source.document.unread.append(Unread(place, reason, f"{path.name} page {one.page}"))
        elif one.kind == "turned":
            source.document.unread.append(Unread(place, "this text runs across the rest; turn it", one.text))
        elif one.kind == "margin":
            source.document.skipped.append(f"{path}: is a page header or footer: {one.text[:80]}")
            yield Block("note", one.text, str(path), style=MARGIN)
        elif one.kind == "table":
            rows = []
            for page, cells, struck, merged in one.rows:
                rows_on[page] += 1
                gone = {at: text for at, text in enumerate(struck) if text}
                rows.append(Row(cells, f"{path} page {page} row {rows_on[page]}", merged, gone))
            yield Block("table", "", place, rows=rows)
        else:
            is_withdrawn = source.is_withdrawn(one.with_struck, one.text)
            if is_withdrawn or (one.with_struck and not one.text):
                source.leave_out_struck(place, one.with_struck)
            yield from [Block("break", "", place)] * is_withdrawn
            yield Block("paragraph", one.text, place, level=one.level, is_bold=one.stands_out, size=one.size)


def _passages(path: Path) -> list[Passage]:
    content = read_bytes(path)
    kept = cache_folder() / "pdf" / f"{hashlib.sha256(content).hexdigest()}.json.gz"
    with suppress(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):  # gzip's checksum shows damage
        stored = json.loads(gzip.decompress(kept.read_bytes()))
        if (stored["format"], stored["reader"]) == (_FORMAT, _reader_version()):
            return [Passage(*fields) for fields in stored["passages"]]
    from tracedata.formats.prose.adapters.pdf.layout import passages_of

    passages = passages_of(content, path)
    _keep(kept, {"format": _FORMAT, "reader": _reader_version(), "passages": passages})
    return passages


def _keep(path: Path, value: object) -> None:
    """It holds the document's words, so only its owner may read it."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        write_atomically(path, gzip.compress(json.dumps(value).encode(), compresslevel=1))
    except OSError as error:
        say(f"The text of a PDF is not kept in {path.parent}: {error.strerror}.")
    with suppress(OSError):  # another process may be tidying too
        for old in sorted(path.parent.glob("*.json.gz"), key=lambda one: -one.stat().st_mtime)[_MOST_FILES:]:
            old.unlink()


@cache
def _reader_version() -> str:
    """Of PDFium and of the prose readers' own source, so that no passage outlives the code that made it."""
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[2].rglob("*.py"))))
    return f"{version('pypdfium2')} {hashlib.sha256(sources).hexdigest()[:16]}"
