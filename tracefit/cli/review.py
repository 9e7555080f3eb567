"""The command that opens the review page, or its workbook."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tracedata.support.errors import UserError
from tracefit.cli import options


def review(
    project: options.ProjectName = "tracefit.toml",
    reviewer: options.Reviewer = None,
    to_workbook: Annotated[
        Path | None, Option("--export", metavar="FILE", help="Write the queue as a workbook.")
    ] = None,
    rows: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Export the N likeliest pairs; else at most 200 likely ones."),
    ] = None,
    answers: Annotated[Path | None, Option("--import", metavar="FILE", help="Take in a workbook's answers.")] = None,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
    prefix: options.Prefix = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Accept and reject suggestions, on a page or in a workbook."""
    from tracedata.decisions.log import default_reviewer
    from tracedata.project import report_left_out
    from tracedata.workspace.lookup import open_project
    from tracefit.review.session import Review
    from tracefit.review.workbook.answers import take_answers
    from tracefit.review.workbook.questions import write_queue

    if rows and not to_workbook:
        raise UserError("--rows sets the size of a workbook. Give --export FILE too.")
    workspace, level = open_project([project])
    who = reviewer or default_reviewer(workspace.folder or Path())
    review = Review(workspace, level, who, encoder, weights, prefix or ())
    report_left_out([*workspace.left_out, *review.log.torn])
    if answers:
        take_answers(review, answers)
    if to_workbook:
        write_queue(review, to_workbook, rows)
    if not (answers or to_workbook):
        from tracefit.review.server import serve

        serve(review, port, browser)
