"""The `tracefit` command. Each command imports what it needs, so that help answers at once."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tracedata.errors import UserError, exit_on_user_error, say
from tracedata.startup import lasting_imports
from tracefit import matrix_cli, options
from tracefit.sweep_cli import app as sweep_app
from train.command import PROJECT_HELP, Public, TrainOn, train

app = typer.Typer(
    help="Find trace links between requirements, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"tracefit {version('tracefit')}")
        raise typer.Exit


@app.callback()
def _start(
    _: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console's code page may lack a letter of an id
        sys.stdout.reconfigure(errors="backslashreplace")


app.command()(matrix_cli.inspect)
app.command()(matrix_cli.init)


@app.command()
def suggest(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The CSV or .xlsx file to write.")],
    inputs: options.Inputs = None,
    links: options.Links = None,
    no_links: Annotated[bool, Option("--no-links", help="Ignore the project's known pairs.")] = False,
    cut: Annotated[str | None, Option(metavar="f1|f2|recall:R", help="What the cut aims at; else f2.")] = None,
    every_pair: Annotated[bool, Option("--all", help="Write every pair, not only the likely ones.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add columns that say why.")] = False,
    method: Annotated[
        str | None, Option(metavar="NAME", help="Such as vsm, embedding, forest or a recipe; else ranker.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="DIR|HUB_ID", help="A trained checkpoint, alone or with --method ranker.")
    ] = None,
    encoder: options.Encoder = None,
    weights: options.Weights = None,
    train_on: TrainOn = None,
    rule: Annotated[
        Literal["threshold", "top-n", "share"] | None, Option(help="Fit this kind of rule on held-out links.")
    ] = None,
    select: options.Select = None,
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    title_field: options.TitleField = None,
    link_field: options.LinkField = None,
) -> None:
    """Rank the unknown pairs, and mark the likely links."""
    with lasting_imports():
        from tracedata.lookup import open_project, project_in
        from tracefit.outputs import check_output, check_table_name, write_table
        from tracefit.suggesting import Request, suggestions
        from tracerank.rules import read_goal

    with exit_on_user_error():
        if links and no_links:
            raise UserError("--links and --no-links contradict each other. Leave one out.")
        fields = options.fields_of(id_field, text_field, title_field, link_field)
        workspace, level = open_project(inputs or [], links or (), select or (), fields)
        opened = [open_project([name]) for name in train_on or ()]
        check_output(output, workspace, *(other for other, _ in opened))
        check_table_name(output)
        others, goal = [project_in(*other) for other in opened], read_goal(cut) if cut else None
        request = Request(method, model, encoder, weights, others, rule, goal, no_links, every_pair, explain)
        write_table(output, columns := suggestions(workspace, level, request))
        hint, links_found = "" if explain else " --explain says why.", sum(columns["predicted"])
        say(f"Wrote {len(columns['rank'])} pairs to {output}, {links_found} of them predicted links.{hint}")


for _command in (matrix_cli.review, matrix_cli.check, matrix_cli.report, matrix_cli.export, train):
    app.command()(_command)
app.add_typer(sweep_app, name="sweep")


@app.command()
def refit(
    projects: Annotated[list[str], Argument(metavar="PROJECT...", help="Projects whose matrices are finished.")],
    output: options.Output,
    encoder: options.Encoder = None,
) -> None:
    """Fit the ranker's weights, for use with --weights."""
    from tracedata.lookup import open_project, project_in
    from tracefit import ranking
    from tracefit.outputs import check_output

    with exit_on_user_error():
        opened = [open_project([name]) for name in projects]
        check_output(output, *(workspace for workspace, _ in opened))
        ranking.refit([project_in(*one) for one in opened], encoder, output)


@app.command()
def adapt(
    project: Annotated[str, Argument(help=PROJECT_HELP)],
    model: Annotated[str, Option(metavar="ID", help="The encoder to start from.")],
    output: Annotated[Path, Option(metavar="DIR", help="A new folder, to give as --model when training.")],
    epochs: Annotated[int, Option(min=1)] = 10,
    learning_rate: Annotated[float, Option(min=0)] = 5e-5,
    max_length: Annotated[int, Option(min=8, help="Tokens in a text.")] = 128,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Teach an encoder a project's wording. This is masked-language-model training, and reads no links."""
    from tracedata.lookup import load_project
    from tracedata.project import report_left_out
    from train.tiny import find_encoder

    with exit_on_user_error():
        if output.exists() and any(output.iterdir()):
            raise UserError(f"{output} is not empty. Choose a new or empty --output.")
        loaded, files = load_project(project), find_encoder(model)
        report_left_out(loaded.left_out)
        from train import masked_lm

        settings = masked_lm.Adaptation(epochs, learning_rate, max_length, seed)
        if losses := masked_lm.adapt(files, loaded.texts, settings, output):
            say(f"Saved the encoder in {output}. Its loss went from {losses[0]:.2f} to {losses[1]:.2f}.")


@app.command()
def evaluate(
    project: Annotated[str, Argument(help=PROJECT_HELP)],
    file: Annotated[Path, Argument(help="Scored pairs, from `suggest` or a run's scores.csv.")],
    listed_only: Annotated[bool, Option("--listed-only", help="Judge only the file's own pairs.")] = False,
    as_json: matrix_cli.AsJson = False,
) -> None:
    """Measure scored pairs against a project's links."""
    from tracedata.lookup import load_project
    from tracefit.evaluation import evaluate_file

    with exit_on_user_error():
        metrics = evaluate_file(load_project(project), file, listed_only)
    lines = (f"{name:<18}{value:{'.4f' if isinstance(value, float) else 'd'}}" for name, value in metrics.items())
    print(json.dumps(metrics) if as_json else "\n".join(lines))


@app.command()
def push(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output of a training run.")],
    repository: Annotated[str, Argument(metavar="REPO", help="Such as my-team/my-model.")],
    public: Public = False,
) -> None:
    """Upload a checkpoint to a private hub repository."""
    from train import hub

    with exit_on_user_error():
        print(hub.push(folder, repository, public))
