"""What stands between a project and a sound matrix. No model is used, and nothing is written."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple, get_args

from tracedata.decisions.attributes import attribute_key, hashes_of
from tracedata.decisions.changes import changes, what_was_done, why_in_doubt, why_lapsed
from tracedata.decisions.log import LINKING, Decision, Ends
from tracedata.decisions.matrix import TraceMatrix
from tracedata.formats.document import Unread
from tracedata.workspace.layout import LAYOUT_FILE
from tracedata.workspace.levels import Workspace
from tracefit.matrix.verification import RunStatus, Verification, verification_of

type Kind = Literal[
    "unread",
    "renamed",
    "suspect",
    "disputed",
    "contradiction",
    "dangling",
    "lost",
    "failed",
    "skipped",
    "not-run",
    "uncovered",
    "orphan",
]

KINDS: tuple[Kind, ...] = get_args(Kind.__value__)
KINDS_OF_RUNS: dict[RunStatus, Kind] = {"failed": "failed", "skipped": "skipped", "never run": "not-run"}


class Finding(NamedTuple):
    kind: Kind
    level: str  # the name of the pair of levels; none for what was not read
    source: str | None
    target: str | None
    detail: str
    state: str = ""  # a baseline excuses it only while this stays the same
    source_text: str = ""  # for an end that is gone, the wording that was kept; or all that was not read
    target_text: str = ""
    place: str = ""  # file and row
    changes: tuple[str, ...] = ()  # word by word, for each end that has changed
    hashes: Ends = (None, None)  # by which a baseline knows it under other ids

    @property
    def subject(self) -> str:
        return " -> ".join(filter(None, (self.source, self.target))) or self.place

    def __str__(self) -> str:
        return f"{self.kind:<10} " + " ".join(f"{self.subject}: {self.detail}".split())


def findings_of(
    workspace: Workspace, matrices: Sequence[TraceMatrix], verification: Verification | None = None
) -> list[Finding]:
    """Without a verification, only the tests' own result columns count."""
    found = [*_unread(workspace), *_renamed(matrices), *_gaps(workspace, matrices)]
    for matrix in matrices:
        found += [*_in_doubt(matrix), *_contradictions(matrix), *_lost(matrix)]
    found += _dangling_in_files(workspace, matrices)
    found += _of_tests(workspace, matrices, verification or verification_of(matrices))
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))


def _finding(matrix: TraceMatrix, kind: Kind, ends: Ends, detail: str, state: str = "") -> Finding:
    texts, place, hashes = ["", ""], "", matrix.hashes(ends)
    for side, level in enumerate(matrix.level_pair.sides):
        if (at := level.positions.get(ends[side] or "")) is not None:
            texts[side], place = level.wordings[at], level.items[at].place
            if level.items[at].id_is_generated and str(hashes[side]) not in state:
                state += str(hashes[side])  # or a baseline would excuse whichever text gets this number next
    return Finding(kind, matrix.level_pair.name, *ends, detail, state, texts[0], texts[1], place, hashes=hashes)


def _with_changes(finding: Finding, matrix: TraceMatrix, decision: Decision) -> Finding:
    return finding._replace(changes=tuple(map(str, changes(matrix, decision))))


def _unread(workspace: Workspace) -> Iterator[Finding]:
    for one in (*workspace.unread, *_unknown_attributes(workspace)):
        detail = str(one).removeprefix(f"{one.place}: ")
        yield Finding("unread", "", None, None, f"{detail} (key {one.key})", one.key, one.content, place=one.place)


def _unknown_attributes(workspace: Workspace) -> Iterator[Unread]:
    """A misspelt name would let every change to the attribute pass."""
    for name in workspace.layout.suspect_attributes:
        names = {own for level in workspace.levels for item in level.requirements.items for own in item.attributes}
        if attribute_key(name) not in map(attribute_key, names):
            hint = "".join(f". Did you mean '{close}'?" for close in get_close_matches(name, names, n=1))
            unread = Unread(LAYOUT_FILE, f"suspect_attributes names '{name}', which no item has{hint}", "")
            if unread.key not in workspace.layout.settled:
                yield unread


def _renamed(matrices: Sequence[TraceMatrix]) -> Iterator[Finding]:
    wanted = {matrix.level_pair: matrix for matrix in matrices}
    for rename in matrices[0].ledger.renames:
        level_pair, side, _ = next((one for one in rename.moves if one[0] in wanted), rename.moves[0])
        if level_pair in wanted and not rename.is_automatic:
            detail = f"it was {rename.old}, " + ("with the same text" if rename.is_unchanged else "and was reworded")
            yield _finding(wanted[level_pair], "renamed", _at(side, rename.new), detail, rename.old)


def _in_doubt(matrix: TraceMatrix) -> Iterator[Finding]:
    watched = matrix.ledger.workspace.layout.suspect_attributes
    for pair, status in sorted(one for one in matrix.states.items() if one[1] in ("suspect", "disputed")):
        ends = matrix.ends(pair)
        state = "".join(map(str, matrix.hashes(ends)))
        if status == "disputed":
            yield _finding(matrix, "disputed", ends, why_in_doubt(matrix, pair), state)
        elif decision := matrix.outdated(pair):
            for side in (side for side in (0, 1) if matrix.changed_attributes(decision, side)):
                state += "".join(
                    "+" + "".join(hashes_of(name, matrix.attributes(side, ends[side]))) for name in watched
                )
            yield _with_changes(_finding(matrix, "suspect", ends, why_in_doubt(matrix, pair), state), matrix, decision)


