"""Tables for a paper: each fits a page, has a label, and compiles with pdflatex."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sweeps.report.tables import Table

_MOST_ROWS, _MOST_NUMBER_COLUMNS = 40, 8
_SPELLINGS = {
    **{char: "\\" + char for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': "''",
    "[": "{[}",
    "*": "{*}",
    "×": r"$\times$",
    "–": "--",
}
# The accents that LaTeX's default font encoding can set.
_PLAIN_LETTER = re.compile("[ -~ßæÆøØœŒ]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")


def as_latex(text: str) -> str:
    return "".join(_SPELLINGS.get(char) or _letter(char) for char in " ".join(text.split()))


def paper_tables(tables: Mapping[str, Table]) -> Iterator[tuple[str, Table]]:
    """Each table by its label, in as many parts as keep it legible on a page."""
    for label, whole in tables.items():
        table = _without_constant_columns(whole)
        texts, width, height = [*range(table.text_columns)], len(table.header), len(table.rows)
        parts = [
            _part(table, rows, texts + columns)
            for columns in _even_groups(range(table.text_columns, width), _MOST_NUMBER_COLUMNS)
            for rows in _even_groups(range(height), _MOST_ROWS)
        ]
        for number, part in enumerate(parts, start=1):
            if len(parts) == 1:
                yield label, part
            else:
                yield f"{label}-{number}", replace(part, title=f"{part.title}, part {number} of {len(parts)}")


def _without_constant_columns(table: Table) -> Table:
    """A word that every row repeats goes into the caption, so that the table need not shrink for it."""
    constant = [at for at in range(table.text_columns) if len({row[at] for row in table.rows}) == 1]
    if len(constant) == table.text_columns:
        return table
    facts = [f"{table.header[at].capitalize()}: {table.rows[0][at]}." for at in constant if table.rows[0][at]]
    kept = _part(table, [*range(len(table.rows))], [at for at in range(len(table.header)) if at not in constant])
    return replace(kept, caption=" ".join([table.caption, *facts]), text_columns=table.text_columns - len(constant))


def _letter(char: str) -> str:
    is_known = _PLAIN_LETTER.fullmatch(unicodedata.normalize("NFD", char))
    return (char if char.isascii() or char < "ƀ" else unicodedata.normalize("NFD", char)[0]) if is_known else "?"


def _even_groups(places: range, most: int) -> list[list[int]]:
    count = -(-len(places) // most)
    return [[*places[len(places) * at // count : len(places) * (at + 1) // count]] for at in range(count)]


def _part(table: Table, rows: list[int], columns: list[int]) -> Table:
    return replace(
        table,
        header=[table.header[at] for at in columns],
        rows=[[table.rows[row][at] for at in columns] for row in rows],
        marked={(rows.index(row), columns.index(at)) for row, at in table.marked if row in rows and at in columns},
    )
