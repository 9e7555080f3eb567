"""What became of each test, and so whether each requirement is verified."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from tracedata.decisions.matrix import TraceMatrix
from tracedata.formats import vocabulary
from tracedata.formats.document import Item
from tracedata.formats.junit import Result, read_results
from tracedata.workspace.levels import Level
from tracefit.matrix.result_matching import Function, Functions, Ids

type RunStatus = Literal["failed", "never run", "skipped", "passed"]
type RequirementStatus = Literal["verified", "failing", "untested"]
type Key = tuple[str, str]  # the name of a level, and an id in it

_WORST_FIRST = ("failed", "never run", "skipped", "passed")


class Run(NamedTuple):
    status: RunStatus
    detail: str = ""  # such as the failure's message
    place: str = ""  # of the result


class Unmatched(NamedTuple):
    """A result that counts for no test."""

    result: Result
    candidates: tuple[str, ...] = ()  # the ids of the tests that it fits equally well

    def __str__(self) -> str:
        reason = f"fits {' and '.join(self.candidates)} alike" if self.candidates else "is of no known test"
        return f"{self.result.place}: the {self.result.outcome} result '{self.result}' {reason}"


@dataclass
class Verification:
    """All of it is empty where there are no results, neither in a file nor in a column."""

    tests: dict[Key, Run] = field(default_factory=dict)
    requirements: dict[Key, RequirementStatus] = field(default_factory=dict)
    tests_of: dict[Key, list[Key]] = field(default_factory=dict)  # those linked to each requirement itself
    unmatched: list[Unmatched] = field(default_factory=list)
    suspect: dict[Key, list[Key]] = field(default_factory=dict)  # the tests and children whose link to it is suspect


def verification_of(matrices: Sequence[TraceMatrix], result_paths: Sequence[Path] = ()) -> Verification:
    """Of the whole project, even if these are only some of its matrices."""
    all_matrices = matrices[0].all_matrices
    levels = list(dict.fromkeys(level for pair in all_matrices for level in (pair.upper, pair.lower)))
    uppers = {pair.upper for pair in all_matrices}
    lowest = [level for level in levels if level not in uppers]
    of_tests = [level for level in lowest if holds_tests(level)]
    if result_paths and not of_tests:  # then results can only be meant for the lowest levels
        of_tests = [level for level in lowest if not _is_code(level)]
    keys = {item: key for level in of_tests for key, item in _keyed(level) if _is_runnable(item)}
    verification = Verification()
    runs = _runs([result for path in result_paths for result in read_results(path)], keys, verification.unmatched)
    for level in levels:
        if level not in of_tests:  # a requirement's own row may say how its verification ended
            stated = {key: _status(item, None) for key, item in _keyed(level) if item.result}
            verification.tests |= stated
            verification.tests_of |= {key: [key] for key in stated}
        elif result_paths or any(item.result for item in level.requirements.items):
            verification.tests |= {key: _status(item, runs.get(item)) for key, item in _keyed(level) if item in keys}
    if verification.tests or result_paths:
        _judge_requirements(verification, all_matrices.values(), levels, of_tests)
    return verification


def holds_tests(level: Level) -> bool:
    items = level.requirements.items
    if _is_code(level):
        return any(item.code and item.code.is_test for item in items)
    marked = sum(item.is_test or vocabulary.names_tests(item.type) for item in items)
    return any(item.result for item in items) or 2 * marked > len(items) or vocabulary.names_tests(level.name)


def _is_code(level: Level) -> bool:
    return any(item.code for item in level.requirements.items[:1])


def _is_runnable(item: Item) -> bool:
    """Unlike a helper or a fixture among the tests."""
    return not item.code or bool(item.code.cases)


def _keyed(level: Level) -> list[tuple[Key, Item]]:
    return [
        ((level.name, id_), item) for id_, item in zip(level.requirements.ids, level.requirements.items, strict=True)
    ]


def _runs(results: list[Result], keys: dict[Item, Key], unmatched: list[Unmatched]) -> dict[Item, Run]:
    if not results:
        return {}
    functions, ids = Functions(list(keys)), Ids([item for item in keys if not item.code])
    matches = [functions.match(result) for result in results]
    closest: dict[Function, tuple[int, ...]] = {}
    for match in matches:
        for function in match.functions:
            closest[function] = max(match.closeness, closest.get(function, ()))
    found: dict[Item | Function, list[Result]] = defaultdict(list)
    for result, match in zip(results, matches, strict=True):
        # A result that fits a test less closely than another does is of a namesake outside the project.
        fitting = [function for function in match.functions if closest[function] == match.closeness]
        choices: list[Sequence[Item | Function]] = [*ids.match(result), *([fitting] if fitting else [])]
        for choice in choices:
            if len(choice) == 1:
                found[choice[0]].append(result)
            else:
                items = (one if isinstance(one, Item) else one.item for one in choice)
                unmatched.append(Unmatched(result, tuple(keys[item][1] for item in items)))
        if not choices:
            unmatched.append(Unmatched(result))
    runs = {test: _combined(own) for test, own in found.items() if isinstance(test, Item)}
    of_files: dict[Item, list[Run]] = defaultdict(list)
    for function in functions.all:
        missing = Run("never run", "" if function.name in function.item.id else f"{function.name} has no result")
        for own in functions.standing_for(function):
            of_files[function.item].append(_combined(found[own]) if own in found else missing)
    return runs | {item: _worst(own) for item, own in of_files.items()}


def _combined(results: list[Result]) -> Run:
    """Every case must pass, and none may ever fail. One that was skipped on one machine may pass on another."""
    passed = {str(result) for result in results if result.outcome == "passed"}
    counted = [result for result in results if result.outcome != "skipped" or str(result) not in passed]
    is_named = len(set(map(str, results))) > 1
    return _worst(
        Run(
            one.outcome,
            ": ".join(filter(None, (one.name * (is_named and one.outcome != "passed"), one.message))),
            one.place,
        )
        for one in counted
    )


def _status(item: Item, run: Run | None) -> Run:
    """From the results and from the test's own result column, which has a line for each run or step."""
    stated = [Run(vocabulary.outcome_of(word) or "never run", word, item.place) for word in item.result.splitlines()]
    if run is None:
        return _worst(stated or [Run("never run")])
    return _worst([run, *(one for one in stated if one.status == "failed")])


