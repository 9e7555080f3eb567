"""The command that opens the review page, or its workbook."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tracedata.support.errors import exit_on_user_error
from tracefit.cli import options


def review(
    project: options.ProjectName = "tracefit.toml",
    reviewer: options.Reviewer = None,
    to_workbook: Annotated[
        Path | None, Option("--export", metavar="FILE", help="Write the queue as a workbook.")
    ] = None,
    answers: Annotated[Path | None, Option("--import", metavar="FILE", help="Take in a workbook's answers.")] = None,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Accept and reject suggestions, on a page or in a workbook."""
    from tracedata.decisions.log import default_reviewer
    from tracedata.project import report_left_out
    from tracedata.workspace.lookup import open_project
    from tracefit.review import workbook
    from tracefit.review.queue import Review

    with exit_on_user_error():
        workspace, level = open_project([project])
        review = Review(workspace, level, reviewer or default_reviewer(workspace.folder or Path()), encoder, weights)
        report_left_out([*workspace.left_out, *review.log.torn])
        if answers:
            workbook.take_answers(review, answers)
        if to_workbook:
            workbook.write_queue(review, to_workbook)
        if not (answers or to_workbook):
            from tracefit.review.server import serve

            serve(review, port, browser)
