"""Writing results without harming an input, and so that users' text stays text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tracedata.decisions.log import LOG_FILE
from tracedata.decisions.wordings import WORDINGS_FILE
from tracedata.formats.own_output import workbook_properties
from tracedata.formats.registry import read_tables
from tracedata.formats.tabular.tables import named_rows, write_columns
from tracedata.support.errors import UserError
from tracedata.support.storage import write_atomically
from tracedata.workspace.layout import LAYOUT_FILE, read_layout
from tracedata.workspace.levels import Workspace

_MOST_ROWS, _MOST_LETTERS = 1_048_575, 32_000  # Excel's limits
_CUT = " [cut at Excel's limit]"
_STORES = {LAYOUT_FILE, LOG_FILE, WORDINGS_FILE, "tracefit-baseline.json", ".gitattributes", ".gitignore"}
_OTHER_FORMATS = (".html", ".json", ".jsonl", ".reqif", ".reqifz", ".xml", ".xls", ".xlsm", ".ods", ".docx", ".pdf")
_MAKER = "tracefit"
_DIFFERENCE_FONTS: dict[str, dict[str, Any]] = {
    "same": {},
    "removed": {"font_strikeout": True, "font_color": "#B3261E"},
    "added": {"underline": True, "font_color": "#1C7A45"},
}


class Monospace(str):
    """A cell of source code."""


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Mapping[str, int]  # with their widths; 0 hides one
    rows: Iterable[Sequence[Any]]  # a cell that is a list of ("same", "removed" or "added", text) is a difference
    choices: Mapping[str, list[str]] = field(default_factory=dict)  # what a column may be filled with


def check_output(output: Path, *workspaces: Workspace, also: Iterable[Path | None] = ()) -> None:
    """Refuse a name under which something would be lost. `also` are the command's other input files."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Name a file.")
    inputs = [*filter(None, also), *(path for workspace in workspaces for path in _inputs_of(workspace))]
    # A project that this command was not given needs its files all the same.
    for folder in {Path(), output.parent} if output.exists() else ():
        with suppress(UserError):
            layout = read_layout(folder / LAYOUT_FILE)
            inputs += map(Path, (*layout.links, *(file for level in layout.levels for file in level.files)))
    is_store = {output.name.casefold(), output.resolve().name.casefold()} & _STORES
    if is_store or any(_is_same(output, path) for path in inputs) or any(_is_item(output, one) for one in workspaces):
        raise UserError(f"{output} is one of the input files. Choose another name.")
    if output.is_file() and output.suffix.casefold() in (".toml", ".jsonl"):
        raise UserError(f"{output} exists, and may be a project file or a log. Choose another name.")
    if output.is_file() and _holds_answers(output):
        raise UserError(f"{output} may hold answers of a review. Choose another name, or delete it once they are in.")


def _inputs_of(workspace: Workspace) -> list[Path]:
    return [*workspace.files, *([workspace.folder / Path(workspace.name).name] if workspace.folder else [])]


def _is_same(output: Path, path: Path) -> bool:
    return output.resolve() == path.resolve() or (output.exists() and path.exists() and output.samefile(path))


def _is_item(output: Path, workspace: Workspace) -> bool:
    """Whether it is read as part of a folder. Earlier results in such a folder may be replaced."""
    folders = [path for path in workspace.files if output.exists() and output.resolve().is_relative_to(path.resolve())]
    read = (path for folder in folders for path in workspace.files_within(folder))
    return bool(folders) and (output.name == ".doorstop.yml" or any(_is_same(output, path) for path in read))


def _holds_answers(path: Path) -> bool:
    """Whether it is a review queue that someone has filled in, in whichever form it was saved."""
    suffix = path.suffix.casefold()
    if suffix not in (".xlsx", ".xlsm", ".ods", ".xls"):
        with path.open("rb") as file:
            if suffix not in (".csv", ".tsv") or b"answer" not in file.read(2**12).replace(b"\0", b"").lower():
                return False
    # A script that fills a queue in may leave tracefit named as the last to save it.
    elif was_written_for(None, path) and not was_written_for("review queue", path):
        return False
    with suppress(UserError):
        for table in read_tables(path, []):
            with suppress(UserError):
                if any(cells["answer"] for _, cells in named_rows(table, ["answer"], [])):
                    return True
    return False


def check_table_name(path: Path) -> None:
    """CSV under another format's ending would fail only in the next program."""
    if path.suffix.casefold() in _OTHER_FORMATS:
        raise UserError(f"{path}: name a .csv or .xlsx file.")


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """A workbook if the name says so, and else CSV."""
    if path.suffix.casefold() == ".xlsx":
        widths = {name: 60 if name.endswith(("sentence", "text", "rationale")) else 18 for name in columns}
        write_workbook(path, [Sheet("Links", widths, zip(*columns.values(), strict=True))])
    else:
        write_columns(path, list(columns), list(columns.values()))


def write_workbook(path: Path, sheets: Iterable[Sheet], purpose: str = "") -> None:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        workbook.set_properties({"author": _MAKER, "subject": purpose})
        heading = workbook.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
        text = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        long_text = workbook.add_format({"text_wrap": True, "valign": "top"})  # old Excels show long "@" cells as ####
        code = workbook.add_format({"text_wrap": True, "valign": "top", "font_name": "Consolas", "font_size": 9})
        marks = {kind: workbook.add_format(font) for kind, font in _DIFFERENCE_FONTS.items()}
        for sheet in sheets:
            page, number = workbook.add_worksheet(sheet.name), 0
            for at, (name, width) in enumerate(sheet.columns.items()):
                page.set_column(at, at, width, text, {"hidden": not width})
                page.write_string(0, at, name, heading)
            for number, row in enumerate(sheet.rows, start=1):
                if number > _MOST_ROWS:
                    raise UserError(f"{path}: a sheet holds at most {_MOST_ROWS:,} rows. Write CSV.")
                for at, cell in enumerate(row):
                    if isinstance(cell, int | float):
                        page.write_number(number, at, cell, long_text)
                    elif isinstance(cell, list):
                        _write_difference(page, number, at, cell, marks, long_text)
                    elif isinstance(cell, Monospace):
                        _write_text(page, number, at, cell, code)
                    elif cell:
                        _write_text(page, number, at, cell, text if len(cell) < 256 else long_text)
            page.freeze_panes(1, 0)
            page.autofilter(0, 0, number, len(sheet.columns) - 1)
            for name, choices in sheet.choices.items():
                at = list(sheet.columns).index(name)
                page.data_validation(1, at, max(number, 1), at, {"validate": "list", "source": choices})
    write_atomically(path, content.getvalue())


def was_written_for(purpose: str | None, path: Path) -> bool:
    """Whether it is a workbook that nobody has saved since tracefit wrote it. None stands for any purpose."""
    about = workbook_properties(path)
    return (purpose is None or f">{purpose}<".encode() in about) and f"lastModifiedBy>{_MAKER}<".encode() in about


def _write_difference(
    page: Any, row: int, column: int, pieces: list[tuple[str, str]], marks: dict[str, Any], style: Any
) -> None:
    runs, room = [], _MOST_LETTERS
    for kind, text in pieces:
        if text and room > 0:
            runs += [marks[kind], text[:room]]
            room -= len(text)
    # The library wants at least two runs.
    ending = _CUT if room < 0 else " " * (len(runs) == 2)
    if runs:
        page.write_rich_string(row, column, *runs, *filter(None, [ending]), style)


def _write_text(page: Any, row: int, column: int, text: str, style: Any) -> None:
    text = text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + _CUT
    # The library would take a text of this shape for its own markup.
    page.write_string(row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), style)
