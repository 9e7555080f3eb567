"""A folder of documents, as one input."""

from collections.abc import Sequence
from pathlib import Path

from tracedata.formats.code.files import FileSearch
from tracedata.formats.document import Document, Unread
from tracedata.formats.own_output import is_own_output
from tracedata.formats.prose.reader import read_streams
from tracedata.formats.prose.source import ADAPTERS, Source
from tracedata.formats.settings import Reading

_OTHER_SPECIFICATIONS = (".doc", ".odt", ".rtf", ".xlsx", ".xls", ".ods", ".reqif", ".reqifz")
_DATA = (".csv", ".tsv")  # beside documents, these are seldom requirements


def read_folder(folder: Path, reading: Reading) -> Document | None:
    """None if it holds no documents, or a file for each requirement that is named after its id."""
    document = Document(folder)
    found = (folder / name for name in FileSearch(document, reading).paths(with_tables=True))
    known = (path for path in found if path.suffix.casefold() in (*ADAPTERS, *_OTHER_SPECIFICATIONS, *_DATA))
    files = [path for path in known if not path.name.startswith(("~$", ".")) and not is_own_output(path)]
    paths = [path for path in files if path.suffix.casefold() in ADAPTERS]
    is_flat_text = all(path.suffix.casefold() == ".txt" and path.parent == folder for path in paths)
    if not paths or (is_flat_text and not reading.id_pattern):
        return None
    read_documents(document, paths, reading)
    reason = "only the documents of a folder are read; give this file by itself, or --exclude it"
    for path in files:
        if path.suffix.casefold() in _OTHER_SPECIFICATIONS:
            document.unread.append(Unread(str(path), reason, path.relative_to(folder).as_posix()))
        elif path.suffix.casefold() in _DATA:
            document.skipped.append(f"{path}: {reason}")
    return None if not reading.id_pattern and _is_a_file_for_each(document, paths) else document


def _is_a_file_for_each(document: Document, paths: Sequence[Path]) -> bool:
    endings = {path.suffix.casefold() for path in paths}
    if any(path.parent != document.path for path in paths) or not endings <= {".md", ".txt", ".rst"}:
        return False
    is_untagged = all(item.id_is_generated for item in document.items)
    most = 2 * len(paths) - 1 if all(any(map(str.isdigit, path.stem)) for path in paths) else len(paths)
    return is_untagged and len(document.items) <= most


def read_documents(document: Document, paths: Sequence[Path], reading: Reading) -> None:
    """The files lie in the document's folder. One that another includes is read only there."""
    source = Source(document, reading, document.path)
    streams = {path.resolve(): source.blocks(path) for path in paths}
    document.revision = document.revision if len(paths) == 1 else ""
    read_streams(source, [blocks for path, blocks in streams.items() if path not in source.included])
