"""The rules by which items of any format become distinct requirements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tracedata.formats.document import End, Item
from tracedata.formats.tabular.tables import as_cell
from tracedata.project import Requirements
from tracedata.support.errors import UserError


@dataclass
class Collection:
    items: list[Item] = field(default_factory=list)  # the first of each requirement
    ids: list[str] = field(default_factory=list)
    positions: dict[End, int] = field(default_factory=dict)  # of every item, and by every name that it goes by
    skipped: list[tuple[Item, str]] = field(default_factory=list)

    def requirements(self) -> Requirements:
        texts = tuple(item.text.replace("\xa0", " ") for item in self.items)
        titles, sections = tuple(map(_own_title, self.items)), tuple(item.section for item in self.items)
        return Requirements(tuple(self.ids), texts, titles, sections, tuple(self.items))


def collect(items: Sequence[Item]) -> Collection:
    """Repeats are merged. Where ids repeat from one specification to the next, each gets its name in front."""
    collection, qualified = (
        Collection(),
        _ids_clash(item for item in items if item.id_is_local and is_requirement(item)),
    )
    by_id: dict[str, int] = {}
    for item in items:
        if not is_requirement(item):
            collection.skipped.append((item, f"{item.place}: {_why_not(item)}"))
            continue
        id_ = f"{item.part}/{item.id}" if qualified and item.id_is_local else item.id
        if (position := by_id.setdefault(id_, len(by_id))) == len(collection.items):
            collection.items.append(item)
            collection.ids.append(id_)
        else:
            first = collection.items[position]
            if first.text.split() != item.text.split():
                raise UserError(f"{item.place}: '{id_}' has another text in {first.place}. Keep one, or rename one.")
            collection.skipped.append((item, f"{item.place}: repeats {first.place}, and is merged with it"))
        collection.positions[item] = position
        for key in item.keys:
            collection.positions[key] = position
    collection.positions.update((spell(id_), at) for spell in (as_cell, str) for id_, at in by_id.items())
    return collection


def is_requirement(item: Item) -> bool:
    return bool(item.id and item.text and not item.skipped)


def _why_not(item: Item) -> str:
    reason = item.skipped or ("has no text" if item.id else "has no id")
    return f"'{item.id}' {reason}" if item.id else f"it {reason}"


def _ids_clash(items: Iterable[Item]) -> bool:
    seen: dict[str, Item] = {}
    return any(
        (first := seen.setdefault(item.id, item)).part != item.part and first.text != item.text for item in items
    )


def _own_title(item: Item) -> str:
    """Tools fill an empty title with the id, or with the start of the text."""
    title = "".join(item.title.split()).rstrip(".…")
    return "" if item.title == item.id or "".join(item.text[: 4 * len(title)].split()).startswith(title) else item.title
