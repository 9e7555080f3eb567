"""What `tracefit sweep` does. A function that returns a flag says whether all its units are done."""

from collections import Counter
from typing import Any

from sweeps.configs.config import SweepConfig
from sweeps.execution.workload import Workload, check_units
from sweeps.plan import Sweep, Unit
from sweeps.store.folder import SweepFolder
from tracedata.benchmarks.families import family_of
from tracedata.project import report_left_out
from tracedata.support.errors import UserError, say


def manifest_of(sweep: Sweep) -> dict[str, Any]:
    """Enough to report on a sweep without its data or models."""
    described = sweep.config.model_dump(include={"title", "note", "folds", "objective", "sample_pairs"})
    published = [dataset.name for dataset in sweep.datasets if dataset.is_benchmark]
    families = {dataset.name: family_of(dataset.project.name) for dataset in sweep.datasets}
    units = [unit.describe() for unit in sweep.units]
    return {**described, "benchmarks": published, "families": families, "units": units}


def run(config: SweepConfig, folder: SweepFolder, workers: int | None, dry_run: bool = False) -> bool:
    from sweeps.execution.pool import run_units

    sweep = Sweep(config)
    units = [unit for unit in sweep.units if not folder.is_done(unit.name)]
    workload = _announce(sweep, units)
    if dry_run:
        print(*(unit.name for unit in units), sep="\n")
        return True
    folder.claim(manifest_of(sweep))
    if units:
        run_units(units, workload.steps, folder, workers)
    for unit in {unit.group: unit for unit in sweep.units}.values():
        unit.release_finished_weights(folder)  # a kill may have come between a group's last record and this
    return report(manifest_of(sweep), folder)


def submit(config: SweepConfig, folder: SweepFolder, dry_run: bool) -> None:
    from sweeps.execution import submission

    sweep = Sweep(config)
    numbers = [at for at, unit in enumerate(sweep.units) if folder.state(unit.name) in ("pending", "failed")]
    _announce(sweep, [sweep.units[number] for number in numbers])
    if not numbers:
        say("Nothing to submit: every unit is done or running.")
        return
    if not dry_run:
        folder.claim(manifest_of(sweep))
    submission.submit(config, numbers, folder, dry_run)


def work(config: SweepConfig, folder: SweepFolder, number: int) -> bool:
    from sweeps.execution.worker import work_on

    sweep = Sweep(config)
    if number >= len(sweep.units):
        raise UserError(f"There is no unit {number}. This sweep has units 0-{len(sweep.units) - 1}.")
    unit = sweep.units[number]
    folder.claim(manifest_of(sweep))
    work_on(unit, folder)
    say(folder.describe(unit.name))
    return folder.is_done(unit.name)


def status(manifest: dict[str, Any], folder: SweepFolder) -> None:
    names = [unit["name"] for unit in manifest["units"]]
    for name in names:
        print(folder.describe(name))
    states = Counter[str](map(folder.state, names))
    print(", ".join(f"{states[state]} {state}" for state in ("done", "running", "failed", "pending")))


def report(manifest: dict[str, Any] | None, folder: SweepFolder) -> bool:
    """Without a manifest, of the sweep last started in the folder."""
    from sweeps.report.files import holds_only_results, rebuild_report, write_report

    if not manifest and holds_only_results(folder):
        summary, missing = rebuild_report(folder)
    else:
        last = folder.manifest()  # refuses a folder that is not a sweep's
        summary, missing = write_report(manifest or last, folder)
    print(summary)
    say(f"Wrote report.html, and the tables for a paper, in {folder.path}.")
    if missing:
        say(f"{missing} folds have no result. `tracefit sweep status` says why.")
    return not missing


def _announce(sweep: Sweep, units: list[Unit]) -> Workload:
    import optuna  # noqa: F401  # here, so that a light install is told before any worker or job starts

    workload = check_units(units)
    report_left_out(note for dataset in sweep.datasets for note in dataset.project.left_out)
    if sweep.config.note:
        say(sweep.config.note)
    say(
        f"{len(sweep.units)} units, {len(units)} to do: at most {workload.fits} fits "
        f"({workload.unshared_fits} without sharing). Stored weights take at most {sweep.config.disk_budget_gb:g} GB."
    )
    return workload
