"""The report's tables of links, findings and decisions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tracedata.decisions.changes import changes_as_pieces, why_lapsed
from tracedata.decisions.difference import Piece
from tracedata.decisions.log import Decision, Ends
from tracedata.decisions.matrix import LINKS, Pair, TraceMatrix
from tracedata.workspace.levels import Level, Workspace
from tracefit.matrix.check.result import CheckResult
from tracefit.matrix.findings import KINDS, Finding
from tracefit.matrix.verification import Key, Run, Verification
from tracefit.report.rows import Catalogue, Deed, End, Reach, Row, Table, deeds_of

_Node = tuple[Level, int]


class Tables:
    def __init__(self, workspace: Workspace, matrices: Sequence[TraceMatrix], verification: Verification) -> None:
        self._workspace, self._matrices, self._verification = workspace, matrices, verification
        self._catalogue = Catalogue(workspace, verification)
        self._links: dict[tuple[TraceMatrix, Pair], Row] = {}  # each is in the forward and the backward matrix
        self._by_name = {matrix.level_pair.name: matrix for matrix in matrices}

    def findings(self, result: CheckResult) -> list[Table]:
        rows = [self._finding(one) for one in result.findings]
        rows += [self._finding(one)._replace(is_known=True) for one in result.in_baseline]
        order: list[str] = [*KINDS]
        return [Table("Requirement or link", sorted(rows, key=lambda row: (row.is_known, order.index(row.status))))]

    def matrix(self, side: int) -> list[Table]:
        """A row for each link, and one for each requirement that needs a link and has none."""
        return [Table(_heading(one, side), list(self._traced(one, side)), is_grouped=True) for one in self._matrices]

    def verification(self) -> list[Table]:
        """A row for each test of a requirement, and one for each requirement without."""
        shown = {level for one in self._matrices for level in (one.level_pair.upper, one.level_pair.lower)}
        tables = [
            Table(f"{level.name}, each with its tests", list(self._verified(level)), is_grouped=True)
            for level in self._workspace.levels
            if level in shown
        ]
        return [table for table in tables if table.rows]

    def rationales(self) -> list[Table]:
        rows: dict[object, Row] = {}  # a "no parent" is in the matrix of each parent level
        for matrix in self._matrices:
            for side in (0, 1):
                for at in sorted(matrix.needing_none(side)):
                    rows[matrix.level_pair.lower if side else matrix, at] = self._exemption(matrix, side, at)
        return [Table("Requirement", list(rows.values()))]

    def rejections(self) -> list[Table]:
        return [Table(_heading(one, 0), list(self._rejected(one)), is_grouped=True) for one in self._matrices]

    def undecided(self) -> list[Table]:
        rows = []
        for matrix in self._matrices:
            for pair, own in sorted(matrix.deferred.items()):
                rows.append(Row(*self._catalogue.of(matrix, matrix.ends(pair)), "deferred", "", deeds_of(matrix, own)))
            for one in matrix.lapses:
                if matrix.ledger.level_pair_of(one) is matrix.level_pair:
                    row = Row(*self._catalogue.of(matrix, one.ends), "lapsed", why_lapsed(matrix, one))
                    rows.append(row._replace(deeds=deeds_of(matrix, [one]), changes=_changes(matrix, one)))
        return [Table("Requirement or pair", rows)]

    def revisions(self) -> list[Table]:
        """The ids that were renamed, and the links that were given up with an item that is gone."""
        ledger, rows = self._matrices[0].ledger, dict[object, Row]()
        for one in ledger.as_written.values():
            if one.action == "rename" and one.id not in ledger.undone and (matrix := self._by_name.get(one.level)):
                end = next(filter(None, self._catalogue.of(matrix, one.ends)))
                rows.setdefault(
                    (end.level, end.id, one.was), Row(end, None, "renamed", f"It was {one.was}", [Deed(one)])
                )
        for matrix in self._matrices:
            for ends, own in matrix.records.items():
                live = [one for one in own if one.id not in ledger.undone] if not matrix.holds(ends) else []
                deeds = [Deed(one) for one in live if one.action == "acknowledge" or one.drops_a_link]
                if deeds and ends not in matrix.lost:
                    kept = [ledger.store.texts.get(hash_ or "", "") for hash_ in live[0].hashes]
                    rows[deeds[0].decision.id] = Row(*self._catalogue.of(matrix, ends, kept), "gone", "", deeds)
        return [Table("Requirement or pair", list(rows.values()))]

    def implausible(self, doubted: Sequence[tuple[TraceMatrix, Pair]]) -> list[Table]:
        return [Table("Link", [self._link(matrix, pair) for matrix, pair in doubted])]

    def impact(self) -> list[Reach]:
        """What a change to each requirement reaches, upwards and downwards through every level."""
        steps: tuple[dict[_Node, list[_Node]], ...] = (defaultdict(list), defaultdict(list))
        for matrix in self._matrices:
            for source, target in matrix.links():
                upper, lower = (matrix.level_pair.upper, source), (matrix.level_pair.lower, target)
                steps[0][lower].append(upper)
                steps[1][upper].append(lower)
        nodes = ((level, at) for level in self._workspace.levels for at in range(len(level.requirements)))
        return [
            Reach(self._catalogue.at(*node), *(_reached(node, step) for step in steps))
            for node in nodes
            if node in steps[0] or node in steps[1]
        ]

    def _finding(self, finding: Finding) -> Row:
        ends: Ends = finding.source, finding.target
        if not (matrix := self._by_name.get(finding.level)):
            source, target = (None if id_ is None else End("", id_, "") for id_ in ends)
            passage = " ".join(finding.source_text.split())  # the detail holds only the start of a long one
            detail = finding.detail + f"\n{passage}" * (passage not in finding.detail)
            return Row(source, target, finding.kind, detail, place=finding.place)
        decisions, pair = matrix.decisions.get(ends, []), matrix.pair(*ends)
        earlier = matrix.outdated(pair) if pair else next(reversed(decisions), None)
        return Row(
            *self._catalogue.of(matrix, ends, (finding.source_text, finding.target_text)),
            finding.kind,
            "" if finding.kind == "disputed" else finding.detail,
            deeds_of(matrix, decisions),
            _changes(matrix, earlier) if finding.changes else (),
            finding.place,
        )

    def _traced(self, matrix: TraceMatrix, side: int) -> Iterator[Row]:
        level, by_end = _level(matrix, side), defaultdict(list)
        gaps, exempt = set(matrix.gaps(side)), matrix.needing_none(side)
        for pair in matrix.links():
            by_end[pair[side]].append(pair)
        for at in range(len(level.requirements)):
            for row in (self._link(matrix, pair) for pair in by_end.get(at, ())):
                yield row._replace(first=row.second, second=row.first) if side else row
            if at in exempt and at not in by_end:
                yield self._exemption(matrix, side, at)
            elif at in gaps:
                yield Row(self._catalogue.at(level, at), None, "orphan" if side else "uncovered")

    def _link(self, matrix: TraceMatrix, pair: Pair) -> Row:
        if (matrix, pair) not in self._links:
            self._links[matrix, pair] = self._new_link(matrix, pair)
        return self._links[matrix, pair]

    def _new_link(self, matrix: TraceMatrix, pair: Pair) -> Row:
        state, reference = matrix.states[pair], matrix.level_pair.imported.get(pair)
        deeds = deeds_of(matrix, matrix.approvals(pair))
        unapproved = ", and approved by no reviewer" * (not deeds)
        origin = f"Stated in {reference.place}{unapproved}" if reference and reference.is_link else ""
        changes = _changes(matrix, matrix.outdated(pair)) if state == "suspect" else ()
        return Row(*self._catalogue.of(matrix, matrix.ends(pair)), state, origin, deeds, changes)

    def _exemption(self, matrix: TraceMatrix, side: int, at: int) -> Row:
        level = _level(matrix, side)
        if not (last := matrix.exempt[side].get(at)):
            item = level.requirements.items[at]
            detail = f"Declared in {item.place}" + f": {item.notes}" * bool(item.notes)
            return Row(self._catalogue.at(level, at), None, "derived", detail)
        deeds = [Deed(one) for one in matrix.decisions[last.ends] if matrix.is_current(one)]
        return Row(self._catalogue.at(level, at), None, last.action.replace("-", " "), deeds=deeds)

    def _rejected(self, matrix: TraceMatrix) -> Iterator[Row]:
        for pair, state in sorted(matrix.states.items()):
            ends, reference = matrix.ends(pair), matrix.level_pair.imported.get(pair)
            if state in ("rejected", "disputed"):
                stated = "Stated as a link" if reference and reference.is_link else "Marked as no link"
                detail = f"{stated} in {reference.place}" if reference else ""
                yield Row(*self._catalogue.of(matrix, ends), state, detail, deeds_of(matrix, matrix.votes(pair)))
            elif state in LINKS and (overruled := _overruled(matrix, ends)):
                deeds = [*map(Deed, overruled), *deeds_of(matrix, matrix.approvals(pair))]
                yield Row(*self._catalogue.of(matrix, ends), "overruled", deeds=deeds)

    def _verified(self, level: Level) -> Iterator[Row]:
        verification = self._verification
        for at, id_ in enumerate(level.requirements.ids):
            if not (status := verification.requirements.get((level.name, id_))):
                continue
            own, tests = self._catalogue.at(level, at), verification.tests_of.get((level.name, id_), [])
            suspect = verification.suspect.get((level.name, id_), [])
            for test in tests:
                run = verification.tests.get(test, Run("never run"))
                details = "The link is suspect." if test in suspect else "", run.detail, run.place and f"({run.place})"
                yield Row(own, self._by_key(test), run.status, " ".join(filter(None, details)))
            if not tests:
                detail = "It has no test of its own"
                if status != "untested":
                    detail += ", so its children decide"
                elif suspect:
                    detail += f", and its link to {suspect[0][1]} is suspect"
                yield Row(own, None, status, detail)

    def _by_key(self, key: Key) -> End:
        level = next(one for one in self._workspace.levels if one.name == key[0])
        return self._catalogue.at(level, level.requirements.positions[key[1]])


def _level(matrix: TraceMatrix, side: int) -> Level:
    return matrix.level_pair.lower if side else matrix.level_pair.upper


def _heading(matrix: TraceMatrix, side: int) -> str:
    return f"{_level(matrix, side).name} → {_level(matrix, 1 - side).name}"


def _changes(matrix: TraceMatrix, decision: Decision | None) -> list[Piece]:
    return list(changes_as_pieces(matrix, decision)) if decision else []


def _overruled(matrix: TraceMatrix, ends: Ends) -> list[Decision]:
    """The rejections that another reviewer replaced."""
    own = [one for one in matrix.records.get(ends, ()) if one.id not in matrix.ledger.undone]
    replaced_by = {id_: one.who for one in own for id_ in one.replaces or ()}
    return [one for one in own if one.action == "reject" and replaced_by.get(one.id, one.who) != one.who]


def _reached(start: _Node, step: dict[_Node, list[_Node]]) -> list[str]:
    found, front = dict[_Node, None](), [start]
    while front := list(dict.fromkeys(other for one in front for other in step.get(one, ()) if other not in found)):
        found |= dict.fromkeys(front)
    return [level.requirements.ids[at] for level, at in found]
