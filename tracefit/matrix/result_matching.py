"""Which test a result belongs to: a unit of source code by its name, and a test of a table by its id."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tracedata.formats.document import Item
from tracedata.formats.junit import Result

type Names = tuple[str, ...]

_SEPARATOR = re.compile(r"::|[./$+#\\]")
_ARGUMENTS = re.compile(r"\s*[(\[{<].*", re.DOTALL)
_PLACEHOLDER = re.compile(r"%[sdifjop#]|\$\{[^}]*\}|\$[\w.#]+")  # in the title of `test.each`
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_UNNAMED = {"src", "lib", "mod", "main"}  # parts of a Rust path that are no part of the module's name
_TITLED = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


class Function(NamedTuple):
    """A test in source code. Its item is the function itself, or the whole file."""

    item: Item
    file: PurePosixPath
    name: str  # qualified

    @property
    def names(self) -> Names:
        return _names(self.name)

    @property
    def address(self) -> Names:
        """Its full name, in the languages that make one from the path."""
        folders, stem = self.file.parent.parts, self.file.stem
        if self.file.suffix == ".rs":
            return (*(part.replace("-", "_") for part in (*folders, stem) if part not in _UNNAMED), *self.names)
        return (*folders, stem, *self.names) if self.file.suffix == ".py" else (*folders, *self.names)


class Match(NamedTuple):
    functions: list[Function]  # more than one if the result fits them equally well
    closeness: tuple[int, ...] = ()


class Functions:
    """The tests of all source folders."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.all = [function for item in items for function in _functions_of(item)]
        self._named: dict[str, list[Function]] = defaultdict(list)
        self._titled: dict[Names, list[Function]] = defaultdict(list)
        self._templates: list[tuple[list[str], Function]] = []
        self._own: dict[tuple[Path, PurePosixPath, str], list[Function]] = defaultdict(list)
        for function in filter(_is_its_item, self.all):
            self._own[_place(function)].append(function)
        for function in (one for one in self.all if one in self.standing_for(one)):
            if function.names:
                self._named[function.names[-1]].append(function)
            is_titled = function.file.suffix in _TITLED or " " in function.name
            if title := function.item.attributes.get("display name", function.name * is_titled):
                self._titled[_words(title)].append(function)
                if len(pieces := _PLACEHOLDER.split(title)) > 1:
                    self._templates.append(([" ".join(_words(piece)) for piece in pieces], function))

    def standing_for(self, function: Function) -> list[Function]:
        """A marked class or file is an item beside its functions, and their results are its own."""
        return [function] if _is_its_item(function) else self._own.get(_place(function), [function])

    def match(self, result: Result) -> Match:
        for fits in (*(self._by_name(result, names) for names in _readings(result)), self._by_title(result)):
            scored = [(score, function) for score, function in fits if _may_be_in(result, function.file)]
            if scored:
                best = max(score for score, _ in scored)
                return Match(_by_arguments(result, [function for score, function in scored if score == best]), best)
        return Match([])

    def _by_name(self, result: Result, names: Names) -> Iterator[tuple[tuple[int, ...], Function]]:
        around = {name.replace("-", "_") for text in (*result.suites, *names) for name in _names(text)}
        for function in self._named.get(names[-1], ()):
            address, suffix = function.address, function.file.suffix
            if suffix == ".rs":  # the class name is the crate's, which no path has to spell
                fits = _end_alike(address, names[len(_names(result.classname)) :] or names)
            else:
                fits = suffix not in _TITLED and _end_alike(
                    address if suffix in (".py", ".java") else function.names, names
                )
            if fits:
                yield (_shared_end(address, names), len(around & {*address, function.file.stem})), function

    def _by_title(self, result: Result) -> Iterator[tuple[tuple[int, ...], Function]]:
        """Runners join the titles of a test and of the groups around it in many ways, so only the words count."""
        titles = [result.name, *(" ".join((*result.suites[at:], result.name)) for at in range(len(result.suites)))]
        titles += [f"{result.classname} {result.name}", result.name.partition("/")[0]]  # Catch2 adds its sections
        for words in dict.fromkeys(map(_words, titles)):
            if found := self._titled.get(words):
                yield from (((len(words), one.file.stem in _names(result.classname)), one) for one in found)
                return
        title = " ".join(_words(result.name))
        yield from (((0, 0), function) for pieces, function in self._templates if _fills(title, pieces))


