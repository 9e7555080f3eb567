"""The properties of paragraphs and runs, through their styles."""

import re
from collections.abc import Mapping

from lxml import etree

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
Properties = Mapping[str, str]

_MAX_ANCESTORS = 50
_OFF = ("0", "false", "off", "none")


def properties_of(holder: etree._Element | None) -> dict[str, str]:
    """Of a pPr, rPr, trPr or the like, by their local names. The mark of a paragraph is left aside."""
    found: dict[str, str] = {}
    for child in () if holder is None else holder:
        name = child.tag.rpartition("}")[2]
        if name == "numPr":
            found |= properties_of(child)
        elif name == "rFonts":
            found[name] = child.get(f"{W}ascii") or child.get(f"{W}hAnsi") or ""
        else:
            found[name] = child.get(f"{W}val", "")
    return found


def is_on(properties: Properties, *names: str) -> bool:
    return any(properties.get(name, "0") not in _OFF for name in names)


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


class Styles:
    def __init__(self, root: etree._Element | None) -> None:
        styles = () if root is None else root.iterfind(f"{W}style")
        self._elements = {style.get(f"{W}styleId", ""): style for style in styles}
        self._resolved: dict[str, Properties] = {}
        defaults = (id_ for id_, style in self._elements.items() if style.get(f"{W}default") in ("1", "true"))
        self.default = next((id_ for id_ in defaults if self._elements[id_].get(f"{W}type") == "paragraph"), "")
        self.base = properties_of(None if root is None else root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr"))

    def __getitem__(self, id_: str) -> Properties:
        """With all that it inherits, and with its `name`."""
        if id_ not in self._resolved:
            merged: dict[str, str] = {}
            ancestor = id_
            for _ in range(_MAX_ANCESTORS):
                if (style := self._elements.get(ancestor)) is None:
                    break
                about = properties_of(style)
                own = {**properties_of(style.find(f"{W}pPr")), **properties_of(style.find(f"{W}rPr"))}
                merged = {"name": about.get("name", ancestor), **own, **merged}
                ancestor = about.get("basedOn", "")
            self._resolved[id_] = merged or ({"name": id_} if id_ else {})
        return self._resolved[id_]


def heading_level(properties: Properties) -> int | None:
    name = properties.get("name", "")
    if named := re.fullmatch(r"(?i)(?:heading|.?berschrift) ?(\d)", name):
        return int(named[1])
    if name.casefold() == "title":
        return 0
    level = whole_number(properties.get("outlineLvl"), 9)
    return level + 1 if level < 9 else None
