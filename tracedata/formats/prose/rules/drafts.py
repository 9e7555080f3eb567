"""A requirement as it is gathered from its blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tracedata.formats.prose.blocks import Block, one_line
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import Tag, ids_within, is_openfasttrace, names_requirement, shape_of
from tracedata.formats.prose.rules.labels import Label, Role
from tracedata.formats.tabular.tools import is_a_bare_outcome

# As AUTOSAR writes a requirement: its title, its text in half brackets, and its parents.
_HALF_BRACKETS = re.compile(r"⌋\s*+(?:\((.*)\))?\s*$")
_PRIORITY = re.compile(r"(?i)(must|should|could)([ -]have)?|high|medium|mandatory|optional")
_BRACKETED_END = re.compile(r"(?:\[|(?<=\. )\()((?:[^\[\]()]|\] ?\[)+)[\])](\.?)$")


class LinkLine(NamedTuple):
    label: Label
    place: str


@dataclass(eq=False)
class Draft:
    start: Block
    tag: Tag
    rule: str
    link_names: Sequence[str] = ()
    title: str = ""
    type: str = ""
    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    links: list[LinkLine] = field(default_factory=list)
    is_wide: bool = False  # its tag has a line or heading to itself, so what follows is its text
    is_group: bool = False  # its tag heads other requirements
    _open: Label | None = None  # the label that the next block may go on with
    _is_listing: bool = False  # bullets have given that label its values
    _list_level: int = 0  # of the bullets that its text has announced
    _is_complete: bool = False  # something that closes a requirement has followed its text

    def begin(self) -> None:
        rest, found = labels.split_labels(self.tag.rest, self.link_names)
        rest = self._without_parents(rest)
        title, bracket, text = rest.partition("⌈")
        is_titled = bool(self.tag.id) and not self.tag.is_trailing and wording.is_title(rest) and rest[-1] != ":"
        if bracket:
            self.title, self.is_wide = title.strip(), True
            self._add_text(text, self.start)
        elif (
            (label := labels.label_of(rest, self.link_names)) and label.value and (self.tag.id or label.role == "text")
        ):
            self.is_wide = label.role != "text"
            self.add_label(label, self.start)
        elif not rest or is_titled or (self.start.kind == "heading" and not wording.force(rest)):
            self.title, self.is_wide = rest.strip("()[]") if rest[:1] in "([" else rest, True
        else:
            self.is_wide = self.start.kind == "heading"
            self._add_text(rest, self.start)
        if aside := self.tag.aside:
            if label := labels.label_of(aside, self.link_names):
                found.append(label)
            elif labels.lists_ids(aside):
                found.append(Label("source", "Upstream", aside))
            else:
                found.append(
                    Label("attribute", "Qualifier", aside)
                    if self.title or len(aside) < 4 or _PRIORITY.fullmatch(aside)
                    else Label("title", "", aside)
                )
        for label in found:
            self.add_label(label, self.start)

    def _without_parents(self, text: str) -> str:
        """As in "[SW-1] The pump shall stop. [SYS-1]". An id of its own series there is a cross-reference."""
        end = _BRACKETED_END.search(text, max(len(text) - 300, 0)) if self.tag.id and not self.tag.is_trailing else None
        if not (end and end.start() and labels.lists_ids(end[1])):
            return text
        named = ids_within(end[1])
        if not any(map(names_requirement, named)) or shape_of(self.tag.id) in map(shape_of, named):
            return text
        self.links.append(LinkLine(Label("source", "Upstream", re.sub(r"\] ?\[", ", ", end[1])), self.start.place))
        before = text[: end.start()].rstrip()
        return before + end[2] * (not before.endswith("."))

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def _ends_in_colon(self) -> bool:
        return bool(self.lines) and self.lines[-1].endswith(":")

    def takes(self, block: Block) -> bool:
        """Whether the block, which has no tag, goes on with this requirement."""
        start = self.start
        label = labels.label_of(block.text, self.link_names) if block.kind != "code" else None
        if block.kind == "heading":
            is_below = start.kind != "heading" or block.level > start.level
            return is_below and bool(label) and not block.number and (self.is_wide or block.level >= 20)
        if block.kind in ("break", "directive"):
            return False
        if label or block.kind == "note" or labels.role_of_style(block.style):
            return True
        awaits = bool(self._open and not self._open.value) or (not self._open and self._ends_in_colon)
        if block.kind == "item":
            is_below = start.kind != "item" or block.level > start.level
            awaits |= block.level == self._list_level != start.level
            return is_below or (bool(start.number) and not block.number) or (awaits and not wording.force(block.text))
        if block.number and start.kind != "heading":
            return bool(start.number) and block.number.startswith(f"{start.number.rstrip('.')}.")
        if awaits or not self.lines or block.level >= max(start.level, 1) * (start.kind != "heading") > 0:
            return start.kind != "item" or awaits or block.level >= start.level
        if is_openfasttrace(self.tag.id):
            return not self._is_complete
        if (
            wording.introduces(block.text)
            or wording.announces(block.text)
            or (start.kind == "item" and not start.is_counted)
        ):
            return False
        if start.kind == "heading" or (self.is_wide and not self._is_complete and not self._open):
            return True
        if self._is_complete:
            return False
        if block.kind in ("table", "code"):
            return bool(self.tag.id) and block.kind == "code"
        if wording.force(block.text):
            return not self._open and wording.refers_back(block.text)
        return bool(self.tag.id or block.is_counted or start.number) or wording.refers_back(block.text)

    def has_as_part(self, heading: Block) -> bool:
        """Whether a heading that has text below it only divides this requirement."""
        if not (self.tag.id and self.is_wide) or wording.topic_of(heading.text) not in ("", "background"):
            return False
        if self.start.kind == "heading":
            return heading.level > self.start.level
        return heading.text.endswith(":") and not heading.number

    def add(self, block: Block) -> None:
        text = block.text.strip("\n") if block.kind == "code" else one_line(block.text)
        style = labels.role_of_style(block.style)
        if block.kind == "item" and self._ends_in_colon:
            self._list_level = self._list_level or block.level
        label = labels.label_of(text, self.link_names) if block.kind != "code" else None
        if label and labels.names_the_tested(label) and self.tag.id and self.tag.id not in label.value:
            label = label._replace(role="source")
        if block.kind == "note":
            self.notes.append(text)
        elif label and (label.role != "id" or not self.tag.id) and not self._is_wording(label, block):
            value, more = labels.split_labels(label.value, self.link_names)
            for one in (label._replace(value=value), *more):
                self.add_label(one, block)
        elif block.kind == "heading":
            self.add_label(Label("part", text.rstrip(":"), ""), block)
        elif style in ("title", "link", "source", "note", "attribute"):
            self.add_label(Label(style, block.style, text), block)
        elif block.is_bold and not (self.lines or self.title or self._open) and wording.is_title(text):
            self.title = text
        elif style == "group":
            name, _, value = text.partition(":")
            self.add_label(Label("attribute", name, value.strip()), block)
        elif self._open and style is None and self._goes_on(self._open, block, text):
            self._add_value(self._open.role, self._open.name, text, block)
            self._open, self._is_listing = self._open._replace(value=self._open.value or text), block.kind == "item"
        else:
            text, found = (text, []) if block.kind == "code" else labels.split_labels(text, self.link_names)
            self._open, text = None, text if self.lines or block.kind == "code" else self._without_parents(text)
            self._add_text(f"{block.number or '-'} {text}" if block.kind == "item" or block.number else text, block)
            for one in found:
                self.add_label(one, block)

    def add_label(self, label: Label, block: Block) -> None:
        if label.role == "part" and label.name.casefold() == "result" and is_a_bare_outcome(label.value):
            label = label._replace(role="attribute")
        self._open, self._is_listing = None if label.role in ("text", "part", "group") else label, False
        if label.role == "part":
            self._add_text(f"{label.name}: {label.value}".strip(), block)
        elif label.value:
            self._add_value(label.role, label.name, label.value, block)

    def _is_wording(self, label: Label, block: Block) -> bool:
        """As in "- Status: the pump shall show it", a bullet that only happens to begin like an attribute."""
        if labels.role_of_style(block.style) == "text" and ":" not in block.text:
            return True
        if label.role not in ("attribute", "title", "source") or not label.value:
            return False
        is_listed = block.kind == "item" and not self._open and self._ends_in_colon
        return is_listed or (bool(wording.force(label.value)) and not label.name.casefold().startswith("verif"))

    def _goes_on(self, label: Label, block: Block, text: str) -> bool:
        if label.role != "note":
            if block.kind == "item":
                return self._is_listing or not label.value
            return not label.value and len(text) < 200 and not wording.force(text)
        if is_openfasttrace(self.tag.id) or not label.value:
            return True
        # What binds, or has a label of its own, must not hide among the notes.
        return bool(self.lines) and wording.force(text) < wording.MUST and not labels.has_label(text)

    def _add_value(self, role: Role, name: str, value: str, block: Block) -> None:
        if role == "id":
            self.tag = Tag(value, "")
        elif role == "title":
            self.title = value
        elif role == "note":
            is_first = self._open is not None and (self._open.value == value or not self._open.value)
            self.notes.append(f"{name}: {value}" if is_first and block.kind != "item" else value)
        elif role in ("link", "source"):
            self.links.append(LinkLine(Label(role, name, value), block.place))
            self._is_complete |= bool(self.lines)
        elif role == "attribute":
            self.attributes[name] = f"{self.attributes[name]}, {value}" if name in self.attributes else value
            self._is_complete |= bool(self.lines) and name == "Needs"
        else:
            self._add_text(value, block)

    def _add_text(self, text: str, block: Block) -> None:
        if end := _HALF_BRACKETS.search(text, max(text.rfind("⌋"), 0)):
            text, self._is_complete = text[: end.start()], True
            self.links += [LinkLine(Label("source", "Upstream", end[1]), block.place)] if end[1] else []
        if text := text.replace("⌈", "").strip():
            self.lines.append(text)
