"""Plain tables with a row for each pair of texts, such as `sentence1,sentence2,label`."""

import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tracedata.formats.tabular.tables import HEADER_ROWS, as_flag, csv_table, read_flag
from tracedata.pairs import Indices, Labels, Pairs, as_pairs
from tracedata.project import Project, Requirements
from tracedata.support.errors import UserError, say
from tracedata.support.text import read_text
from tracedata.workspace.lookup import load_project

UNKNOWN = -1  # the label that `datasets` gives a row without one
LABEL_NAMES = ("no link", "link")

type Columns = Mapping[str, Sequence[Any]]
type _Read = tuple[Columns, Sequence[str]]  # a file's columns, and the place of each row

_TEXT_COLUMNS = (("source", "target"), ("sentence1", "sentence2"), ("text1", "text2"))
_LABELS = {**{name: at for at, name in enumerate(LABEL_NAMES)}, **dict.fromkeys(("", "-1", "-1.0", "nan"), UNKNOWN)}


@dataclass(frozen=True, eq=False)
class ListedPairs(Project):
    """A table's links and non-links. No other pair is trained on or scored."""

    def matrix(self) -> Labels:
        return self.known


@dataclass(frozen=True, eq=False)
class PairRows:
    """A table's rows in their order, with each text held once."""

    sources: Requirements
    targets: Requirements
    pairs: Pairs
    labels: Indices  # 1, 0 or UNKNOWN
    place: Callable[[int], str]

    def check_labelled(self, name: str) -> None:
        if (self.labels == UNKNOWN).all():
            raise UserError(f"{name} has no labels. Add a column 'label', with 1 for a link and 0 for a non-link.")

    def project(self, name: str, left_out: Iterable[str] = ()) -> Project:
        """Every pair that has no label is unknown. A pair may be listed twice, but not with both labels."""
        for side, positions in zip((self.sources, self.targets), self.pairs.T, strict=True):
            seen: dict[str, int] = {}
            for position, id_ in enumerate(side.ids):
                if seen.setdefault(id_, position) != position:
                    place = self.place(int(np.argmax(positions == position)))
                    raise UserError(f"{place}: '{id_}' has another text than before. Give each text its own id.")
        first: dict[tuple[int, int], int] = {}
        notes = list(left_out)
        for row, ((source, target), label) in enumerate(zip(self.pairs.tolist(), self.labels.tolist(), strict=True)):
            if label != UNKNOWN and (earlier := first.setdefault((source, target), row)) != row:
                if self.labels[earlier] != label:
                    raise UserError(f"{self.place(row)}: {self.place(earlier)} has the other label. Keep one of them.")
                notes.append(f"{self.place(row)}: repeats {self.place(earlier)}")
        known = Labels(self.pairs, self.labels == 1)[np.fromiter(first.values(), dtype=np.int64)]
        return Project(name, self.sources, self.targets, known, left_out=tuple(notes))


def pair_rows(columns: Columns, origin: str, place: Callable[[int], str]) -> PairRows:
    """Texts without an id are numbered S1, S2, … and T1, T2, …"""
    if not (names := _text_columns(columns)):
        raise _no_texts(origin, columns)
    columns = {_plain(name): values for name, values in columns.items()}
    (sources, source_rows), (targets, target_rows) = (
        _side(columns[name], id_column(columns, role), role, place)
        for name, role in zip(names, ("source", "target"), strict=True)
    )
    cells = columns[name] if (name := label_column(columns)) else [None] * len(source_rows)
    labels = np.array([_label(cell, place, row) for row, cell in enumerate(cells)], dtype=np.int64)
    return PairRows(sources, targets, as_pairs(np.column_stack([source_rows, target_rows])), labels, place)


def label_column(columns: Iterable[str]) -> str | None:
    return next((name for wanted in ("label", "labels") for name in columns if _plain(name) == wanted), None)


def named_labels(numbers: Sequence[Any], names: Sequence[str], origin: str) -> Sequence[Any]:
    """The labels of a ClassLabel. `class_encode_column` sorts the names, which gives "link" the number 0."""
    meanings = [_LABELS.get(name.casefold(), as_flag(name)) for name in names]
    if set(meanings) == {0, 1}:
        return [int(meanings[at] or 0) if at in range(len(names)) else at for at in numbers]
    if len(names) == len(LABEL_NAMES):
        say(f"In {origin}, the class '{names[1]}' counts as a link, since its number is 1.")
    return numbers


def has_texts(headings: Iterable[str]) -> bool:
    return _text_columns(headings) is not None


def id_column(columns: Columns, role: str) -> Sequence[Any] | None:
    return next((values for name, values in columns.items() if _plain(name) == f"{role}id"), None)


def is_read_column(name: str) -> bool:
    return _plain(name) in ("sourceid", "targetid", "label", "labels", *(one for two in _TEXT_COLUMNS for one in two))


def is_pair_table(path: Path) -> bool:
    """Told from a CSV file of requirements by its headings."""
    if not path.is_file() or (read := _READERS.get(path.suffix.casefold())) is None:
        return False
    return read is not _read_csv or any(_heads_pairs(cells) for _, cells in csv_table(path).rows[:HEADER_ROWS])


