import csv
import io
import json
from pathlib import Path

import pytest
import xlsxwriter
from typer.testing import CliRunner

from tracefit.cli import app

SYSTEM = "ID,Text\nSYS-1,The kiln shall hold its heat.\nSYS-2,The kiln shall stop.\nSYS-3,The kiln shall log.\n"
SOFTWARE = "ID,Text\nSW-1,It shall sample the probe.\nSW-2,It shall open the relay.\nSW-3,It shall write the card.\n"


class CommandLine:
    """A working folder with system.csv and software.csv, used through the command line alone."""

    def __init__(self, tracefit, refused):
        self.run, self.refused = tracefit, refused
        self.write(system=SYSTEM, software=SOFTWARE)

    def write(self, **files):
        """CSV files, each from its text or its rows."""
        for name, content in files.items():
            with Path(f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                file.write(content) if isinstance(content, str) else csv.writer(file).writerows(content)

    def workbook(self, name, edit=None, **sheets):
        """A cell is a value, a (value, format) or a list of either. `edit` gets the sheets, to hide or merge."""
        with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
            pages = [book.add_worksheet(title) for title in sheets]
            for page, rows in zip(pages, sheets.values(), strict=True):
                for row, cells in enumerate(rows):
                    for at, cell in enumerate(cells):
                        runs = [one if isinstance(one, tuple) else (one, {}) for one in _as_list(cell)]
                        if len(runs) == 1:
                            page.write(row, at, runs[0][0], book.add_format(runs[0][1]))
                        else:
                            parts = (part for text, font in runs for part in (book.add_format(font), text))
                            page.write_rich_string(row, at, *parts)
            if edit:
                edit(*pages)

    def init(self, *arguments):
        """The links that a new project has, as "upper>lower"."""
        for name in ("tracefit.toml", "decisions.jsonl"):
            Path(name).unlink(missing_ok=True)
        self.said = self.run("init", *arguments, "--reviewer", "importer").stderr
        self.run("export", "--with-imported", "-o", "exported.csv")
        rows = csv.DictReader(io.StringIO(Path("exported.csv").read_text("utf-8")))
        return {f"{row['source_id']}>{row['target_id']}" for row in rows}

    def check(self, *arguments):
        result = CliRunner().invoke(app, ["check", "--json", *arguments], catch_exceptions=False)
        assert result.exit_code in (0, 1), result.output
        return json.loads(result.stdout)

    def findings(self, kind=None, *arguments):
        """Each as one line."""
        found = (one for one in self.check(*arguments)["findings"] if kind in (None, one["kind"]))
        return [" ".join(filter(None, (one["kind"], one["source"], one["target"], one["detail"]))) for one in found]

    def inspect(self, *arguments):
        return json.loads(self.run("inspect", *arguments, "--json", "--items").stdout)

    def texts(self, *arguments):
        return {one["id"]: one["text"] for one in self.inspect(*arguments)["items"]}


def _as_list(cell):
    return cell if isinstance(cell, list) else [cell]


@pytest.fixture
def cli(tmp_path, monkeypatch, tracefit, refused):
    monkeypatch.chdir(tmp_path)
    return CommandLine(tracefit, refused)
