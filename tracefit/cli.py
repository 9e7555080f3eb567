"""The `tracefit` command. Each command imports what it needs, so that help answers at once."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tracedata.errors import UserError, exit_on_user_error, say
from tracefit.sweep_cli import app as sweep_app
from train.command import PROJECT_HELP, Public, TrainOn, train

_DEFAULT_METHOD = "vsm"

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
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The CSV file to write.")],
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"Such as lsi, embedding, forest or a recipe; else {_DEFAULT_METHOD}.")
    ] = None,
    model: Annotated[str | None, Option(metavar="DIR|HUB_ID", help="Score with this trained checkpoint.")] = None,
    encoder: Annotated[str | None, Option(metavar="ID", help="The pretrained model that the method uses.")] = None,
    train_on: TrainOn = None,
    rule: Annotated[
        Literal["threshold", "top-n", "share"] | None, Option(help="Fit this kind of rule on held-out links.")
    ] = None,
    cut: Annotated[Literal["f1", "f2"] | None, Option(help="Fit the rule for this measure; else F2.")] = None,
    links: Annotated[Path | None, Option(metavar="FILE", help="Known pairs, for SOURCES TARGETS.")] = None,
    no_links: Annotated[bool, Option("--no-links", help="Ignore the project's known pairs.")] = False,
    every_pair: Annotated[bool, Option("--all", help="Write every pair, not only the likely ones.")] = False,
) -> None:
    """Rank the pairs that are not known yet, and mark the likely links."""
    from tracedata.lookup import load_project, project_files
    from tracefit import suggest as steps
    from tracerank.method import Setup

    with exit_on_user_error():
        if model and (method or encoder or train_on or rule or cut):
            raise UserError("--model scores with a checkpoint and its own rule. Leave it out to fit a --method.")
        project, read = steps.open_inputs(inputs, links, no_links)
        others = [load_project(name) for name in train_on or ()]
        steps.check_output(output, [*read, *(path for name in train_on or () for path in project_files(name))])
        pairs = steps.unknown_pairs(project)
        if model:
            fitted = steps.from_checkpoint(project, model)
        else:
            fitted = steps.from_method(project, Setup(method or _DEFAULT_METHOD, encoder), others, rule, cut)
        steps.write_suggestions(project, pairs, fitted, output, every_pair)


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
    """Teach an encoder a project's wording, by masked-language-model training. It reads no links."""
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
