"""Which rows of a table of links are links, and which cells of a matrix."""

import re
from typing import Literal

from tracedata.formats import vocabulary
from tracedata.formats.attributes import is_given_up
from tracedata.formats.document import Document, Unread
from tracedata.formats.settings import Fields
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.tables import as_flag
from tracedata.support.errors import UserError

type Verdict = Literal["link", "non-link", "open", "deleted"]

_MARKS = {"x", "*", "✓", "✔", "✅", "☑", "√", "×", "✗", "✘", "●", "•", "↑", "↗", "←", "→"}
_LABEL = re.compile(
    r"label|answer|decision|(is )?(a )?(true |trace |valid )?(link(ed)?|trace[ds]?|match)|(is )?(accept(ed)?|approved"
    r"|confirmed|valid|correct|relevant)|coverage|covered|gold|(ground )?truth|antwort"
)
_STATUS = re.compile(r"((link|trace|review) )?(state|status|verdict)")
_KIND = re.compile(r"((link|trace|relation|relationship) )?(type|kind|role)|relation(ship)?")
_SCORE = re.compile(r"score|probability|similarity|confidence")
_VERDICTS: dict[Verdict, str] = {
    "link": r"accept(ed)?|a|approved|confirmed|imported|valid|correct|linked|link|active|full|partial|covered"
    r"|ok|agreed?|keep",
    "non-link": r"reject(ed)?|r|declined|invalid|wrong|incorrect|(no|non|not a) link|none|abgelehnt|nok|disagreed?"
    r"|not (covered|ok|valid|relevant|related|linked|accepted|approved)|false positive|unrelated|irrelevant|drop",
    "open": r"defer(red)?|d|no (parent|child)|proposed|suggested|candidate|suspect|disputed|reopened|unsure|maybe",
}


def read_mark(cell: str) -> bool | None:
    return True if cell.casefold() in _MARKS else False if cell in ("", "-", "–") else as_flag(cell)


def verdict_of(cell: str) -> Verdict | None:
    if cell and (mark := read_mark(cell)) is not None:
        return "link" if mark and cell not in "✗✘" else "non-link"
    words = vocabulary.plain(cell)
    found = (verdict for verdict, pattern in _VERDICTS.items() if re.fullmatch(pattern, words))
    return next(found, "deleted" if is_given_up(cell) else None)


class Labels:
    """The columns of one table that decide. If one might, and nothing says so, no row counts."""

    def __init__(self, document: Document, columns: Columns, fields: Fields) -> None:
        self._document, self._names = document, columns.names
        self.is_in_doubt = False
        words = {at: vocabulary.plain(name) for at, name in enumerate(columns.names) if at not in columns.links}
        cells = {
            at: {row[at] if len(row) > at else "" for _, row in columns.table.rows[columns.start :]} for at in words
        }
        cells = {at: own - {columns.names[at]} for at, own in cells.items()}
        self._labels = columns.named(vocabulary.chosen(fields.label, columns.names))
        self._statuses: list[int] = []
        self._kinds: list[int] = []
        if self._labels or vocabulary.NO_FIELD in fields.label:
            return
        self._kinds = [at for at in words if _KIND.fullmatch(words[at])]
        flags = [at for at in words if any(cells[at]) and all(verdict_of(cell) for cell in cells[at] if cell)]
        named = [at for at in words if _LABEL.fullmatch(words[at])]
        named = [at for at in named if words[at] in ("label", "answer") or any(map(verdict_of, cells[at]))]
        self._labels = [at for at in named if words[at] == "label"] or named
        self._statuses = [at for at in words if _STATUS.fullmatch(words[at]) and any(map(verdict_of, cells[at]))]
        if self._labels:
            return
        if "predicted" in words.values():
            origin = columns.table.origin
            raise UserError(f"{origin} holds suggestions, not known links. Add a 'label' column of 1 and 0.")
        # Letters may be grades, and a column of ones says yes to every row.
        doubtful = [
            at
            for at in flags
            if at not in self._statuses
            and not (cells[at] <= {*"adrADR", ""} or vocabulary.name_rank("id", words[at]) is not None)
            and ({*map(verdict_of, cells[at])} != {"link"} or vocabulary.is_former(words[at]))
        ]
        doubtful += [at for at in words if _SCORE.fullmatch(words[at]) and len(cells[at]) > 1 and not self._statuses]
        for name in (columns.names[at] for at in doubtful[:1]):
            self.is_in_doubt = True
            remedy = (
                f"--label-field '{name}' if it does, or " * (doubtful[0] in flags) + "--label-field none if all are"
            )
            reason = f"'{name}' may say which rows are links. Pass {remedy}"
            document.doubts.append(Unread(columns.table.origin, reason, f"the column '{name}'"))

    @property
    def columns(self) -> list[int]:
        return [*self._labels, *self._statuses]

    def is_link(self, cells: list[str], place: str, pair: str) -> bool | None:
        """None for a row that is reported instead."""
        if kind := next((cells[at] for at in self._kinds if vocabulary.never_traces(cells[at])), None):
            self._document.skipped.append(f"{place}: {pair} is '{kind}', and no link without --label-field none")
            return None
        verdicts = {at: verdict_of(cells[at]) for at in self.columns}
        for at in self._labels:
            is_plain = vocabulary.plain(self._names[at]) == "label"
            if verdicts[at] not in ("link", "non-link") and (is_plain or (cells[at] and not verdicts[at])):
                raise UserError(f"{place}: {self._names[at]} is '{cells[at]}'. Write 1 or 0.")
        for at, verdict in verdicts.items():
            if verdict in ("open", "deleted") or (verdict is None and at in self._labels):
                said = f"its {self._names[at]} is " + (f"'{cells[at]}'" if cells[at] else "empty")
                if verdict == "deleted" or vocabulary.plain(self._names[at]) == "answer":
                    self._document.skipped.append(f"{place}: {pair} is no link, as {said}")
                else:
                    self._document.unread.append(Unread(place, f"{said}. Write yes or no", pair))
                return None
        return "non-link" not in verdicts.values()
