"""The report as sheets. Programs read them by name and position, so a new column goes at the end."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from tracedata.decisions.log import AUTOMATIC
from tracefit.outputs import Sheet
from tracefit.report import summary
from tracefit.report.content import CAVEAT, SIGNING_ROLES, Report, Section
from tracefit.report.rows import End, Reach, Row

_Column = tuple[int, Callable[[Row], Any]]

_NO_END = End("", "", "")
_CELL_LETTERS = 30_000  # Excel's cells hold a little more


def _first(row: Row) -> End:
    return row.first or _NO_END


def _second(row: Row) -> End:
    return row.second or _NO_END


def _signatures(row: Row) -> str:
    if not row.deeds:
        return ""
    is_mixed = len({one.decision.action for one in row.deeds}) > 1 or row.status in ("lapsed", "lost")
    return "\n".join(f"{one.words}: " * is_mixed + one.signature for one in row.deeds)


def _rationales(row: Row) -> str:
    if not row.deeds:
        return ""
    given = (one.decision for one in row.deeds if one.decision.rationale)
    return "\n".join(f"{one.who}: " * (len(row.deeds) > 1) + str(one.rationale) for one in given)


_LEVEL: _Column = 16, lambda row: _first(row).level or _second(row).level
_STATE: _Column = 14, lambda row: row.status
_DETAIL: _Column = 50, lambda row: row.detail
_CHANGES: _Column = 60, lambda row: list(row.changes) or ""
_DEEDS: dict[str, _Column] = {"By": (26, _signatures), "Rationale": (40, _rationales)}


def _ends(first: str, second: str) -> dict[str, _Column]:
    return {
        first: (16, lambda row: _first(row).id),
        "Text" if first == "Id" else f"{first}'s text": (60, lambda row: _first(row).wording),
        second: (16, lambda row: _second(row).id),
        f"{second}'s text": (60, lambda row: _second(row).wording),
    }


def _matrix(other: str) -> dict[str, _Column]:
    more = {"Origin": _DETAIL, "What changed": _CHANGES, f"{other}'s level": (16, lambda row: _second(row).level)}
    return {"Level": _LEVEL, **_ends("Id", other), "State": _STATE, **_DEEDS, **more}


_PAIR, _OWN = _ends("Parent", "Child"), dict(list(_ends("Id", "Test").items())[:2])
_DECIDED = {"Level": _LEVEL, **_PAIR, "State": _STATE, **_DEEDS, "Detail": _DETAIL}
_COLUMNS: dict[str, dict[str, _Column]] = {
    "Findings": {
        "State": _STATE,
        "Parent": _PAIR["Parent"],
        "Child": _PAIR["Child"],
        "Detail": (60, lambda row: row.detail or _signatures(row)),
        "Level": (16, lambda row: " → ".join(end.level for end in (row.first, row.second) if end and end.level)),
        **_PAIR,
        "What changed": _CHANGES,
        "Rationale": _DEEDS["Rationale"],
        "Place": (30, lambda row: row.place),
        "In the baseline": (16, lambda row: "yes" * row.is_known),
    },
    "Forward": _matrix("Child"),
    "Backward": _matrix("Parent"),
    "Verification": {
        "Level": _LEVEL,
        **_OWN,
        "State": (14, lambda row: _first(row).outcome),
        **_ends("Id", "Test"),
        "Result": (14, lambda row: row.status if row.second else ""),
        "Detail": _DETAIL,
    },
    "Rationales": {
        **_OWN,
        "State": _STATE,
        "Rationale": (60, lambda row: _rationales(row) or row.detail),
        "By": _DEEDS["By"],
        "Level": _LEVEL,
    },
    "Rejections": _DECIDED,
    "Undecided": {**_DECIDED, "What changed": _CHANGES},
    "Revisions": {"Level": _LEVEL, **_ends("Id", "Child"), "State": _STATE, **_DEEDS, "Detail": _DETAIL},
    "Implausible": _PAIR,
}


def sheets_of(report: Report) -> list[Sheet]:
    counts = ("Requirements", "Linked", "Only suspect links", "With a rationale", "Gaps", "Need no link here")
    coverage = {"Level": 24, "Traced to": 24, **dict.fromkeys(counts, 18)}
    reaches = {"Level": 16, "Id": 16, "Reaches": 10, "Above": 50, "Below": 80}
    inputs = [
        *(("Written", report.made), ("Git commit", report.commit), *report.versions.items()),
        *((one.name, f"SHA-256 {one.sha256}", one.revision, one.in_git) for one in report.inputs),
    ]
    return [
        Sheet("Summary", {"What": 30, "Value": 100}, list(_summary(report))),
        Sheet("Coverage", coverage, summary.coverage(report.matrices)),
        *map(_section, report.sections),
        Sheet("Impact", reaches, [row for one in report.impact for row in _reach(one)]),
        _decisions(report),
        Sheet("Inputs", {"What": 40, "Version": 80, "Revision": 24, "Last commit": 44}, inputs),
        Sheet("Left out", {"Row": 120, "State": 12, "Reason given": 40}, report.not_read),
    ]


def _summary(report: Report) -> Iterator[Sequence[str]]:
    yield from (("Levels", ", ".join(report.levels)), ("Written", report.made), ("Git commit", report.commit))
    yield from report.facts.items()
    for one in (one for one in report.inputs if one.is_document):
        yield one.name, f"Revision {one.revision}; " * bool(one.revision) + one.in_git
    yield "Note", CAVEAT
    for role in SIGNING_ROLES:
        yield role, "Name:\nDate:\nSignature:"


def _section(section: Section) -> Sheet:
    columns, rows = dict(_COLUMNS[section.name]), section.rows
    if section.name in ("Forward", "Backward", "Verification"):
        if section.name != "Verification" and any(_first(row).outcome for row in rows):
            columns["Verification"] = 14, lambda row: _first(row).outcome
        for name in dict.fromkeys(name for row in rows for name, _ in _first(row).attributes):
            columns[f"{name} (attribute)" if name in columns else name] = 16, _attribute(name)
    cells = zip(*(map(cell_of, rows) for _, cell_of in columns.values()), strict=True)
    return Sheet(section.name, {name: width for name, (width, _) in columns.items()}, cells)


def _attribute(name: str) -> Callable[[Row], str]:
    return lambda row: dict(_first(row).attributes).get(name, "")


def _reach(one: Reach) -> Iterator[list[Any]]:
    """Ids that one cell cannot hold go on in further rows."""
    for cells in zip_longest(_in_cells(one.above), _in_cells(one.below), fillvalue=""):
        yield [one.end.level, one.end.id, len(one.above) + len(one.below), *cells]


def _in_cells(ids: Sequence[str]) -> list[str]:
    size = _CELL_LETTERS // (max(map(len, ids), default=0) + 2) or 1
    return [", ".join(ids[at : at + size]) for at in range(0, len(ids), size)]


def _decisions(report: Report) -> Sheet:
    """Every one that a person ever made, the oldest first."""
    entries = {
        entry.decision.id: (entry, matrix.level_pair.name)
        for matrix in report.matrices
        for ends in matrix.records
        for entry in matrix.history(ends)
        if entry.decision.action not in AUTOMATIC
    }
    rows = [
        [one.when[:19].replace("T", " "), one.who, one.action, level, *one.ends, one.rationale, fate]
        for (one, fate), level in sorted(entries.values(), key=lambda one: one[0].decision.when)
    ]
    columns = {"When (UTC)": 20, "Who": 20, "Action": 14, "Level": 16, "Parent": 16, "Child": 16, "Rationale": 60}
    return Sheet("Decisions", {**columns, "Today": 12}, rows)
