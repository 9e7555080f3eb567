"""The report's tables. The page and the workbook show the same ones."""

import hashlib
import platform
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tracedata.decisions.log import LOG_FILE
from tracedata.decisions.matrix import Pair, TraceMatrix
from tracedata.workspace.layout import LAYOUT_FILE
from tracedata.workspace.levels import Level, Workspace
from tracefit.matrix.findings import Finding
from tracefit.outputs import Sheet

_MOST_REACHED = 200  # that are named for one requirement; all are counted


def coverage(matrices: Sequence[TraceMatrix]) -> Sheet:
    rows = []
    for matrix in matrices:
        level_pair, links = matrix.level_pair, matrix.links()
        for side, (level, other) in enumerate(
            ((level_pair.upper, level_pair.lower), (level_pair.lower, level_pair.upper))
        ):
            linked = {pair[side] for pair in links}
            sound = {pair[side] for pair in links if matrix.states[pair] != "suspect"}
            exempt, size = set(matrix.exempt[side]) - linked, len(level.requirements)
            counts = len(sound), len(linked - sound), len(exempt), size - len(linked) - len(exempt)
            rows.append([level.name, other.name, size, *counts])
    names = ("Requirements", "Linked", "Only suspect links", "With a rationale", "Gaps")
    return Sheet("Coverage", {"Level": 24, "Traced to": 24, **dict.fromkeys(names, 18)}, rows)


def matrix_sheet(matrices: Sequence[TraceMatrix], side: int) -> Sheet:
    """A row for each link, and one for each requirement without."""
    rows: list[list[str | None]] = []
    for matrix in matrices:
        ours, theirs = matrix.level_pair.sides[side], matrix.level_pair.sides[1 - side]
        name, by_end = (matrix.level_pair.upper, matrix.level_pair.lower)[side].name, defaultdict(list)
        for pair in matrix.links():
            by_end[pair[side]].append(pair)
        for at, own in enumerate(zip(ours.ids, ours.wordings, strict=True)):
            for pair in by_end[at]:
                approval = matrix.approval(pair)
                record = f"{approval.who}, {approval.when[:10]}" if approval else ""
                other = theirs.ids[pair[1 - side]], theirs.wordings[pair[1 - side]]
                rows.append([name, *own, *other, matrix.states[pair], record, (approval and approval.rationale) or ""])
            if not by_end[at] and (why := matrix.exempt[side].get(at)):
                rows.append(
                    [name, *own, "", "", why.action.replace("-", " "), f"{why.who}, {why.when[:10]}", why.rationale]
                )
            elif not by_end[at]:
                rows.append([name, *own, "", "", "orphan" if side else "uncovered", "", ""])
    end = "Parent" if side else "Child"
    columns = {
        "Level": 16,
        "Id": 14,
        "Text": 60,
        end: 14,
        f"{end}'s text": 60,
        "LinkStatus": 19,
        "By": 22,
        "Rationale": 30,
    }
    return Sheet("Backward" if side else "Forward", columns, rows)


def findings_table(findings: Sequence[Finding]) -> Sheet:
    rows = [[one.kind, one.source or "", one.target or "", one.detail] for one in findings]
    return Sheet("Findings", {"LinkStatus": 12, "Parent": 18, "Child": 18, "Detail": 80}, rows)


def rationales(matrices: Sequence[TraceMatrix]) -> Sheet:
    rows = [
        [level.ids[at], level.wordings[at], one.action.replace("-", " "), one.rationale, f"{one.who}, {one.when[:10]}"]
        for matrix in matrices
        for level, exempt in zip(matrix.level_pair.sides, matrix.exempt, strict=True)
        for at, one in sorted(exempt.items())
    ]
    return Sheet("Rationales", {"Id": 14, "Text": 60, "LinkStatus": 12, "Rationale": 60, "By": 22}, rows)


def impact(workspace: Workspace, matrices: Sequence[TraceMatrix]) -> Sheet:
    """What a change to each requirement reaches, upwards and downwards through every level."""
    steps: tuple[dict[Any, list[tuple[Level, int]]], ...] = (defaultdict(list), defaultdict(list))
    for matrix in matrices:
        for source, target in matrix.links():
            upper, lower = (matrix.level_pair.upper, source), (matrix.level_pair.lower, target)
            steps[0][lower].append(upper)
            steps[1][upper].append(lower)

    def reached(start: tuple[Level, int], step: dict[Any, list[tuple[Level, int]]]) -> list[str]:
        found, front = [], [start]
        while front := list(dict.fromkeys(other for one in front for other in step.get(one, ()))):
            found += [level.requirements.ids[at] for level, at in front]
        return found

    def listed(ids: list[str]) -> str:
        return ", ".join(ids[:_MOST_REACHED]) + f" and {len(ids) - _MOST_REACHED} more" * (len(ids) > _MOST_REACHED)

    rows = []
    for level in workspace.levels:
        for at, id_ in enumerate(level.requirements.ids):
            above, below = (reached((level, at), step) for step in steps)
            if above or below:
                rows.append([level.name, id_, len(above) + len(below), listed(above), listed(below)])
    return Sheet("Impact", {"Level": 16, "Id": 14, "Reaches": 10, "Above": 50, "Below": 80}, rows)


def implausible(doubted: Sequence[tuple[TraceMatrix, Pair]]) -> Sheet:
    rows = [
        [
            cell
            for at, side in zip(pair, matrix.level_pair.sides, strict=True)
            for cell in (side.ids[at], side.wordings[at])
        ]
        for matrix, pair in doubted
    ]
    return Sheet("Implausible", {"Parent": 14, "Parent's text": 60, "Child": 14, "Child's text": 60}, rows)


def provenance(workspace: Workspace, made: str, models: dict[str, str]) -> Sheet:
    own = [workspace.folder / name for name in (LAYOUT_FILE, LOG_FILE) if workspace.folder]
    files = [*workspace.files, *filter(Path.exists, own)]
    rows = [["Written", made], ["tracefit", version("tracefit")], ["Python", platform.python_version()]]
    rows += [[name, value] for name, value in models.items()]
    rows += [[path.resolve().name, f"SHA-256 {_sha256(path)}"] for path in files]
    return Sheet("Inputs", {"What": 40, "Version": 80}, rows)


def left_out(workspace: Workspace) -> Sheet:
    return Sheet("Left out", {"Row": 140}, [[note] for note in dict.fromkeys(workspace.skipped)])


def _sha256(path: Path) -> str:
    """For a folder, of what `sha256sum` prints for the files that requirements are kept in."""
    if path.is_dir():
        lines = (f"{_sha256(one)}  {one.relative_to(path).as_posix()}\n" for one in _text_files(path))
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _text_files(folder: Path) -> Iterator[Path]:
    from tracedata.formats.doorstop import doorstop_folders

    for inner in (documents := doorstop_folders(folder)) or [folder]:
        paths = sorted(path for path in inner.glob("*") if path.is_file())
        yield from (path for path in paths if not documents or path.suffix in (".yml", ".yaml", ".md"))
