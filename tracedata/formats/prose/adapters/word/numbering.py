"""Word's automatic numbers, which the file does not hold: they are counted as Word counts them."""

import re
from typing import NamedTuple

from lxml import etree

from tracedata.formats.prose.adapters.word.styles import Properties, Styles, W, properties_of, whole_number

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}
_MAX_SPELT = 4000


class Number(NamedTuple):
    text: str  # empty for a bullet
    level: int  # from 0


class Numbering:
    def __init__(self, root: etree._Element | None, styles: Styles) -> None:
        root = etree.Element("none") if root is None else root
        self._abstract = {one.get(f"{W}abstractNumId"): one for one in root.iterfind(f"{W}abstractNum")}
        self._lists = {one.get(f"{W}numId"): one for one in root.iterfind(f"{W}num")}
        self._styles = styles
        self._levels: dict[str, tuple[str, dict[int, dict[str, str]]]] = {}
        self._counts: dict[str, dict[int, int]] = {}  # lists of one definition count on from each other
        self._started: set[tuple[str, int]] = set()

    def next(self, paragraph: Properties, style: str) -> Number | None:
        list_id = paragraph.get("numId", "0")
        if list_id not in self._lists:
            return None if list_id == "0" else Number("", whole_number(paragraph.get("ilvl")))
        definition, levels = self._levels.get(list_id) or self._levels.setdefault(list_id, self._define(list_id))
        styled = next((at for at, level in levels.items() if level.get("pStyle") == style), 0)
        at = whole_number(paragraph.get("ilvl"), styled)
        level, counts = levels.get(at, {}), self._counts.setdefault(definition, {})
        if "startOverride" in level and (list_id, at) not in self._started:
            self._started.add((list_id, at))
            counts.pop(at, None)
        counts[at] = counts[at] + 1 if at in counts else _start(level)
        for other, about in levels.items():
            if other < at:
                counts.setdefault(other, _start(about))
            elif other > at and at < whole_number(about.get("lvlRestart"), other):
                counts.pop(other, None)
        if level.get("numFmt", "bullet") == "bullet":
            return Number("", at)

        def spelt(placeholder: re.Match[str]) -> str:
            other = int(placeholder[1]) - 1
            return _spell(counts.get(other, 1), {} if "isLgl" in level else levels.get(other, {}))

        text = re.sub(r"%([1-9])", spelt, level.get("lvlText", "")[:100]).strip()
        return Number(text, at) if text else None

    def _define(self, list_id: str) -> tuple[str, dict[int, dict[str, str]]]:
        definition = properties_of(self._lists[list_id]).get("abstractNumId", "")
        if linked := properties_of(self._abstract.get(definition)).get("numStyleLink"):
            definition = properties_of(self._lists.get(self._styles[linked].get("numId"))).get("abstractNumId", "")
        abstract = self._abstract.get(definition)
        levels = {_level_of(one): _about(one) for one in ([] if abstract is None else abstract.findall(f"{W}lvl"))}
        for override in self._lists[list_id].iterfind(f"{W}lvlOverride"):
            own = override.find(f"{W}lvl")
            at = _level_of(override)
            levels[at] = {**levels.get(at, {}), **({} if own is None else _about(own)), **properties_of(override)}
        return definition, levels


def _level_of(element: etree._Element) -> int:
    return min(whole_number(element.get(f"{W}ilvl")), 8)


def _about(level: etree._Element) -> dict[str, str]:
    about = properties_of(level)
    for form in level.iter(f"{W}numFmt"):  # a custom one, such as "001, 002, 003", stands among alternatives
        if padded := re.match(r"0+1", form.get(f"{W}format", "")):
            return about | {"numFmt": "custom", "digits": str(len(padded[0]))}
        about["numFmt"] = form.get(f"{W}val", "")
    return about


def _start(level: Properties) -> int:
    return whole_number(level.get("startOverride") or level.get("start"), 1)


def _spell(count: int, level: Properties) -> str:
    form = level.get("numFmt", "")
    if form.endswith("Letter") and 0 < count < _MAX_SPELT:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < count < _MAX_SPELT:
        text = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            text += letters * times
    else:
        text = "" if form == "none" else str(count).zfill(2 if form == "decimalZero" else int(level.get("digits", 1)))
    return text.upper() if form.startswith("upper") else text
