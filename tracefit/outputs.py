"""Writing results without harming an input, and so that users' text stays text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tracedata.decisions.log import LOG_FILE
from tracedata.formats.tabular.tables import write_rows
from tracedata.support.errors import UserError
from tracedata.support.storage import write_atomically
from tracedata.workspace.layout import LAYOUT_FILE
from tracedata.workspace.levels import Workspace

_MOST_ROWS, _MOST_LETTERS = 1_048_575, 32_000  # Excel's limits
_CUT = " [cut at Excel's limit]"
_RESULTS = (".csv", ".xlsx", ".html", ".json", ".reqif", ".reqifz")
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


def check_output(output: Path, *workspaces: Workspace) -> None:
    """Of a folder that is read, such as a Doorstop tree, only earlier results may be replaced."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Name a file.")
    inputs = [path for workspace in workspaces for path in workspace.files]
    inputs += [
        one.folder / name for one in workspaces if one.folder for name in (LOG_FILE, LAYOUT_FILE, Path(one.name).name)
    ]
    for path in inputs:
        is_inside = (
            output.exists() and output.resolve().is_relative_to(path.resolve()) and output.suffix not in _RESULTS
        )
        if (
            is_inside
            or output.resolve() == path.resolve()
            or (output.exists() and path.exists() and output.samefile(path))
        ):
            raise UserError(f"{output} is one of the input files. Choose another name.")


def check_table_name(path: Path) -> None:
    """CSV under another format's ending would fail only in the next program."""
    if path.suffix.casefold() in _OTHER_FORMATS:
        raise UserError(f"{path}: name a .csv or .xlsx file.")


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """A workbook if the name says so, and else CSV."""
    rows = zip(*columns.values(), strict=True)
    if path.suffix.casefold() == ".xlsx":
        widths = {name: 60 if name.endswith(("sentence", "text", "rationale")) else 18 for name in columns}
        write_workbook(path, [Sheet("Links", widths, rows)])
    else:
        write_rows(path, list(columns), rows)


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


def was_written_for(purpose: str, path: Path) -> bool:
    from tracedata.formats.markup import open_archive

    try:
        with open_archive(path, ("core.xml",)) as archive:
            about = archive.read("docProps/core.xml")
    except (UserError, KeyError):
        return False
    return f">{purpose}<".encode() in about and f"lastModifiedBy>{_MAKER}<".encode() in about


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