class Ids:
    """The tests of all tables."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items: dict[Names, list[Item]] = defaultdict(list)
        for item in items:
            for words in {_words(name) for name in (item.id, *item.keys)}:
                self._items[words].append(item)
        self._longest = max(map(len, self._items), default=0)

    def match(self, result: Result) -> list[list[Item]]:
        """For each id that the result names, the tests that have it."""
        stated = [_words(id_) for ids in (*result.ids, result.name) for id_ in re.split(r"[,;\s]+", ids)]
        # A bare number in a name is seldom an id.
        stated = stated if result.ids or " " not in result.name else []
        found = [words for words in stated if words in self._items] or self._within(result.name)
        return [self._items[words] for words in dict.fromkeys(found or self._within(result.classname))]

    def _within(self, name: str) -> list[Names]:
        spans = list(_WORD.finditer(name))
        words, found, start = _words(name), [], 0
        while start < len(words):
            ends = range(min(start + self._longest, len(words)), start, -1)
            end = next((end for end in ends if words[start:end] in self._items), start)
            is_whole = end > start and not re.match(r"\.\d|[a-z](?![a-z])", name[spans[end - 1].end() :])
            if is_whole and not words[start].isdecimal():
                found.append(words[start:end])
            start = max(end, start + 1)
        return found


def _functions_of(item: Item) -> list[Function]:
    return [Function(item, PurePosixPath(item.code.file), name) for name in item.code.cases] if item.code else []


def _is_its_item(function: Function) -> bool:
    return function.item.id.partition("::")[2].startswith(function.name)


def _place(function: Function) -> tuple[Path, PurePosixPath, str]:
    return function.item.code.folder if function.item.code else Path(), function.file, function.name


def _readings(result: Result) -> Iterator[Names]:
    """Its full name without arguments, and then without each trailing part, which may be a subtest or a case."""
    owner = tuple(name for name in _names(re.sub(r"[(<].*", "", result.classname)) if not name.isdecimal())
    own = _names(_ARGUMENTS.sub("", result.name))
    if result.classname == result.name or own[: len(owner)] == owner != own:  # the name is a full one already
        owner, own = ((), own) if result.classname == result.name else (owner, own[len(owner) :])
    for end in range(len(own), 0, -1):
        yield (*owner, *own[:end])


def _may_be_in(result: Result, file: PurePosixPath) -> bool:
    """Whether the file that the result names, if it names one, is this one."""
    paths = (PurePosixPath(text.replace("\\", "/")) for text in (result.classname, *result.suites))
    stated = PurePosixPath(result.file) if result.file else next((p for p in paths if p.suffix in _TITLED), None)
    if stated is None or stated.suffix != file.suffix:  # as after compiling TypeScript
        return stated is None or stated.stem == file.stem
    return _end_alike(tuple(part for part in stated.parts if part not in ("/", "..")), file.parts)


def _by_arguments(result: Result, functions: list[Function]) -> list[Function]:
    """Tell overloads apart by their types, where both names give them."""
    types = _words(re.sub(r"^[^({]*|\[\d+\].*", "", result.name))
    return [one for one in functions if _words(one.item.id.partition("(")[2]) == types] or functions


def _fills(title: str, pieces: list[str]) -> bool:
    at = 0
    for piece in pieces:
        if (found := title.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return any(pieces) and title.startswith(pieces[0]) and title.endswith(pieces[-1])


def _names(text: str) -> Names:
    return tuple(filter(None, _SEPARATOR.split(text)))


def _words(text: str) -> Names:
    return tuple(word.casefold() for word in _WORD.findall(text))


def _shared_end(one: Names, other: Names) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((at for at, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))


def _end_alike(one: Names, other: Names) -> bool:
    """Whether one ends with the other, as a name does when seen from two folders."""
    return _shared_end(one, other) == min(len(one), len(other))
