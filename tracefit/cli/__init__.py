"""The `tracefit` command. Each command imports what it needs, so that help answers at once."""

import io
import sys
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperGroup

from tracedata.support.errors import exit_on_user_error
from tracedata.support.startup import own_process
from tracefit.cli import checking, models, reading, results, review, suggesting
from tracefit.cli.sweep import app as sweep_app
from tracetrain.runs.command import train


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with exit_on_user_error():  # also around a command's imports, which a light install may lack
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    help="Find trace links between requirements, code and tests, on your own machine.",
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
    own_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console's code page may lack a letter of an id
        sys.stdout.reconfigure(errors="backslashreplace")


for _command in (
    reading.inspect,
    reading.init,
    suggesting.suggest,
    review.review,
    checking.check,
    checking.diff,
    checking.acknowledge,
    results.report,
    results.export,
    train,
    suggesting.refit,
    models.adapt,
    suggesting.evaluate,
    suggesting.errors,
    models.push,
):
    app.command()(_command)
app.add_typer(sweep_app, name="sweep")
