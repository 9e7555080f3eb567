"""Which row of a table is its header, and which columns hold ids, texts and titles."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tracedata.formats import vocabulary
from tracedata.formats.settings import Fields
from tracedata.formats.tabular import tools
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.id_lists import looks_like_id
from tracedata.formats.tabular.tables import HEADER_ROWS, Table

ID_THEN_TEXT = re.compile(r"\[?([^\W\d][\w.-]{0,40}\d[a-z]?)[\].:)]*\s+(?:[-–:]\s+)?(\S.*)", re.DOTALL)

_OF_OTHER_ITEMS = re.compile(r"(?i)depend|related")
_NOT_IN_A_HEADER = re.compile(r"\d|(?s:^.{41})|(?<!N[or])[.!]$")


def parts_of(table: Table) -> Iterator[Table]:
    """A sheet may hold one table below another, each with a header of its own."""
    start, header = 0, list[str]()
    for at, (_, cells) in enumerate(table.rows):
        if cells != header and _is_a_header(cells, least=min(3, max(2, sum(map(bool, header))))):
            if header:
                yield replace(table, rows=table.rows[start:at])
                start = at
            header = cells
    yield replace(table, rows=table.rows[start:]) if start else table


def _is_a_header(cells: list[str], least: int) -> bool:
    if any(map(_NOT_IN_A_HEADER.search, cells)) or sum(map(bool, cells)) < least:
        return False
    return bool(vocabulary.best("id", cells) and vocabulary.best("text", cells)) or heads_links(cells)


def by_names(table: Table, fields: Fields) -> Columns | None:
    """Under the first row that names an id and a text."""
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        if heads_links(names):
            return None
        has_id = vocabulary.chosen(fields.id, names) or vocabulary.best("id", names)
        has_text = vocabulary.chosen(fields.text, names) or vocabulary.best("text", names)
        has_title = bool(vocabulary.best("title", names)) or (not has_id and any(map(tools.is_test, names)))
        if not has_text and bool(has_id) + has_title + tools.heads_an_export(names) < 2:
            continue
        # A title above the header may be the one word "Requirements".
        if sum(map(bool, names)) == 1 and any(any(cells[1:]) for _, cells in table.rows[start:HEADER_ROWS]):
            continue
        columns = Columns(table, start, names)
        if start == len(table.rows) and has_id:
            return columns
        tools.find_columns(columns, fields)
        if _find_text(columns, fields) and _find_id(columns, fields):
            _find_others(columns, fields)
            return columns
    return None


def by_content(table: Table, fields: Fields, must_be_normative: bool = False) -> Columns | None:
    """For headings in other words, or none: one column of distinct ids beside one of sentences."""
    start = next((at for at, (_, cells) in enumerate(table.rows) if sum(map(bool, cells)) > 1), None)
    if start is None or heads_links(first := table.rows[start][1]):
        return None
    columns = Columns(table, start + 1, first)
    ids = columns.named(vocabulary.chosen(fields.id, first)) or [
        at
        for at in range(len(first))
        if columns.mostly(at, looks_like_id) and len(set(columns.values(at))) > 0.9 * len(columns.values(at))
    ]
    texts = columns.named(vocabulary.chosen(fields.text, first)) or [
        at for at in range(len(first)) if columns.is_prose(at) and not columns.lists_ids(at)
    ]
    normative = [at for at in texts if columns.mostly(at, vocabulary.is_normative)]
    texts = normative if must_be_normative or len(normative) == 1 else texts
    ids = [at for at in ids if not _names_others(first[at])] or ids
    if not (ids and texts) or (must_be_normative and len(ids) + len(texts) > 2):
        return None
    if looks_like_id(first[ids[0]]):
        columns = Columns(table, start, [f"column {at + 1}" for at in range(len(first))])
        ids = columns.named(vocabulary.chosen(fields.id, columns.names)) or ids
        texts = columns.named(vocabulary.chosen(fields.text, columns.names)) or texts
    columns.id, columns.text = columns.only(ids, "id"), columns.only(texts, "text")
    _find_others(columns, fields)
    return columns


def without_ids(table: Table, fields: Fields) -> Columns | None:
    """A named column of normative sentences, beside none that could name them."""
    for start, (_, names) in enumerate(table.rows[:HEADER_ROWS], start=1):
        columns = Columns(table, start, names, of_a_tool=True)
        texts = columns.named(vocabulary.chosen(fields.text, names)) or columns.fitting("text")
        if texts := [at for at in texts if columns.mostly(at, vocabulary.is_normative)]:
            if fields.id or vocabulary.best("id", names):
                return None
            columns.text = columns.only(texts, "text")
            _find_others(columns, fields)
            return columns
    return None


def heads_links(names: list[str]) -> bool:
    has_own_id = any(vocabulary.name_rank("id", name) in (0, 1, 2) for name in names)
    return bool(vocabulary.best("source", names) and vocabulary.best("target", names)) and not has_own_id


def _find_text(columns: Columns, fields: Fields) -> bool:
    if named := vocabulary.chosen(fields.text, columns.names):
        columns.text = columns.only(columns.named(named[:1]), "text")
        columns.steps = [at for at in columns.steps if at == columns.text]
        columns.text = None if columns.steps else columns.text
        return True
    texts = [at for at, name in enumerate(columns.names) if vocabulary.name_rank("text", name) == 0]
    if not texts or (columns.of_a_tool and not any(map(columns.values, texts))):
        texts = [at for at in columns.fitting("text") if at not in columns.steps and not columns.lists_ids(at)]
        texts = [at for at in texts if not _OF_OTHER_ITEMS.search(columns.names[at])] or texts
        if columns.of_tests:
            texts = [at for at in texts if not vocabulary.names_requirements(columns.names[at])]
        if not (texts or columns.steps or columns.outline):
            texts = [at for at in columns.fitting("title") if not columns.mostly(at, looks_like_id)]
        if not columns.steps:
            fullest = max((len(columns.values(at)) for at in texts), default=0)
            texts = [at for at in texts if 4 * len(columns.values(at)) >= fullest]
            texts = [at for at in texts if columns.is_prose(at)] or texts
    if columns.steps:  # all that describes a test belongs to it
        texts = sorted(texts, key=lambda at: vocabulary.plain(columns.names[at]))
        texts, columns.steps = texts[:1], tools.in_reading_order(columns, {*columns.steps, *texts[1:]})
    columns.text = columns.only(texts, "text") if texts else None
    return bool(texts or columns.steps or columns.outline)


def _find_id(columns: Columns, fields: Fields) -> bool:
    if named := vocabulary.chosen(fields.id, columns.names):
        columns.id = columns.only(columns.named(named[:1]), "id")
    elif ids := _id_columns(columns):
        columns.id = columns.only(ids, "id")
    elif columns.text is not None and columns.mostly(columns.text, ID_THEN_TEXT.fullmatch):
        columns.of_a_tool = False
    elif columns.steps and (worded := _tests_in_words(columns)) and not columns.fitting("title"):
        columns.roles["title"] = worded[0]
    else:
        return columns.of_a_tool and bool(columns.outline or columns.fitting("title"))
    return True


def _tests_in_words(columns: Columns) -> list[int]:
    return [at for at, name in enumerate(columns.names) if tools.is_test(name) and columns.values(at)]


def _id_columns(columns: Columns) -> list[int]:
    names, taken = columns.names, {columns.text, columns.roles.get("step"), *columns.steps}
    ranks = {at: vocabulary.name_rank("id", names[at]) or 0 for at in columns.fitting("id") if at not in taken}
    # A column headed "Requirement" or "Test case" may hold its id.
    bare = [*columns.fitting("text"), *(at for at, name in enumerate(names) if columns.steps and tools.is_test(name))]
    ranks |= {at: 1 for at in bare if at not in taken and columns.mostly(at, looks_like_id)}
    if columns.of_tests:
        ranks = {at: rank for at, rank in ranks.items() if not vocabulary.names_requirements(names[at])}
    if columns.of_a_tool and any(vocabulary.name_rank("id", name) == 0 for name in names):
        ranks = {at: rank for at, rank in ranks.items() if rank < 4}  # its ids are not given out yet
    for title in columns.fitting("title")[: bool(columns.steps)]:  # a test may have no key yet, but a number
        ranks = {at: rank for at, rank in ranks.items() if columns.is_filled_beside(at, title)} or ranks
    fullest = max((len(columns.values(at)) for at in ranks), default=0)
    ranks = {at: rank for at, rank in ranks.items() if rank < 4 or 2 * len(columns.values(at)) >= fullest}
    numbering = [
        at for at in ranks if columns.values(at)[:20] == [str(n + 1) for n in range(len(columns.values(at)))][:20]
    ]
    if any(rank in (1, 2) for at, rank in ranks.items() if at not in numbering):
        ranks = {at: rank for at, rank in ranks.items() if at not in numbering or names[at] == "id"}
    if columns.text is not None:  # "Reference" may name one document in every row
        ranks = {
            at: rank for at, rank in ranks.items() if rank != 3 or columns.determines(at, columns.text, 0.5)
        } or ranks
    surest = min(ranks.values(), default=0)
    # Beside "Test ID", a "Requirement ID" may be the parent's.
    rivals = [at for at, rank in ranks.items() if rank == surest or (surest == 1 and rank == 4 and at not in numbering)]
    if len({names[at].casefold() for at in rivals}) < 2:
        return rivals
    wording = next((at for at in (columns.text, *columns.fitting("title"), *columns.steps) if at is not None), 0)
    for share in (0.9, 1):  # a long list may have a few clashes
        rivals = [at for at in rivals if columns.determines(at, wording, share)] or rivals
    rivals = [at for at in rivals if columns.determines(wording, at)] or rivals
    # "SW ID" goes with "SW text", and with the file sw.csv.
    for about in (names[wording], columns.table.title):
        rivals = [at for at in rivals if _own_words(names[at]) & _own_words(about)] or rivals
    if not (vocabulary.names_requirements(names[wording]) or columns.mostly(wording, vocabulary.is_normative)):
        rivals = [at for at in rivals if tools.is_test(names[at]) and at < wording] or rivals
    return [at for at in rivals if not vocabulary.names_an_upper_level(names[at])] or rivals


def _own_words(name: str) -> set[str]:
    words = {word.removesuffix("s") for word in vocabulary.plain(name).split()}
    return words - {"id", "no", "key", "number", "#", "req", "requirement", "description", "text"}


def _names_others(name: str) -> bool:
    return vocabulary.may_hold_links(name) or vocabulary.names_an_upper_level(name)


def _find_others(columns: Columns, fields: Fields) -> None:
    names, taken = columns.names, {columns.id, columns.text, *columns.steps, *columns.outline, *columns.roles.values()}
    for role in ("title", "heading", "section", "type"):
        free = {name: at for at, name in reversed([*enumerate(names)]) if at not in taken and columns.values(at)}
        if role == "type":  # in Doorstop, a level is a place in the outline
            free = {name: at for name, at in free.items() if not _numbers_an_outline(columns.values(at)[:50])}
        in_order = sorted(free, key=free.__getitem__)
        if found := vocabulary.chosen(fields.title * (role == "title"), in_order) or vocabulary.best(role, in_order):
            taken.add(columns.roles.setdefault(role, free[found[0]]))
    columns.keys = [
        at
        for at in columns.fitting("id")
        if at not in taken
        and re.search(r"key|uri|issue id|global|absolute|^case id", vocabulary.plain(names[at]))
        and not (vocabulary.may_hold_links(names[at]) and not (columns.of_tests and tools.is_test(names[at])))
        and not vocabulary.chosen(fields.links, [names[at]])
    ]
    columns.of_tests |= columns.id is not None and tools.is_test(names[columns.id])
    columns.results = tools.result_columns(columns, taken)


def _numbers_an_outline(values: list[str]) -> bool:
    is_numeric = all(re.fullmatch(r"[\d.]+", value) for value in values)
    return is_numeric and (any("." in value for value in values) or len(set(values)) == len(values))
