"""Any files as levels, for `inspect`: all their items count, whether or not they make a project."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tracedata.formats.document import Document, Item
from tracedata.formats.settings import Reading
from tracedata.support.startup import without_gc
from tracedata.workspace.assembly import (
    default_parent,
    left_over,
    levels_of,
    parents_of,
    read_documents,
    split_off_tests,
)
from tracedata.workspace.collection import collect, is_requirement
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import Layout, read_layout
from tracedata.workspace.levels import Level
from tracedata.workspace.lookup import files_in, layout_named, layout_of, layout_within
from tracedata.workspace.resolver import Position
from tracedata.workspace.selection import ALL


@dataclass
class Survey:
    documents: Mapping[Path, Document]
    levels: list[Level]
    parents: set[tuple[int, int]]
    reading: Reading
    settled: Mapping[str, str] = field(default_factory=dict)

    def item(self, position: Position) -> Item:
        return self.levels[position.level].collection.items[position.at]


@without_gc()
def survey(inputs: Sequence[str], links: Sequence[Path], selectors: Sequence[str], reading: Reading) -> Survey:
    """A project stands for its files. Options that are given go before its own."""
    if path := layout_named(inputs):
        saved = read_layout(path)
        given = {name: value for name, value in reading if value != getattr(Reading(), name)}
        layout = saved.model_copy(update={**given, "links": [*saved.links, *map(str, links)]})
        return _of_layout(layout, read_documents(layout))
    paths = (files_in(Path(inputs[0])) if len(inputs) == 1 else []) or [*map(Path, inputs)]
    documents = read_inputs(paths, links, reading)
    for document in documents.values():
        if not document.references:
            check_has_items(document)
    with_items = [documents[path] for path in dict.fromkeys(paths) if documents[path].items]
    if selectors and len(with_items) == 1:
        return _of_layout(layout_within(with_items[0], links, selectors, reading), documents)
    if selectors:
        return _of_layout(layout_of([str(one.path) for one in with_items], links, selectors, reading), documents)
    levels = [level for document in with_items for level in _levels_in(document, reading)]
    parents = {
        (max(up for up in range(at) if levels[up].name == name), at)
        for at, level in enumerate(levels)
        for name in default_parent(level, levels[:at])
    }
    return Survey(documents, levels, parents, reading)


def _of_layout(layout: Layout, documents: Mapping[Path, Document]) -> Survey:
    levels, layouts = levels_of(layout, documents)
    parents = set(parents_of(levels, layouts))
    for path in dict.fromkeys(path for level in levels for path in level.files):
        if rest := left_over(documents[path], levels):
            levels.append(Level(path.name, collect(rest, layout.id_clashes), [path]))
            levels[-1].collection.unread.clear()  # the project does not ask for them
    return Survey(documents, levels, parents, layout, layout.settled)


def _levels_in(document: Document, reading: Reading) -> Iterator[Level]:
    """One, unless it is source code with tests, or its sheets are each numbered from the start."""
    if len({item.part for item in document.items}) > 1 and _is_numbered_by_part(document):
        for part in dict.fromkeys(item.part for item in document.items):
            items = [item for item in document.items if item.part == part]
            yield Level(part, collect(items, reading.id_clashes), [document.path])
    else:
        yield from split_off_tests(document.path.stem, [document], [ALL], reading)


def _is_numbered_by_part(document: Document) -> bool:
    texts = {
        (item.id, item.part): item.text for item in document.items if is_requirement(item) and not item.id_is_local
    }
    uses = Counter(id_ for id_, _ in {(id_, text) for (id_, _), text in texts.items()})
    sizes = Counter(part for _, part in texts)
    return len(sizes) > 1 and 2 * sum(count > 1 for count in uses.values()) > min(sizes.values())
