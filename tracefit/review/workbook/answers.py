"""Taking in a workbook's answers: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tracedata.decisions.log import Action, Decision, Ends
from tracedata.decisions.matrix import TraceMatrix
from tracedata.formats.registry import read_tables
from tracedata.formats.tabular.tables import named_rows
from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.plural import counted
from tracefit.ranking import RANKER
from tracefit.review.level_status import LevelStatus
from tracefit.review.session import Review
from tracefit.review.workbook.shown import COLUMN, HASHES_COLUMN, Shown

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("accept", "accepted", "a", "yes", "y"), "accept"),
    **dict.fromkeys(("reject", "rejected", "r", "no", "n"), "reject"),
    **dict.fromkeys(("defer", "deferred", "d"), "defer"),
    "no parent": "no-parent",
    "no child": "no-child",
}
_OWN_TABLE = "table"  # in place of a workbook's id, for a file that tracefit did not write
_CLOCK_TICK = timedelta(milliseconds=20)  # a file's time lags the clock by up to this


class _Answer(NamedTuple):
    place: str
    matrix: TraceMatrix
    who: str
    action: Action
    ends: Ends
    rationale: str
    score: float | None
    shown: Shown | None


def take_answers(review: Review, path: Path) -> None:
    notes: list[str] = []
    answers = list(_read(review, path, notes))
    workbook = next((one.shown.workbook for one in answers if one.shown), _OWN_TABLE)
    saved = (datetime.fromtimestamp(path.stat().st_mtime, UTC) + _CLOCK_TICK).isoformat()
    grouped: dict[tuple[str, TraceMatrix, Ends], list[_Answer]] = defaultdict(list)
    for answer in answers:
        grouped[answer.who, answer.matrix, answer.ends].append(answer)
    new = [one for same in grouped.values() if (one := _decision(_agreed(same), workbook, saved))]
    review.log.append(new)

    report_left_out(notes)
    repeated = len(grouped) - len(new)
    on_record = f" {counted(repeated, 'was', 'were')} on record already." if repeated else ""
    say(f"Recorded {counted(len(new), 'answer')}.{on_record}")
    matrices = {level: status.matrix for level, status in review.statuses().items()}
    touched = {(matrices[matrix.level_pair.name], matrix.pair(*ends)) for _, matrix, ends in grouped}
    if disputed := sum(pair is not None and matrix.states.get(pair) == "disputed" for matrix, pair in touched):
        say(f"{counted(disputed, 'pair is', 'pairs are')} disputed. Export again to see both sides, and answer.")


def _read(review: Review, path: Path, notes: list[str]) -> Iterator[_Answer]:
    tables = [table for table in read_tables(path, notes) if table.rows]
    if not tables:
        raise UserError(f"{path} is empty. Write a queue with `tracefit review --export`.")
    table, statuses = next((table for table in tables if table.name == "Review"), tables[0]), review.statuses()
    for place, cells in named_rows(table, ("answer", "source_id", "target_id"), notes):
        if not cells["answer"]:
            notes += [f"{place}: it has a rationale and no answer"] * bool(cells.get("rationale"))
            continue
        if not (action := _ACTIONS.get(" ".join(cells["answer"].casefold().replace("-", " ").split()))):
            raise UserError(
                f"{place}: '{cells['answer']}' is no answer. Write accept, reject, defer, no parent or no child."
            )
        ids = (
            None if action == "no-parent" else cells["source_id"],
            None if action == "no-child" else cells["target_id"],
        )
        named = statuses.get(level := cells.get("level", ""))
        if not named and any(level == one.name for one in review.workspace.level_pairs):
            notes.append(f"{place}: the level '{level}' is not under review")
            continue
        if shown := Shown.read(cells[COLUMN], place) if cells.get(COLUMN) else None:
            today = shown.ids_today((named or next(iter(statuses.values()))).matrix)
            source, target = (
                now if id_ == then else id_ for id_, then, now in zip(ids, shown.ends, today, strict=True)
            )
            ids, shown = (source, target), shown.model_copy(update={"ends": today})
        fitting = _locate([named] if named else [], ids, action) or _locate(statuses.values(), ids, action)
        if not fitting:
            notes.append(f"{place}: {_why_not_found(review, ids)}")
            continue
        if len({one.level_pair.lower if action == "no-parent" else one for one, _ in fitting}) > 1:
            names = " and ".join(f"'{one.level_pair.name}'" for one, _ in fitting)
            raise UserError(f"{place}: this answer fits the levels {names}. Name one of them in the column `level`.")
        matrix, ends = fitting[0]
        if changed := shown.changed(matrix, ends) if shown else _changed(matrix, ends, cells.get(HASHES_COLUMN, "")):
            notes.append(f"{place}: the text has changed since the workbook was written ({' and '.join(changed)})")
            continue
        score = None if shown and shown.ends != ends else _probability(cells.get("probability", ""))
        who = cells.get("reviewer") or review.who
        yield _Answer(place, matrix, who, action, ends, cells.get("rationale", ""), score, shown)


def _locate(statuses: Iterable[LevelStatus], ids: Ends, action: Action) -> list[tuple[TraceMatrix, Ends]]:
    """Every pair of levels that has these ids. Failing that, those in which they are a dangling link to drop."""
    present: list[tuple[TraceMatrix, Ends]] = []
    dangling = []
    for status in statuses:
        matrix = status.matrix
        if matrix.holds(ids):
            sides = matrix.level_pair.sides
            source, target = (id_ and side.ids[side.positions[id_]] for id_, side in zip(ids, sides, strict=True))
            present.append((matrix, (source, target)))
        elif action == "reject" and any(ids == (one.source, one.target) for one in status.dangling):
            dangling.append((matrix, ids))
    return present or dangling


def _why_not_found(review: Review, ids: Ends) -> str:
    levels = [level.requirements.positions for level in review.workspace.levels]
    for id_ in ids:
        if id_ is not None and not any(id_ in level for level in levels):
            return f"{id_ or 'an empty id'} is not in the files"
    return "no level under review has its source_id above and its target_id below"


def _changed(matrix: TraceMatrix, ends: Ends, hashes: str) -> list[str]:
    """By a cell of format 1."""
    now = zip(ends, matrix.hashes(ends), strict=True)
    return [id_ for id_, hash_ in now if id_ and hashes and hash_ not in hashes.split()]


def _probability(cell: str) -> float | None:
    with suppress(ValueError):
        if 0 <= (probability := float(cell.replace(",", "."))) <= 1:
            return probability
    return None


def _agreed(same: Sequence[_Answer]) -> _Answer:
    """Of one reviewer's rows for one pair."""
    if other := next((one for one in same if one.action != same[0].action), None):
        raise UserError(f"{other.place}: {same[0].place} has another answer for this pair. Keep one.")
    rationale = "; ".join(dict.fromkeys(one.rationale for one in same if one.rationale))
    return next((one for one in same if one.shown and one.shown.ends == one.ends), same[0])._replace(
        rationale=rationale
    )


