"""Writing the report as a page that needs no other file, and as a workbook."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader

from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracedata.workspace.levels import Workspace
from tracefit.outputs import check_output, was_written_for, write_workbook
from tracefit.report import summary
from tracefit.report.content import CAVEAT, PURPOSE, SIGNING_ROLES, RankerOptions, Report, gather
from tracefit.report.rows import Row
from tracefit.report.workbook import sheets_of
from tracefit.review.attributes import PROMINENT


def write_report(
    workspace: Workspace,
    level: str | None,
    output: Path,
    results: Sequence[Path] = (),
    baseline: Path | None = None,
    ranker: RankerOptions | None = None,
) -> None:
    if output.suffix.casefold() not in (".html", ".xlsx"):
        raise UserError(f"{output}: name an .html or .xlsx file. The other is written beside it.")
    page, book = (output if output.suffix.casefold() == end else output.with_suffix(end) for end in (".html", ".xlsx"))
    for path, is_ours in ((page, _is_our_page), (book, lambda path: was_written_for(PURPOSE, path))):
        check_output(path, workspace, also=[*results, baseline])
        if path != output and path.exists() and not is_ours(path):
            raise UserError(f"{path} would be replaced, and is not a report as tracefit wrote it. Choose another name.")
    report = gather(workspace, level, results, baseline, ranker)
    html = _as_page(report)
    write_workbook(book, sheets_of(report), PURPOSE)
    write_atomically(page, html)
    report_left_out(workspace.left_out)
    say(f"Wrote {page} and {book}.")


def _as_page(report: Report) -> str:
    environment = Environment(loader=PackageLoader("tracefit", ""), autoescape=True, trim_blocks=True)
    environment.globals["prominent"] = PROMINENT

    def macro(name: str) -> Callable[..., str]:
        return lambda *values: getattr(parts, name)(*values)

    # An item stands in several tables, and a large report spends most of its time on these macros.
    environment.filters |= {name: cache(macro(name)) for name in ("id", "state", "end")} | {"record": macro("record")}
    parts = environment.get_template("report/page/parts.html.jinja").module
    return environment.get_template("report/page/report.html.jinja").render(
        report=report,
        purpose=PURPOSE,
        roles=SIGNING_ROLES,
        caveat=CAVEAT,
        coverage=summary.coverage(report.matrices),
        reviewers=summary.reviewers(report.matrices),
        maps=[summary.map_of(matrix) for matrix in report.matrices],
        grouped=_grouped,
    )


def _grouped(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(own) for _, own in groupby(rows, key=lambda row: row.first)]


def _is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f'<meta name="generator" content="tracefit: {PURPOSE}">'.encode() in file.read(500)
