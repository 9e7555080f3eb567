"""The `tracefit` command. Each command imports what it needs, so that help answers at once."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracedata.errors import exit_on_user_error
from tracefit.sweep_cli import app as sweep_app
from train.command import PROJECT_HELP, Public, train

app = typer.Typer(
    help="Find trace links between requirements, on your own machine.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(train)
app.add_typer(sweep_app, name="sweep")


@app.command()
def suggest(
    inputs: Annotated[list[str], Argument(metavar="PROJECT | SOURCES TARGETS", help=PROJECT_HELP)],
    model: Annotated[str, Option(metavar="DIR|HUB_ID", help="A checkpoint from `tracefit train`.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The CSV file to write.")],
    links: Annotated[Path | None, Option(metavar="FILE", help="Known pairs, for SOURCES TARGETS.")] = None,
    no_links: Annotated[bool, Option("--no-links", help="Ignore the project's known pairs.")] = False,
    every_pair: Annotated[bool, Option("--all", help="Write every pair, not only the likely ones.")] = False,
) -> None:
    """Rank the pairs that are not known yet, and mark the likely links."""
    from tracefit.suggest import open_inputs, write_suggestions

    with exit_on_user_error():
        write_suggestions(open_inputs(inputs, links, no_links, output), model, output, every_pair)


@app.command()
def evaluate(
    project: Annotated[str, Argument(help=PROJECT_HELP)],
    file: Annotated[Path, Argument(help="Scored pairs, from `suggest` or a run's scores.csv.")],
    listed_only: Annotated[bool, Option("--listed-only", help="Judge only the file's own pairs.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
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
