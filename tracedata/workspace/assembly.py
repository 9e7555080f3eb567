"""From a layout and its documents to a workspace."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tracedata.formats.document import Document, Item, Unread
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import Table
from tracedata.project import Assumed
from tracedata.support.errors import UserError
from tracedata.support.startup import without_gc
from tracedata.workspace.collection import Collection, collect, is_requirement, refuse_clashes
from tracedata.workspace.directions import states_its_direction
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import LAYOUT_FILE, Layout, LevelLayout
from tracedata.workspace.levels import Dangling, Level, LevelPair, Workspace
from tracedata.workspace.resolver import Link, Resolver, Unresolved
from tracedata.workspace.selection import select


def read_documents(layout: Layout, in_memory: Mapping[Path, Table] | None = None) -> dict[Path, Document]:
    paths = [Path(path) for level in layout.levels for path in level.files]
    return read_inputs(paths, [*map(Path, layout.links)], layout, in_memory)


@without_gc()
def assemble(name: str, layout: Layout, documents: Mapping[Path, Document], is_saved: bool = False) -> Workspace:
    """A doubt that an option settles stops a new project. In a saved one it is a finding."""
    levels, layouts = levels_of(layout, documents)
    _check_levels(levels, layout)
    pairs: dict[tuple[int, int], LevelPair] = {}
    for positions, is_optional in parents_of(levels, layouts).items():
        _add_pair(pairs, levels, positions, is_optional)
    resolver = Resolver(levels, set(pairs), layout.keep_order)
    resolution = resolver.resolve(documents)
    doubts = [*(one for document in documents.values() for one in document.doubts), *resolution.doubts]
    if errors := [*([] if is_saved else doubts), *resolution.errors]:
        raise UserError(f"{errors[0].place}: {errors[0].reason}.")

    workspace = Workspace(name, layout, levels, [], complete=layout.complete)
    sources: list[Collection | Document] = [*(level.collection for level in levels), *documents.values()]
    unread = [*doubts, *(one for source in sources for one in source.unread), *resolution.unread]
    reported = {one.place for level in levels for one in level.collection.unread}
    workspace.skipped = [note for one in levels for item, note in one.collection.skipped if item.place not in reported]
    workspace.skipped += [note for document in documents.values() for note in document.skipped]
    unread += _in_no_level(levels, documents, workspace.skipped)
    workspace.assumed = [*(note for source in sources for note in source.assumed), *resolution.assumed]
    workspace.revisions = {path: document.revision for path, document in documents.items() if document.revision}
    for link in resolution.links:
        if link.levels not in pairs and _makes_a_parent(link, levels, pairs):
            _add_pair(pairs, levels, link.levels, is_optional=True)
            layouts[link.lower.level].optional_parents.append(levels[link.upper.level].name)
        if link.levels in pairs:
            pairs[link.levels].imported[link.upper.at, link.lower.at] = link.reference
            unread += _doubtful_cover(levels[link.lower.level].collection.items[link.lower.at], link)
        elif link.upper.level == link.lower.level:
            workspace.skipped.append(f"{link.reference.place}: {resolver.describe(link)}, as they are of one level")
        else:
            reason = f"neither level is above the other. Name one as the other's parent in {LAYOUT_FILE}"
            unread.append(Unread(link.reference.place, reason, resolver.describe(link)))
    workspace.level_pairs = sorted(pairs.values(), key=lambda pair: levels.index(pair.lower))
    for unresolved in resolution.unresolved:
        _leave_out(unresolved, workspace)

    for one in dict.fromkeys(unread):
        if one.key in layout.settled:
            workspace.settled.append((one, layout.settled[one.key]))
        else:
            workspace.unread.append(one)
    workspace.left_out = (
        [] if is_saved else [*map(Assumed, workspace.assumed), *map(str, workspace.unread), *workspace.skipped]
    )
    return workspace


def levels_of(layout: Layout, documents: Mapping[Path, Document]) -> tuple[list[Level], list[LevelLayout]]:
    """With the layout of each, which the code and the tests of one folder share."""
    levels, layouts = [], []
    for one in layout.levels:
        own = [documents[Path(path)] for path in one.files]
        for document in own:
            check_has_items(document)
        for level in split_off_tests(one.name, own, one.select, layout):
            levels.append(level)
            layouts.append(one)
    return levels, layouts


def split_off_tests(
    name: str, documents: Sequence[Document], selectors: Sequence[str], reading: Reading
) -> list[Level]:
    """One level, or two for source code that has tests."""
    items, files = select(documents, selectors), [document.path for document in documents]
    tests = [item for item in items if item.code and item.code.is_test]
    rest = [item for item in items if not (item.code and item.code.is_test)]
    groups = {name: rest, f"{name}-tests": tests} if tests and rest else {name: items}
    return [Level(own, collect(group, reading.id_clashes), files) for own, group in groups.items()]


def parents_of(levels: Sequence[Level], layouts: Sequence[LevelLayout]) -> dict[tuple[int, int], bool]:
    """The positions of each parent level and its child level, and whether that parent is optional."""
    positions = {level.name: at for at, level in enumerate(levels)}
    parents: dict[tuple[int, int], bool] = {}
    for at, (level, layout) in enumerate(zip(levels, layouts, strict=True)):
        names = default_parent(level, levels[:at]) if layout.parents is None else layout.parents
        for name in (*names, *layout.optional_parents):
            parents.setdefault((positions[name], at), name not in names)
    return parents


def default_parent(level: Level, before: Sequence[Level]) -> list[str]:
    """The level before it. Nothing is traced to source code, and source code is not traced to a table of tests."""
    before = [one for one in before if one.kind == "requirements"]
    if level.kind != "requirements":
        before = [one for one in before if not any(item.is_test for item in one.collection.items)] or before
    return [one.name for one in before[-1:]]


def _check_levels(levels: Sequence[Level], layout: Layout) -> None:
    if layout.id_clashes == "stop":
        refuse_clashes([clash for level in levels for clash in level.collection.clashes])
    if levels[0].kind != "requirements":
        raise UserError(
            f"{levels[0].files[0]} is source code. Give the requirements first, and then the folder. "
            "A pattern in quotes, such as '*/doc/*.md', names several files."
        )
    for at, level in enumerate(levels):
        if not level.collection.items:
            notes = [*map(str, level.collection.unread), *(note for _, note in level.collection.skipped)]
            cause = f" ({notes[0]})" if notes else ""
            raise UserError(f"{level.files[0]} holds no requirements{cause}. Each needs an id and a text.")
        for earlier in levels[:at]:
            if earlier.name == level.name:
                raise UserError(f"Two levels are named '{level.name}'. Rename a folder, or a level in {LAYOUT_FILE}.")


def _add_pair(
    pairs: dict[tuple[int, int], LevelPair], levels: Sequence[Level], positions: tuple[int, int], is_optional: bool
) -> None:
    upper, lower = (levels[at] for at in positions)
    if shared := next((item for item in lower.collection.items if item in upper.collection.positions), None):
        raise UserError(f"{shared.place} would be in two levels. Tell them apart with one --select each.")
    is_first = not any(pair.lower is lower for pair in pairs.values())
    pairs[positions] = LevelPair(upper, lower, lower.name if is_first else f"{lower.name}:{upper.name}", is_optional)


def _makes_a_parent(link: Link, levels: Sequence[Level], pairs: Mapping[tuple[int, int], LevelPair]) -> bool:
    """It does if it skips a level, or says in so many words that its upper end is a parent."""
    upper, lower = link.levels
    if upper == lower or levels[upper].kind != "requirements":
        return False
    ancestors = {lower}
    for up, low in sorted(pairs, key=lambda positions: -positions[1]):
        ancestors |= {up} if low in ancestors else set()
    is_stated = states_its_direction(link.reference) and not link.is_turned
    return upper in ancestors or is_stated or levels[lower].kind != "requirements"


def _doubtful_cover(lower: Item, link: Link) -> list[Unread]:
    if not (lower.doubtful_status and link.reference.is_link) or lower.result:
        return []
    reason = f"its link counts, though it says '{lower.doubtful_status}'. If it is given up, strike or delete it"
    return [Unread(lower.place, reason, f"{lower.id} is {lower.doubtful_status}")]


def _in_no_level(levels: Sequence[Level], documents: Mapping[Path, Document], skipped: list[str]) -> list[Unread]:
    """Of a sheet that a level is taken from, the rows that no --select could take, for want of an id or a type."""
    unread = []
    for path in dict.fromkeys(path for level in levels for path in level.files):
        if not (rest := left_over(documents[path], levels)):
            continue
        taken = set(documents[path].items).difference(rest)
        kinds = {(item.part, item.type) for item in taken}
        parts, untyped = {part for part, _ in kinds}, {part for part, type_ in kinds if not type_}
        near = [item for item in rest if (item.part, item.type) in kinds or (item.part in parts and not item.type)]
        unread += collect([item for item in near if not is_requirement(item)], "first").unread
        for item in (item for item in near if is_requirement(item) and not item.type and item.part not in untyped):
            unread.append(Unread(item.place, "it has no type, and so is in no level", f"{item.id} {item.text}"))
        if ids := list(dict.fromkeys(item.id for item in rest if is_requirement(item))):
            skipped.append(f"{path}: {len(ids)} items are in no level, such as {', '.join(ids[:3])}")
    return unread


def left_over(document: Document, levels: Sequence[Level]) -> list[Item]:
    """The items that no level's --select takes."""
    own = [level.collection for level in levels if document.path in level.files]
    taken = {item for one in own for item in (*(item for item, _ in one.skipped), *(item for _, item in one.clashes))}
    return [item for item in document.items if item not in taken and not any(item in one.positions for one in own)]


def _leave_out(one: Unresolved, workspace: Workspace) -> None:
    if one.is_elsewhere:
        return
    workspace.skipped.append(
        f"{one.reference.place}: the link of '{one.names[1]}' to '{one.names[0]}', as {one.reason}"
    )
    if one.is_dangling and one.reference.is_link:
        upper, lower = (found and workspace.levels[found.level] for found in one.found)
        pairs = [pair for pair in workspace.level_pairs if pair.lower is lower]
        pairs += [pair for pair in workspace.level_pairs if (upper or lower) in (pair.upper, pair.lower)]
        workspace.dangling.append(Dangling(*one.names, one.reference.place, pairs[0].name if pairs else "", one.reason))
