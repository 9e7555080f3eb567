"""What was understood of some files."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tracedata.formats.document import Document, End, Item, name_of
from tracedata.formats.settings import Reading
from tracedata.workspace.collection import collect
from tracedata.workspace.inputs import check_has_items, read_inputs
from tracedata.workspace.layout import LAYOUT_FILE, read_layout
from tracedata.workspace.lookup import files_in, layout_or_itself
from tracedata.workspace.selection import GROUPINGS, main_grouping

_COUNTS = ("requirements", "links", "unresolved_links", "skipped")


def files_of(given: Sequence[Path], reading: Reading) -> tuple[Sequence[Path], Sequence[Path], Reading]:
    """The files of requirements, those of links, and the fields. A project stands for its own."""
    if len(given) > 1:
        return given, (), reading
    path = layout_or_itself(given[0]) if given else Path(LAYOUT_FILE)
    if path.suffix != ".toml":
        return files_in(path) or given, (), reading
    layout = read_layout(path)
    files = [Path(file) for level in layout.levels for file in level.files]
    return files, [*map(Path, layout.links)], layout if reading == Reading() else reading


def inspect_files(paths: Sequence[Path], link_paths: Sequence[Path], reading: Reading) -> dict[str, Any]:
    documents = list(read_inputs(paths, link_paths, reading).values())
    for document in documents:
        if not document.references:
            check_has_items(document)
    collections = [collect(document.items, reading.id_clashes) for document in documents]
    level_of: dict[Item, str] = {}
    for document in documents:
        grouping = main_grouping(document.items)
        is_one_level = grouping == "prefix" and len(documents) > 1
        for item in document.items:
            level_of[item] = ("" if is_one_level else GROUPINGS[grouping](item)) or document.path.name

    # Each event adds one to a count, overall and in the groups of its item.
    events: list[tuple[str, Item | None]] = [("requirements", item) for one in collections for item in one.items]
    events += [("skipped", item) for one in collections for item, _ in one.skipped]
    events += [("skipped", None) for document in documents for _ in document.skipped]
    own = [{key: one.items[at] for key, at in one.positions.items()} for one in collections]
    between: Counter[tuple[str, str]] = Counter()
    kinds: Counter[str] = Counter()
    unresolved = []
    for ends, holder, kind, place in _distinct_links(documents, own):
        kinds[kind or "links"] += 1
        if isinstance(ends[0], Item) and isinstance(ends[1], Item):
            events.append(("links", holder))
            names = level_of[ends[0]], level_of[ends[1]]
            between[names[::-1] if names[::-1] in between else names] += 1
        else:
            events.append(("unresolved_links", holder))
            unresolved.append({"source": name_of(ends[0]), "target": name_of(ends[1]), "place": place})

    def by(group_of: Any) -> dict[str, dict[str, int]]:
        counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_COUNTS, 0))
        for count, item in events:
            if item and (name := group_of(item)):
                counts[name][count] += 1
        return dict(counts)

    totals = Counter(count for count, _ in events)
    return {
        **{count: totals[count] for count in _COUNTS},
        "levels": by(level_of.get),
        **{f"by_{grouping}": by(group_of) for grouping, group_of in GROUPINGS.items()},
        "links_between": [{"levels": list(names), "links": count} for names, count in between.items()],
        "links_by_field": dict(kinds),
        "fields": {str(document.path): document.fields for document in documents},
        "unresolved": unresolved,
        "skipped_rows": [note for one in collections for _, note in one.skipped]
        + [note for document in documents for note in document.skipped],
    }


def _distinct_links(
    documents: list[Document], own: list[dict[End, Item]]
) -> Iterator[tuple[tuple[End, End], Item | None, str, str]]:
    """Each link once, whichever ends list it. An end that is a requirement is its item, and any other is its id."""
    seen: set[frozenset[End]] = set()
    for document, requirements in zip(documents, own, strict=True):
        others = [one for one in own if one is not requirements]
        items: dict[End, Item] = {key: item for item in document.items for key in item.ends}
        for reference in document.references:
            # Where files share ids, a link leaves its file, and a table of links goes from the first to the last.
            upper, lower = (
                next((one[end] for one in (*order, requirements) if end in one), None) or name_of(items.get(end, end))
                for end, order in ((reference.upper, others), (reference.lower, others[::-1]))
            )
            if reference.is_link and frozenset((upper, lower)) not in seen:
                seen.add(frozenset((upper, lower)))
                holders = (lower, items.get(reference.lower), upper, items.get(reference.upper))
                holder = next((one for one in holders if isinstance(one, Item)), None)
                yield (upper, lower), holder, reference.kind, reference.place


def as_text(found: dict[str, Any]) -> str:
    lines = []
    for path, fields in found["fields"].items():
        lines += [path, *(f"  {role:<8} {', '.join(names)}" for role, names in fields.items())]
    rows = {**{name: counts for name, counts in found["levels"].items() if counts["requirements"]}, "in all": found}
    width = max(map(len, [*rows, "level"]))
    lines += ["", f"{'level':<{width}}  " + "  ".join(count.replace("_", " ") for count in _COUNTS)]
    lines += [
        f"{name:<{width}}  " + "  ".join(f"{counts[count]:>{len(count)}}" for count in _COUNTS)
        for name, counts in rows.items()
    ]
    choices = [
        f"{grouping}:{name} ({counts['requirements']})"
        for grouping in GROUPINGS
        if 1 < len(groups := {name: one for name, one in found[f"by_{grouping}"].items() if one["requirements"]}) <= 30
        for name, counts in groups.items()
    ]
    sections = {
        "Links": [f"{one['links']} between {' and '.join(one['levels'])}" for one in found["links_between"]],
        "Unresolved links": [f"{one['place']}: {one['target']} to {one['source']}" for one in found["unresolved"]],
        "Skipped": found["skipped_rows"],
        "Choices for --select": choices,
    }
    for title, entries in sections.items():
        lines += ["", title, *(f"  {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)
