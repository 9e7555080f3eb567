"""Requirements and tests from the rows of tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tracedata.formats import vocabulary
from tracedata.formats.attributes import describe, doubt_in
from tracedata.formats.document import HEADING, STRUCK, Document, Item, Unread, sort_out
from tracedata.formats.markup import without_html
from tracedata.formats.settings import Fields, Reading
from tracedata.formats.tabular import tools
from tracedata.formats.tabular.columns import Columns
from tracedata.formats.tabular.headers import ID_THEN_TEXT, by_content, by_names, parts_of, without_ids
from tracedata.formats.tabular.history import is_history
from tracedata.formats.tabular.id_lists import is_error, why_broken
from tracedata.formats.tabular.item_links import read_item_links
from tracedata.formats.tabular.link_columns import Held
from tracedata.formats.tabular.tables import HIDDEN, Row, Table
from tracedata.support.storage import digest

_PLACEHOLDER = re.compile(r"(?i)(.*[-_ .])?(tb[acd]|to ?do|x{2,}|\?+|#+)|new|neu|n/?a|none|deferred|later|[-–—]+")
_FRAGMENT = re.compile(r"[a-z•·*–-]|\(?\w\) ")
_DIGIT = re.compile(r"\d")

Steps = list[tuple[int, str]]  # each after its column


def read_items(document: Document, tables: Sequence[Table], reading: Reading, may_lack_ids: bool = False) -> None:
    """Tables without items go to the document's other tables. Links follow once all ids are known."""
    fields = reading.fields
    tables = [part for table in tables for part in parts_of(table)]
    is_open = [(reading.read_hidden or not table.is_hidden) and not _is_aside(table, fields) for table in tables]
    found = [
        by_names(table, fields) or _as_card(table, fields) if is_open[at] else None for at, table in enumerate(tables)
    ]
    has_any = any(found)
    for at, table in enumerate(tables):
        if is_open[at] and not found[at]:
            # Beside real requirements, a list of documents or terms must not pass for more of them.
            found[at] = (_continued(found[at - 1], table) if at else None) or by_content(table, fields, has_any)
    if may_lack_ids and not any(found):
        found = [without_ids(table, fields) if is_open[at] else None for at, table in enumerate(tables)]
    for table, columns in zip(tables, found, strict=True):
        if columns:
            _TableReader(document, columns, reading).read()
        elif table.rows:
            document.other_tables.append(table)


def _is_aside(table: Table, fields: Fields) -> bool:
    return is_history(table) and not any(vocabulary.chosen(fields.id, cells) for _, cells in table.rows[:5])


def _as_card(table: Table, fields: Fields) -> Columns | None:
    """One requirement in a table of its own, with the names down the left."""
    if not table.rows or any(len(cells) != 2 for _, cells in table.rows):
        return None
    names, values = map(list, zip(*(cells for _, cells in table.rows), strict=True))
    first = table.rows[0][0]
    struck = {(first, at): text for at, (own, _) in enumerate(table.rows) if (text := table.struck.get((own, 1)))}
    turned = replace(table, rows=[(first, names), (first, values)], separator="", struck=struck, merged=frozenset())
    return by_names(turned, fields)


def _continued(before: Columns | None, table: Table) -> Columns | None:
    """A table that goes on from the one before without a header, as the shape of its first id shows."""
    if not (before and before.id is not None and table.rows and len(table.rows[0][1]) == len(before.names)):
        return None
    ids = (table.rows[0][1][before.id], *before.values(before.id)[-1:])
    prefixes = [id_.rstrip("0123456789.") for id_ in ids]
    goes_on = len(ids) == 2 and prefixes[0] == prefixes[1] and prefixes[0] not in ("", ids[0])
    return replace(before, table=table, start=0) if goes_on else None


