"""The commands that suggest links and measure them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from tracedata.support.errors import UserError, exit_on_user_error, say
from tracedata.support.plural import counted
from tracedata.support.startup import imports_without_gc
from tracefit.cli import options
from tracefit.cli.options import AsJson
from tracetrain.runs.command import PAIRS_HELP, TrainOn

if TYPE_CHECKING:
    from tracedata.formats.settings import Reading

ListedOnly = Annotated[bool, Option("--listed-only", help="Judge only the file's own pairs.")]


@options.with_reading
def suggest(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The CSV or .xlsx file to write.")],
    inputs: options.Inputs = None,
    links: options.Links = None,
    no_links: Annotated[bool, Option("--no-links", help="Ignore the project's known pairs.")] = False,
    cut: Annotated[str | None, Option(metavar="f1|f2|recall:R|links:N", help="What the cut aims at; else f2.")] = None,
    every_pair: Annotated[bool, Option("--all", help="Write every pair, not only the likely ones.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add columns that say why.")] = False,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Such as vsm, embedding, forest or a recipe; else ranker.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="DIR|HUB_ID", help="A trained checkpoint, alone or with --method ranker.")
    ] = None,
    encoder: options.Encoder = None,
    prefix: options.Prefix = None,
    weights: options.Weights = None,
    train_on: TrainOn = None,
    rule: Annotated[
        Literal["threshold", "top-n", "share"] | None, Option(help="Fit this kind of rule on held-out links.")
    ] = None,
    select: options.Select = None,
    *,
    reading: Reading,
) -> None:
    """Rank the unknown pairs, and mark the likely links."""
    with imports_without_gc():
        from tracedata.workspace.lookup import open_project, project_in
        from tracefit.outputs import check_output, check_table_name, write_table
        from tracefit.suggesting import Request, projects_in, suggestions
        from tracerank.rules import read_goal

    with exit_on_user_error():
        if links and no_links:
            raise UserError("--links and --no-links contradict each other. Leave one out.")
        workspace, level = open_project(inputs or [], links or (), select or (), reading)
        opened = [open_project([name]) for name in train_on or ()]
        check_output(output, workspace, *(other for other, _ in opened))
        check_table_name(output)
        others, goal = [project_in(*other) for other in opened], read_goal(cut) if cut else None
        request = Request(
            method, model, encoder, weights, others, rule, goal, no_links, every_pair, explain, tuple(prefix or ())
        )
        write_table(output, columns := suggestions(projects_in(workspace, level), request))
        hint, links_found = "" if explain else " --explain says why.", sum(columns["predicted"])
        say(f"Wrote {len(columns['rank'])} pairs to {output}, {links_found} of them predicted links.{hint}")


def refit(
    projects: Annotated[list[str], Argument(metavar="PROJECT...", help="Projects whose matrices are finished.")],
    output: options.Output,
    encoder: options.Encoder = None,
    prefix: options.Prefix = None,
) -> None:
    """Fit the ranker's weights, for use with --weights."""
    from tracedata.benchmarks.families import expand_collections
    from tracedata.workspace.lookup import open_project, project_in
    from tracefit import ranking
    from tracefit.outputs import check_output

    with exit_on_user_error():
        opened = [open_project([name]) for name in expand_collections(projects)]
        check_output(output, *(workspace for workspace, _ in opened))
        ranking.refit([project_in(*one) for one in opened], encoder, output, prefix or ())


def evaluate(
    project: Annotated[str, Argument(help=PAIRS_HELP)],
    file: Annotated[Path, Argument(help="Scored pairs, as from `suggest`, or a list of predicted links.")],
    listed_only: ListedOnly = False,
    as_json: AsJson = False,
) -> None:
    """Measure scored pairs against a project's links."""
    from tracedata.pair_table import load_project_or_table
    from tracefit.evaluation import evaluate_scores

    with exit_on_user_error():
        metrics = evaluate_scores(load_project_or_table(project), file, listed_only)
    lines = (f"{name:<18}{value:{'.4f' if isinstance(value, float) else 'd'}}" for name, value in metrics.items())
    print(json.dumps(metrics) if as_json else "\n".join(lines))


def errors(
    project: Annotated[str, Argument(help=PAIRS_HELP)],
    scores: Annotated[list[Path], Argument(metavar="SCORES [SCORES]", help="Scored pairs; two are set side by side.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .csv, .xlsx or .html file to write.")],
    top: Annotated[int, Option(min=1, metavar="N", help="How many of each kind, for each file.")] = 50,
    listed_only: ListedOnly = False,
) -> None:
    """List the worst false positives and misses, with their texts."""
    from tracedata.pair_table import is_pair_table, read_pair_table
    from tracedata.workspace.lookup import open_project, project_in
    from tracefit.mistakes import listing
    from tracefit.outputs import check_output, check_table_name, write_table

    with exit_on_user_error():
        if len(scores) > 2:
            raise UserError("Give one file of scores, or two.")
        if is_pair_table(table := Path(project)):
            check_output(output, also=[table, *scores])
            loaded = read_pair_table(table)
        else:
            workspace, level = open_project([project])
            check_output(output, workspace, also=scores)
            loaded = project_in(workspace, level)
        if not (is_page := output.suffix.casefold() == ".html"):
            check_table_name(output)
        files = [listing.Verdicts(loaded, path, listed_only) for path in scores]
        columns = listing.worst_mistakes(loaded, files, top)
        if is_page:
            listing.write_page(output, loaded, files, columns)
        else:
            write_table(output, columns)
    for one in files:
        false, missed = map(len, one.mistakes.values())
        say(f"{one.path} has {counted(false, 'false positive')} and {counted(missed, 'miss', 'misses')}.")
    say(f"Wrote the worst {len(columns['error'])} to {output}.")
