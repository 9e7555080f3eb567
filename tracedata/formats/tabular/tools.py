"""The columns of test and work-item tools: steps, results, and titles that are indented below their parents."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from html import unescape

from tracedata.formats import vocabulary
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Fields
from tracedata.formats.tabular.columns import Columns

_EXPECTED = (
    r"expected( (test )?(results?|outcomes?|outputs?|behaviou?r|response)( er)?)?"
    r"|erwartete[sr]? \w+|soll ?ergebnis"
)
_STEPS = re.compile(
    r"((manual|test|design) )*(steps?|(test)?schritte?)"
    r"( (step|actions?|results?|description|details?|(test )?data|additional info|text|content|instructions?"
    rf"|{_EXPECTED}))?"
    rf"|{_EXPECTED}|(description|expected) design steps|validation (input|expected result)"
    r"|test (procedure|script)( plain text| bdd)?"
    r"|test script step by step .*|(gherkin|unstructured|generic test) definition|cucumber scenario|gherkin"
)
# These describe a test only beside its steps.
_OF_THE_WHOLE = re.compile(
    r"(test )?((pre|post) ?(conditions?|conds)|pre ?requisites?|set ?up|objectives?|purpose|goals?|mission)"
    r"|vorbedingung(en)?"
)
_AROUND_STEPS = re.compile(
    rf"(test )?(actions?|data|inputs?|results?|scenario|procedure)|given|when|then|aktion|{_OF_THE_WHOLE.pattern}"
)
_READING_ORDER = {
    0: r"objective|purpose|goal|mission|^(test )?scenario",
    1: r"pre ?cond|pre ?requisite|set ?up|given|vorbedingung",
    5: r"post ?cond|additional",
    4: r"expected|result|then|erwartet|ergebnis",
    3: r"data",
}
_STEP_NUMBER = re.compile(r"(test )?(step|schritt)( ?(#|no|nr|number|id|index|name))?|order id")
_TEST = re.compile(r"(test|test ?case|tc|testfall)( ?(id|key|no|nr|number|#))?")
_ITEM_TYPE = re.compile(r"(work ?item|issue) ?type")
_OF_A_TRACKER = re.compile(
    rf"{_ITEM_TYPE.pattern}|issue (id|key)|assignees?|sprint|story points|iteration path|schedule state"
)
_TITLE_AT_DEPTH = re.compile(r"title( ?\d\d?)?")
_RESULT = re.compile(r"(?!.*\b(expected|erwartet))(.* )?(results?|verdict|outcome|(test)?ergebnis|pass fail|p f)( .*)?")
_STATUS = re.compile(r"(.* )?(status|state)|passed")
_WORKFLOW = re.compile(r"to ?do|pending|in progress|wip|incomplete|not started|blocked|cancell?ed|n a|not applicable")
_SURE_OUTCOMES = ("pass", "passed", "fail", "failed")
_STEP_KEYS = re.compile(r"action|step|data|(expected )?result|expected|raw")
_STEP_IN_XML = re.compile(r"<parameterizedString[^<>]*>([^<]*)<")


def is_test(heading: str) -> bool:
    """Whether it heads the ids of tests."""
    return bool(_TEST.fullmatch(vocabulary.plain(heading)))


def is_of_the_whole(heading: str) -> bool:
    """Whether it is about a test, and not about one of its steps."""
    return bool(_OF_THE_WHOLE.fullmatch(vocabulary.plain(heading)))


def marks_a_step(cell: str) -> bool:
    """Where a column says of each row whether it is a test or a step."""
    return cell.casefold().lstrip("> ") in ("step", "teststep", "test step")


def tells_kinds(heading: str) -> bool:
    """Whether it tells tests from stories and the like. A test tool's own types are all of tests."""
    return bool(_ITEM_TYPE.fullmatch(vocabulary.plain(heading)))


def heads_an_export(names: list[str]) -> bool:
    words = [*map(vocabulary.plain, names)]
    return any(_STEPS.fullmatch(one) or _ITEM_TYPE.fullmatch(one) for one in words) or _has_actions(words)


def find_columns(columns: Columns, fields: Fields) -> None:
    """All that must be known before ids and texts are looked for."""
    words = [*map(vocabulary.plain, columns.names)]
    titles = [at for at, name in enumerate(words) if _TITLE_AT_DEPTH.fullmatch(name)]
    rows = (cells for _, cells in columns.table.rows[columns.start : columns.start + 1000])
    filled = [sum(bool(cells[at]) for at in titles if at < len(cells)) for cells in rows] if len(titles) > 1 else []
    if not fields.title and 2 * filled.count(1) > len(filled) - filled.count(0):
        columns.outline = titles
    if _holds_steps(columns, words, fields):
        numbers = [at for at, name in enumerate(words) if _STEP_NUMBER.fullmatch(name) and _counts(columns, at)]
        if numbers:
            columns.roles["step"] = numbers[-1]
        columns.steps = [
            at
            for at, name in enumerate(words)
            if (_STEPS.fullmatch(name) or _AROUND_STEPS.fullmatch(name))
            and at not in numbers
            and columns.values(at)
            and not (_RESULT.fullmatch(name) and columns.mostly(at, is_a_bare_outcome))
            and not vocabulary.chosen([*fields.id, *fields.title, *fields.links], [columns.names[at]])
        ]
        columns.of_tests = True
    columns.of_a_tool = bool(columns.of_tests or columns.outline or any(map(_OF_A_TRACKER.fullmatch, words)))


