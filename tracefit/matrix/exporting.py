"""Approved links, for the tools that the requirements came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracedata.decisions.matrix import Pair, TraceMatrix
from tracedata.formats.reqif.writer import NewRelation, with_relations
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracefit.outputs import write_table

_COLUMNS = ("source_id", "target_id", "state", "who", "when", "method", "score", "rationale")


def export(matrices: Sequence[TraceMatrix], output: Path, with_imported: bool) -> None:
    suffix = output.suffix.casefold()
    if suffix in (".reqif", ".reqifz"):
        say(f"Wrote {output}, with {_export_reqif(matrices, output)} relations added.")
    elif suffix in (".csv", ".xlsx"):
        wanted = ("accepted", "imported") if with_imported else ("accepted",)
        rows = [_row(one, pair) for one in matrices for pair in one.links() if one.states[pair] in wanted]
        write_table(output, {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)})
        say(f"Wrote {len(rows)} links to {output}.")
    else:
        raise UserError(f"{output}: name a .csv, .xlsx, .reqif or .reqifz file.")
    states = [state for matrix in matrices for state in matrix.states.values()]
    if doubts := states.count("suspect") + states.count("disputed") + sum(len(one.dangling) for one in matrices):
        say(f"{doubts} links are suspect, disputed or dangling, and were not exported. `tracefit check` lists them.")


def _row(matrix: TraceMatrix, pair: Pair) -> list[Any]:
    last = matrix.approval(pair)
    details = ["" if (value := getattr(last, name, None)) is None else value for name in _COLUMNS[3:]]
    return [*matrix.ends(pair), matrix.states[pair], *details]


def _export_reqif(matrices: Sequence[TraceMatrix], output: Path) -> int:
    """Into a copy of the lower level's file. ReqIF lets a relation end in another file."""
    files = {path for matrix in matrices for path in matrix.level_pair.lower.files}
    if len(files) > 1:
        raise UserError(
            "The lower levels are in several files. Export one level at a time, as in 'tracefit.toml#NAME'."
        )
    (original,) = files
    if (original.suffix.casefold() == ".reqifz") != (output.suffix.casefold() == ".reqifz"):
        raise UserError(f"A copy of {original} needs the same ending. Export to .csv or .xlsx if it is not ReqIF.")
    new, present, rejected = [], [], 0
    for matrix in matrices:
        level_pair = matrix.level_pair
        for level in (level_pair.upper, level_pair.lower):
            if not all(item.id_is_local for item in level.collection.items):
                raise UserError(f"'{level.name}' was not read from ReqIF, so no relation can name it. Export to .csv.")
        for pair, state in sorted(matrix.states.items()):
            keys = (
                level_pair.upper.collection.items[pair[0]].keys[0],
                level_pair.lower.collection.items[pair[1]].keys[0],
            )
            reference = level_pair.imported.get(pair)
            if reference and reference.place.startswith(
                tuple(map(str, (*level_pair.upper.files, *level_pair.lower.files)))
            ):
                present.append((*keys, reference.kind))
                rejected += state == "rejected"
            elif state == "accepted":
                approval = matrix.approval(pair)
                assert approval
                new.append(NewRelation(*keys, approval.when))
    write_atomically(output, with_relations(original, new, present))
    if rejected:
        say(f"{rejected} relations that a reviewer rejected are still in the copy. Delete them in your own tool.")
    return len(new)
