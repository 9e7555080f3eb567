"""What the decisions and the files say of each requirement. No ranking is needed for it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from tracedata.decisions.attributes import value_of
from tracedata.decisions.changes import what_was_done, why_in_doubt
from tracedata.decisions.log import Decision, Ends
from tracedata.decisions.matrix import Pair, TraceMatrix
from tracedata.support.storage import digest
from tracefit.matrix.findings import Finding, findings_of
from tracefit.review.attributes import PROMINENT, classifying_attributes

type Mark = Literal["open", "in doubt", "deferred", "lapsed", "new", "no link", "decided", "finished"]

_NO_ANSWERS = ("import", "defer")


class Question(NamedTuple):
    """Why a pair is asked about ahead of any suggestion."""

    kind: Literal["disputed", "suspect", "lapsed", "old link", "mentioned"]
    why: str
    earlier: Decision | None = None  # that was made on another text


@dataclass(frozen=True, eq=False)
class LevelStatus:
    matrix: TraceMatrix
    dangling: Sequence[Finding]  # links and other decisions that have lost an end

    @cached_property
    def questions(self) -> dict[Pair, Question]:
        """The most pressing first. Some may be deferred."""
        matrix, questions = self.matrix, {}
        for kind in ("disputed", "suspect"):
            for pair in sorted(pair for pair, state in matrix.states.items() if state == kind):
                earlier = matrix.outdated(pair) if kind == "suspect" else None
                questions[pair] = Question(kind, why_in_doubt(matrix, pair), earlier)
        for pair, offer in sorted(matrix.offers.items()):
            why = f"It may take over the link {offer.ends[0]} ← {offer.ends[1]}; {what_was_done(offer.decision)}"
            questions.setdefault(pair, Question("old link", why, offer.decision))
        for one in matrix.lapses:
            if lapsed := matrix.pair(*one.ends):
                questions.setdefault(lapsed, Question("lapsed", why_in_doubt(matrix, lapsed), matrix.outdated(lapsed)))
        for pair in matrix.level_pair.mentions:
            is_exempt = any(at in exempt for at, exempt in zip(pair, matrix.exempt, strict=True))
            if matrix.states.get(pair, "deferred") == "deferred" and not is_exempt:
                questions.setdefault(pair, Question("mentioned", self._who_names_whom(pair)))
        return questions

    @cached_property
    def links(self) -> list[Counter[int]]:
        """For each side, how many each requirement has."""
        links = self.matrix.links()
        return [Counter(pair[side] for pair in links) for side in (0, 1)]

    def marks(self, side: int) -> dict[Mark, set[int]]:
        """All but "open" and "finished", which depend on the suggestions."""
        matrix, positions = self.matrix, self.matrix.level_pair.sides[side].positions

        def located(all_ends: Iterable[Ends]) -> set[int]:
            return {positions[id_] for ends in all_ends if (id_ := ends[side]) is not None and id_ in positions}

        in_doubt = {pair[side] for pair, one in self.questions.items() if one.kind in ("disputed", "suspect")}
        in_doubt |= located((one.source, one.target) for one in self.dangling if one.kind == "dangling")
        in_doubt |= located(one.ends for one, _ in matrix.contradictions)
        answered = (ends for ends, own in matrix.decisions.items() for one in own if one.action not in _NO_ANSWERS)
        return {
            "in doubt": in_doubt,
            "deferred": {pair[side] for pair in matrix.deferred},
            "lapsed": located(one.ends for one in matrix.lapses),
            "new": matrix.new[side],
            "no link": set(matrix.gaps(side)),
            "decided": located(answered),
        }

    def waiting(self, side: int) -> set[int]:
        """The requirements that lack a link or are in doubt, unless that was put off."""
        marks = self.marks(side)
        return (marks["no link"] | marks["in doubt"]) - marks["deferred"]

    def attributes(self, side: int) -> dict[str, Counter[str]]:
        """Those to filter by, each with its values."""
        level_pair, layout = self.matrix.level_pair, self.matrix.ledger.workspace.layout
        return classifying_attributes((level_pair.upper, level_pair.lower)[side], tuple(layout.suspect_attributes))

    def prominent_attributes(self, side: int) -> list[str]:
        return list(self.attributes(side))[:PROMINENT]

    def _who_names_whom(self, pair: Pair) -> str:
        source, target = self.matrix.ends(pair)
        if target.casefold() in self.matrix.level_pair.sides[0].wordings[pair[0]].casefold():
            return f"The text of {source} names {target}"
        return f"The text of {target} names {source}"


def statuses_of(matrices: Sequence[TraceMatrix]) -> dict[str, LevelStatus]:
    """By the name of each pair of levels. A link with no known end counts for the first."""
    workspace, names = matrices[0].ledger.workspace, [matrix.level_pair.name for matrix in matrices]
    findings = findings_of(workspace, matrices) if workspace.dangling or any(one.lost for one in matrices) else []
    lost = [one for one in findings if one.kind in ("dangling", "lost")]
    return {
        name: LevelStatus(matrix, [one for one in lost if (one.level or names[0]) == name])
        for name, matrix in zip(names, matrices, strict=True)
    }


def version_of(matrix: TraceMatrix, side: int, id_: str | None) -> str:
    """It changes with the text, and with each attribute that makes a link suspect."""
    level = matrix.level_pair.sides[side]
    if id_ is None or id_ not in level.positions:
        return ""
    at, watched = level.positions[id_], matrix.ledger.workspace.layout.suspect_attributes
    values = [value_of(name, level.items[at].attributes) for name in watched]
    return digest(level.hashes[at], values)[:16] if values else level.hashes[at]