def in_reading_order(columns: Columns, steps: Iterable[int]) -> list[int]:
    """By their names, so that a text stays the same when an export has its columns in another order."""

    def position(at: int) -> tuple[int, str, int]:
        words = vocabulary.plain(columns.names[at])
        found = (rank for rank, pattern in _READING_ORDER.items() if re.search(pattern, words))
        return next(found, 2), words, at

    return sorted(steps, key=position)


def _holds_steps(columns: Columns, words: list[str], fields: Fields) -> bool:
    """Unlike a list of requirements that says how each will be tested."""
    named = [at for at, name in enumerate(words) if _STEPS.fullmatch(name) or _STEP_NUMBER.fullmatch(name)]
    named = [at for at in named if words[at] != "order id" and ("procedure" not in words[at] or columns.is_prose(at))]
    if not (named or _has_actions(words)):
        return False
    if any(map(is_test, vocabulary.chosen(fields.id, columns.names))) or any(map(_ITEM_TYPE.fullmatch, words)):
        return True
    texts = [at for at in columns.fitting("text") if at not in named and not columns.lists_ids(at)]
    has_other_ids = any(not vocabulary.names_requirements(columns.names[at]) for at in columns.fitting("id"))
    if any(columns.mostly(at, re.compile(r"(?i)\b(shall|muss)\b").search) for at in texts):
        return False
    if any(vocabulary.names_requirements(columns.names[at]) for at in (*texts, *columns.fitting("id"))):
        return any(map(is_test, words)) or (has_other_ids and not texts) or bool(columns.fitting("title"))
    return True


def _has_actions(words: list[str]) -> bool:
    return any({*pair} <= {*words} for pair in (("action", "data"), ("action", "result"), ("when", "then")))


def _counts(columns: Columns, at: int) -> bool:
    return columns.mostly(at, re.compile(r"(?i)(step ?)?\d+[\d.)]*").fullmatch)


def is_a_bare_outcome(cell: str) -> bool:
    return cell.count(" ") < 2 and vocabulary.outcome_of(cell) is not None


def states_a_result(name: str, value: str, is_test: bool) -> bool:
    """Of one item, as a document words it."""
    name, word = vocabulary.plain(name), vocabulary.plain(value)
    if is_test and _RESULT.fullmatch(name):
        return True
    is_outcome = is_a_bare_outcome(value) and not _WORKFLOW.fullmatch(word) if is_test else word in _SURE_OUTCOMES
    return is_outcome and bool(_RESULT.fullmatch(name) or _STATUS.fullmatch(name))


def result_columns(columns: Columns, taken: Container[int | None]) -> list[int]:
    """A status is a result only if its words are those of test runs, and not of a workflow."""
    is_tests = columns.of_tests or vocabulary.names_tests(columns.table.title)
    found = []
    for at, name in enumerate(map(vocabulary.plain, columns.names)):
        if at in taken or not (_RESULT.fullmatch(name) or _STATUS.fullmatch(name)):
            continue
        cells = {row[at] for _, row in columns.table.rows[columns.start :] if len(row) > at}
        words = {vocabulary.plain(cell) for cell in cells if is_a_bare_outcome(cell)}
        if _RESULT.fullmatch(name):
            is_result = bool(words)
        elif is_tests or re.search(r"\b(test|run|execution|verification)\b", name):
            is_result = any(not _WORKFLOW.fullmatch(word) for word in words)
        else:
            is_result = not words.isdisjoint(_SURE_OUTCOMES)
        found += [at] * is_result
    # "Actual result" says what was seen, which may well be an error.
    return [at for at in found if "actual" not in vocabulary.plain(columns.names[at])] or [
        at for at in found if columns.mostly(at, lambda cell: " " not in cell)
    ]


def step_text(cell: str, place: str) -> str:
    """Xray keeps all steps in one cell as JSON, and Azure DevOps as XML."""
    if cell.startswith("<steps"):
        parts = (without_html(unescape(part), place) for part in _STEP_IN_XML.findall(cell))
        return "\n".join(filter(None, parts)) or cell
    if cell.startswith("[{"):
        try:
            return "\n".join(_strings(json.loads(cell), is_wanted=False)) or cell
        except ValueError, RecursionError:
            return cell
    return "" if cell == "[]" else without_html(cell, place)


def _strings(value: object, is_wanted: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _strings(inner, bool(_STEP_KEYS.fullmatch(vocabulary.plain(key))))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, is_wanted)
    elif is_wanted and isinstance(value, str) and value.strip():
        yield value.strip().encode(errors="replace").decode()
