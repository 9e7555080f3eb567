"""A folder of source code as a document."""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tracedata.formats.code.cache import ScanCache
from tracedata.formats.code.conventions import is_test_folder
from tracedata.formats.code.files import FileSearch
from tracedata.formats.code.items import CodeFile
from tracedata.formats.code.known_ids import KnownIds
from tracedata.formats.code.scanning import Scan, is_document, scan_text
from tracedata.formats.code.syntax.languages import language_of
from tracedata.formats.document import Document, Item, Unread
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.progress import progress_bar
from tracedata.support.text import decode

_LARGEST_SOURCE, _LARGEST_TEXT = 16 * 2**20, 2**20
_SNIFFED = 8000  # bytes, as git does
_DOCUMENTS_TO_A_SOURCE = 4
_OF_A_MANUAL = re.compile(r"(?:^|/)(?:conf\.py$|_static/|_ext/|_templates/)")


def read_code(folder: Path, reading: Reading) -> Document | None:
    """None if it is no folder of code."""
    document, by_file = Document(folder), reading.unit == "file"
    search = FileSearch(document, reading)
    paths = list(search.paths())
    if reading.include and not paths:
        raise UserError(f"{folder}: no file matches --include. Write patterns from that folder, such as 'src/**'.")
    files = list(_scanned(document, search, paths, reading))
    if not _is_code(files, paths):
        return None
    # Tables of links need the units now. Which words are ids is known only once all else has been read.
    units = [file.items([], by_file, KnownIds({})) for file in files]
    document.items = [item for items in units for item in items.values()]

    def add_links(known: Mapping[str, Item]) -> None:
        ids, document.items = KnownIds(known), []
        for file, items in zip(files, units, strict=True):
            if links := file.links(ids):
                items = file.items(links, by_file, ids)
                document.references += file.references(links, items, by_file)
            document.items += items.values()
            if file.scan.language and not items:
                document.skipped.append(f"{folder / file.path}: it holds no function; --unit file would read it")

    document.pending.append(add_links)
    return document


def _is_code(files: list[CodeFile], paths: list[str]) -> bool:
    """A folder of documents may hold a few scripts, as Sphinx's do."""
    marked = (file for file in files if any(one.kind == "marker" for one in file.scan.mentions))
    if not all(is_document(file.path) for file in marked):
        return True
    sources = sum(bool(file.scan.language) and not _OF_A_MANUAL.search(file.path) for file in files)
    return _DOCUMENTS_TO_A_SOURCE * sources >= max(1, sum(map(is_document, paths)))


def _scanned(document: Document, search: FileSearch, paths: list[str], reading: Reading) -> Iterator[CodeFile]:
    folder = document.path
    is_test = is_test_folder(folder.resolve())
    cache, binary, unmarked = ScanCache(folder, reading.encoding), 0, 0
    with progress_bar("reading code", len(paths), "file", show=True, leave=False) as bar:
        for path in paths:
            bar.update()
            if (content := _content(document, path)) is None:
                binary += 1
            elif not search.says_generated(path, content):
                text, key = decoded(content, reading.encoding)[0], cache.key(path, content)
                if not (scan := cache.get(key)):
                    cache.put(key, scan := scan_file(path, text, is_test))
                if scan.error_line:
                    document.skipped.append(
                        f"{folder / path} line {scan.error_line}: a part that does not parse as {scan.language}; "
                        "the file's text and markers are read all the same"
                    )
                if scan.units:
                    yield CodeFile(folder, path, text, scan)
                unmarked += not (scan.language or any(one.kind == "marker" for one in scan.mentions))
    cache.save()
    if binary or unmarked:
        document.skipped.append(f"{folder}: {binary} binary or large files, and {unmarked} others with no marker")


def scan_file(path: str, text: str, is_test: bool) -> Scan:
    if language := language_of(path):
        from tracedata.formats.code.units import scan_source  # an unchanged folder needs no parser

        return scan_source(path, text, language, is_test)
    return scan_text(path, text, is_test)


def _content(document: Document, path: str) -> bytes | None:
    """None for a binary file, and for one that is too large or cannot be opened."""
    place, is_source = document.path / path, bool(language_of(path))
    limit = _LARGEST_SOURCE if is_source else _LARGEST_TEXT
    try:
        with place.open("rb") as file:
            content = file.read(_SNIFFED)
            if b"\0" in content and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                if is_source:
                    document.skipped.append(f"{place}: it is binary")
                return None
            content += file.read(limit) if len(content) == _SNIFFED else b""
    except OSError as error:
        document.unread.append(Unread(str(place), f"it cannot be opened ({error.strerror}); --exclude it", path))
        return None
    if len(content) > limit and is_source:
        document.unread.append(Unread(str(place), f"it is over {limit >> 20} MiB; split it or --exclude it", path))
    return content if len(content) <= limit else None


def decoded(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, with \\n at the end of every line, and its encoding. A stray byte in a comment stops nothing."""
    try:
        text, encoding = content.decode("utf-8-sig"), "utf-8"
    except UnicodeDecodeError:
        try:
            text, encoding = decode(content, "the file", encoding)
        except UserError:
            text, encoding = content.decode("latin-1"), "latin-1"
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text), encoding