def _contradictions(matrix: TraceMatrix) -> Iterator[Finding]:
    for decision, pairs in matrix.contradictions:
        for pair in pairs:
            own = decision.source or decision.target
            detail = f"{what_was_done(decision).replace(' it ', f' {own} ')}, yet this link is {matrix.states[pair]}"
            yield _finding(matrix, "contradiction", matrix.ends(pair), detail, decision.action)


def _lost(matrix: TraceMatrix) -> Iterator[Finding]:
    for ends, decisions in sorted(matrix.lost.items(), key=lambda one: str(one[0])):
        last = next((one for one in reversed(decisions) if one.action in LINKING), decisions[-1])
        if matrix.ledger.level_pair_of(last) is not matrix.level_pair:
            continue  # a "no parent", which every parent level's matrix has
        gone = [side for side in (0, 1) if not matrix.holds(_at(side, ends[side]))]
        names = " and ".join(str(ends[side]) for side in gone)
        detail = f"{names} {'are' if len(gone) > 1 else 'is'} gone; {what_was_done(last)}"
        finding = _finding(matrix, "dangling" if last.action in LINKING else "lost", ends, detail)
        texts = [finding.source_text, finding.target_text]
        for side in gone:
            texts[side] = matrix.ledger.store.texts.get(last.hashes[side] or "", "")
        yield finding._replace(source_text=texts[0], target_text=texts[1], hashes=last.hashes)


def _dangling_in_files(workspace: Workspace, matrices: Sequence[TraceMatrix]) -> Iterator[Finding]:
    every = {pair.name: matrix for pair, matrix in matrices[0].all_matrices.items()}
    passed_over = {frozenset(one.ends) for matrix in every.values() for one in matrix.dangling}
    passed_over |= {
        frozenset(ends) for one in every.values() for ends, own in one.decisions.items() if own[-1].action == "reject"
    }
    for link in workspace.dangling:
        ends, matrix = (link.source, link.target), every.get(link.level)
        if frozenset(ends) not in passed_over and (matrix is None or matrix in matrices):
            passed_over.add(frozenset(ends))
            detail = f"{link.reason or 'an end is in no file'} ({link.place})"
            for side, id_ in enumerate(ends):
                if matrix and (new_id := matrix.new_ids[side].get(id_)):
                    detail += f"; {id_} is now {new_id}"
            finding = _finding(matrix, "dangling", ends, detail) if matrix else Finding("dangling", "", *ends, detail)
            yield finding._replace(place=link.place, hashes=(None, None))


def _gaps(workspace: Workspace, matrices: Sequence[TraceMatrix]) -> Iterator[Finding]:
    for level, side, level_pairs in workspace.needs():
        if not (matrix := next((one for one in matrices if one.level_pair in level_pairs), None)):
            continue
        wanted = {"requirements": "child", "code": "code", "tests": "test"}[matrix.level_pair.lower.kind]
        names = " or ".join((one.upper if side else one.lower).name for one in level_pairs)
        detail = f"it has no {'parent' if side else wanted} in {names}"
        for at in matrix.gaps(side):
            ends = _at(side, level.requirements.ids[at])
            finding = _finding(matrix, "orphan" if side else "uncovered", ends, detail)
            for lapsed in matrix.decisions.get(ends, [])[-1:]:
                finding = finding._replace(detail=f"{detail}; {why_lapsed(matrix, lapsed)}")
                finding = _with_changes(finding, matrix, lapsed)
            yield finding


def _of_tests(workspace: Workspace, matrices: Sequence[TraceMatrix], verification: Verification) -> Iterator[Finding]:
    by_lower = {matrix.level_pair.lower.name: matrix for matrix in reversed(matrices)}
    verified: dict[tuple[str, str], list[str]] = {}
    for (_, requirement), tests in verification.tests_of.items():
        for test in tests:
            verified.setdefault(test, []).append(requirement)
    for (name, id_), run in verification.tests.items():
        if run.status == "passed" or not (matrix := by_lower.get(name)):
            continue
        requirements = verified.get((name, id_), [])
        is_needed = matrix.level_pair.lower.kind == "requirements" or workspace.layout.code_needs_requirement
        if requirements or is_needed or run.status == "failed":
            detail = {"failed": "it failed", "skipped": "it was skipped", "never run": "it was never run"}[run.status]
            if run.detail:
                detail += f" ({run.detail})"
            if requirements:
                detail += f"; it tests {', '.join(requirements)}"
            yield _finding(matrix, KINDS_OF_RUNS[run.status], (None, id_), detail)
    for one in verification.unmatched:
        if one.candidates or one.result.outcome == "failed":
            kind: Kind = "unread" if one.candidates else "failed"
            detail = str(one).removeprefix(f"{one.result.place}: ")
            yield Finding(kind, "", None, None, detail, str(one.result), place=one.result.place)


def _at(side: int, id_: str | None) -> Ends:
    return (None, id_) if side else (id_, None)
