"""Telling the levels within a file apart: by specification or sheet, by type, or by id prefix."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter

from tracedata.formats.document import Document, End, Item
from tracedata.support.errors import UserError
from tracedata.workspace.collection import is_requirement

ALL = "all"
_DIGIT = re.compile(r"\d")
GROUPINGS: dict[str, Callable[[Item], str]] = {
    "part": attrgetter("part"),
    "type": attrgetter("type"),
    "prefix": lambda item: "" if item.code else _DIGIT.split(item.id, maxsplit=1)[0].rstrip(" -_.:/"),
}
_OTHER_WORDS = {"spec": "part", "specification": "part", "sheet": "part", "document": "part", "module": "part"}
_SHOWN = 12
_MOST_LEVELS = 200


def groups(items: Sequence[Item], grouping: str) -> Counter[str]:
    distinct = dict.fromkeys((GROUPINGS[grouping](item), item.id) for item in items if is_requirement(item))
    return Counter(name for name, _ in distinct)


def main_grouping(items: Sequence[Item]) -> str:
    """The first that sets requirements apart, else the first that names them."""
    requirements = [*filter(is_requirement, items)]
    found = {grouping: {*map(GROUPINGS[grouping], requirements)} for grouping in ("part", "type")}
    splitting = [grouping for grouping, names in found.items() if len(names) > 1]
    return (splitting or [grouping for grouping in ("type", "part") if any(found[grouping])] or ["prefix"])[0]


def select(documents: Sequence[Document], selectors: Sequence[str]) -> list[Item]:
    """The items of one level. Without selectors, each file must be all of one level."""
    items = [item for document in documents for item in document.items]
    if not selectors:
        for document in documents:
            _check_one_level(document)
    if not selectors or ALL in selectors:
        return items
    tests = [test for selector in selectors for test in _tests(selector, items, documents)]
    return [item for item in items if any(test(item) for test in tests)]


def find_levels(document: Document) -> dict[str, list[str]]:
    """The selector of each level of one file with those of its parents, the top first, if its links leave no doubt."""
    groupings = ["part"] if document.parents else GROUPINGS
    found = [(grouping, parents) for grouping in groupings if (parents := _hierarchy(document, grouping))]
    if not found:
        raise UserError(
            f"{document.path} does not show which of its parts is above which. Give a second file, or name the levels "
            f"from the top with one --select each. It has {_offer(document.items)}."
        )
    grouping, parents = min(found, key=lambda one: not _is_a_tree(one[1]))
    return {f"{grouping}:{name}": [f"{grouping}:{up}" for up in ups] for name, ups in parents.items()}


def _hierarchy(document: Document, grouping: str) -> dict[str, list[str]] | None:
    if not 2 <= len(names := groups(document.items, grouping)) <= _MOST_LEVELS:
        return None
    links = _links_between(document, grouping)
    linked = {name: [up for up in names if (up, name, True) in links] for name in names}
    declared = {name: [up for up in names if up == document.parents.get(name)] for name in names}
    if not any(declared.values()):
        return _in_order(linked, declared) if all(is_directed for *_, is_directed in links) else None
    # Doorstop allows one root, so a second document at the top is declared as a child of the first.
    beside = [
        name
        for name in names
        if declared[name]
        and not declared[declared[name][0]]
        and not linked[name]
        and any(declared[low] == declared[name] and name in linked[low] for low in names)
    ]
    if not (found := _in_order(linked, declared | {name: [] for name in beside})):
        return _in_order(declared, declared)
    document.assumed += [
        f"{document.path}: {name} is a top level beside {declared[name][0]}, as it has no links up" for name in beside
    ]
    return found


def _is_a_tree(parents: dict[str, list[str]]) -> bool:
    return sorted(map(len, parents.values())) == [0] + [1] * (len(parents) - 1)


def _in_order(linked: dict[str, list[str]], declared: dict[str, list[str]]) -> dict[str, list[str]] | None:
    """Without parents that are reached through another parent anyway. None for a cycle, or a level that is apart."""
    parents = {name: list(dict.fromkeys([*declared[name], *linked[name]])) for name in linked}
    ancestors: dict[str, set[str]] = {}
    try:
        for name in TopologicalSorter(parents).static_order():
            further = {one for up in parents[name] for one in ancestors[up]}
            ancestors[name] = further | set(parents[name])
            parents[name] = [up for up in parents[name] if up in declared[name] or up not in further]
    except CycleError:
        return None
    is_joined = all(parents[name] or any(name in ups for ups in parents.values()) for name in parents)
    return {name: parents[name] for name in ancestors} if is_joined else None


def level_name(selector: str) -> str:
    grouping, _, name = selector.partition(":")
    return name if name and _OTHER_WORDS.get(grouping, grouping) in GROUPINGS else selector


def _check_one_level(document: Document) -> None:
    if any(item.code for item in document.items[:1]) or all(item.is_test for item in document.items):
        return
    if len(groups(document.items, "part")) > 1 or (
        len(groups(document.items, "type")) > 1 and _links_between(document, "type")
    ):
        raise UserError(
            f"{document.path} may hold several levels: {_offer(document.items)}. "
            f"Give one --select for each level, from the top; '{ALL}' takes a whole file."
        )


def _links_between(document: Document, grouping: str) -> set[tuple[str, str, bool]]:
    group_of: dict[End, str] = {}
    for item in filter(is_requirement, document.items):
        group_of |= dict.fromkeys(item.ends, GROUPINGS[grouping](item))
    links = (one for one in document.references if one.is_link and one.upper in group_of and one.lower in group_of)
    ends = {(group_of[one.upper], group_of[one.lower], one.is_directed) for one in links}
    return {one for one in ends if one[0] != one[1]}


def _tests(selector: str, items: Sequence[Item], documents: Sequence[Document]) -> list[Callable[[Item], bool]]:
    name = level_name(selector)
    word = selector.partition(":")[0]
    for grouping in GROUPINGS if name == selector else [_OTHER_WORDS.get(word, word)]:
        names = groups(items, grouping)
        if fitting := {name} & set(names) or {one for one in names if one.casefold() == name.casefold()}:
            return [lambda item, grouping=grouping: GROUPINGS[grouping](item) in fitting]  # type: ignore[misc]
        if grouping == "prefix" and any(item.id.startswith(name) for item in items):
            return [lambda item: item.id.startswith(name)]
    if "," in selector:
        return [test for one in selector.split(",") for test in _tests(one.strip(), items, documents)]
    raise UserError(f"--select '{selector}' matches nothing in {documents[0].path}, which has {_offer(items)}.")


def _offer(items: Sequence[Item]) -> str:
    found = [(grouping, groups(items, grouping)) for grouping in GROUPINGS]
    found = [(grouping, names) for grouping, names in found if len(names) > 1] or found
    listed = [f"'{grouping}:{name}' ({count})" for grouping, names in found for name, count in names.items() if name]
    return ", ".join(listed[:_SHOWN]) + (" and more" if len(listed) > _SHOWN else "") or "one level"
