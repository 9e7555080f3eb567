"""Requirements from the blocks of one document or several. Tables go to the table reader, the rest to the rules."""

from collections.abc import Collection, Container, Iterable, Sequence
from functools import partial
from pathlib import Path

from tracedata.formats.document import Document
from tracedata.formats.prose import accounting, id_lines, tables
from tracedata.formats.prose.blocks import Block
from tracedata.formats.prose.items import item_of
from tracedata.formats.prose.repeats import Found, settle
from tracedata.formats.prose.revision import revision_of
from tracedata.formats.prose.rules import wording
from tracedata.formats.prose.rules.drafts import Draft
from tracedata.formats.prose.rules.gathering import gather
from tracedata.formats.prose.rules.ids import Ids, family_of, ids_within, shape_of
from tracedata.formats.prose.rules.outline import outlined
from tracedata.formats.prose.rules.rows import as_blocks, as_cards
from tracedata.formats.prose.rules.tags import find_tags
from tracedata.formats.prose.rules.untagged import find_sentences, name_drafts
from tracedata.formats.prose.source import Source
from tracedata.formats.settings import Reading
from tracedata.formats.tabular.tables import Table
from tracedata.support.errors import UserError


def read_prose(path: Path, reading: Reading) -> Document:
    source = Source(Document(path), reading, path.parent)
    if path.suffix.casefold() == ".txt":
        from tracedata.formats.prose.adapters.plain_text import is_table
        from tracedata.formats.registry import from_tables, tables_of

        if is_table(path, reading):
            return from_tables(source.document, tables_of(source.document, reading), reading, False)
    read_streams(source, [source.blocks(path)])
    if not source.document.items:
        looked_for = f"no id that matches '{reading.id_pattern}'" if reading.id_pattern else "no tagged requirement"
        raise UserError(
            f"{path} has {looked_for}, no table of requirements and no sentence with 'shall', 'must' or 'should'. "
            "Describe its ids with --id-pattern, or name a table's columns with --id-field and --text-field."
        )
    return source.document


def read_tables(document: Document, reading: Reading) -> list[Table]:
    """Of a document that is given as a file of links."""
    blocks = outlined(Source(document, reading, document.path.parent).blocks(document.path), ids := Ids())
    return [tables.table_of(one) for one in tables.joined(blocks, ids) if one.rows and not tables.is_history(one)]


def read_streams(source: Source, streams: Sequence[Sequence[Block]]) -> None:
    """Each stream is a file. They share their patterns of ids."""
    document, reading = source.document, source.reading
    ids, link_names = Ids(reading.id_pattern), reading.fields.links
    files = [tables.joined(outlined(stream, ids), ids) for stream in streams]
    listings: dict[Block, tables.Listing] = {}
    laid_out = [_lay_out(document, blocks, listings, ids, reading) for blocks in files]
    blocks = [block for file in laid_out for block in (*file, Block("break", "", ""))]

    sure = [listing for listing in listings.values() if listing.is_sure]
    known = {shape_of(item.id) for listing in sure for item in listing.items if family_of(item.id)}
    sure += [one for one in listings.values() if not one.is_sure and tables.continues_series(one, known)]
    tags = find_tags(blocks, ids, known)
    drafts, loose = gather(blocks, tags, ids, link_names)
    sentences = {block: tag for file in laid_out for block, tag in find_sentences(_among(file, loose)).items()}
    texts = [draft.text for draft in drafts] + [item.text for listing in sure for item in listing.items]
    if not ids.pattern and _are_the_requirements(sentences, texts, listings, len(streams)):
        drafts, loose = gather(blocks, tags | sentences, ids, link_names)
    name_drafts(drafts)
    if not drafts and not sure:
        sure = [listing for listing in listings.values() if listing.block.section.topic != "aside"]

    settle(document, _add_items(document, blocks, drafts, sure, reading), reading, source.withdrawn)
    read = set(sure)
    for listing in (one for one in listings.values() if one not in read):
        document.other_tables.append(tables.table_of(listing.block))

    starts = {draft.start for draft in drafts} | {listing.start for listing in sure}
    for file in laid_out:
        accounting.report_sentences(document, _among(file, loose), len(files) > 1 and starts.isdisjoint(file))
    accounting.report_stray_tags(document, (one for one in blocks if one not in starts), ids, source.withdrawn)
    document.pending.append(partial(id_lines.read_pairs, document, _among(blocks, loose), reading))
    document.pending.append(partial(id_lines.report_within, document, document.items))
    accounting.note_rules(document, drafts, bool(sure), reading.id_pattern)
    if len(files) == 1:
        document.revision = document.revision or revision_of(files[0], starts)


def _among(blocks: Iterable[Block], chosen: Container[Block]) -> list[Block]:
    return [block for block in blocks if block in chosen]


def _lay_out(
    document: Document, blocks: Sequence[Block], listings: dict[Block, tables.Listing], ids: Ids, reading: Reading
) -> list[Block]:
    """The stream with each table as what it is: a card, a list for the table reader, mere text, or a table."""
    result: list[Block] = []
    for block in blocks:
        if block.kind != "table":
            result.append(block)
        elif not block.rows:
            continue
        elif tables.is_history(block):
            document.skipped.append(f"{block.place}: is a revision history")
        elif tables.lists_steps(block) or tables.describes_a_test(block, ids):
            result.append(block)
        elif cards := as_cards(block, ids):
            result += cards
        else:
            listing = tables.try_table(block, ids, reading)
            if listing and listing.is_sure:
                result.append(Block("break", "", block.place, section=block.section))
            elif tables.holds_prose(block, ids):
                result += as_blocks(block, ids)
                continue
            else:
                result.append(block)
            if listing:
                listings[block], listing.start = listing, result[-1]
            else:
                document.other_tables.append(tables.table_of(block))
    return result


def _are_the_requirements(
    sentences: Collection[Block], identified: Sequence[str], listings: dict[Block, tables.Listing], files: int
) -> bool:
    """Beside requirements with ids, sentences are findings: unless they are most, and the others are use cases."""
    if not identified:
        return len(sentences) > sum(len(listing.items) for listing in listings.values()) // 10
    normative = sum(bool(wording.force(text)) for text in identified)
    share = 1 if 2 * normative < len(identified) else 10
    return files == 1 and sum(bool(wording.force(block.text)) for block in sentences) > max(2, share * len(identified))


def _add_items(
    document: Document,
    blocks: Sequence[Block],
    drafts: Sequence[Draft],
    listings: Sequence[tables.Listing],
    reading: Reading,
) -> list[Found]:
    order = {block: at for at, block in enumerate(blocks)}
    at = 0
    placed: list[tuple[int, Draft | tables.Listing]] = [(order[listing.start], listing) for listing in listings]
    for draft in drafts:
        at = order.get(draft.start, at)  # a directive within another has no place in the stream
        placed.append((at, draft))
    found: list[Found] = []
    for _, one in sorted(placed, key=lambda entry: entry[0]):
        before = len(document.items)
        if isinstance(one, Draft):
            document.items.append(item_of(one, document, reading))
            parents = {id_ for line in one.links for id_ in ids_within(line.label.value)}
        else:
            tables.read_listing(document, one)
            parents = one.parents
        found += [Found(item, one.start, parents, not isinstance(one, Draft)) for item in document.items[before:]]
    return found
