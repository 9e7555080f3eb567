"""Revision histories, which look much like lists of requirements."""

import re
from collections.abc import Sequence

from tracedata.formats import vocabulary
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.tables import Table

_VERSION = re.compile(r"(document |doc )?(version|revision|rev|ver|issue|ausgabe)( (no|number|nr|#))?")
_OF_A_CHANGE = re.compile(r"\b(date|datum|authors?|autor|changes?|änderung(en)?)\b")
_DATE = re.compile(r"(revision |change |issue )?date|datum")
_CHANGES = re.compile(r"\b(changes?|änderung(en)?)\b")
_COUNT = re.compile(r"(?i)[a-z]?\d[\d.]*[a-z]?|[a-z]")
_HEADER_ROWS = 5


def is_history(table: Table) -> bool:
    for start, (_, names) in enumerate(table.rows[:_HEADER_ROWS], start=1):
        words = [name if name.count(" ") < 4 else "" for name in map(vocabulary.plain, names)]
        if sum(map(bool, words)) < 2 or not any(_OF_A_CHANGE.search(one) or _VERSION.fullmatch(one) for one in words):
            continue
        columns = Columns(table, start, names)
        if any(columns.mostly(at, vocabulary.is_normative) for at in range(len(names))):
            # It may quote what has changed.
            is_listed = _lists_versions(names) and not vocabulary.best("id", names)
            return (is_listed or _lists_dates(columns, words)) and any(map(_CHANGES.search, words))
        titles = (table.name, table.section.split(" / ")[-1])
        return any(map(vocabulary.names_a_history, titles)) or _lists_versions(names) or _lists_dates(columns, words)
    return False


def version_column(names: Sequence[str]) -> int | None:
    """Under this header, if it may be that of a revision history."""
    words = [*map(vocabulary.plain, names)]
    if not any(_OF_A_CHANGE.search(name) and name.count(" ") < 4 for name in words):
        return None
    return next((at for at, name in enumerate(words) if _VERSION.fullmatch(name)), None)


def _lists_versions(names: Sequence[str]) -> bool:
    """Unlike a list of items that gives the version of each."""
    if (at := version_column(names)) is None:
        return False
    ranks = {vocabulary.name_rank("id", name) for name in names if not _VERSION.fullmatch(vocabulary.plain(name))}
    return ranks.isdisjoint((0, 1, 2)) and (ranks == {None} or not any(names[:at]))


def _lists_dates(columns: Columns, words: Sequence[str]) -> bool:
    """The date leads each row, or follows its number."""
    at = next((at for at, name in enumerate(words[:2]) if _DATE.fullmatch(name)), None)
    if at is None or any(map(vocabulary.names_requirements, words)) or any(map(vocabulary.names_tests, words)):
        return False
    is_counted = not at or (vocabulary.name_rank("id", words[0]) != 0 and columns.mostly(0, _COUNT.fullmatch))
    has_ids = any(vocabulary.name_rank("id", name) is not None for name in words[at:])
    return is_counted and (any(map(_CHANGES.search, words)) or not has_ids)
