"""The `tracefit sweep` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from tracedata.support.errors import UserError, exit_on_user_error

if TYPE_CHECKING:
    from sweeps.configs.config import SweepConfig

app = typer.Typer(help="Nested cross-validation experiments.", no_args_is_help=True, rich_markup_mode=None)

Config = Annotated[str, Argument(help="A TOML file, or a bundled config's name such as smoke.")]
LastConfig = Annotated[str | None, Argument(help="A TOML file; else the sweep last started in DIR.")]
Output = Annotated[Path, Option(metavar="DIR", help="The sweep's folder.")]
Model = Annotated[str | None, Option(metavar="ID", help="Use this model for every method.")]
Seeds = Annotated[list[str] | None, Option(metavar="N,N", help="Use these seeds.")]
Methods = Annotated[list[str] | None, Option(metavar="NAME,NAME", help="Only these of the config's methods.")]
Datasets = Annotated[
    list[str] | None, Option(metavar="NAME,NAME", help="Score only these of the config's data sets, or others instead.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Fetch and check, but only print what would run.")]


@app.command()
def run(
    config: Config,
    output: Output,
    workers: Annotated[int | None, Option(min=1, help="Processes; by default one for each GPU, or one.")] = None,
    dry_run: DryRun = False,
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """Run what is unfinished on this machine, then write the report."""
    from sweeps import commands
    from sweeps.store import folder

    with exit_on_user_error():
        _finish(
            commands.run(_load(config, model, seeds, methods, datasets), folder.SweepFolder(output), workers, dry_run)
        )


@app.command()
def submit(
    config: Config,
    output: Output,
    dry_run: DryRun = False,
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """Send what is unfinished to SLURM, with a report job after it."""
    from sweeps import commands
    from sweeps.store import folder

    with exit_on_user_error():
        commands.submit(_load(config, model, seeds, methods, datasets), folder.SweepFolder(output), dry_run)


@app.command()
def work(
    config: Config,
    output: Output,
    unit: Annotated[int, Option(min=0, help="The unit's place in `status`, from 0.")],
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """Run one unit in this process, as an array task does."""
    from sweeps import commands
    from sweeps.store import folder

    with exit_on_user_error():
        _finish(commands.work(_load(config, model, seeds, methods, datasets), folder.SweepFolder(output), unit))


@app.command()
def status(
    output: Output,
    config: LastConfig = None,
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """List the units that are done, running, failed and pending."""
    from sweeps import commands
    from sweeps.store import folder

    with exit_on_user_error():
        sweep_folder = folder.SweepFolder(output)
        commands.status(_manifest(config, model, seeds, methods, datasets) or sweep_folder.manifest(), sweep_folder)


@app.command()
def report(
    output: Output,
    config: LastConfig = None,
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """Write results.csv, the page, the tables and the Optuna studies from what is done."""
    from sweeps import commands
    from sweeps.store import folder

    with exit_on_user_error():
        commands.report(_manifest(config, model, seeds, methods, datasets), folder.SweepFolder(output))


@app.command()
def train(
    config: Config,
    output: Output,
    save_to: Annotated[Path, Option(metavar="DIR", help="Where the checkpoint goes. An unfinished run resumes.")],
    protocol: Annotated[str | None, Option(metavar="NAME", help="Whose choice counts, if there are several.")] = None,
    model: Model = None,
    seeds: Seeds = None,
    methods: Methods = None,
    datasets: Datasets = None,
) -> None:
    """Train one method's chosen settings on all of one data set, for `push` and `suggest --model`."""
    from sweeps import final_model, plan
    from sweeps.store import folder

    with exit_on_user_error():
        sweep = plan.Sweep(_load(config, model, seeds, methods, datasets))
        final_model.train_final_model(sweep, folder.SweepFolder(output), protocol, save_to)


def _load(
    config: str, model: str | None, seeds: list[str] | None, methods: list[str] | None, datasets: list[str] | None
) -> SweepConfig:
    from sweeps.configs.config import load_config

    def items(values: list[str] | None) -> list[str]:
        return [item.strip() for value in values or () for item in value.split(",")]

    return load_config(config, model, items(seeds), items(methods), items(datasets))


def _manifest(
    config: str | None,
    model: str | None,
    seeds: list[str] | None,
    methods: list[str] | None,
    datasets: list[str] | None,
) -> dict[str, Any] | None:
    from sweeps import commands, plan

    if config:
        return commands.manifest_of(plan.Sweep(_load(config, model, seeds, methods, datasets)))
    if model or seeds or methods or datasets:
        raise UserError("--model, --seeds, --methods and --datasets change a config. Name the CONFIG too.")
    return None


def _finish(all_done: bool) -> None:
    raise SystemExit(0 if all_done else 1)
