"""The rules by which items of any format become distinct requirements."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tracedata.formats.document import HEADING, End, Item, Unread
from tracedata.formats.tabular.tables import as_cell
from tracedata.project import Requirements
from tracedata.support.errors import UserError

_CLASHES_SHOWN = 30
_NEVER_NORMATIVE = (HEADING, "is of type", "is not normative", "is free text")
_SENTENCE = re.compile(r"(\S+\s+){4}\S|.*[^\W\d][.!。]$", re.DOTALL)  # unlike a heading


@dataclass
class Collection:
    items: list[Item] = field(default_factory=list)  # the first of each requirement
    ids: list[str] = field(default_factory=list)
    positions: dict[End, int] = field(default_factory=dict)  # of every item, and by every name that it goes by
    skipped: list[tuple[Item, str]] = field(default_factory=list)
    clashes: list[tuple[Item, Item]] = field(default_factory=list)  # the first with an id, and one with another text
    unread: list[Unread] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)

    def requirements(self) -> Requirements:
        texts = tuple(item.text.replace("\xa0", " ") for item in self.items)
        titles, sections = tuple(map(_own_title, self.items)), tuple(item.section for item in self.items)
        return Requirements(tuple(self.ids), texts, titles, sections, tuple(self.items))


def collect(items: Sequence[Item], id_clashes: str) -> Collection:
    """Repeats are merged. Where ids repeat from one specification to the next, each gets its name in front."""
    collection = Collection()
    is_qualified = _ids_clash(item for item in items if item.id_is_local and is_requirement(item))
    by_id: dict[str, int] = {}
    numbered: dict[tuple[str, str], str] = {}
    clashes_of: Counter[str] = Counter()
    live = {item.id for item in items if is_requirement(item)}
    for item in items:
        if not is_requirement(item):
            if item.is_unread or (item.id not in live and _could_be_a_requirement(item)):
                collection.unread.append(Unread(item.place, why_not(item), f"{item.id} {item.text or item.title}"))
            collection.skipped.append((item, f"{item.place}: {why_not(item)}"))
            continue
        id_ = f"{item.part}/{item.id}" if is_qualified and item.id_is_local else item.id
        if id_ in by_id and (first := collection.items[by_id[id_]]).text.split() != item.text.split():
            collection.clashes.append((first, item))
            if id_clashes != "number":
                reason = f"'{id_}' has another text in {first.place}. Rename one, or pass --id-clashes number"
                collection.unread.append(Unread(item.place, reason, f"{id_} {item.text}"))
                continue
            if (key := (id_, " ".join(item.text.split()))) not in numbered:
                clashes_of[id_] += 1
                numbered[key], item.id_is_generated = f"{id_} ({clashes_of[id_] + 1})", True
                collection.assumed.append(f"{item.place}: is named '{numbered[key]}'; links to '{id_}' go to the first")
            id_ = numbered[key]
        if (position := by_id.setdefault(id_, len(by_id))) == len(collection.items):
            collection.items.append(item)
            collection.ids.append(id_)
        else:
            first = collection.items[position]
            first.attributes = item.attributes | first.attributes
            first.add_results(item.result.splitlines())
            first.derived |= item.derived
            collection.skipped.append((item, f"{item.place}: repeats {first.place}, and is merged with it"))
        collection.positions[item] = position
        for name in item.keys:
            collection.positions.setdefault(name, position)
    collection.positions.update((spell(id_), at) for spell in (as_cell, str) for id_, at in by_id.items())
    return collection


def refuse_clashes(clashes: Sequence[tuple[Item, Item]]) -> None:
    if clashes:
        listed = [f"{item.place}: '{item.id}' has another text in {first.place}" for first, item in clashes]
        more = f"; and {len(listed) - _CLASHES_SHOWN} more, which `tracefit inspect` lists"
        raise UserError(
            f"{'; '.join(listed[:_CLASHES_SHOWN])}{more * (len(listed) > _CLASHES_SHOWN)}. Rename them, or pass "
            "--id-clashes number to keep every text, or --id-clashes first."
        )


def is_requirement(item: Item) -> bool:
    return bool(item.id and (item.text or item.code) and not item.skipped)


def is_retired(item: Item) -> bool:
    """Whether it was or should be a requirement, as one that is deleted, struck through or empty."""
    return not is_requirement(item) and not item.skipped.startswith(_NEVER_NORMATIVE)


def why_not(item: Item) -> str:
    reason = item.skipped or ("has no text" if item.id else "has no id")
    return f"'{item.id}' {reason}" if item.id else f"it {reason}"


def _could_be_a_requirement(item: Item) -> bool:
    """A sentence with no id, or an id with no text. Tools leave empty objects, and people put headings in any cell."""
    if item.skipped:
        return False
    if not item.id:
        return bool(_SENTENCE.match(item.text[:500]))
    is_technical = item.id_is_generated or (item.id_is_local and item.id in item.keys)
    return not is_technical and bool(re.fullmatch(r"(?=.*[^\W\d])\S*\d\S*|\d{3,}", item.id[:100]))


def _ids_clash(items: Iterable[Item]) -> bool:
    seen: dict[str, Item] = {}
    return any(
        (first := seen.setdefault(item.id, item)).part != item.part and first.text != item.text for item in items
    )


def _own_title(item: Item) -> str:
    """Tools fill an empty title with the id, or with the start of the text."""
    title = "".join(item.title.split()).rstrip(".…")
    return "" if item.title == item.id or "".join(item.text[: 4 * len(title)].split()).startswith(title) else item.title
