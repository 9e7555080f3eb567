"""The commands that follow a project through its revisions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tracedata.support.errors import UserError, say
from tracedata.support.plural import counted
from tracedata.support.startup import without_gc
from tracefit.cli import options
from tracefit.cli.options import AsJson

if TYPE_CHECKING:
    from tracedata.formats.settings import Reading

Results = Annotated[
    list[Path] | None, Option(metavar="JUNIT.xml", help="Test results, or a folder of them; repeatable.")
]
Baseline = Annotated[Path | None, Option(metavar="FILE", help="Known gaps; else the project's tracefit-baseline.json.")]
_Project = Annotated[str, Option("--project", metavar="PROJECT", help="A tracefit.toml or its folder.")]


def check(
    project: options.ProjectName = "tracefit.toml",
    as_json: AsJson = False,
    results: Results = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the findings as JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Also write a summary for a pull request.")] = None,
    baseline: Baseline = None,
    write_baseline: Annotated[bool, Option("--write-baseline", help="Take today's findings as known gaps.")] = False,
) -> None:
    """List gaps, doubtful links, unread rows and failed tests. Exits with 1 if there are any."""
    from tracedata.decisions.matrix import read_matrices
    from tracedata.project import report_left_out
    from tracedata.support.storage import write_atomically
    from tracedata.workspace.lookup import open_project
    from tracefit.matrix.check import baseline as baselines
    from tracefit.matrix.check import text
    from tracefit.matrix.check.junit import as_junit
    from tracefit.matrix.check.result import judge
    from tracefit.matrix.findings import findings_of
    from tracefit.matrix.verification import verification_of
    from tracefit.outputs import check_output

    with without_gc():
        workspace, level = open_project([project])
        for output in filter(None, (junit, markdown)):
            check_output(output, workspace, also=[*(results or ()), baseline])
        if junit and markdown and junit.resolve() == markdown.resolve():
            raise UserError(f"--junit and --markdown both name {junit}. Give each its own file.")
        matrices = read_matrices(workspace, level)
        verification = verification_of(matrices, results or ())
        listed = set(map(str, workspace.unread))  # below, as findings
        report_left_out(note for note in workspace.left_out if note not in listed)
        if write_baseline:
            if not (path := baseline or (workspace.folder and workspace.folder / baselines.BASELINE_FILE)) or level:
                raise UserError("A baseline is of a whole project in a folder. Run `tracefit init`, and name no level.")
            findings = findings_of(workspace, matrices, verification)
            count = baselines.write_baseline(path, findings, workspace, verification)
            say(f"Wrote {counted(count, 'known gap')} to {path}.")
        result = judge(workspace, matrices, verification, baseline)
        if junit:
            write_atomically(junit, as_junit(result))
        if markdown:
            write_atomically(markdown, text.as_markdown(result))
    print(text.as_json(result) if as_json else text.as_text(result))
    raise typer.Exit(0 if result.ok else 1)


def acknowledge(
    ids: Annotated[list[str] | None, Argument(metavar="ID...", help="Of items that are gone for good.")] = None,
    everything: Annotated[bool, Option("--all", help="Every item that is gone, and does not look renamed.")] = False,
    rationale: Annotated[str, Option(metavar="TEXT", help="Why they are gone.")] = "",
    reviewer: options.Reviewer = None,
    project: _Project = "tracefit.toml",
) -> None:
    """Confirm that items are gone for good.

    Their links and decisions are then no longer findings.
    """
    from tracedata.decisions.acknowledging import acknowledge_gone
    from tracedata.decisions.log import default_reviewer
    from tracedata.workspace.lookup import open_project

    if bool(ids) == everything:
        raise UserError("Name the ids that are gone, or pass --all. `tracefit check` lists them.")
    workspace, level = open_project([project])
    who = reviewer or default_reviewer(workspace.folder or Path())
    count = acknowledge_gone(workspace, level, ids or [], who, rationale)
    say(f"Acknowledged {counted(count, 'lost link or decision', 'lost links and decisions')}.")


@options.with_reading
def diff(
    reading: Reading,
    old: Annotated[str, Argument(metavar="OLD", help="An export, a project, a git revision or REVISION:FILE.")],
    new: Annotated[str | None, Argument(metavar="[NEW]", help="Another; else the project as it is now.")] = None,
    project: _Project = "tracefit.toml",
    as_json: AsJson = False,
) -> None:
    """Compare two revisions of a file or a project.

    It lists what was added, removed, renamed and reworded, and the links that this reaches.
    """
    from tracefit.matrix.diff import text
    from tracefit.matrix.diff.comparison import compare
    from tracefit.matrix.diff.snapshots import read_snapshots

    with without_gc():
        comparison = compare(*read_snapshots(old, new, project, reading))
    print(text.as_json(comparison) if as_json else text.as_text(comparison))