def _worst(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda run: (_WORST_FIRST.index(run.status), not run.detail))


def _judge_requirements(
    verification: Verification, matrices: Iterable[TraceMatrix], levels: list[Level], of_tests: list[Level]
) -> None:
    children: dict[Key, list[Key]] = {}
    for matrix in matrices:
        pair = matrix.level_pair
        if pair.lower in of_tests or not _is_code(pair.lower):
            below = verification.tests_of if pair.lower in of_tests else children
            uppers, lowers = _keyed(pair.upper), _keyed(pair.lower)
            for upper, lower in matrix.links():
                (parent, _), (child, item) = uppers[upper], lowers[lower]
                if _is_runnable(item):
                    below.setdefault(parent, []).append(child)
                    if matrix.states[upper, lower] == "suspect":
                        verification.suspect.setdefault(parent, []).append(child)

    @cache
    def status(key: Key) -> RequirementStatus:
        """Its own tests decide, and without any its children do. A failure anywhere below it counts."""
        own = {verification.tests.get(test, Run("never run")).status for test in verification.tests_of.get(key, ())}
        inherited = {status(child) for child in children.get(key, ())}
        if "failed" in own or "failing" in inherited:
            return "failing"
        deciding = verification.tests_of.get(key) or children.get(key, [])
        if not set(verification.suspect.get(key, ())).isdisjoint(deciding):
            return "untested"  # what has passed may be a test of the earlier text
        return "verified" if own == {"passed"} or (not own and inherited == {"verified"}) else "untested"

    for level in levels:
        if level not in of_tests and not _is_code(level):
            verification.requirements |= {key: status(key) for key, _ in _keyed(level)}
