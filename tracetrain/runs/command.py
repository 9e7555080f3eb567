"""The training command. The scripts in train/ take its options too."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from tracedata.support.errors import exit_on_user_error
from tracedata.support.startup import own_process

PROJECT_HELP = "A tracefit.toml, a folder with sources.*, targets.* and links.*, a benchmark, or 'example'."
PAIRS_HELP = f"{PROJECT_HELP} Or a table of pairs."
Public = Annotated[bool, Option("--public", help="Create a public repository, or allow an existing one.")]
TrainOn = Annotated[
    list[str] | None, Option(metavar="PROJECT", help="Also learn from this project's links; may be repeated.")
]


@dataclass(frozen=True)
class Options:
    """Fine-tune an encoder to tell links from non-links."""

    output: Annotated[Path, Option(metavar="DIR", help="Where the checkpoint goes. An unfinished run resumes.")]
    data: Annotated[str, Option(metavar="PROJECT", help=PAIRS_HELP)] = "tracefit.toml"
    recipe: Annotated[
        str, Option(metavar="NAME|FILE", help="A built-in recipe, such as standard or bi-encoder, or a TOML file.")
    ] = "two-stage"
    model: Annotated[str | None, Option(metavar="ID", help="Hub name or folder; else the recipe's.")] = None
    train_on: TrainOn = None
    fold: Annotated[str | None, Option(metavar="I/K", help="Hold out this stratified fold and score it.")] = None
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes the split, order and dropout.")] = 0
    max_length: Annotated[int | None, Option(help="Tokens in a pair; else the recipe's.")] = None
    complete: Annotated[bool, Option("--complete", help="Every unlisted pair is a non-link.")] = False
    push_to_hub: Annotated[str | None, Option(metavar="REPO", help="Push the result, privately.")] = None
    public: Public = False
    report_to: Annotated[list[str] | None, Option(metavar="LOGGER", help="Such as tensorboard.")] = None
    precision: Annotated[
        Literal["auto", "fp32", "bf16", "fp16"], Option(help="auto is mixed where the hardware has it, else fp32.")
    ] = "auto"
    cpu: Annotated[bool, Option("--cpu", help="Leave any GPU unused.")] = False
    threads: Annotated[int | None, Option(min=1, help="CPU threads a process; else its share.")] = None
    accumulate: Annotated[int | None, Option(help="Split each batch into N passes to save memory.")] = None
    cache_gb: Annotated[float, Option(help="Memory for the frozen layers' output, per process.")] = 2.0
    fast_path: Annotated[bool, Option(help="Skip padding and reuse the frozen layers' output.")] = True
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 120


def launch(program: Callable[[Options], None], recipe: str = "two-stage") -> None:
    """Call `program` with the command line's options. A user's mistake ends it with one line and exit code 2."""
    own_process()
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command()(_as_command(program))
    app(default_map={"recipe": recipe})


def _as_command(program: Callable[[Options], None]) -> Callable[..., None]:
    def train(**values: Any) -> None:
        with exit_on_user_error():
            program(Options(**values))

    train.__doc__, train.__annotations__ = Options.__doc__, Options.__annotations__
    vars(train)["__signature__"] = inspect.signature(Options)
    return train


@_as_command
def train(options: Options) -> None:
    # Imports wait until they are needed: help and most mistakes are answered without torch.
    from tracetrain.recipe import load_recipe
    from tracetrain.runs.run import TrainingRun

    run = TrainingRun(options, load_recipe(options.recipe, model=options.model, max_length=options.max_length))
    if not run.is_finished():
        run.train(run.standard_trainer())
    run.report()
