"""A project, and the rules by which rows of any format become one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracedata.errors import UserError, say
from tracedata.pairs import Labels, Texts, as_pairs
from tracedata.tables import as_cell

_LEFT_OUT_SHOWN = 20


class RequirementRow(NamedTuple):
    id: str
    text: str
    place: str  # file and row, for messages


class LinkRow(NamedTuple):
    source_id: str
    target_id: str
    is_link: bool
    place: str


@dataclass(frozen=True)
class Requirements:
    """One level of a specification, in document order."""

    ids: tuple[str, ...]
    texts: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The position of each id, also in the spelling that tracefit's own CSV files give it."""
        return {spell(id_): index for spell in (as_cell, str) for index, id_ in enumerate(self.ids)}


@dataclass(frozen=True, eq=False)
class Project:
    name: str
    sources: Requirements
    targets: Requirements
    known: Labels
    complete: bool = False  # whether every unlisted pair is a non-link
    left_out: tuple[str, ...] = ()  # each row that was not used, with the reason

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.sources.texts, self.targets.texts)

    def matrix(self) -> Labels:
        """Every pair, source by source, with unlisted pairs as non-links."""
        return self.known.over(self.texts.all_pairs())


def report_left_out(rows: Iterable[str]) -> None:
    notes = list(rows)
    for note in notes[:_LEFT_OUT_SHOWN]:
        say(f"left out: {note}")
    if len(notes) > _LEFT_OUT_SHOWN:
        say(f"left out: {len(notes) - _LEFT_OUT_SHOWN} more rows")


def collect_requirements(rows: Iterable[RequirementRow], origin: object, left_out: list[str]) -> Requirements:
    kept: dict[str, RequirementRow] = {}
    for row in rows:
        if not row.id:
            left_out.append(f"{row.place}: no id")
        elif not row.text:
            left_out.append(f"{row.place}: '{row.id}' has no text")
        elif (first := kept.setdefault(row.id, row)) is not row:
            if first.text.split() != row.text.split():
                raise UserError(f"{row.place}: '{row.id}' has another text in {first.place}. Keep one, or rename one.")
            left_out.append(f"{row.place}: repeats {first.place}")
    if not kept:
        raise UserError(f"{origin} holds no requirements. Each needs an id and a text.")
    return Requirements(tuple(kept), tuple(row.text.replace("\xa0", " ") for row in kept.values()))


def locate_pair(
    source_id: str, target_id: str, place: str, levels: tuple[Requirements, Requirements], left_out: list[str]
) -> tuple[int, int] | None:
    """The positions of a pair's ends, or None and a note if one is unknown."""
    sources, targets = (level.positions for level in levels)
    if source_id in sources and target_id in targets:
        return sources[source_id], targets[target_id]
    if source_id in targets and target_id in sources:
        left_out.append(f"{place}: source '{source_id}' and target '{target_id}' are the wrong way round")
    elif source_id in sources:
        left_out.append(f"{place}: unknown target '{target_id}'")
    else:
        left_out.append(f"{place}: unknown source '{source_id}'")
    return None


def collect_labels(
    rows: Iterable[LinkRow], sources: Requirements, targets: Requirements, left_out: list[str]
) -> Labels:
    kept: dict[tuple[int, int], LinkRow] = {}
    for row in rows:
        pair = locate_pair(row.source_id, row.target_id, row.place, (sources, targets), left_out)
        if pair and (first := kept.setdefault(pair, row)) is not row:
            if first.is_link != row.is_link:
                raise UserError(f"{row.place}: this pair has the opposite label in {first.place}. Keep one.")
            left_out.append(f"{row.place}: repeats {first.place}")
    pairs = sorted(kept)
    return Labels(as_pairs(pairs), np.array([kept[pair].is_link for pair in pairs], dtype=bool))
