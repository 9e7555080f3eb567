"""Wording a new marker like those that the code already has."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracedata.formats.code.markers import ID_LIKE, find_markers
from tracedata.formats.code.syntax.languages import PYTHON
from tracedata.formats.document import Code, Item, Reference

_STYLE = re.compile(r'(/\*+|//[/!]?|#|--|<!--|;|%|""")? ?(.*)')
_WHERE_THERE_IS_NONE = ("[impl->{id}]", "@relation({id}, scope={scope})")
_FOR_PYTHON = (_WHERE_THERE_IS_NONE[0], f'""" {_WHERE_THERE_IS_NONE[1]}')  # StrictDoc looks in the docstring
_FOR_TESTS = {"[impl": "[utest", "Codes_": "Tests_", "Implements": "Verifies"}
_FOR_CODE = {"[itest": "[impl", "[stest": "[impl"} | {test: code for code, test in _FOR_TESTS.items()}
_OFT_ID = re.compile(r"[A-Za-z]+~[\w.-]+(~\d+)?")


class Wording(NamedTuple):
    opening: str  # of the comment; empty for a statement, or where any will do
    text: str
    is_of_this_file: bool


class Styles:
    def __init__(self, imported: Sequence[Reference]) -> None:
        self._counts: dict[object, Counter[str]] = {}
        for one in imported:
            if isinstance(one.lower, Item) and (code := one.lower.code) and "{id}" in one.kind:
                for group in _groups(code):
                    self._counts.setdefault(group, Counter())[one.kind] += 1

    def wording(self, requirement: Item, code: Code, scope: str) -> Wording | None:
        """In the commonest style that can hold the id: of the file, else of its level, else of all the code."""
        for style, is_of_this_file in self._choices(code):
            opening, template = _STYLE.findall(style)[0]
            id_ = _with_revision(requirement) if "->" in template else requirement.id
            quote = re.sub(r"\*/|/\*|\"\"\"|-->|\\", " ", " ".join(requirement.text.split()))
            quote = quote.replace("[", "(").replace("]", ")")
            text = template.replace("{scope}", scope).replace("{id}", id_).replace("{text}", quote)
            markers = find_markers(text)
            if [one for marker in markers[:1] for one, _ in marker.ids] == [id_] or (
                not markers and _is_bare(template) and ID_LIKE.fullmatch(id_) and not id_[0].isdigit()
            ):
                return Wording(opening, text, is_of_this_file)
        return None

    def _choices(self, code: Code) -> Iterator[tuple[str, bool]]:
        of_file, of_level, of_all = (
            [style for style, _ in self._counts.get(group, Counter()).most_common()] for group in _groups(code)
        )
        yield from ((style, True) for style in of_file)
        yield from ((style, False) for style in of_level)
        for style in (*of_all, *(_FOR_PYTHON if code.language == PYTHON.name else _WHERE_THERE_IS_NONE)):
            for old, new in (_FOR_TESTS if code.is_test else _FOR_CODE).items():
                style = style.replace(old, new)
            yield style, False


def _groups(code: Code) -> tuple[object, object, object]:
    return (code.folder, code.is_test, code.file), (code.folder, code.is_test), None


def _is_bare(template: str) -> bool:
    return not find_markers(template.format(id="SRS_A_1", scope="file", text="")) and "->" not in template


def _with_revision(requirement: Item) -> str:
    found = [one for one in map(_OFT_ID.fullmatch, (requirement.id, *requirement.keys)) if one]
    return next((one[0] for one in found if one[1]), f"{found[0][0]}~1" if found else requirement.id)
