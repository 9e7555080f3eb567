"""What was understood of some files, by the same rules as for a project."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tracedata.formats.document import Document, Item
from tracedata.support.startup import without_gc
from tracedata.workspace.collection import Collection
from tracedata.workspace.resolver import Resolution, Resolver, Unresolved
from tracedata.workspace.selection import GROUPINGS, main_grouping
from tracedata.workspace.survey import Survey

COUNTS = ("requirements", "links", "unresolved_links", "skipped")
_ABOUT_AN_ITEM = ("type", "section", "attributes", "notes", "result", "id_is_generated")


@without_gc()
def inspect_files(survey: Survey, with_items: bool) -> dict[str, Any]:
    documents, collections = survey.documents, [level.collection for level in survey.levels]
    resolution = Resolver(survey.levels, survey.parents, survey.reading.keep_order).resolve(documents)
    level_of = _level_names(list(documents.values()))
    links = [
        (survey.item(link.upper), survey.item(link.lower), link.reference.kind)
        for link in resolution.links
        if link.reference.is_link
    ]
    unresolved = list(_distinct(resolution))
    between: Counter[tuple[str, str]] = Counter()
    for upper, lower, _ in links:
        names = level_of[upper], level_of[lower]
        between[names[::-1] if names[::-1] in between else names] += 1

    # Each event adds one to a count, overall and in the groups of its item.
    events: dict[str, Sequence[Item | None]] = {
        "requirements": [item for one in collections for item in one.items],
        "skipped": [
            *(item for one in collections for item, _ in one.skipped),
            *(None for document in documents.values() for _ in document.skipped),
        ],
        "links": [lower for _, lower, _ in links],
        "unresolved_links": [one.items[1] or one.items[0] for one in unresolved],
    }
    sources: list[Collection | Document | Resolution] = [*collections, *documents.values(), resolution]
    doubts = [*(one for document in documents.values() for one in document.doubts), *resolution.doubts]
    unread = dict.fromkeys([*resolution.errors, *doubts, *(one for own in sources for one in own.unread)])
    kinds = [*(kind for *_, kind in links), *(one.reference.kind for one in unresolved)]
    found = {
        **{count: len(events[count]) for count in COUNTS},
        "levels": _counts_by(level_of.get, events),
        **{f"by_{grouping}": _counts_by(group_of, events) for grouping, group_of in GROUPINGS.items()},
        "links_between": [{"levels": list(names), "links": count} for names, count in between.items()],
        "links_by_field": dict(Counter(kind or "links" for kind in kinds)),
        "fields": {str(path): document.fields for path, document in documents.items()},
        "revisions": {str(path): document.revision for path, document in documents.items() if document.revision},
        "assumed": [note for source in sources for note in source.assumed],
        "unread": [{"key": one.key, **one._asdict(), "settled": survey.settled.get(one.key)} for one in unread],
        "unresolved": [
            {"source": one.names[0], "target": one.names[1], "place": one.reference.place, "reason": one.reason}
            for one in unresolved
        ],
        "skipped_rows": [note for one in collections for _, note in one.skipped]
        + [note for document in documents.values() for note in document.skipped],
    }
    return found | ({"items": list(_items(survey, level_of))} if with_items else {})


def _items(survey: Survey, level_of: Mapping[Item, str]) -> Iterator[dict[str, Any]]:
    for level in survey.levels:
        read = level.requirements
        for id_, text, title, item in zip(read.ids, read.texts, read.titles, read.items, strict=True):
            yield {
                "id": id_,
                "level": level_of[item],
                "text": text,
                "place": item.place,
                "title": title,
                **{name: getattr(item, name) for name in _ABOUT_AN_ITEM},
            }


def _level_names(documents: Sequence[Document]) -> dict[Item, str]:
    """A file of one level goes by its own name, unless that level has a better one that no other file uses."""
    groupings = [main_grouping(document.items) for document in documents]
    groups = [{*map(GROUPINGS[one], own.items)} for one, own in zip(groupings, documents, strict=True)]
    users = Counter(name for names in groups for name in names)
    level_of = {}
    for document, grouping, names in zip(documents, groupings, groups, strict=True):
        is_plain = (grouping == "prefix" and len(documents) > 1) or (len(names) == 1 and users[min(names)] > 1)
        for item in document.items:
            level_of[item] = ("" if is_plain else GROUPINGS[grouping](item)) or document.path.name or Path.cwd().name
    return level_of


def _distinct(resolution: Resolution) -> Iterator[Unresolved]:
    """Each once, whichever ends list it."""
    seen = set()
    for one in resolution.unresolved:
        ends = frozenset(found or name for found, name in zip(one.found, one.names, strict=True))
        if one.reference.is_link and ends not in seen:
            seen.add(ends)
            yield one


def _counts_by(
    group_of: Callable[[Item], str | None], events: Mapping[str, Sequence[Item | None]]
) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(COUNTS, 0))
    for count, items in events.items():
        for name, number in Counter(map(group_of, filter(None, items))).items():
            if name:
                counts[name][count] += number
    return dict(counts)
