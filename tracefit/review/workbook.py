"""The review queue as a workbook, and its answers back in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tracedata.decisions.log import Action, Decision
from tracedata.decisions.matrix import Ends, TraceMatrix
from tracedata.formats.registry import read_tables
from tracedata.formats.tabular.tables import named_rows
from tracedata.pairs import as_pairs
from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say
from tracefit.matrix.findings import why_in_doubt
from tracefit.outputs import Sheet, write_workbook
from tracefit.ranking import RANKER, describe
from tracefit.review.queue import Queue, Review
from tracerank.ranker.expected_rule import expected_rule
from tracerank.scored import ScoredPairs

_COLUMNS = {
    "answer": 11,
    "rationale": 24,
    "probability": 12,
    "source_id": 14,
    "source_text": 60,
    "target_id": 14,
    "target_text": 60,
    "why": 36,
    "reviewer": 14,
    "level": 14,
    "hashes": 0,
}
_ANSWERS: dict[str, Action] = {
    **dict.fromkeys(("accept", "accepted", "a", "yes", "y"), "accept"),
    **dict.fromkeys(("reject", "rejected", "r", "no", "n"), "reject"),
    **dict.fromkeys(("defer", "deferred", "d"), "defer"),
    "no parent": "no-parent",
    "no child": "no-child",
}
_RECALL = 0.8


def write_queue(review: Review, path: Path) -> None:
    if path.suffix.casefold() != ".xlsx" or path.exists():
        raise UserError(f"{path} exists and may hold answers, or does not end in .xlsx. Choose another name.")
    rows = [row for level in review.levels for row in _rows(review.queue(level))]
    choices = {"answer": ["accept", "reject", "defer", "no parent", "no child"]}
    write_workbook(path, [Sheet("Review", _COLUMNS, rows, choices)])
    say(f"Wrote {len(rows)} pairs to {path}. Fill in `answer`, then run `tracefit review --import {path}`.")


def _rows(queue: Queue) -> Iterator[list[Any]]:
    """What is in doubt or deferred, the likeliest pairs, and the best one of each text that has no link yet."""
    matrix, project = queue.matrix, queue.project
    scored = ScoredPairs(queue.ranking.candidates.pairs, queue.probabilities)[queue.is_open]
    wanted, links = expected_rule(scored.scores, _RECALL).links(scored), as_pairs(matrix.links())
    for side, pairs in enumerate((scored.pairs, scored.pairs[:, ::-1])):
        wanted |= (ScoredPairs(pairs, scored.scores).ranks == 1) & ~np.isin(pairs[:, 0], links[:, side])
    deferred = [pair for pair, state in sorted(matrix.states.items()) if state == "deferred"]
    likely = scored[wanted].pairs[np.argsort(-scored[wanted].scores, kind="stable")]
    listed = np.concatenate([as_pairs([*queue.in_doubt, *deferred]), likely])
    for (source, target), reason in zip(listed.tolist(), queue.reasons.of(listed, project.known.links), strict=True):
        pair, about = (source, target), describe(reason, project)
        state = matrix.states.get(pair)
        why = [
            state and (state if state == "deferred" else f"{state}: {why_in_doubt(matrix, pair)}"),
            about["shared_terms"] and f"shares {about['shared_terms']}",
            about["resembles"] and f"as {about['resembles']}",
        ]
        yield [
            *("", "", round(queue.probability(pair), 3)),
            *(project.sources.ids[source], project.texts.sources[source]),
            *(project.targets.ids[target], project.texts.targets[target]),
            *("; ".join(filter(None, why)), "", matrix.level_pair.name),
            f"{project.sources.hashes[source]} {project.targets.hashes[target]}",
        ]


def take_answers(review: Review, path: Path) -> None:
    """All or nothing. An answer to a text that has changed since is left out."""
    notes: list[str] = []
    tables = [table for table in read_tables(path, notes) if table.rows]
    if not tables:
        raise UserError(f"{path} is empty. Write a queue with `tracefit review --export`.")
    table = next((table for table in tables if table.name == "Review"), tables[0])
    matrices = {level: review.matrix(level) for level in review.levels}
    taken: dict[tuple[str, str, Ends], tuple[Decision, str]] = {}
    for place, cells in named_rows(table, ("answer", "source_id", "target_id"), notes):
        if not cells["answer"]:
            notes += [f"{place}: it has a rationale and no answer"] * bool(cells.get("rationale"))
        elif decision := _decision(review, matrices, cells, place, notes):
            key = (decision.who, decision.level, (decision.source, decision.target))
            if (first := taken.setdefault(key, (decision, place)))[0].action != decision.action:
                raise UserError(f"{place}: {first[1]} has another answer for this pair. Keep one.")
    # A workbook that is taken in twice must not overrule what was decided in between.
    earlier = {_gist(one) for one in review.log.read()}
    new = [decision for decision, _ in taken.values() if _gist(decision) not in earlier]
    review.log.append(new)
    report_left_out(notes)
    say(f"Recorded {len(new)} answers." + f" {len(taken) - len(new)} were on record already." * (len(new) < len(taken)))


def _decision(
    review: Review, matrices: dict[str, TraceMatrix], cells: dict[str, str], place: str, notes: list[str]
) -> Decision | None:
    if not (action := _ANSWERS.get(" ".join(cells["answer"].casefold().replace("-", " ").split()))):
        raise UserError(
            f"{place}: '{cells['answer']}' is no answer. Write accept, reject, defer, no parent or no child."
        )
    ids = (None if action == "no-parent" else cells["source_id"], None if action == "no-child" else cells["target_id"])
    fitting = [matrices[cells["level"]]] if cells.get("level") in matrices else matrices.values()
    for matrix in fitting:
        sides = matrix.level_pair.sides
        if matrix.holds(ids):
            source, target = (id_ and side.ids[side.positions[id_]] for id_, side in zip(ids, sides, strict=True))
            break
    else:
        notes.append(f"{place}: {' or '.join(filter(None, ids))} is not in the files")
        return None
    try:
        score = float(cells["probability"].replace(",", ".")) if cells.get("probability") else None
        who, method = cells.get("reviewer") or review.who, None if score is None else RANKER
        decision = matrix.decide(who, action, (source, target), cells.get("rationale", ""), method, score)
    except (UserError, ValueError) as error:
        raise UserError(f"{place}: {error}") from None
    seen = cells.get("hashes", "").split()
    if seen and {decision.source_hash, decision.target_hash} - {None, *seen}:
        notes.append(f"{place}: the text has changed since the workbook was written")
        return None
    return decision


def _gist(one: Decision) -> tuple[object, ...]:
    return one.who, one.action, one.source, one.target, one.source_hash, one.target_hash, one.rationale, one.score
