"""What stands between a project and a sound matrix. No model is used, and nothing is written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from tracedata.decisions.changes import why_in_doubt as why_in_doubt
from tracedata.decisions.matrix import TraceMatrix
from tracedata.support.errors import UserError
from tracedata.support.storage import read_versioned_json, write_json
from tracedata.workspace.levels import Workspace

Kind: TypeAlias = Literal["suspect", "disputed", "dangling", "uncovered", "orphan"]

BASELINE_FILE = "tracefit-baseline.json"
FORMAT = 1


class Finding(NamedTuple):
    kind: Kind
    level: str  # the lower of the two
    source: str | None
    target: str | None
    detail: str
    state: str = ""  # a baseline excuses it only while this stays the same

    def __str__(self) -> str:
        return f"{self.kind:<10} {' -> '.join(filter(None, (self.source, self.target)))}: {self.detail}"


def findings_of(workspace: Workspace, matrices: Sequence[TraceMatrix]) -> list[Finding]:
    found = [finding for matrix in matrices for finding in _of_matrix(matrix)]
    decided = {
        frozenset(ends) for one in matrices for ends, all_ in one.decisions.items() if all_[-1].action == "reject"
    }
    lost = {frozenset((one.source, one.target)) for one in found if one.kind == "dangling"}
    for link in workspace.dangling:
        if (ends := frozenset((link.source, link.target))) not in decided and ends not in lost:
            lost.add(ends)
            found.append(Finding("dangling", "", link.source, link.target, f"an end is in no file ({link.place})"))
    return sorted(found, key=lambda finding: get_args(Kind).index(finding.kind))


def _of_matrix(matrix: TraceMatrix) -> Iterator[Finding]:
    level_pair, (sources, targets) = matrix.level_pair, matrix.level_pair.sides
    for pair, state in sorted(matrix.states.items()):
        if state in ("suspect", "disputed"):
            hashes, (source, target) = sources.hashes[pair[0]] + targets.hashes[pair[1]], matrix.ends(pair)
            kind: Kind = "suspect" if state == "suspect" else "disputed"
            yield Finding(kind, level_pair.name, source, target, why_in_doubt(matrix, pair), hashes)
    for one in sorted(matrix.dangling, key=lambda one: (one.source, one.target)):
        gone = one.source if one.source not in sources.positions else one.target
        yield Finding(
            "dangling", level_pair.name, one.source, one.target, f"{gone} is gone; {one.who} accepted the link"
        )
    links = matrix.links()
    for side, level in enumerate((sources, targets)):
        settled = {pair[side] for pair in links} | set(matrix.exempt[side])
        for id_ in (id_ for at, id_ in enumerate(level.ids) if at not in settled):
            ends = (None, id_) if side else (id_, None)
            detail = (
                f"it has no {'parent' if side else 'child'} in {(level_pair.upper if side else level_pair.lower).name}"
            )
            detail += ", and changed after its rationale was given" if ends in matrix.decisions else ""
            yield Finding("orphan" if side else "uncovered", level_pair.name, ends[0], ends[1], detail)


def check(workspace: Workspace, matrices: Sequence[TraceMatrix], baseline: Path | None) -> dict[str, Any]:
    findings, known = findings_of(workspace, matrices), _read_baseline(baseline) if baseline else set()
    keys = [_key(finding, workspace) for finding in findings]
    new = [finding for finding, key in zip(findings, keys, strict=True) if key not in known]
    counts = Counter(finding.kind for finding in new)
    reopened = [
        (matrix, pair) for matrix in matrices for pair, state in sorted(matrix.states.items()) if state == "reopened"
    ]
    return {
        "format": FORMAT,
        "ok": not new,
        "counts": {kind: counts[kind] for kind in get_args(Kind)},
        "findings": [dict(zip(Finding._fields[:-1], finding, strict=False)) for finding in new],
        "links": sum(len(matrix.links()) for matrix in matrices),
        "in_baseline": len(findings) - len(new),
        "closed_since_baseline": len(known - set(keys)),
        "reopened_rejections": [dict(zip(("source", "target"), one.ends(pair), strict=True)) for one, pair in reopened],
        "unrecorded_imports": sum(len(matrix.unrecorded()) for matrix in matrices),
    }


def check_as_text(result: dict[str, Any]) -> str:
    counts = ", ".join(f"{count} {kind}" for kind, count in result["counts"].items() if count)
    notes = {
        "known gaps are in the baseline.": result["in_baseline"],
        "gaps of the baseline are closed. --write-baseline drops them.": result["closed_since_baseline"],
        "rejected pairs have changed, and are open again.": len(result["reopened_rejections"]),
        "imported links cannot turn suspect until `tracefit init` records them.": result["unrecorded_imports"],
    }
    lines = [str(Finding(**finding)) for finding in result["findings"]]
    lines += [f"{count} {note}" for note, count in notes.items() if count]
    return "\n".join([*lines, f"{result['links']} links. Findings: {counts or 'none'}."])


def write_baseline(path: Path, workspace: Workspace, matrices: Sequence[TraceMatrix]) -> int:
    if path.exists():
        _read_baseline(path)  # another file of that name is not to be lost
    keys = sorted({_key(finding, workspace) for finding in findings_of(workspace, matrices)})
    write_json(path, {"format": FORMAT, "known_gaps": keys})
    return len(keys)


def _read_baseline(path: Path) -> set[str]:
    gaps = read_versioned_json(path, FORMAT).get("known_gaps")
    if not isinstance(gaps, list) or not all(isinstance(gap, str) for gap in gaps):
        raise UserError(f"{path} is not a baseline. Make one with `tracefit check --write-baseline`.")
    return set(gaps)


def _key(finding: Finding, workspace: Workspace) -> str:
    level = (
        finding.level if len(workspace.level_pairs) > 1 else ""
    )  # a single one is named after its file, which may change
    return " | ".join(filter(None, (finding.kind, level, finding.source, finding.target, finding.state)))
