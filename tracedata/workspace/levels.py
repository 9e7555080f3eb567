"""All levels of a project as its files have them, with the links between each and those above it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from tracedata.formats.document import Reference, Unread
from tracedata.project import Requirements
from tracedata.support.errors import UserError
from tracedata.workspace.collection import Collection
from tracedata.workspace.layout import Layout
from tracedata.workspace.mentions import mentions


@dataclass(frozen=True, eq=False)
class Level:
    name: str
    collection: Collection
    files: Sequence[Path]

    @cached_property
    def requirements(self) -> Requirements:
        return self.collection.requirements()

    @property
    def kind(self) -> Literal["requirements", "code", "tests"]:
        """The last two are of source code."""
        code = next((item.code for item in self.collection.items), None)
        return "requirements" if code is None else "tests" if code.is_test else "code"


@dataclass(frozen=True, eq=False)
class LevelPair:
    """A level and one of its parent levels."""

    upper: Level
    lower: Level
    name: str  # the lower level's; for each parent after its first, "lower:upper"
    is_optional: bool = False  # its links count, but the upper level need not be covered here
    imported: dict[tuple[int, int], Reference] = field(default_factory=dict)

    @property
    def sides(self) -> tuple[Requirements, Requirements]:
        return self.upper.requirements, self.lower.requirements

    @cached_property
    def mentions(self) -> list[tuple[int, int]]:
        """The pairs in which one text names the other's id."""
        return mentions(*self.sides)


class Need(NamedTuple):
    """Each requirement of the level needs a link in at least one of these pairs of levels."""

    level: Level
    side: int  # 0 if it needs a child, 1 if a parent
    level_pairs: list[LevelPair]


class Dangling(NamedTuple):
    """A link with an end that is no requirement of any file."""

    source: str
    target: str
    place: str
    level: str = ""  # the pair of levels that its other end suggests
    reason: str = ""


@dataclass
class Workspace:
    name: str
    layout: Layout
    levels: list[Level]
    level_pairs: list[LevelPair]
    left_out: list[str] = field(default_factory=list)  # what a command says; of a saved project, `init` has said it
    dangling: list[Dangling] = field(default_factory=list)
    folder: Path | None = None  # where its decisions are kept
    complete: bool = False
    skipped: list[str] = field(default_factory=list)  # what is surely no requirement or link
    unread: list[Unread] = field(default_factory=list)  # each is a finding
    settled: list[tuple[Unread, str]] = field(default_factory=list)  # by tracefit.toml, each with the reason given
    assumed: list[str] = field(default_factory=list)
    revisions: dict[Path, str] = field(default_factory=dict)  # of the files that state one

    def above(self, level: Level) -> list[LevelPair]:
        """One for each parent level. A link in any of them gives a requirement a parent."""
        return [level_pair for level_pair in self.level_pairs if level_pair.lower is level]

    def needs(self) -> list[Need]:
        """What full coverage asks for. A requirement's code may be in any folder, and so may its tests."""
        needs: dict[tuple[Level, int, object], Need] = {}
        for pair in self.level_pairs:
            is_code = pair.lower.kind != "requirements"
            wanted: list[tuple[Level, int, object]] = []
            if not pair.is_optional:
                wanted.append((pair.upper, 0, pair.lower.kind if is_code else pair.lower))
            if not is_code or self.layout.code_needs_requirement:
                wanted.append((pair.lower, 1, None))
            for key in wanted:
                needs.setdefault(key, Need(*key[:2], [])).level_pairs.append(pair)
        return list(needs.values())

    @property
    def files(self) -> list[Path]:
        paths = [*(path for level in self.levels for path in level.files), *map(Path, self.layout.links)]
        return list(dict.fromkeys(paths))

    def files_within(self, folder: Path) -> list[Path]:
        """Those that a level's items were read from."""
        collections = [level.collection for level in self.levels if folder in level.files]
        items = [item for one in collections for item in (*one.items, *(item for item, _ in one.skipped))]
        # A place is a file's path, and perhaps a line or the like after a space.
        places = {str(folder / item.code.file) if item.code else item.place for item in items}
        starts = {start for place in places for start in accumulate(place.split(" "), "{} {}".format)}
        return sorted(Path(start) for start in starts if os.path.isfile(start))  # noqa: PTH113 (no error if too long)

    def only(self, level: str | None) -> list[LevelPair]:
        """The pair of this name, and if it is a level's name, that level with each of its parents."""
        if level_pairs := [one for one in self.level_pairs if level in (None, one.name, one.lower.name)]:
            return level_pairs
        names = ", ".join(f"'{level_pair.name}'" for level_pair in self.level_pairs)
        raise UserError(f"'{level}' is not a level below another. Choose from {names}.")