def _decision(answer: _Answer, workbook: str, saved: str) -> Decision | None:
    """None if it is on record: a file that is taken in twice must not overrule what was decided in between."""
    matrix, ends, shown = answer.matrix, answer.ends, answer.shown
    via, in_force = shown.workbook if shown else workbook, matrix.decisions.get(ends, [])
    own = [one for one in matrix.records.get(ends, ()) if one.who == answer.who]
    repeats = [one for one in own if one.via == via][-1:]
    if via == _OWN_TABLE:  # nothing says what its writer saw, so it may be all that was there when it was saved
        seen = " ".join(one.id for one in in_force if one.when <= saved)
        pair = matrix.pair(*ends)
        settles = pair and matrix.states.get(pair) == "disputed" and not matrix.unseen(ends, seen, answer.who)
        repeats = [] if settles else repeats + [one for one in own if one in in_force]
    else:
        seen = shown.decisions if shown else ""
    if any(_says_the_same(one, answer) and (shown or matrix.is_current(one)) for one in repeats):
        return None
    try:
        method = None if answer.score is None else RANKER
        return matrix.decide(answer.who, answer.action, ends, answer.rationale, method, answer.score, seen, via)
    except UserError as error:
        raise UserError(f"{answer.place}: {error}") from None


def _says_the_same(decision: Decision, answer: _Answer) -> bool:
    return decision.action == answer.action and answer.rationale in ("", decision.rationale)
