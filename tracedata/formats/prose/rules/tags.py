"""Which of the id-like words that open a block are the document's tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tracedata.formats import vocabulary
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.ids import (
    Ids,
    Tag,
    family_of,
    is_openfasttrace,
    is_subject,
    names_requirement,
    names_test,
    shape_of,
)

_LOOK_AHEAD = 8  # blocks, for the text of a tag that has a line or heading to itself
_OF_AN_ANNEX = re.compile(r"[A-H]\.\d")
_OF_A_DOCUMENT = re.compile(r"(?i)\b(specification|document|requirements|\w*spezifikation|\w+heft)\b")
_COVER = 12  # blocks
_ASIDES = ("aside", "history")


class _Candidate(NamedTuple):
    block: Block
    tag: Tag
    body: str
    within: str  # the family of the tag that it may be a part of


def find_tags(blocks: Sequence[Block], ids: Ids, known: Collection[str] = ()) -> dict[Block, Tag]:
    """`known` are the shapes of ids that the tables have shown to be requirements."""
    families: dict[tuple[str, bool], list[_Candidate]] = defaultdict(list)
    for one in _candidates(blocks, ids):
        families[family_of(one.tag.id), one.tag.is_trailing].append(one)
    normative = sum(bool(wording.force(block.text)) for block in blocks)
    sure = {
        key
        for key, found in families.items()
        if ids.pattern or _is_sure(found, shape_of(found[0].tag.id) in known, normative)
    }
    if not known and all(is_trailing for _, is_trailing in sure):
        sure |= {key for key, found in families.items() if _is_likely(found, normative)}
    else:
        # Beside leading tags, an id at the end of a sentence is its parent or a citation.
        sure = {key for key in sure if not key[1] or all(one.block.kind == "heading" for one in families[key])}
        sure |= {key for key, found in families.items() if _is_under_requirements(found)}
    names = {name for name, _ in sure}
    chosen = [one for key in sure if ids.pattern or not _is_part(families[key], names) for one in families[key]]
    defined = {one.tag.id for one in chosen if not is_subject(one.tag) and not one.tag.rest[:1].islower()}
    chosen = [one for one in chosen if one.tag.id not in defined or not _is_a_cross_reference(one)]
    tags = {
        one.block: one.tag
        for one in chosen
        if not is_subject(one.tag) or (one.tag.id not in defined and _reads_without_tag(one.tag))
    }
    return _headed(blocks) | tags | _styled(blocks, ids, tags)


def _is_a_cross_reference(one: _Candidate) -> bool:
    return one.tag.rest[:1].islower() and not one.block.text.startswith(f"{one.tag.id}:")


def _candidates(blocks: Sequence[Block], ids: Ids) -> list[_Candidate]:
    roles = [labels.role_of_style(block.style) for block in blocks]
    passed = ("link", "note", *(("title", "text", "group") if "id" in roles else ()))
    tags = [None if role in passed else _tag_of(block, ids) for block, role in zip(blocks, roles, strict=True)]
    _pass_over_title(blocks, tags)
    found, within, is_listing, in_test = [], "", False, False
    for at, (block, tag) in enumerate(zip(blocks, tags, strict=True)):
        # Under "Covers:", an id is a parent.
        if is_listing and tag and not wording.force(tag.rest) and _is_listed(block, blocks[at - 1]):
            is_listing = block.kind == "item"
            continue
        label = labels.label_of(block.text) if block.text else None
        if tag and label and labels.names_the_tested(label) and within not in ("", family_of(tag.id)) and in_test:
            continue
        is_listing = bool(label and not label.value and label.role in ("link", "source", "attribute"))
        if not tag:
            within = "" if block.kind == "heading" and not label else within
            continue
        body = [tag.rest]
        for later in (
            range(at + 1, min(at + _LOOK_AHEAD, len(blocks))) if not tag.rest or wording.is_title(tag.rest) else ()
        ):
            is_tested = (inner := labels.label_of(blocks[later].text)) and labels.names_the_tested(inner)
            if (tags[later] and not (is_tested and _is_of_a_test(block, tag))) or (
                blocks[later].kind == "heading" and not labels.role_of(blocks[later].text)
            ):
                break
            body.append(blocks[later].text or " ".join(cell for row in blocks[later].rows for cell in row.cells))
        found.append(_Candidate(block, tag, " ".join(body).strip(), within))
        if not (block.kind == "item" and within) or (label and label.role == "id"):
            within, in_test = family_of(tag.id) or "#", _is_of_a_test(block, tag)
    return found


def _is_of_a_test(block: Block, tag: Tag) -> bool:
    names = (*block.section.titles, block.text.partition(":")[0][:30])
    return names_test(tag.id) or (not names_requirement(tag.id) and any(map(vocabulary.names_tests, names)))


def _is_listed(block: Block, before: Block) -> bool:
    return block.kind == "item" or (block.kind != "heading" and before.kind != "item" and labels.lists_ids(block.text))


def _pass_over_title(blocks: Sequence[Block], tags: list[Tag | None]) -> None:
    """A document's own number, in its first heading or on its cover, is the only one of its kind."""
    counts = Counter(shape_of(tag.id) for tag in tags if tag)
    for at, (block, tag) in enumerate(zip(blocks[:_COVER], tags, strict=False)):
        if block.kind == "heading" and at and blocks[0].kind == "heading" and block.level > blocks[0].level:
            return
        if not tag or counts[shape_of(tag.id)] > 1 or is_openfasttrace(tag.id) or wording.force(tag.rest):
            continue
        has_text = at + 1 < len(blocks) and not tags[at + 1] and wording.force(blocks[at + 1].text)
        if _OF_A_DOCUMENT.search(tag.rest) or (max(counts.values()) > 1 and not has_text):
            tags[at] = None


