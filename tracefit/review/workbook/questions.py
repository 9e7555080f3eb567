"""Writing the workbook: which pairs a person is asked about, and what each row tells."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracedata.decisions.changes import changes_as_pieces, what_was_done
from tracedata.decisions.log import Ends
from tracedata.decisions.matrix import Pair
from tracedata.pairs import as_pairs
from tracedata.project import Requirements
from tracedata.support.errors import UserError, say
from tracedata.support.plural import counted
from tracefit.outputs import Monospace, Sheet, write_workbook
from tracefit.ranking import describe
from tracefit.review.queue import LIKELY, Queue
from tracefit.review.session import Review
from tracefit.review.workbook.shown import COLUMN, Shown

USUAL_ROWS = 200
ANSWERS = ["accept", "reject", "defer", "no parent", "no child"]

_SIDES = ("source", "target")
_CODE_LINES = 25  # Excel shows no more in one row
_WIDTHS = {"answer": 11, "rationale": 24, "probability": 12, "source_id": 14, "source_text": 55, "target_id": 14}
_WIDTHS |= {"target_text": 55, "why": 40, "what_changed": 55, "decisions": 36}
_LAST_WIDTHS = {"reviewer": 14, "level": 14, COLUMN: 0}
_ONLY_IF_FILLED = ("what_changed", "decisions")


class _Asked(NamedTuple):
    turn: tuple[int, float]  # what needs an answer whatever its chance, then the suggestions, then the deferred
    queue: Queue
    ends: Ends
    why: str = ""
    worth: float = 0  # of a suggestion: the best chance from its place in the ranker's queue onwards


def write_queue(review: Review, path: Path, size: int | None = None) -> None:
    """Without a `size`, only the pairs that are worth a person's time."""
    if path.suffix.casefold() != ".xlsx":
        raise UserError(f"{path}: name an .xlsx file.")
    if path.exists():
        raise UserError(f"{path} exists and may hold answers. Choose another name, or delete it once they are in.")
    queues = [review.queue(level) for level in review.levels]
    wanted = [one for queue in queues for one in (*_pressing(queue), *_suggested(queue, size))]
    asked = sorted(sorted(wanted, key=_priority)[: size or USUAL_ROWS], key=lambda one: one.turn)
    workbook = uuid.uuid4().hex[:16]
    rows = [_row(one, workbook) for one in asked]
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    columns = {name: width for name, width in _WIDTHS.items() if name in filled or name not in _ONLY_IF_FILLED}
    columns |= dict.fromkeys(sorted(filled.keys() - _WIDTHS.keys() - _LAST_WIDTHS.keys()), 16) | _LAST_WIDTHS
    cells = [[row.get(name, "") for name in columns] for row in rows]
    write_workbook(path, [Sheet("Review", columns, cells, {"answer": ANSWERS})], purpose="review queue")

    say(f"Wrote {counted(len(rows), 'pair')} to {path}. Fill in `answer`, then run `tracefit review --import {path}`.")
    if size is None and len(wanted) > len(asked):
        say(f"{len(wanted) - len(asked)} more are worth asking. Export again after the import, or give --rows N.")
    elif size is None and sum(len(queue.suggested) for queue in queues) > sum(not one.why for one in asked):
        say("The other open pairs are unlikely. --rows N lists them too.")
    say_outlook(queues)


def say_outlook(queues: Sequence[Queue]) -> None:
    for queue in queues:
        outlook, found = queue.outlook, queue.status.links[0].total()
        left = outlook.low if outlook.low == outlook.high else f"{outlook.low} to {outlook.high}"
        stop = " Very likely 90% are found, so you may stop searching." * outlook.may_stop
        say(f"{queue.matrix.level_pair.name}: {counted(found, 'link')}, and probably {left} left.{stop}")


def _priority(one: _Asked) -> tuple[bool, int, float]:
    """The ranker's queue decides which pairs get a row. A deferred pair comes last, but before the unlikely."""
    return one.turn[0] == 1 and one.worth < LIKELY, one.turn[0], -one.worth


