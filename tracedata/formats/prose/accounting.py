"""What a document's reader says of its own work: the rules that it used, and what it left unread."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from tracedata.formats.document import Document, Unread, name_of
from tracedata.formats.prose.blocks import MARGIN, Block
from tracedata.formats.prose.rules import wording
from tracedata.formats.prose.rules.drafts import Draft
from tracedata.formats.prose.rules.gathering import TAGS
from tracedata.formats.prose.rules.ids import NUMBERS_OF_A_SHAPE, Ids, is_subject, shape_of
from tracedata.formats.prose.rules.untagged import GENERATED_PREFIX

_SHAPES_SHOWN = 12


def report_sentences(document: Document, loose: Sequence[Block], is_among_others: bool) -> None:
    """The blocks of one file that belong to no requirement. `is_among_others` if only other files have any."""
    normative = [one for block in loose for one in (block, *_rows_of(block)) if _is_normative(one)]
    if not is_among_others:
        reason = "a normative sentence belongs to no requirement; give it an id"
        document.unread += [Unread(block.place, reason, block.text) for block in normative]
    # A guide or a change log among the specifications says "must" and "should" in passing.
    elif binding := [block for block in normative if wording.force(block.text) == wording.SHALL]:
        reason = f"this file has no requirement, but {len(binding)} paragraph(s) with 'shall'; tag or --exclude it"
        document.unread.append(Unread(binding[0].place, reason, " ".join(block.text for block in binding)))
    elif normative:
        document.skipped.append(f"{normative[0].place}: this file says 'must' or 'should', but has no requirement")


def _is_normative(block: Block) -> bool:
    least = wording.SHALL if block.section.topic in ("aside", "history") else wording.SHOULD
    is_text = block.kind in ("paragraph", "item", "note", "heading") and block.style != MARGIN
    return is_text and wording.force(block.text) >= least and not wording.announces(block.text)


def report_stray_tags(document: Document, blocks: Iterable[Block], ids: Ids, withdrawn: Container[str]) -> None:
    """Those of a series that the document defines, but which began no requirement."""
    shapes = {shape_of(item.id) for item in document.items if not item.id_is_generated and not item.id[:1].isdigit()}
    known = {item.id for item in document.items}
    known.update(name_of(end) for one in document.references for end in (one.upper, one.lower))
    known.update(id_ for item in document.items for value in item.attributes.values() for id_ in value.split(", "))
    reported = {one.content for one in document.unread}
    for block in (one for whole in blocks for one in (whole, *_rows_of(whole))):
        tag = None if block.section.topic in ("aside", "history") or block.kind == "code" else ids.leading(block.text)
        if not tag or tag.id in known or tag.id in withdrawn or block.text in reported or block.style == MARGIN:
            continue
        if (
            shape_of(tag.id) in shapes
            and any(map(str.isdigit, tag.id))
            and (not is_subject(tag) or wording.force(tag.rest))
        ):
            reason = (
                f"'{tag.id}' is defined nowhere, and begins no requirement here; put it before its text, with a colon"
            )
            document.unread.append(Unread(block.place, reason, block.text))


def _rows_of(table: Block) -> Iterator[Block]:
    for row in table.rows:
        yield Block("paragraph", " | ".join(filter(None, row.cells)), row.place, section=table.section)


def note_rules(document: Document, drafts: Sequence[Draft], has_tables: bool, pattern: str | None) -> None:
    by_rule: dict[str, list[str]] = defaultdict(list)
    for draft in drafts:
        by_rule[draft.rule].append(draft.tag.id)
    for rule, ids in by_rule.items():
        document.note_field("rule", f"{rule} that match {pattern or _pattern_of(ids)}" if rule == TAGS else rule)
    if has_tables:
        document.note_field("rule", "rows of tables")
    generated = [item.id for item in document.items if item.id_is_generated and item.id]
    if worded := sum(id_.startswith(GENERATED_PREFIX) for id_ in generated):
        document.assumed.append(
            f"{document.path}: {worded} requirement(s) have no id, so ids are generated from their words"
        )
    if counted := len(generated) - worded:
        document.assumed.append(f"{document.path}: {counted} id(s) are generated from numbers that an insertion shifts")


def _pattern_of(ids: Iterable[str]) -> str:
    by_shape: dict[str, list[str]] = defaultdict(list)
    for id_ in ids:
        by_shape[shape_of(id_)].append(id_)
    shapes = []
    for shape, same in list(by_shape.items())[:_SHAPES_SHOWN]:
        simple = shape.replace(NUMBERS_OF_A_SHAPE, r"\d+")
        shapes.append(simple if all(re.fullmatch(simple, id_) for id_ in same) else shape)
    return "|".join(shapes)