def _tag_of(block: Block, ids: Ids) -> Tag | None:
    if block.kind not in ("heading", "paragraph", "item"):
        return None
    number = block.number.strip("[]():. ")
    if len(number) > 1 and number[0].isalpha() and number[1] != "." and ids.is_one(number):
        return Tag(number, block.text, is_generated=True)
    if (label := labels.label_of(block.text)) and label.role != "text":
        tag = ids.leading(label.value) if label.role == "id" else None
        if label.role == "id" and not ids.pattern and re.fullmatch(r"#?\d[\d.-]{0,20}", label.value):
            tag = Tag(label.value.strip("#."), "")
        return tag and tag._replace(is_marked=True)
    if tag := ids.leading(block.text):
        if labels.lists_ids(tag.rest) or (not ids.pattern and _OF_AN_ANNEX.match(tag.id)):
            return None  # a row of a matrix, or the number of a section
        is_counted = block.is_counted and not block.number
        return tag._replace(is_marked=tag.is_marked or block.kind == "heading", is_generated=is_counted)
    if ids.pattern and ids.is_one(number):
        return Tag(number, block.text, is_generated=True)
    return ids.beside_verb(block.text) or ids.trailing(block.text)


def _defining(found: Sequence[_Candidate]) -> list[_Candidate]:
    return [
        one
        for one in found
        if one.body and not is_subject(one.tag) and (one.block.section.topic not in _ASIDES or wording.force(one.body))
    ]


def _is_sure(found: Sequence[_Candidate], is_known: bool, normative: int) -> bool:
    if is_openfasttrace(found[0].tag.id):
        return not found[0].tag.is_trailing
    defining = _defining(found)
    distinct = {one.tag.id for one in defining}
    binding = {one.tag.id for one in defining if wording.force(one.body)}
    if not distinct:
        return False
    is_labelled = all((label := labels.label_of(one.block.text)) and label.role == "id" for one in defining)
    is_named = is_known or is_labelled or 2 * sum(map(names_requirement, distinct)) > len(distinct)
    is_named &= len(distinct) > 1 or _is_numbered(defining) or defining[0].block.kind == "heading"
    is_marked = any(one.tag.is_marked for one in defining)
    if found[0].tag.is_trailing and found[0].block.kind != "heading":
        is_unique = len(distinct) >= 0.9 * len(defining)
        return (
            is_unique
            and 2 * len(binding) >= len(distinct)
            and 3 * len(binding) >= normative
            and (is_named or len(binding) > 1)
        )
    if is_named:
        return (
            bool(binding)
            or (is_marked and (len(distinct) > 1 or len(family_of(found[0].tag.id)) > 1))
            or len(distinct) > 2
            or (_is_numbered(defining) and any(map(_is_a_statement, defining)))
        )
    if not _is_numbered(defining):  # such as the names of constants
        return is_marked and len(binding) > 2 and 2 * len(binding) >= normative and len(binding) >= 0.8 * len(distinct)
    is_bracketed = defining[0].block.text.startswith("[") or "-" in defining[0].tag.id
    return 2 * len(binding) >= len(distinct) and (len(binding) > 1 or (is_marked and is_bracketed))


