"""A folder of source code as a document."""

import codecs
import os
import re
from pathlib import Path

from tracedata.formats.code.cache import ScanCache
from tracedata.formats.code.conventions import is_test_folder
from tracedata.formats.code.files import FileSearch
from tracedata.formats.code.items import CodeFile
from tracedata.formats.code.known_ids import KnownIds
from tracedata.formats.code.parallel import skim_files
from tracedata.formats.code.scanning import Scan, is_document, scan_file
from tracedata.formats.code.syntax.languages import language_of
from tracedata.formats.document import Document, Unread
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError
from tracedata.support.startup import without_gc
from tracedata.support.text import decode

_LARGEST_SOURCE, _LARGEST_TEXT = 16 * 2**20, 2**20
_SNIFFED = 8000  # bytes, as git does
_DOCUMENTS_TO_A_SOURCE = 4
_OF_A_MANUAL = re.compile(r"(?:^|/)(?:conf\.py$|_static/|_ext/|_templates/)")


def read_code(folder: Path, reading: Reading) -> Document | None:
    """None if it is no folder of code."""
    with without_gc():
        return _Reader(folder, reading).read()


class _Reader:
    def __init__(self, folder: Path, reading: Reading) -> None:
        self._document, self._reading, self._is_test = Document(folder), reading, is_test_folder(folder.resolve())
        self._prefix = str(folder / "_")[:-1]
        self._contents: dict[str, bytes] = {}
        self._files: list[CodeFile] = []

    def read(self) -> Document | None:
        document, search = self._document, FileSearch(self._document, self._reading)
        paths = list(search.paths())
        if self._reading.include and not paths:
            raise UserError(
                f"{document.path}: no file matches --include. Write patterns from that folder, such as 'src/**'."
            )
        for path in paths:
            content = _content(document, self._prefix, path)
            if content is not None and not search.says_generated(path, content):
                self._contents[path] = content
        self._files = [self._file(path, scan) for path, scan in self._scans().items()]
        if not _is_code(self._files, paths):
            return None
        document.skipped[:0] = [
            f"{file.shown} line {file.scan.error_line}: a part that does not parse as {file.scan.language}; "
            "the file's text and markers are read all the same"
            for file in self._files
            if file.scan.error_line
        ]
        # Tables of links need the units now. Which words are ids is known only once all else has been read.
        document.items = [item for file in self._files for item in file.items.values()]
        document.pending.append(lambda known: self._add_links(KnownIds(known), len(paths)))
        return document

    def _scans(self) -> dict[str, Scan]:
        cache = ScanCache(self._document.path, self._reading.encoding)
        keys = {path: cache.key(path, content) for path, content in self._contents.items()}
        new = {path: self._text(path) for path, key in keys.items() if not cache.get(key)}
        for path, scan in zip(new, skim_files(new, self._is_test), strict=True):
            cache.put(keys[path], scan)
        cache.save()
        return {path: cache.used[key] for path, key in keys.items()}

    def _text(self, path: str) -> str:
        return decoded(self._contents[path], self._reading.encoding)[0]

    def _file(self, path: str, scan: Scan) -> CodeFile:
        text, by_file = self._text(path) if scan.units else "", self._reading.unit == "file"
        return CodeFile(self._document.path, path, self._prefix + path, text, scan, by_file)

    def _add_links(self, known: KnownIds, file_count: int) -> None:
        document, others = self._document, file_count
        document.items = []
        with without_gc():
            for file in self._files:
                if not file.scan.units and file.scan.hints and known.sign.search(file.scan.hints):
                    file = self._file(file.path, scan_file(file.path, self._text(file.path), self._is_test))
                document.references += file.link(known) if file.scan.units else []
                document.items += file.items.values()
                others -= bool(file.scan.language or file.items)
                if file.scan.language and not file.items and self._contents[file.path].strip():
                    document.skipped.append(f"{file.shown}: it holds no function; --unit file would read it")
        if others:
            document.skipped.append(f"{document.path}: {others} files that are binary, generated or other text")


def _is_code(files: list[CodeFile], paths: list[str]) -> bool:
    """A folder of documents may hold a few scripts, as Sphinx's do."""
    if not all(is_document(file.path) for file in files if file.scan.has_markers):
        return True
    sources = sum(bool(file.scan.language) and not _OF_A_MANUAL.search(file.path) for file in files)
    return _DOCUMENTS_TO_A_SOURCE * sources >= max(1, sum(map(is_document, paths)))


def _content(document: Document, prefix: str, path: str) -> bytes | None:
    """None for a binary file, and for one that is too large or cannot be opened."""
    place, is_source = prefix + path, bool(language_of(path))
    limit = _LARGEST_SOURCE if is_source else _LARGEST_TEXT
    try:
        with open(place, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path takes as long as reading)
            content = file.read(_SNIFFED)
            if b"\0" in content and not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                if is_source:
                    document.skipped.append(f"{place}: it is binary")
                return None
            size = os.fstat(file.fileno()).st_size
            content += file.readall() if len(content) < size <= limit else b""
    except OSError as error:
        document.unread.append(Unread(place, f"it cannot be opened ({error.strerror}); --exclude it", path))
        return None
    if size > limit and is_source:
        document.unread.append(Unread(place, f"it is over {limit >> 20} MiB; split it or --exclude it", path))
    return content if size <= limit else None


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
