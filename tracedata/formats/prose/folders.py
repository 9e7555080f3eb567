"""A folder of documents, as one input."""

from collections.abc import Sequence
from pathlib import Path

from tracedata.formats.code.files import FileSearch
from tracedata.formats.document import Document
from tracedata.formats.prose.reader import read_streams
from tracedata.formats.prose.source import ADAPTERS, Source
from tracedata.formats.settings import Reading


def read_folder(folder: Path, reading: Reading) -> Document | None:
    """None if it holds no documents, or a file for each requirement that is named after its id."""
    document = Document(folder)
    names = [name for name in FileSearch(document, reading).paths() if not Path(name).name.startswith(("~$", "."))]
    paths = [folder / name for name in names if Path(name).suffix.casefold() in ADAPTERS]
    if all(path.suffix.casefold() == ".txt" for path in paths) and not reading.id_pattern:
        return None
    read_documents(document, paths, reading)
    is_named_by_file = all(
        path.parent == folder and path.suffix in (".md", ".txt", ".rst") and any(map(str.isdigit, path.stem))
        for path in paths
    )
    is_untagged = all(item.id_is_generated for item in document.items)
    return None if is_named_by_file and is_untagged and len(document.items) < 2 * len(paths) else document


def read_documents(document: Document, paths: Sequence[Path], reading: Reading) -> None:
    """The files lie in the document's folder. One that another includes is read only there."""
    source = Source(document, reading, document.path)
    streams = {path.resolve(): source.blocks(path) for path in paths}
    document.revision = document.revision if len(paths) == 1 else ""
    read_streams(source, [blocks for path, blocks in streams.items() if path not in source.included])
