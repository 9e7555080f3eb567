"""All levels of a project as its files have them, with the links between each and the one above."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tracedata.formats.document import Document, End, Item, Reference, Unread, name_of
from tracedata.formats.tabular.tables import Table
from tracedata.project import Requirements
from tracedata.support.errors import UserError
from tracedata.workspace.collection import Collection, collect
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import Layout, LevelLayout
from tracedata.workspace.selection import select


@dataclass(frozen=True, eq=False)
class Level:
    name: str
    collection: Collection
    files: Sequence[Path]

    @cached_property
    def requirements(self) -> Requirements:
        return self.collection.requirements()


@dataclass(frozen=True, eq=False)
class LevelPair:
    """A level and the one above it. It goes by the lower one's name."""

    upper: Level
    lower: Level
    imported: dict[tuple[int, int], Reference] = field(default_factory=dict)
    mentions: list[tuple[int, int]] = field(default_factory=list)  # pairs in which one text names the other's id

    @property
    def name(self) -> str:
        return self.lower.name

    @property
    def sides(self) -> tuple[Requirements, Requirements]:
        return self.upper.requirements, self.lower.requirements

    def locate(self, upper: End, lower: End) -> tuple[int, int] | None:
        above, below = self.upper.collection.positions, self.lower.collection.positions
        return (above[upper], below[lower]) if upper in above and lower in below else None


class Dangling(NamedTuple):
    """A link with an end that is no requirement of any file."""

    source: str
    target: str
    place: str


@dataclass
class Workspace:
    name: str
    layout: Layout
    levels: list[Level]
    level_pairs: list[LevelPair]
    left_out: list[str]
    dangling: list[Dangling] = field(default_factory=list)
    folder: Path | None = None  # where its decisions are kept
    complete: bool = False
    unread: list[Unread] = field(default_factory=list)  # each is a finding
    settled: list[tuple[Unread, str]] = field(default_factory=list)  # by tracefit.toml, each with the reason given

    def above(self, level: Level) -> list[LevelPair]:
        """One for each parent level. A link in any of them gives a requirement a parent."""
        return [level_pair for level_pair in self.level_pairs if level_pair.lower is level]

    @property
    def files(self) -> list[Path]:
        paths = [*(path for level in self.levels for path in level.files), *map(Path, self.layout.links)]
        return list(dict.fromkeys(paths))

    def only(self, level: str | None) -> list[LevelPair]:
        if level is None or (
            level_pairs := [level_pair for level_pair in self.level_pairs if level_pair.name == level]
        ):
            return self.level_pairs if level is None else level_pairs
        names = ", ".join(f"'{level_pair.name}'" for level_pair in self.level_pairs)
        raise UserError(f"'{level}' is not a level below another. Choose from {names}.")


def read_workspace(name: str, layout: Layout, in_memory: Mapping[Path, Table] | None = None) -> Workspace:
    paths = [Path(path) for level in layout.levels for path in level.files]
    return assemble(name, layout, read_inputs(paths, [*map(Path, layout.links)], layout, in_memory))


def assemble(name: str, layout: Layout, documents: Mapping[Path, Document]) -> Workspace:
    levels = {one.name: _level(one, [documents[Path(path)] for path in one.files]) for one in layout.levels}
    before = zip(layout.levels, layout.levels[1:], strict=False)
    level_pairs = [LevelPair(levels[one.parent or above.name], levels[one.name]) for above, one in before]
    left_out = [note for level in levels.values() for _, note in level.collection.skipped]
    left_out += [note for document in documents.values() for note in document.skipped]
    workspace = Workspace(name, layout, list(levels.values()), level_pairs, left_out, complete=layout.complete)
    for level_pair in level_pairs:
        if shared := next(
            (item for item in level_pair.lower.collection.items if item in level_pair.upper.collection.positions), None
        ):
            raise UserError(f"{shared.place} would be in two levels. Tell them apart with one --select each.")

    # A file of links may have its own copies of the requirements, which count by their ids.
    of_levels = {path for level in levels.values() for path in level.files}
    items: dict[End, Item] = {}
    for path in of_levels:
        items |= {key: item for item in documents[path].items for key in item.ends}
    for path, document in documents.items():
        names = {} if path in of_levels else {key: item.id for item in document.items for key in item.ends}
        for one in document.references:
            one = one._replace(upper=names.get(one.upper, one.upper), lower=names.get(one.lower, one.lower))
            if not _place(one, level_pairs):
                _leave_out(one, workspace, items, is_listed=path not in of_levels)
    for unread in (one for document in documents.values() for one in document.unread):
        if unread.key in layout.settled:
            workspace.settled.append((unread, layout.settled[unread.key]))
        else:
            workspace.unread.append(unread)
    return workspace


def _level(layout: LevelLayout, documents: list[Document]) -> Level:
    for document in documents:
        check_has_items(document)
    collection = collect(select(documents, layout.select))
    if not collection.items:
        cause = f" ({collection.skipped[0][1]})" if collection.skipped else ""
        raise UserError(f"{documents[0].path} holds no requirements{cause}. Each needs an id and a text.")
    return Level(layout.name, collection, [document.path for document in documents])


def _place(reference: Reference, level_pairs: list[LevelPair]) -> bool:
    """The levels of its ends decide which way a link points, for tools disagree on that."""
    upper, lower = reference.upper, reference.lower
    found = [(level_pair, pair) for level_pair in level_pairs if (pair := level_pair.locate(upper, lower))]
    for level_pair in () if found else level_pairs:
        # With ids that two levels share, a mistyped row must not pass for one that is the other way round.
        is_shared = upper in level_pair.upper.collection.positions or lower in level_pair.lower.collection.positions
        is_sure = not (is_shared and reference.is_directed) or isinstance(upper, Item) or isinstance(lower, Item)
        if is_sure and (pair := level_pair.locate(lower, upper)):
            found.append((level_pair, pair))
    if len(found) > 1:
        levels = " and ".join(f"'{level_pair.name}'" for level_pair, _ in found)
        raise UserError(f"{reference.place}: these ids fit both {levels}. Give each level's ids a prefix.")
    for level_pair, pair in found:
        if (first := level_pair.imported.setdefault(pair, reference)).is_link != reference.is_link:
            raise UserError(f"{reference.place}: this pair has the opposite label in {first.place}. Keep one.")
    return bool(found)


def _leave_out(reference: Reference, workspace: Workspace, items: dict[End, Item], is_listed: bool) -> None:
    ends = reference.upper, reference.lower
    names = [name_of(items.get(end, end)) for end in ends]
    is_ours = [any(end in level.collection.positions for level in workspace.levels) for end in ends]
    if not any(is_ours) and any(end in items for end in ends) and not is_listed:
        return  # it belongs to a part of the file that is no level here
    if missing := [name for name, end in zip(names, ends, strict=True) if end not in items]:
        reason = f"'{missing[0]}' is in no given file"
        if reference.is_link:
            workspace.dangling.append(Dangling(names[0], names[1], reference.place))
    elif all(is_ours):
        reason = "they are not of one level and the one above it"
    else:
        reason = f"'{names[is_ours.index(False)]}' is not among the levels' requirements"
    workspace.left_out.append(f"{reference.place}: the link of '{names[1]}' to '{names[0]}', as {reason}")
