"""From blocks and their tags to drafts of requirements."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import takewhile

from tracedata.formats import vocabulary
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.drafts import Draft
from tracedata.formats.prose.rules.ids import Ids, Tag, is_openfasttrace
from tracedata.formats.prose.rules.labels import Label
from tracedata.formats.prose.rules.outline import split
from tracedata.formats.prose.rules.rows import CARD, as_part

TAGS, STYLES, DIRECTIVES, CARDS = "tags", "paragraph styles", "directives", "a table for each requirement"
NUMBERS, SENTENCES = "paragraph numbers", "sentences without ids"


def gather(
    blocks: Sequence[Block], tags: Mapping[Block, Tag], ids: Ids, link_names: Sequence[str]
) -> tuple[list[Draft], set[Block]]:
    """The drafts, and the blocks that belong to none."""
    drafts: list[Draft] = []
    loose: set[Block] = set()
    draft = None
    titled: list[tuple[Draft, Block]] = []
    defined = {tag.id for tag in tags.values()}
    for at, block in enumerate(blocks):
        if block.kind == "directive":
            if block.style == CARD and draft and not draft.lines and _id_of(block) in ("", draft.tag.id):
                drafts.pop()  # a heading with the tag, above the table that has the rest
                block.text, block.fields = block.text or draft.title, [*block.fields, ("id", draft.tag.id)]
            drafts += _directives(block, ids, link_names)
            draft = None
        elif (tag := tags.get(block)) and not (
            draft and not draft.lines and tag.id == draft.tag.id != "" and not tag.rest
        ):
            if draft and not draft.lines and tag.id.startswith(draft.tag.id):
                draft.is_group = tag.id != draft.tag.id
            elif draft and not draft.lines and draft.start.kind == "heading":
                draft.is_group = block.kind != "heading" or block.level > draft.start.level
            rule = STYLES if labels.role_of_style(block.style) else TAGS if tag.id else SENTENCES
            drafts.append(draft := Draft(block, tag, rule, link_names))
            draft.begin()
            if at and draft.is_wide and not draft.title and block.kind != "heading":
                titled.append((draft, blocks[at - 1]))
        elif tag:
            continue  # the heading has said it already
        elif draft and _heads_text(blocks, at, tags) and draft.has_as_part(block):
            draft.add(block)
        elif draft and draft.takes(block) and not _is_about_another(blocks, at, draft, tags, defined, ids):
            for piece in as_part(block) if block.kind == "table" else [block]:
                draft.add(piece)
        else:
            draft = None
            loose.add(block)
    return drafts, loose - _give_titles(titled, drafts)


def _heads_text(blocks: Sequence[Block], at: int, tags: Container[Block]) -> bool:
    """Whether it is a heading, with text below it and no tag before the next."""
    if blocks[at].kind != "heading":
        return False
    following = map(blocks.__getitem__, range(at + 1, len(blocks)))
    below = list(takewhile(lambda block: block.kind not in ("heading", "break"), following))
    return bool(below) and not any(block in tags or block.kind == "directive" for block in below)


def _is_about_another(
    blocks: Sequence[Block], at: int, draft: Draft, tags: Mapping[Block, Tag], defined: Container[str], ids: Ids
) -> bool:
    """As a cross-reference is, and "Name: …" right above the next "ID: …"."""
    block = blocks[at]
    if block.kind != "paragraph" or not draft.lines:
        return False
    if label := labels.label_of(block.text):
        return label.role == "title" and at + 1 < len(blocks) and blocks[at + 1] in tags
    opening = ids.leading(block.text)
    return bool(opening and opening.rest[:1].islower() and opening.id != draft.tag.id and opening.id in defined)


def _give_titles(titled: Sequence[tuple[Draft, Block]], drafts: Sequence[Draft]) -> set[Block]:
    """The heading right above a tag is its title, unless it heads other requirements too. Gives those used."""
    in_section = Counter(id(draft.start.section) for draft in drafts)
    for draft, above in titled:
        is_alone = is_openfasttrace(draft.tag.id) or in_section[id(draft.start.section)] == 1
        if (
            above.kind == "heading"
            and is_alone
            and not draft.title
            and (draft.lines or not wording.topic_of(above.text))
        ):
            draft.title = above.text
        elif (label := labels.label_of(above.text)) and label.role == "title" and not draft.title:
            draft.title = label.value
    return {above for draft, above in titled if draft.title and above.text.endswith(draft.title)}


def _id_of(directive: Block) -> str:
    return next((value for name, value in directive.fields if labels.role_of(name) == "id"), "")


def _directives(block: Block, ids: Ids, link_names: Sequence[str]) -> Iterator[Draft]:
    is_card = block.style == CARD
    draft = Draft(block, Tag(_id_of(block), ""), CARDS if is_card else DIRECTIVES, link_names, block.text, is_wide=True)
    draft.type = "" if is_card else block.style
    for name, value in block.fields:
        role = labels.role_of(name)
        if vocabulary.chosen(link_names, [name]) or name == "links" or (role is None and _points_up(name, value)):
            role = "link"
        role = "note" if role == "part" else role
        if role != "id" and value:
            draft.add_label(Label(role or "attribute", name, value), block)
    draft.add_label(Label("text", "", ""), block)
    yield draft
    for inner in block.inner:
        inner.section = block.section
        if inner.kind == "directive":
            yield from _directives(inner, ids, link_names)
            continue
        for piece in as_part(inner) if inner.kind == "table" else split(inner, ids):
            if piece.kind != "break":
                draft.add(piece)
    if not draft.lines and wording.force(draft.title):
        draft.lines, draft.title = [draft.title], ""


def _points_up(name: str, value: str) -> bool:
    return (
        bool(vocabulary.direction(name)) and vocabulary.may_hold_links(name) and labels.lists_ids(value.split("[")[0])
    ) or (vocabulary.direction(name) == "up" and "_" in value)
