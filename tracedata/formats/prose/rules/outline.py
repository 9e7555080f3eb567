"""The structure that a reader sees and a file may not state: typed bullets and numbers, headings and sections."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from tracedata.formats.prose.blocks import Block, Section, Topic, one_line
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import AFTER_VERB, Ids, Tag, is_subject, shape_of

BULLET = re.compile(r"[-*+–o]\s+(?=\S)|[•·●○◦▪■□‣⁃➢➤►✓❖◆∙\ue000-\uf8ff]\s*")
NUMBER = re.compile(
    r"(?:(\d{1,3}(?:\.\d{1,3}){1,7}[a-z]?|[A-H](?:\.\d{1,3}){1,6})[.):]?|(\d{1,3}[.)]|\(?(?:[a-z]|[ivx]{2,4})\)|[a-z]\."
    r"|\(\d{1,3}\)))(?:\s+(?=\S)|(?<=\.)(?=[A-Z][a-z]))"
)
_CHAPTER = re.compile(r"(\d{1,2})\s+(?=[^\W\d])")
_CONTENTS_LINE = re.compile(r"(?:(?:\. ?){4}|…{2}|_{4})\s*[\divx]{1,4}$")
_CONTENTS_STYLE = re.compile(r"(?i)toc ?\d?|contents \d|verzeichnis ?\d|table of (figures|contents)|index \d")
_CAPTION = re.compile(r"(Figure|Fig\.|Table|Abbildung|Tabelle) [A-Z]?[\d.-]+(:|\.| [-–—A-Z])")
_END = re.compile(r"(?i)[\[<#(]?(end|ende)([ _-](of[ _-])?(req|requirement|anforderung))?[\]>)]?|end_?req|[-_=*]{3,}")
_NEXT_TAG = re.compile(r"(?<=[.!?]) +(?=\[)")
_NEXT_SENTENCE = re.compile(r"(?<=[.!?]) +(?=[A-Z])")
_CLOSING_TAG = re.compile(r"(?:(?<=\. )|(?=[^\]]{2,60}\]\.))\[([^\[\]]{2,60})\]\.? +(?=[A-Z])")
_UNFINISHED = re.compile(r"(?i)\b(the|an?|of|to|and|or|in|on|for|with|by|if|when|is|are|from|that|see)$|,$")


def outlined(blocks: Iterable[Block], ids: Ids) -> list[Block]:
    """With a block for each tag, label and bullet, with the headings that only look like ones, and with sections."""
    pieces = [piece for block in blocks for piece in split(block, ids)]
    _find_headings(pieces, ids)
    _assign_sections(pieces, ids)
    return pieces


def split(block: Block, ids: Ids) -> Iterator[Block]:
    """A paragraph may hold several things, each on a line of its own."""
    if block.kind not in ("heading", "paragraph", "item"):
        yield block
        return
    if _CONTENTS_STYLE.fullmatch(block.style):
        return
    lines = [one_line(block.text)] if block.kind == "heading" else block.text.split("\n")
    starts = [at for at in range(len(lines)) if not at or _starts_anew(lines[at - 1].strip(), lines[at].strip(), ids)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        for at, text in enumerate(_split_at_tags(" ".join(lines[start:end]).strip(), ids)):
            if not text or _CONTENTS_LINE.search(text[-30:]):
                continue
            piece = replace(block, text=text, line=block.line and block.line + start)
            if start or at:
                piece.kind, piece.number = "paragraph", ""
            yield _typed(piece, is_within=bool(start))


def _starts_anew(before: str, line: str, ids: Ids) -> bool:
    is_finished = before.endswith((".", "!", "?", ":", ";", "]", ")", "⌋"))
    if BULLET.match(line) or _END.fullmatch(line) or _CONTENTS_LINE.search(before[-30:]):
        return True
    if (label := labels.label_of(line)) and line[0] not in "abcdefghijklmnopqrstuvwxyz":
        return is_finished or ":" in line or not label.value.strip()
    if _UNFINISHED.search(before[-12:]):
        return False
    earlier, opening = labels.label_of(before), ids.leading(before)
    if earlier and earlier.role not in ("note", "text", "part") and earlier.value:
        return not labels.lists_ids(line)
    if opening and (not opening.rest or (line[:1].isupper() and len(before) < 60 and wording.is_title(opening.rest))):
        return True
    if (tag := ids.leading(line)) and not is_subject(tag):
        return is_finished or (tag.is_marked and tag.rest[:1].isupper())
    if number := NUMBER.match(line):
        return is_finished or not number[1] or line[number.end()].isupper()
    return bool(label and is_finished) or (is_finished and labels.has_label(line))


def _split_at_tags(text: str, ids: Ids) -> list[str]:
    """Sentences of one paragraph may each have a tag: before them, behind them, or beside their verb."""
    if len(AFTER_VERB.findall(text)) > 1:
        gaps = [0, *(gap.end() for gap in _NEXT_SENTENCE.finditer(text)), len(text)]
        starts = [start for start, end in pairwise(gaps) if ids.beside_verb(text[start:end])][1:]
    elif "[" not in text[1:]:
        return [text]
    elif not ids.leading(text) and (last := ids.trailing(text)):
        found = (tag for tag in _CLOSING_TAG.finditer(text) if shape_of(tag[1]) == shape_of(last.id))
        starts = [tag.end() for tag in found]
    else:
        own = ids.leading(text)
        following = ((gap.end(), ids.leading(text[gap.end() : gap.end() + 300])) for gap in _NEXT_TAG.finditer(text))
        starts = [at for at, tag in following if tag and _begins_requirement(tag, own)]
    return [text[start:end].strip() for start, end in pairwise([0, *starts, len(text)])]


def _begins_requirement(tag: Tag, before: Tag | None) -> bool:
    is_alike = shape_of(tag.id) == shape_of(before.id) if before else bool(wording.force(tag.rest))
    return is_alike and tag.rest[:1].isupper() and wording.is_sentence(tag.rest) and not labels.label_of(tag.rest)


def _typed(block: Block, is_within: bool) -> Block:
    """Take a typed bullet or number out of the text."""
    text = block.text
    if _END.fullmatch(text):
        block.kind, block.text = "break", ""
    elif block.kind != "heading" and (_CAPTION.match(text) or block.style.casefold() == "caption"):
        block.kind = "paragraph" if wording.force(text) else "note"
    elif block.kind == "paragraph" and (bullet := BULLET.match(text)):
        block.kind, block.text, block.level = "item", text[bullet.end() :], block.level + 1
    elif not block.number and (number := NUMBER.match(text)) and not (number[1] and text[number.end()].islower()):
        block.number, block.text = number[1] or number[2], re.sub("^[-–] ", "", text[number.end() :])
        if number[2] and block.kind == "paragraph":
            block.kind, block.level = "item", block.level + 1 + (not is_within and not number[2][0].isdigit())
    elif not block.number and (block.kind == "heading" or block.is_bold) and (number := _CHAPTER.match(text)):
        block.number, block.text = number[1], text[number.end() :]
    if block.kind == "heading" and wording.force(block.text) and block.text.endswith((".", ":")):
        block.kind, block.level = "paragraph", 0  # a heading style, used for the sake of its number
    return block


def _find_headings(blocks: list[Block], ids: Ids) -> None:
    """A short line that is bold, large or numbered. Size decides its depth, and then its number."""
    sizes = Counter[float]()
    for block in blocks:
        sizes[block.size] += len(block.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    bare_tags = (at for at, block in enumerate(blocks[:-1]) if _is_bare_tag(block.text, ids))
    titles = {blocks[at + 1] for at in bare_tags if not blocks[at + 1].number}
    found = [block for block in blocks if block not in titles and _looks_like_heading(block, usual, ids)]
    larger = sorted({block.size for block in found if block.size > usual}, reverse=True)
    has_real = any(block.kind == "heading" for block in blocks)
    numbered = {block.size: depth_of(block.number) for block in reversed(found) if block.number}
    for block in found:
        if not block.number and (number := _CHAPTER.match(block.text)):
            block.number, block.text = number[1], block.text[number.end() :]
        if has_real:
            block.level = depth_of(block.number) if "." in block.number.rstrip(".") else 20
        else:
            rank = larger.index(block.size) if block.size in larger else len(larger)
            block.level = 10 * rank + (
                depth_of(block.number) or (9 if block.size <= usual else numbered.get(block.size, 1))
            )
        block.kind = "heading"


def _is_bare_tag(text: str, ids: Ids) -> bool:
    return ids.is_one(text.strip("[]: ")) and any(map(str.isdigit, text))


def _looks_like_heading(block: Block, usual_size: float, ids: Ids) -> bool:
    stands_out = block.is_bold or block.size > 1.12 * usual_size > 0
    stands_out |= block.text.isupper() and bool(_CHAPTER.match(block.text))
    if block.kind not in ("paragraph", "item") or (block.kind == "item" and not block.number[:1].isdigit()):
        return False
    if not (stands_out or block.number) or not wording.is_title(block.text) or labels.role_of_style(block.style):
        return False
    if (label := labels.label_of(block.text)) and not block.number and (label.value or block.text.endswith(":")):
        return False
    if ids.leading(block.text):
        return False
    is_short = len(block.text.split()) < 7
    return stands_out or (is_short and (block.kind == "paragraph" or bool(wording.topic_of(block.text))))


def depth_of(number: str) -> int:
    return len(re.findall(r"\w+", number.removesuffix(".0")))


def _assign_sections(blocks: list[Block], ids: Ids) -> None:
    headings = [block for block in blocks if block.kind == "heading"]
    title = headings[0] if len(headings) > 1 and all(one.level > headings[0].level for one in headings[1:]) else None
    above: list[tuple[Block, Topic]] = []
    section = Section()
    for block in blocks:
        if block.kind == "heading":
            while above and above[-1][0].level >= block.level:
                above.pop()
            own = "" if block is title or ids.leading(block.text) else wording.topic_of(block.text)
            inherited = above[-1][1] if above and above[-1][1] not in ("aside", "history") else ""
            # "Overview" of one feature is still among the requirements, and those of an annex still in the annex.
            is_kept = (inherited, own) in (("requirements", "background"), ("annex", "requirements"))
            above.append((block, inherited if is_kept else own or inherited))
            titles = tuple(one.text.rstrip(":") for one, _ in above)
            section = Section(titles, block.number.rstrip(".)"), above[-1][1])
        block.section = section
        if block.kind == "table" and section.topic == "history":
            section = section._replace(topic="")
