"""Requirements that have no id of their own: which sentences are ones, and what they are called."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

from tracedata.formats.prose.blocks import Block, Topic
from tracedata.formats.prose.rules import labels, wording
from tracedata.formats.prose.rules.drafts import Draft
from tracedata.formats.prose.rules.gathering import NUMBERS, SENTENCES
from tracedata.formats.prose.rules.ids import Tag
from tracedata.formats.prose.rules.outline import depth_of

GENERATED_PREFIX = "auto-"


def find_sentences(blocks: Sequence[Block]) -> dict[Block, Tag]:
    """The paragraphs and list items that each begin a requirement."""
    prose = [block for block in blocks if block.kind in ("paragraph", "item") and not _is_remark(block)]
    forces = {block: wording.force(block.text) for block in prose}
    topics = {block.section.topic for block in prose if forces[block]}
    starts: dict[Block, Tag] = {}
    lead: Block | None = None
    before: Block | None = None
    for block, following in zip(prose, [*prose[1:], None], strict=False):
        if lead and (block.section is not lead.section or not _is_below(block, lead)):
            lead = None
        if lead:
            # A bullet stands for itself only as a whole binding sentence, and not if the lead-in announces it.
            is_start = forces[block] >= wording.MUST and _has_subject(block) and not lead.text.endswith(":")
        elif (before and _goes_on(block, before)) or (following and _heads(block, following)):
            is_start = False
        else:
            is_start = _is_requirement(block, forces[block], topics)
        if is_start:
            starts[block] = Tag("", block.text)
            lead = lead or block
        before = block if is_start else None
    return starts | {block: Tag("", block.text) for block in _numbered_like(starts, prose)}


def _goes_on(block: Block, before: Block) -> bool:
    is_within_clause = block.section is before.section and bool(before.number) and not block.number
    return is_within_clause and wording.refers_back(block.text)


def _numbered_like(starts: Container[Block], blocks: Sequence[Block]) -> Iterator[Block]:
    """Where most of the clauses 2.1, 2.2 and so on are requirements, so is a whole sentence among them."""
    siblings = defaultdict(list)
    for block in blocks:
        if depth_of(block.number) > 1:
            siblings[block.number.rstrip(".").rpartition(".")[0]].append(block)
    for same in siblings.values():
        if 2 * sum(block in starts for block in same) > len(same):
            yield from (block for block in same if block.text[:1].isupper() and block.text.endswith("."))


def _heads(block: Block, following: Block) -> bool:
    """Whether it only names or announces the requirements below it."""
    if following.section is not block.section or not _is_below(following, block):
        return False
    return wording.is_title(block.text) or (wording.announces(block.text) and _has_subject(following))


def _is_remark(block: Block) -> bool:
    label = labels.label_of(block.text)
    says_much = label and (wording.force(label.value) or (block.kind == "item" and wording.is_sentence(label.value)))
    is_labelled = label is not None and (label.role in ("note", "link") or not says_much)
    return is_labelled or labels.role_of_style(block.style) == "note" or block.text.endswith("?")


def _is_below(block: Block, lead: Block) -> bool:
    if lead.kind == "item":
        return block.level > lead.level or (block.kind == "item" and bool(lead.number) and not block.number)
    return block.kind == "item"


def _has_subject(block: Block) -> bool:
    return block.text[:1].isupper() and not wording.starts_with_verb(block.text)


def _is_requirement(block: Block, force: int, topics: set[Topic]) -> bool:
    topic = block.section.topic
    if wording.introduces(block.text) and force < wording.SHALL:
        return False
    if topic == "requirements":
        is_listed = block.kind == "item" or bool(block.number)
        is_statement = len(block.text.split(None, 3)) > 3 and not block.text.endswith(":")
        is_whole = block.text[0].isupper() and not block.text.istitle()
        is_statement &= not any(map(wording.tells_a_story, block.section.titles[-1:]))
        return bool(force) or (is_statement and ((is_listed and is_whole) or wording.states_ability(block.text)))
    if topic in ("aside", "history"):
        return False
    if topic == "background":
        return bool(force) and not topics & {"", "requirements"}
    return force >= (wording.SHALL if "requirements" in topics else wording.SHOULD)


def name_drafts(drafts: Sequence[Draft]) -> None:
    """Give each draft without an id its paragraph number if that is unique, and else an id made from its words."""
    unnamed = [draft for draft in drafts if not draft.tag.id]
    numbers = [_number_of(draft.start) for draft in unnamed]
    own = Counter(number for number, _ in numbers)
    restarts = any(count > 1 for number, count in own.items() if depth_of(number) == 1)
    numbers = [(number if depth_of(number) > 1 or not restarts else full, full) for number, full in numbers]
    counts = Counter(number for number, _ in numbers)
    taken = {draft.tag.id for draft in drafts}
    for draft, (number, _) in zip(unnamed, numbers, strict=True):
        if number and counts[number] == 1 and number not in taken:
            id_, draft.rule = number, NUMBERS if draft.rule == SENTENCES else draft.rule
        else:
            lead = draft.text if not draft.lines or draft.lines[0].endswith(":") else draft.lines[0]
            id_ = _made_from(lead or draft.title)
            if id_ in taken:
                id_ = _made_from(f"{draft.start.section.titles[-1:]} {draft.text}")
        taken.add(id_)
        draft.tag = Tag(id_, "", is_generated=True)


def _number_of(block: Block) -> tuple[str, str]:
    """As it stands, and with its section's number in front. The count of a plain list in markup is no name."""
    number = block.number.strip("[]().: ")
    if depth_of(number) > 1:
        return number, number
    full = f"{block.section.number}.{number}" if number and block.section.number else ""
    return (number if block.is_counted and number.isdigit() else full), full


def _made_from(text: str) -> str:
    words = re.sub(r"\s+", "", text.casefold())
    return GENERATED_PREFIX + hashlib.sha256(words.encode()).hexdigest()[:8]
