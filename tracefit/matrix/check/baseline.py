"""The findings that a team knows of and lets pass for now."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracedata.support.errors import UserError
from tracedata.support.storage import digest, read_versioned_json, write_json
from tracedata.workspace.levels import Workspace
from tracefit.matrix.findings import KINDS_OF_RUNS, Finding
from tracefit.matrix.verification import Verification

BASELINE_FILE = "tracefit-baseline.json"
FORMAT = 1


class Comparison(NamedTuple):
    new: list[Finding]
    known: list[Finding]
    closed: list[str]  # the keys of those that are no longer found


def baseline_of(workspace: Workspace, named: Path | None) -> Path | None:
    """The one that is named, or else the project's own, if it has one."""
    own = workspace.folder and workspace.folder / BASELINE_FILE
    return named or (own if own and own.exists() else None)


def compare(findings: Sequence[Finding], workspace: Workspace, path: Path | None) -> Comparison:
    """A known finding stays known when its ids are renamed, as long as its texts are the same."""
    gaps = _read(path) if path else {}
    keys = [next((key for key in _keys(one, workspace) if key in gaps), None) for one in findings]
    unclaimed = defaultdict(list)
    for gap in sorted(gaps.keys() - keys):
        unclaimed[gaps[gap]].append(gap)
    new, known = list[Finding](), list[Finding]()
    for finding, key in zip(findings, keys, strict=True):
        if key is None and unclaimed and (texts := _texts(finding, workspace)) and unclaimed.get(texts):
            key = unclaimed[texts].pop()
        (known if key else new).append(finding)
    return Comparison(new, known, [key for own in unclaimed.values() for key in own])


def write_baseline(path: Path, findings: Sequence[Finding], workspace: Workspace, verification: Verification) -> int:
    earlier = _read(path) if path.exists() else {}  # this also refuses to replace a file that is no baseline
    kept = [gap for gap in earlier.items() if not was_looked_for(gap[0], verification)]
    gaps = dict(sorted([*kept, *((_keys(one, workspace)[0], _texts(one, workspace)) for one in findings)]))
    texts = {key: hash_ for key, hash_ in gaps.items() if hash_}
    write_json(path, {"format": FORMAT, "known_gaps": list(gaps), "texts": texts})
    return len(gaps)


def was_looked_for(key: str, verification: Verification) -> bool:
    """A run without test results cannot tell whether a test still fails."""
    return bool(verification.tests) or key.partition(" | ")[0] not in KINDS_OF_RUNS.values()


def _read(path: Path) -> dict[str, str]:
    """Each key, with the hash of its texts where that is known."""
    content = read_versioned_json(path, FORMAT)
    gaps, texts = content.get("known_gaps"), content.get("texts", {})
    if not (isinstance(gaps, list) and isinstance(texts, dict) and all(isinstance(gap, str) for gap in gaps)):
        raise UserError(f"{path} is not a baseline. Make one with `tracefit check --write-baseline`.")
    return {gap: str(texts.get(gap, "")) for gap in gaps}


def _keys(finding: Finding, workspace: Workspace) -> list[str]:
    """The one that is written comes first. The other keeps a baseline good when a project gains a level."""
    levels = [_level(finding, workspace), finding.level]
    if finding.kind == "dangling" or finding.level == workspace.level_pairs[0].name:
        levels.append("")
    parts = ((finding.kind, level, finding.source, finding.target, finding.state) for level in dict.fromkeys(levels))
    return [" | ".join(filter(None, one)) for one in parts]


def _texts(finding: Finding, workspace: Workspace) -> str:
    if not any(finding.hashes):
        return ""
    return digest(finding.kind, _level(finding, workspace), finding.hashes, finding.state)[:16]


def _level(finding: Finding, workspace: Workspace) -> str:
    """A single pair of levels is named after its file, which may change."""
    return finding.level if len(workspace.level_pairs) > 1 else ""
