"""All that a report says, gathered once for the page and the workbook."""

import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from tracedata.decisions.matrix import Pair, TraceMatrix, project_of, read_matrices
from tracedata.workspace.levels import Workspace
from tracefit.matrix.check.baseline import baseline_of
from tracefit.matrix.check.result import CheckResult, judge
from tracefit.matrix.verification import verification_of
from tracefit.report import summary
from tracefit.report.provenance import Input, commit_of, inputs_of
from tracefit.report.rows import Reach, Row, Table
from tracefit.report.tables import Tables

type RankerOptions = tuple[str | None, Path | None, Sequence[str]]  # encoder, weights and prefixes

PURPOSE = "Trace report"
SIGNING_ROLES = ("Prepared by", "Reviewed by", "Approved by")
CAVEAT = "tracefit is advisory, and is not a qualified tool. Reviewers' names are not authenticated."


class Section(NamedTuple):
    name: str
    holds: str
    tables: list[Table]

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]


@dataclass(frozen=True)
class Report:
    levels: list[str]
    matrices: Sequence[TraceMatrix]
    made: str
    commit: str
    result: CheckResult
    facts: dict[str, str]  # the summary, line by line
    sections: list[Section]
    impact: list[Reach]
    inputs: list[Input]
    versions: dict[str, str]
    not_read: list[tuple[str, str, str]]  # what, how it is accounted for, and the reason given


def gather(
    workspace: Workspace,
    level: str | None,
    results: Sequence[Path],
    baseline: Path | None,
    ranker: RankerOptions | None,
) -> Report:
    """With `ranker`, it also lists the links that the ranker doubts."""
    matrices, baseline = read_matrices(workspace, level), baseline_of(workspace, baseline)
    verification = verification_of(matrices, results)
    result, tables = judge(workspace, matrices, verification, baseline), Tables(workspace, matrices, verification)
    sections = [
        Section("Findings", "What is missing, in doubt, failing or not read.", tables.findings(result)),
        Section("Forward", "Each requirement with its children, and who approved each link.", tables.matrix(0)),
        Section("Backward", "Each requirement with its parents, and who approved each link.", tables.matrix(1)),
        Section("Verification", "Each requirement as verified, failing or untested.", tables.verification()),
        Section("Rationales", "Why a requirement needs no parent, or no child.", tables.rationales()),
        Section("Rejections", "The pairs that were judged to be no link.", tables.rejections()),
        Section("Undecided", "Deferred pairs, and decisions that lapsed when a text changed.", tables.undecided()),
        Section("Revisions", "Renamed ids, and the links that went with a removed item.", tables.revisions()),
    ]
    sections = [one for one in sections if one.name != "Verification" or verification.requirements]
    versions = {"tracefit": version("tracefit"), "Python": platform.python_version()}
    if ranker:
        doubted, models = _doubted(workspace, matrices, ranker)
        sections.append(Section("Implausible", "The links that the ranker doubts.", tables.implausible(doubted)))
        versions |= models
    inputs = inputs_of(workspace, [*filter(None, [baseline]), *results])
    shown = {level for one in matrices for level in (one.level_pair.upper, one.level_pair.lower)}
    return Report(
        levels=[one.name for one in workspace.levels if one in shown],
        matrices=matrices,
        made=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        commit=commit_of(workspace, inputs),
        result=result,
        facts=_facts(workspace, matrices, result),
        sections=sections,
        impact=tables.impact(),
        inputs=inputs,
        versions=versions,
        not_read=[
            *((str(one), "settled", reason) for one, reason in workspace.settled),
            *((note, "assumed", "") for note in dict.fromkeys(workspace.assumed)),
            *((note, "left out", "") for note in dict.fromkeys(workspace.skipped)),
        ],
    )


def _facts(workspace: Workspace, matrices: Sequence[TraceMatrix], result: CheckResult) -> dict[str, str]:
    links, others = summary.link_counts(matrices), len(workspace.level_pairs) - len(matrices)
    facts = {
        "Scope": f"Only a part of the project: {others} other pairs of levels are left out" * bool(others),
        "Findings": _counted(Counter(one.kind for one in result.findings)) or "None",
        "Known gaps in the baseline": _counted(Counter(one.kind for one in result.in_baseline)),
        "Links": f"{result.links}: {links['accepted']} accepted by a reviewer, {links['imported']} only stated "
        f"in the files, {links['suspect']} suspect",
        "Verification": _counted(result.verified),
        "Undecided": _counted({"deferred": sum(len(one.deferred) for one in matrices), "lapsed": len(result.lapses)}),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _counted(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def _doubted(
    workspace: Workspace, matrices: Sequence[TraceMatrix], options: RankerOptions
) -> tuple[list[tuple[TraceMatrix, Pair]], dict[str, str]]:
    from tracedata.support.storage import digest
    from tracefit.ranking import default_ranker, rank

    method, doubted = default_ranker(*options), []
    for matrix in matrices:
        project = project_of(workspace, matrix)
        doubted += [(matrix, (source, target)) for source, target in rank(method, project).doubted(project.known)]
    name = method.encoder.hub_name or method.encoder.folder.name
    return doubted, {"Encoder": f"{name} {method.encoder.version}", "Ranker": digest(method.identity())}