def read_pair_table(path: Path, complete: bool = False) -> Project:
    left_out: list[str] = []
    columns, places = _READERS[path.suffix.casefold()](path, left_out)
    return labelled_project(pair_rows(columns, str(path), places.__getitem__), str(path), complete, left_out)


def load_project_or_table(name: str, complete: bool = False) -> Project:
    """For the commands that only need texts and labels."""
    return read_pair_table(Path(name), complete) if is_pair_table(Path(name)) else load_project(name, complete)


def labelled_project(rows: PairRows, name: str, complete: bool, left_out: Iterable[str] = ()) -> Project:
    """Rows that list only links are read as a matrix: complete if `complete` says so, or else with unknown pairs."""
    rows.check_labelled(name)
    unlabelled = (f"{rows.place(row)}: no label" for row in np.flatnonzero(rows.labels == UNKNOWN).tolist())
    project = rows.project(name, [*left_out, *unlabelled])
    is_matrix = complete or project.known.is_link.all()
    kind = Project if is_matrix else ListedPairs
    return kind(
        project.name, project.sources, project.targets, project.known, complete or not is_matrix, project.left_out
    )


def _side(
    texts: Sequence[Any], ids: Sequence[Any] | None, role: str, place: Callable[[int], str]
) -> tuple[Requirements, list[int]]:
    positions: dict[tuple[str, str], int] = {}
    rows = []
    for row, (text, id_) in enumerate(zip(texts, ids or [None] * len(texts), strict=True)):
        if not isinstance(text, str) or not text.strip():
            raise UserError(f"{place(row)}: the {role} is not a text. Fill it in, or remove the row.")
        rows.append(positions.setdefault(("" if id_ is None else str(id_), text), len(positions)))
    names = tuple(id_ or f"{role[0].upper()}{at}" for at, (id_, _) in enumerate(positions, start=1))
    blank = ("",) * len(names)
    return Requirements(names, tuple(text for _, text in positions), blank, blank), rows


def _label(cell: object, place: Callable[[int], str], row: int) -> int:
    text = "" if cell is None else str(cell).strip()
    return _LABELS[text.casefold()] if text.casefold() in _LABELS else int(read_flag(text, "label", place(row)))


def _plain(heading: str) -> str:
    return "".join(filter(str.isalnum, heading.casefold()))


def _text_columns(headings: Iterable[str]) -> tuple[str, str] | None:
    present = set(map(_plain, headings))
    return next((names for names in _TEXT_COLUMNS if present.issuperset(names)), None)


def _heads_pairs(cells: Sequence[str]) -> bool:
    """An export of requirements may have the attributes Source and Target, but then it has others, and no label."""
    return has_texts(cells) and bool(label_column(cells) or all(map(is_read_column, cells)))


def _no_texts(origin: str, headings: Iterable[str]) -> UserError:
    return UserError(
        f"{origin} has no two columns of texts among {', '.join(headings) or 'its rows'}. "
        "Name them source and target, or sentence1 and sentence2."
    )


def _read_csv(path: Path, left_out: list[str]) -> _Read:
    table = csv_table(path)
    start = next((at for at, (_, cells) in enumerate(table.rows[:HEADER_ROWS]) if _text_columns(cells)), None)
    if start is None:
        raise _no_texts(str(path), table.rows[0][1] if table.rows else ())
    number, header = table.rows[start]
    names = [_plain(name) for name in header if is_read_column(name)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{table.place(number)}: two columns are named '{twice[0]}'. Rename one.")
    rows = list(table.body(start + 1, len(header), left_out))
    return {name: [row.cells[at] for row in rows] for at, name in enumerate(header)}, [row.place for row in rows]


def _read_json_lines(path: Path, left_out: list[str]) -> _Read:
    rows: dict[str, dict[str, Any]] = {}
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), start=1):
        if line.strip():
            try:
                rows[f"{path} line {number}"] = {**json.loads(line)}
            except ValueError, TypeError, RecursionError:
                raise UserError(f"{path} line {number} is not a JSON object. Write one on each line.") from None
    first = next(iter(rows.values()), {})
    names = dict.fromkeys([*first, *filter(is_read_column, {name for row in rows.values() for name in row})])
    return {name: [row.get(name) for row in rows.values()] for name in names}, list(rows)


def _read_parquet(path: Path, left_out: list[str]) -> _Read:
    from pyarrow import ArrowException, parquet

    try:
        table = parquet.read_table(path)
    except ArrowException:
        raise UserError(f"{path} is damaged, or is not a Parquet file. Write it again.") from None
    columns = table.to_pydict()
    # `Dataset.to_parquet` keeps a ClassLabel's names here.
    features = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    if (label := label_column(columns)) and (names := features.get(label, {}).get("names")):
        columns[label] = named_labels(columns[label], names, str(path))
    return columns, [f"{path} row {row + 1}" for row in range(len(table))]


_READERS = {".csv": _read_csv, ".tsv": _read_csv, ".jsonl": _read_json_lines, ".parquet": _read_parquet}
