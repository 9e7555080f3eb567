"""Checking a project, with the result as data."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tracedata.decisions.changes import why_lapsed
from tracedata.decisions.log import Action
from tracedata.decisions.matrix import TraceMatrix, read_matrices
from tracedata.decisions.recording import unwatched
from tracedata.workspace.levels import Workspace
from tracedata.workspace.lookup import open_project
from tracefit.matrix.check.baseline import baseline_of, compare, was_looked_for
from tracefit.matrix.findings import KINDS, Finding, Kind, findings_of
from tracefit.matrix.verification import Verification, verification_of

type PathLike = str | os.PathLike[str]


class Lapse(NamedTuple):
    """A rejection, deferral or rationale that no longer holds, because its text has changed."""

    action: Action
    level: str
    source: str | None
    target: str | None
    detail: str


@dataclass(frozen=True)
class CheckResult:
    findings: list[Finding]  # those that the baseline does not excuse
    in_baseline: list[Finding]
    closed_since_baseline: int
    links: int
    lapses: list[Lapse]
    followed: dict[str, str]  # the new id of each moved function or renumbered paragraph, by its old one
    unrecorded_imports: int
    unwatched_links: int  # whose attributes are not on record
    unmatched_results: int  # that are of no known test, and did not fail
    verified: dict[str, int]  # how many requirements are verified, failing and untested; empty without results

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def counts(self) -> dict[Kind, int]:
        counts = Counter(finding.kind for finding in self.findings)
        return {kind: counts[kind] for kind in KINDS}


def check(
    project: PathLike = "tracefit.toml",
    *,
    results: PathLike | Sequence[PathLike] = (),
    baseline: PathLike | None = None,
) -> CheckResult:
    """What `tracefit check` finds. It neither prints nor exits; a project that cannot be read raises `UserError`.

    `results` are JUnit files, or folders of them. `baseline` replaces the project's tracefit-baseline.json.
    """
    workspace, level = open_project([os.fspath(project)])
    matrices = read_matrices(workspace, level)
    paths = [Path(results)] if isinstance(results, str | os.PathLike) else [*map(Path, results)]
    return judge(workspace, matrices, verification_of(matrices, paths), None if baseline is None else Path(baseline))


def judge(
    workspace: Workspace, matrices: Sequence[TraceMatrix], verification: Verification, baseline: Path | None
) -> CheckResult:
    findings = findings_of(workspace, matrices, verification)
    new, known, closed = compare(findings, workspace, baseline_of(workspace, baseline))
    closed = [key for key in closed if was_looked_for(key, verification)]
    ledger = matrices[0].ledger
    return CheckResult(
        findings=new,
        in_baseline=known,
        closed_since_baseline=len(closed) if len(matrices) == len(workspace.level_pairs) else 0,
        links=sum(len(matrix.links()) for matrix in matrices),
        lapses=[
            Lapse(one.action, matrix.level_pair.name, *one.ends, why_lapsed(matrix, one))
            for matrix in matrices
            for one in matrix.lapses
            if ledger.level_pair_of(one) is matrix.level_pair
        ],
        followed={
            one.old: one.new
            for one in ledger.renames
            if one.is_automatic and one.new in one.level.requirements.positions
        },
        unrecorded_imports=sum(len(matrix.unrecorded()) for matrix in matrices),
        unwatched_links=sum(len({one.ends for one in unwatched(matrix)}) for matrix in matrices),
        unmatched_results=sum(not one.candidates and one.result.outcome != "failed" for one in verification.unmatched),
        verified=dict(sorted(Counter[str](verification.requirements.values()).items(), reverse=True)),
    )
