"""Approved links, for the tools that the requirements came from."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from tracedata.decisions.matrix import LinkStatus, Pair, TraceMatrix
from tracedata.formats.document import Item
from tracedata.formats.registry import is_reqif
from tracedata.formats.reqif.parts import read_parts
from tracedata.formats.reqif.writer import NewRelation, with_relations
from tracedata.support.errors import UserError, say
from tracedata.support.plural import counted
from tracedata.support.storage import write_atomically
from tracedata.workspace.levels import Workspace
from tracefit.outputs import write_table

_COLUMNS = ("source_id", "target_id", "state", "who", "when", "method", "score", "rationale")
_DOUBTS: dict[LinkStatus, str] = {
    "suspect": "are suspect",
    "disputed": "are disputed",
    "rejected": "were rejected, and are for you to delete",
    "reopened": "were rejected before their text changed",
}


def export(workspace: Workspace, matrices: Sequence[TraceMatrix], output: Path, with_imported: bool) -> None:
    suffix, in_output = output.suffix.casefold(), set[tuple[TraceMatrix, Pair]]()
    if suffix in (".reqif", ".reqifz"):
        in_output = _export_reqif(matrices, output)
    elif suffix in (".patch", ".diff"):
        in_output = _export_patch(workspace, matrices, output)
    elif suffix in (".csv", ".xlsx"):
        wanted = ("accepted", "imported") if with_imported else ("accepted",)
        rows = [_row(one, pair) for one in matrices for pair in one.links() if one.states[pair] in wanted]
        write_table(output, {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)})
        say(f"Wrote {counted(len(rows), 'link')} to {output}.")
    else:
        raise UserError(f"{output}: name a .csv, .xlsx, .reqif, .reqifz or .patch file.")
    doubts = sum(
        state in ("suspect", "disputed") and (matrix, pair) not in in_output
        for matrix in matrices
        for pair, state in matrix.states.items()
    )
    if doubts := doubts + sum(one.action == "accept" for matrix in matrices for one in matrix.dangling):
        say(f"Not exported: {counted(doubts, 'suspect, disputed or dangling link')}. See `tracefit check`.")


def _row(matrix: TraceMatrix, pair: Pair) -> list[Any]:
    """It names every approver, with the time and score of the latest. An import is no approval."""
    if not (approvals := matrix.approvals(pair)):
        return [*matrix.ends(pair), matrix.states[pair], *[""] * len(_COLUMNS[3:])]
    last, who = approvals[-1], "; ".join(one.who for one in approvals)
    why = "; ".join(f"{one.who}: " * (len(approvals) > 1) + one.rationale for one in approvals if one.rationale)
    score = "" if last.score is None else last.score
    return [*matrix.ends(pair), matrix.states[pair], who, last.when, last.method or "", score, why]


def _export_reqif(matrices: Sequence[TraceMatrix], output: Path) -> set[tuple[TraceMatrix, Pair]]:
    """Into a copy of the lower level's file, as a relation may end in another. Returns the links that it had."""
    original = _reqif_file(matrices, output)
    relations = {frozenset((one.source, one.target)) for one in read_parts(original).relations}
    files = tuple(str(path) for matrix in matrices for path in matrix.level_pair.upper.files)
    new, present, in_copy = [], [], []
    for matrix in matrices:
        for pair, state in sorted(matrix.states.items()):
            upper, lower = _items(matrix, pair)
            reference, ends = matrix.level_pair.imported.get(pair), list(product(upper.keys, lower.keys))
            if reference and not relations.isdisjoint(map(frozenset, ends)):
                present += [(*keys, reference.kind) for keys in ends]
                in_copy.append((matrix, pair))
            elif state == "accepted" and not (reference and reference.place.startswith(files)):
                new.append(NewRelation(*ends[0], matrix.approvals(pair)[-1].when))
    write_atomically(output, with_relations(original, new, present))
    say(f"Wrote {output}, with {counted(len(new), 'relation')} added.")
    _say_doubts(in_copy, "Relations in the copy")
    return set(in_copy)


def _reqif_file(matrices: Sequence[TraceMatrix], output: Path) -> Path:
    for level in (level for matrix in matrices for level in (matrix.level_pair.upper, matrix.level_pair.lower)):
        if not all(map(is_reqif, level.files)):
            raise UserError(
                f"'{level.name}' was not read from ReqIF, so no relation can name it. "
                "Export to .csv, or name a level that was, as in 'tracefit.toml#NAME'."
            )
    files = {path for matrix in matrices for path in matrix.level_pair.lower.files}
    if len(files) > 1:
        raise UserError(
            "The lower levels are in several files. Export one level at a time, as in 'tracefit.toml#NAME'."
        )
    (original,) = files
    if (original.suffix.casefold() == ".reqifz") != (output.suffix.casefold() == ".reqifz"):
        raise UserError(f"A copy of {original} needs the same ending. Name a {original.suffix} file.")
    return original


def _export_patch(workspace: Workspace, matrices: Sequence[TraceMatrix], output: Path) -> set[tuple[TraceMatrix, Pair]]:
    """Returns the links that have a marker already."""
    from tracedata.formats.code.patch import marker_patch

    if not (matrices := [one for one in matrices if one.level_pair.lower.kind != "requirements"]):
        raise UserError(f"{output}: a patch puts markers into source code, and no level is. Export to .csv or .xlsx.")
    markers = {
        (matrix, pair): reference
        for matrix in matrices
        for pair, reference in matrix.level_pair.imported.items()
        if isinstance(reference.lower, Item)  # a table of links names a unit by its id
    }
    links = [
        _items(matrix, pair)
        for matrix in matrices
        for pair in matrix.links()
        if matrix.states[pair] == "accepted" and (matrix, pair) not in markers
    ]
    patch = marker_patch(links, list(markers.values()), workspace.folder or Path())
    write_atomically(output, patch.content)
    for note in patch.left_out:
        say(f"left out: {note}")
    applying = f" In {patch.root}, run `git apply {shlex.quote(str(output.absolute()))}`." * bool(patch.content)
    say(f"Wrote {output}, with markers for {counted(len(links) - len(patch.left_out), 'link')}.{applying}")
    _say_doubts(markers, "Markers in the code")
    return set(markers)


def _say_doubts(links: Iterable[tuple[TraceMatrix, Pair]], what: str) -> None:
    """Of those that the user's own file holds, and that the export therefore does not take away."""
    by_status = defaultdict(list)
    for matrix, pair in links:
        by_status[matrix.states[pair]].append(" -> ".join(matrix.ends(pair)))
    for status, words in _DOUBTS.items():
        if listed := by_status[status]:
            say(f"{what} that {words}: {', '.join(listed)}")


def _items(matrix: TraceMatrix, pair: Pair) -> tuple[Item, Item]:
    sources, targets = matrix.level_pair.sides
    return sources.items[pair[0]], targets.items[pair[1]]