class _TableReader:
    """Each row begins an item, goes on with one, or is reported."""

    def __init__(self, document: Document, columns: Columns, reading: Reading) -> None:
        self._document, self._columns, self._table, self._reading = document, columns, columns.table, reading
        wording = {columns.id, columns.text, *columns.steps, *columns.outline}
        wording |= {at for role, at in columns.roles.items() if role != "type"}
        self._others = [(at, name) for at, name in enumerate(columns.names) if name and at not in wording]
        self._titles = [*columns.outline, *(columns.roles[one] for one in ("title", "heading") if one in columns.roles)]
        self._has_kinds = any(map(tools.tells_kinds, columns.names))
        self._items: list[Item] = []
        self._held: list[Held] = []
        self._section = self._table.section
        self._above: dict[int, Item] = {}  # the last item at each depth of an outline
        self._parents: list[tuple[Item, Item]] = []
        self._generated: Counter[str] = Counter()
        self._types: dict[str, str] = {}  # the first spelling of each
        self._tests: dict[str, Item] = {}
        self._more: dict[Item, list[str]] = defaultdict(list)  # text from later rows
        self._seen: set[tuple[Item, int, str, str]] = set()  # steps, each after its column and its number

    def read(self) -> None:
        document, columns = self._document, self._columns
        self._note_fields()
        for number, cells in self._table.rows[: max(columns.start - 1, 0)]:
            if any(map(vocabulary.is_normative, cells)):
                document.unread.append(Unread(self._table.place(number), "it is above the header", " ".join(cells)))
        for row in columns.body(document.skipped):
            self._read_row(row)
        for item, more in self._more.items():
            item.text = "\n".join(filter(None, (item.text, *more)))
        self._mark_placeholders()
        title = vocabulary.plain(columns.names[columns.roles["title"]]) if "title" in columns.roles else ""
        sort_out(self._items, titles_stand_in=columns.of_a_tool or columns.of_tests or title == "summary")
        if all(item.id.isdecimal() for item in self._items if item.id):  # so no number is that of a chapter
            for item in self._items:
                item.is_unread |= bool(item.id and item.title) and not (item.text or item.skipped or item.type)
        document.items += self._items
        document.pending.append(partial(read_item_links, document, columns, self._held, self._parents, self._reading))

    def _note_fields(self) -> None:
        columns, names = self._columns, self._columns.names
        self._document.offered.update(names)
        if columns.id is None and (columns.of_a_tool or columns.text is not None):
            source = "title" if self._titles else "text"
            made = f"generated from the {source}" if columns.of_a_tool else f"the start of {names[columns.text or 0]}"
            self._document.note_field("id", made)
        roles = [("id", columns.id), *(("text", at) for at in (columns.text, *columns.steps)), *columns.roles.items()]
        for role, at in (
            *roles,
            *(("title", at) for at in columns.outline),
            *(("result", at) for at in columns.results),
        ):
            if at is not None:
                self._document.note_field(role, names[at])

    def _read_row(self, row: Row) -> None:
        columns, (number, place, cells) = self._columns, row
        id_ = "" if columns.id is None else without_html(cells[columns.id], place)
        text = "" if columns.text is None else without_html(cells[columns.text], place)
        if columns.id is None and not columns.of_a_tool and (joined := ID_THEN_TEXT.fullmatch(text)):
            id_, text = joined.groups()
        title = without_html(next((cells[at] for at in self._titles if cells[at]), ""), place) if self._titles else ""
        steps = [(at, step) for at in columns.steps if (step := tools.step_text(cells[at], place))]
        is_hidden = number in self._table.hidden_rows and not self._reading.read_hidden
        is_struck = not (text or steps) and self._is_struck(row)

        if earlier := self._goes_on_with(row, id_, title, text, bool(steps)):
            if is_hidden:
                self._document.unread.append(Unread(place, f"it {HIDDEN}", " ".join((earlier.id, *cells))))
            elif is_struck:
                self._document.skipped.append(f"{place}: it {STRUCK}: {' '.join(cells).strip()}")
            else:
                self._add_to(earlier, row, text, steps, may_repeat=bool(id_ or title))
        elif id_ or title or text or steps or is_struck:
            self._begin(row, Item(id_, text, place, title), steps, is_struck, is_hidden)
        elif any(map(vocabulary.is_normative, cells)):
            self._document.unread.append(Unread(place, "its id and text cells are empty", " ".join(cells)))
        else:
            self._held.append(Held(row, self._items[-1] if self._items else None, is_guess=True))

    def _is_struck(self, row: Row) -> bool:
        """Whether a row without live text has some that is struck through."""
        columns = self._columns
        if self._table.struck and any((row.number, at) in self._table.struck for at in (columns.text, *columns.steps)):
            return True
        if self._table.struck and (row.number, columns.id) in self._table.struck and not row.cells[columns.id or 0]:
            return True
        return columns.text is not None and bool(without_html(row.cells[columns.text], row.place, with_struck=True))

    def _goes_on_with(self, row: Row, id_: str, title: str, text: str, has_steps: bool) -> Item | None:
        columns, last = self._columns, self._items[-1] if self._items else None
        if last is None or (not id_ and (row.number, columns.id) in self._table.struck):
            return None
        if (row.number, columns.text if columns.id is None else columns.id) in self._table.merged:
            return last
        if has_steps and not (title or text) and any(map(tools.marks_a_step, row.cells)):
            return last  # the id is the step's own
        is_numbered = "step" in columns.roles and bool(row.cells[columns.roles["step"]])
        if (has_steps or is_numbered) and (test := self._tests.get(id_) if id_ else last):
            is_same = title in ("", test.title) and (text in ("", test.text) or is_numbered or bool(test.title))
            is_new = not id_ and not test.id_is_generated and bool(title) and not is_numbered
            return test if is_same and not is_new else None
        if id_:
            return last if id_ == last.id and not text and title in ("", last.title) and not last.skipped else None
        return last if self._reading.fill_down and text and title in ("", last.title) else None

    def _add_to(self, item: Item, row: Row, text: str, steps: Steps, may_repeat: bool) -> None:
        """An export with a row for each link repeats the steps, and one with a row for each step repeats the rest."""
        columns = self._columns
        if text and text != item.text and (row.number, columns.text) not in self._table.merged:
            self._more[item].append(text)
        for at, step in steps:
            is_numbered = "step" in columns.roles and not tools.is_of_the_whole(columns.names[at])
            key = item, at, row.cells[columns.roles["step"]] if is_numbered else "", step
            if not (may_repeat and key in self._seen) and (row.number, at) not in self._table.merged:
                self._more[item].append(step)
            self._seen.add(key)
        if columns.results:
            item.add_results(row.cells[at] for at in columns.results)
        self._held.append(Held(row, item))

    def _begin(self, row: Row, item: Item, steps: Steps, is_struck: bool, is_hidden: bool) -> None:
        columns, cells = self._columns, row.cells
        cell = {role: cells[at] for role, at in columns.roles.items()}
        item.type = self._types.setdefault(cell.get("type", "").casefold(), cell.get("type", ""))
        item.part, item.section = self._table.name, cell.get("section", self._section)
        item.keys = tuple([cells[at] for at in columns.keys if cells[at]])
        describe(item, [(name, cells[at]) for at, name in self._others if cells[at]])
        if columns.of_a_tool:
            self._place_in_outline(item, cells)
        if is_struck:
            item.id, item.skipped = item.id or self._table.struck.get((row.number, columns.id or 0), ""), STRUCK
        elif doubt := item.text and (doubt_in(item.text) or doubt_in(item.title)):
            item.doubtful_status = doubt
        elif (cell.get("heading") and not item.text) or vocabulary.role_of_type(item.type) == "heading":
            item.skipped, self._section = HEADING, item.title or item.text
        if not item.skipped and (reason := HIDDEN if is_hidden else _why_unreadable(item)):
            item.skipped, item.is_unread = reason, True
        elif not (item.id or item.skipped):
            item.is_unread = bool(steps) or self._may_go_on(item.text)
        item.is_test = vocabulary.names_tests(item.type) if self._has_kinds else columns.of_tests
        self._items.append(item)
        self._tests[item.id] = item
        self._add_to(item, row, "", steps, may_repeat=False)

    def _may_go_on(self, text: str) -> bool:
        """Whether a few words without an id read like more of the text above, and not like a heading."""
        is_announced = any(last.text.endswith(":") for last in self._items[-1:])
        return bool(text) and (is_announced or bool(_FRAGMENT.match(text)) or vocabulary.is_normative(text))

    def _place_in_outline(self, item: Item, cells: list[str]) -> None:
        """An item that its tool has not numbered yet is known by its own title and those above it."""
        columns, parent = self._columns, None
        if (depth := next((at for at in columns.outline if cells[at]), None)) is not None:
            self._above = {at: one for at, one in self._above.items() if at < depth}
            parent = self._above[max(self._above)] if self._above else None
            self._above[depth] = item
            self._parents += [(item, parent)] if parent else []
        is_new = columns.id is None or bool(columns.outline or (item.type and self._has_kinds))
        if not item.id and is_new and (name := item.title or item.text):
            kind = "TEST" if columns.of_tests and not self._has_kinds else "ITEM"
            id_ = f"{kind}-{digest(parent and parent.id, item.section, name)[:8]}"
            self._generated[id_] += 1
            item.id, item.id_is_generated = id_ + f"-{self._generated[id_]}" * (self._generated[id_] > 1), True

    def _mark_placeholders(self) -> None:
        """Among numbered ids, one such as TBD names nothing."""
        texts: dict[str, set[str]] = defaultdict(set)
        for item in self._items:
            if item.id and item.text and not item.skipped and (not _DIGIT.search(item.id) or item.id[-1] in "xX?#"):
                texts[item.id].add(item.text)
        if not texts or 2 * len(texts) > len({item.id for item in self._items if item.id}):
            return
        for item in self._items:
            is_shared = len(texts.get(item.id, ())) > 1 and not _DIGIT.search(item.id)
            if item.id in texts and not item.skipped and (is_shared or _PLACEHOLDER.fullmatch(item.id[:100])):
                item.skipped, item.is_unread = "is a placeholder. Give the row an id of its own", True


def _why_unreadable(item: Item) -> str:
    return why_broken(item.id) or (f"has a text that {why_broken(item.text)}" if is_error(item.text) else "")
