"""What a reader found in one file, before any level is chosen."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tracedata.formats import vocabulary

if TYPE_CHECKING:
    from tracedata.formats.tabular.tables import Table
    from tracedata.pairs import Outline

HEADING, STRUCK = "is a heading", "is struck through"  # as reasons why an item is skipped


class Unread(NamedTuple):
    """Something that could be a requirement or a link, and was not read as one."""

    place: str
    reason: str  # with the remedy, if there is one
    content: str  # enough to tell it from all others, and without its row or line number

    @property
    def key(self) -> str:
        """What settles it. It stays the same when rows are inserted or the file is renamed."""
        return hashlib.sha256(" ".join((self.content or self.reason).split()).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        content = " ".join(self.content.split())
        return f"{self.place}: {self.reason}" + (f": {content[:120]}{'…' * (len(content) > 120)}" if content else "")


class Code(NamedTuple):
    """A function or a file of source code."""

    file: str  # from the level's folder, with /
    line: int  # of the first line of `source`, from 1
    source: str
    language: str
    is_test: bool
    fingerprint: str  # stands in for the hash of the text; formatting does not change it
    folder: Path = Path()  # of the level
    cases: tuple[str, ...] = ()  # the qualified names of the test cases that it is or holds
    outline: Outline | None = None  # what a method reads


@dataclass(slots=True, eq=False)
class Item:
    id: str
    text: str
    place: str  # file and row, for messages
    title: str = ""
    type: str = ""
    part: str = ""  # its specification, sheet or document
    section: str = ""
    keys: tuple[str, ...] = ()  # other names that links use for it
    skipped: str = ""  # why it is no requirement
    is_unread: bool = False  # whether it could be one all the same
    id_is_local: bool = False  # another part may use the same id for something else
    id_is_generated: bool = False  # made up by the reader, or an automatic number: it may pass to another text
    attributes: dict[str, str] = field(default_factory=dict)  # such as status or safety level, by the file's names
    notes: str = ""  # rationale and remarks, which are no part of the text
    derived: bool = False  # declared to need no parent
    doubtful_status: str = ""  # such as Rejected, which may or may not mean that it is given up
    is_test: bool = False  # of a table or a test tool
    result: str = ""  # of a test, as the file words it
    code: Code | None = None  # for source code, where `text` is only the prose that a method reads

    @property
    def ends(self) -> tuple[End, ...]:
        """All that a link may hold in its place."""
        return (self, self.id, *self.keys)

    def add_results(self, results: Iterable[str]) -> None:
        lines = (" ".join(one.split()) for one in (*self.result.splitlines(), *results))
        self.result = "\n".join(dict.fromkeys(filter(None, lines)))


type End = Item | str


class Reference(NamedTuple):
    upper: End
    lower: End
    place: str
    kind: str = ""  # the column or relation type
    is_directed: bool = True  # whether the format says which end is the upper one
    is_link: bool = True
    headings: tuple[str, str] = ("", "")  # of the columns that `upper` and `lower` stand in, in a table of links
    is_external: bool = False  # whether an end that is named by its id lies in another table than the holder


@dataclass
class Document:
    path: Path
    items: list[Item] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # what is surely no requirement or link, with place and reason
    unread: list[Unread] = field(default_factory=list)
    doubts: list[Unread] = field(default_factory=list)  # that an option settles; they stop a new project
    assumed: list[str] = field(default_factory=list)  # such as a code page; said by `inspect` and `init`
    revision: str = ""  # as the file itself states it
    fields: dict[str, list[str]] = field(default_factory=dict)  # what was read as id, text, title, type and links
    offered: set[str] = field(default_factory=set)  # every name that `Fields` could have chosen
    parents: dict[str, str] = field(default_factory=dict)  # of each part, where the format declares them
    other_tables: list[Table] = field(default_factory=list)  # without requirements; they may hold links
    # Steps that need the items of all files, by id and other names. They run once every file has been read.
    pending: list[Callable[[Mapping[str, Item]], None]] = field(default_factory=list)

    def note_field(self, role: str, name: str) -> None:
        if name not in (names := self.fields.setdefault(role, [])):
            names.append(name)

    def finish(self, known: Mapping[str, Item]) -> None:
        steps, self.pending = self.pending, []
        for step in steps:
            step(known)

    def add_relations(self, relations: Sequence[tuple[End, End, str, str]], chosen: Sequence[str]) -> None:
        """Each is its holder, its other end, its place and its kind. Only those that trace are kept."""
        kinds = list(dict.fromkeys(kind for *_, kind in relations))
        self.offered.update(kinds)
        tracing = set(vocabulary.tracing_kinds(kinds, chosen))
        for holder, other, place, kind in relations:
            if kind in tracing:
                self.add_link(holder, other, place, kind)
            else:
                self.skipped.append(f"{place}: '{kind}' is not a trace link; --link-field would make it one")

    def add_link(self, holder: End, other: End, place: str, kind: str, is_external: bool = False) -> None:
        self.note_field("links", kind)
        way = vocabulary.direction(kind)
        upper, lower = (holder, other) if way == "down" else (other, holder)
        self.references.append(Reference(upper, lower, place, kind, way is not None, is_external=is_external))


def name_of(end: End) -> str:
    return end if isinstance(end, str) else end.id


def sort_out(items: Sequence[Item], titles_stand_in: bool = False) -> None:
    """Mark headings and notes by their type, and let a title stand in where a requirement has nothing else."""
    roles = {type_: vocabulary.role_of_type(type_) for type_ in {item.type for item in items}}
    if "requirement" in roles.values():  # some tools give every object this type, and others only the prose between
        roles |= {type_: "note" for type_ in roles if type_.casefold() == "text"}
    with_text = {item.type for item in items if item.text}
    for item in items:
        if item.skipped:
            continue
        role = roles[item.type]
        if role in ("heading", "note"):
            item.skipped = HEADING if role == "heading" else f"is of type '{item.type}'"
        elif not item.text and (role == "requirement" or titles_stand_in or (item.type and item.type in with_text)):
            item.text, item.title = item.title, ""
