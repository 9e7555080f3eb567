"""The training command, shared by the launch scripts and `tracefit train`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from tracedata.support.errors import exit_on_user_error, say
from tracedata.support.startup import imports_without_gc

PROJECT_HELP = "A tracefit.toml, a folder with sources.*, targets.* and links.*, a benchmark, or 'example'."
Public = Annotated[bool, Option("--public", help="Create a public repository, or allow an existing one.")]


TrainOn = Annotated[
    list[str] | None, Option(metavar="PROJECT", help="Also learn from this project's links; may be repeated.")
]


def train(
    output: Annotated[Path, Option(metavar="DIR", help="Where the checkpoint goes. An unfinished run resumes.")],
    data: Annotated[str, Option(metavar="PROJECT", help=PROJECT_HELP)] = "tracefit.toml",
    recipe: Annotated[
        str, Option(metavar="NAME|FILE", help="A built-in recipe, such as standard or bi-encoder, or a TOML file.")
    ] = "two-stage",
    model: Annotated[str | None, Option(metavar="ID", help="Hub name or folder; else the recipe's.")] = None,
    train_on: TrainOn = None,
    fold: Annotated[str | None, Option(metavar="I/K", help="Hold out this stratified fold and score it.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes the split, order and dropout.")] = 0,
    max_length: Annotated[int | None, Option(help="Tokens in a pair; else the recipe's.")] = None,
    complete: Annotated[bool, Option("--complete", help="Every unlisted pair is a non-link.")] = False,
    push_to_hub: Annotated[str | None, Option(metavar="REPO", help="Push the result, privately.")] = None,
    public: Public = False,
    report_to: Annotated[list[str] | None, Option(metavar="LOGGER", help="Such as tensorboard.")] = None,
    precision: Annotated[
        Literal["auto", "fp32", "bf16", "fp16"], Option(help="auto is mixed on a GPU and fp32 on a CPU.")
    ] = "auto",
    cpu: Annotated[bool, Option("--cpu", help="Leave any GPU unused.")] = False,
    threads: Annotated[int | None, Option(min=1, help="CPU threads a process; else its share.")] = None,
    accumulate: Annotated[int | None, Option(help="Split each batch into N passes to save memory.")] = None,
    cache_gb: Annotated[float, Option(help="Memory for the frozen layers' output, per process.")] = 2.0,
    fast_path: Annotated[bool, Option(help="Skip padding and reuse the frozen layers' output.")] = True,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 120,
) -> None:
    """Fine-tune an encoder to tell links from non-links."""
    # Imports wait until they are needed: help and most mistakes are answered without torch.
    from tracedata.workspace.lookup import load_project
    from tracetrain.options import Execution
    from tracetrain.runs.plan import plan_run
    from tracetrain.recipe import load_recipe
    from tracetrain.runs.run_folder import METRICS_FILE, is_finished

    is_main = os.environ.get("RANK", "0") == "0"
    with exit_on_user_error():
        machine = {"precision": precision, "cpu": cpu, "accumulate": accumulate, "cache_gb": cache_gb}
        execution = Execution.checked({**machine, "fast_path": fast_path}, "options")
        resolved = load_recipe(recipe, model=model, max_length=max_length)
        others = [load_project(name, complete) for name in train_on or ()]
        plan = plan_run(load_project(data, complete), resolved, seed, fold, others)
        finished = is_finished(output, plan)
        if push_to_hub and is_main:
            from tracetrain.runs import hub

            hub.check_destination(push_to_hub, public)
        if not finished:
            with imports_without_gc():
                from tracetrain.hardware import use_threads
                from tracetrain.runs.run import TrainingRun

            use_threads(threads)
            TrainingRun(plan, output, execution, report_to or (), checkpoint_seconds).complete()
        if is_main:
            say(f"{output} already holds this run." if finished else f"Saved the model in {output}.")
            if fold:
                print((output / METRICS_FILE).read_text(), end="")
            if push_to_hub:
                print(hub.push(output, push_to_hub, public))


def main(recipe: str = "two-stage") -> None:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command()(train)
    app(default_map={"recipe": recipe})