def _pressing(queue: Queue) -> Iterator[_Asked]:
    matrix, questions = queue.matrix, queue.status.questions
    for pair in dict.fromkeys([*questions, *sorted(matrix.deferred)]):
        question = questions.get(pair)
        why = [question and f"{question.kind}: {question.why}", "deferred" if pair in matrix.deferred else None]
        yield _Asked((2 if pair in matrix.deferred else 0, 0), queue, matrix.ends(pair), "; ".join(filter(None, why)))
    for one in queue.status.dangling:
        if one.kind == "dangling":
            yield _Asked((0, 1), queue, (one.source, one.target), f"dangling: {one.detail}; reject drops the link")


def _suggested(queue: Queue, size: int | None) -> Iterator[_Asked]:
    """The likely pairs and the best of each requirement that lacks a link. With a `size`, the next best too."""
    places = queue.suggested
    pairs, chances = queue.ranking.candidates.pairs[places], queue.probabilities[places]
    worths = np.maximum.accumulate(chances[::-1])[::-1]
    is_wanted = (worths >= LIKELY) | (np.arange(len(places)) < (size or 0))
    for side in (0, 1):
        ends, firsts = np.unique(pairs[:, side], return_index=True)
        is_wanted[firsts[np.isin(ends, queue.matrix.gaps(side))]] = True
    for at in np.flatnonzero(is_wanted).tolist():
        yield _Asked((1, -chances[at]), queue, queue.matrix.ends(tuple(pairs[at].tolist())), worth=worths[at])


def _row(asked: _Asked, workbook: str) -> dict[str, Any]:
    queue, matrix, ends = asked.queue, asked.queue.matrix, asked.ends
    row: dict[str, Any] = {"why": asked.why, "level": matrix.level_pair.name}
    row[COLUMN] = Shown.of(matrix, ends, workbook).model_dump_json()
    for side, (name, level) in enumerate(zip(_SIDES, matrix.level_pair.sides, strict=True)):
        row[f"{name}_id"] = ends[side]
        if (at := level.positions.get(ends[side] or "")) is not None:
            described = _described(level, at, queue.status.prominent_attributes(side))
            row |= {
                f"{name}_{column}" if column == "text" else f"{name} ({column})": cell for column, cell in described
            }
    if pair := matrix.pair(*ends):
        question = queue.status.questions.get(pair)
        earlier = [question.earlier] if question and question.earlier else []
        decisions = {one.id: one for one in (*earlier, *matrix.about(pair)) if one.action != "import"}
        row["probability"] = round(queue.probability(pair), 3)
        row["why"] = "; ".join(filter(None, (asked.why, *_likeness(queue, pair))))
        row["what_changed"] = [piece for one in earlier for piece in changes_as_pieces(matrix, one)]
        row["decisions"] = "\n".join(
            what_was_done(one) + f": {one.rationale}" * bool(one.rationale) for one in decisions.values()
        )
    return row


def _described(level: Requirements, at: int, attributes: Sequence[str]) -> Iterator[tuple[str, str]]:
    item = level.items[at]
    if code := item.code:
        lines = code.source.expandtabs(4).splitlines()
        more = [f"… and {len(lines) - _CODE_LINES} more lines"] * (len(lines) > _CODE_LINES)
        yield "text", Monospace("\n".join([f"{code.file}, line {code.line}", *lines[:_CODE_LINES], *more]))
    else:
        yield "text", level.wordings[at]
    yield "notes", item.notes
    yield "result", item.result
    yield "id is generated", "yes" * item.id_is_generated
    yield from ((name, item.attributes.get(name, "")) for name in attributes if name != "text")


def _likeness(queue: Queue, pair: Pair) -> Iterator[str]:
    (reason,) = queue.reasons.of(as_pairs(pair), queue.project.known.links)
    about = describe(reason, queue.project)
    yield about["shared_terms"] and f"shares {about['shared_terms']}"
    yield about["resembles"] and f"as {about['resembles']}"
