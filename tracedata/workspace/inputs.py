"""Reading all the files of one command together, since a table of links is understood by the ids in it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tracedata.formats import vocabulary
from tracedata.formats.document import Document, Item
from tracedata.formats.registry import from_tables, read_document
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.links import read_other_table
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError
from tracedata.support.startup import without_gc


@without_gc()
def read_inputs(
    paths: Sequence[Path], link_paths: Sequence[Path], reading: Reading, in_memory: Mapping[Path, Table] | None = None
) -> dict[Path, Document]:
    """A path that is `in_memory` only names its table."""

    def read(path: Path, only_links: bool) -> Document:
        if in_memory and path in in_memory:
            return from_tables(Document(path), [in_memory[path]], reading, only_links)
        return read_document(path, reading, only_links)

    documents = {path: read(path, only_links=False) for path in dict.fromkeys(paths)}
    items = (item for document in documents.values() for item in document.items)
    known = {name: item for item in items for name in (item.id, *item.keys) if name}
    for document in documents.values():
        document.finish(known)
        _add_link_tables(document, known, reading)
    for path in link_paths:
        if path not in documents:
            documents[path] = _with_links(read(path, only_links=True), known, reading)
    offered = [vocabulary.NO_FIELD, *(name for document in documents.values() for name in document.offered)]
    for role, names in reading.fields:
        if missing := [name for name in names if not vocabulary.chosen([name], offered)]:
            option = f"--{role.removesuffix('s')}-field"
            raise UserError(f"{option} '{missing[0]}': no file has it. They have {_listed(sorted(set(offered)))}.")
    return documents


def check_has_items(document: Document) -> None:
    if not document.items and document.other_tables:
        if document.other_tables[-1].is_hidden and document.unread:
            raise UserError(f"{document.unread[-1].place}: {document.unread[-1].reason}.")
        headings = max((cells for _, cells in document.other_tables[0].rows[:5]), key=lambda row: sum(map(bool, row)))
        raise UserError(
            f"{document.path} has no column of ids and one of texts among {_listed(headings)}. "
            "Name them with --id-field and --text-field."
        )


def _add_link_tables(document: Document, known: Mapping[str, Item], reading: Reading) -> None:
    tables = document.other_tables
    document.other_tables = [table for table in tables if not read_other_table(document, table, known, reading)]


def _with_links(document: Document, known: Mapping[str, Item], reading: Reading) -> Document:
    is_table = bool(document.other_tables)
    document.finish(known)
    _add_link_tables(document, known, reading)
    if is_table and "links" not in document.fields:
        raise UserError(
            f"{document.path} has no two columns of known ids, and no matrix of marks. "
            "Head the columns source_id and target_id, or name both with --link-field."
        )
    return document


def _listed(names: Sequence[str]) -> str:
    return ", ".join([f"'{name[:40]}'" for name in names if name][:30])