def _is_a_statement(one: _Candidate) -> bool:
    is_whole = len(family_of(one.tag.id)) > 1 and wording.is_sentence(one.tag.rest) and one.tag.rest.endswith(".")
    return one.block.section.topic == "requirements" or (is_whole and not one.block.section.topic)


def _is_likely(found: Sequence[_Candidate], normative: int) -> bool:
    """Where nothing else is tagged: a series of marked sentences, unless the normative ones stand elsewhere."""
    defining = [one for one in _defining(found) if one.tag.is_marked and wording.is_sentence(one.body)]
    is_leading = not found[0].tag.is_trailing or found[0].block.kind == "heading"
    return is_leading and _is_numbered(defining) and len({one.tag.id for one in defining}) > max(1, normative // 2)


def _is_under_requirements(found: Sequence[_Candidate]) -> bool:
    return _is_likely([one for one in found if one.block.section.topic == "requirements"] or found[:1], 0)


def _is_numbered(found: Sequence[_Candidate]) -> bool:
    return 2 * sum(any(map(str.isdigit, one.tag.id)) for one in found) > len(found)


def _is_part(found: Sequence[_Candidate], families: Collection[str]) -> bool:
    """As acceptance criteria are, whose numbers start again under each requirement."""
    own = family_of(found[0].tag.id)
    inside = [one for one in found if one.within != own and one.within in families and one.block.kind == "item"]
    if is_openfasttrace(found[0].tag.id) or 2 * len(inside) <= len(found):
        return False
    return own == "AC" or len({one.tag.id for one in found}) < 0.7 * len({one.body for one in found})


def _reads_without_tag(tag: Tag) -> bool:
    """As in "SSR5 cFE shall …" and "SW-2 MUST stop"."""
    first = tag.rest.split(None, 1)[0]
    return bool(wording.force(tag.rest)) and not first.islower() and (first[0].isalnum() or first[0] in '"(<“[')


def _headed(blocks: Sequence[Block]) -> dict[Block, Tag]:
    """A heading such as "Requirement: Door lock" begins one that has no id."""
    headings = ((block, labels.label_of(block.text)) for block in blocks if block.kind == "heading")
    return {
        block: Tag("", label.value)
        for block, label in headings
        if label and label.value and label.name.casefold() in ("requirement", "anforderung")
    }


def _styled(blocks: Sequence[Block], ids: Ids, tags: dict[Block, Tag]) -> dict[Block, Tag]:
    """A style for ids makes a tag of any word. A style for requirements needs none."""
    roles = [labels.role_of_style(block.style) for block in blocks]
    styled, is_open = {}, False
    for block, role in zip(blocks, roles, strict=True):
        if role == "id" and block.text:
            tag = tags.get(block) or ids.leading(block.text)
            styled[block] = (
                tag or Tag(block.text.strip("[]: "), "") if tag or len(block.text) < 60 else Tag("", block.text)
            )
        elif role == "requirement" and block.text and not (is_open or block in tags or labels.label_of(block.text)):
            tag = ids.leading(block.text)
            if block.kind != "item" or block.number[:1].isdigit() or wording.force(block.text):
                styled[block] = tag if tag and not is_subject(tag) else Tag("", block.text)
        tag = styled.get(block) or tags.get(block)
        is_open = bool(tag and (not tag.rest or wording.is_title(tag.rest))) or (is_open and role in ("title", "link"))
    return styled
