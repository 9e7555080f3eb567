"""Sending units to SLURM as array jobs, with a report job after them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from itertools import groupby

from sweeps.configs.config import SlurmConfig, SweepConfig
from sweeps.store.folder import SweepFolder
from tracedata.support.errors import UserError, say
from tracedata.support.storage import bundled, digest, write_atomically


def submit(config: SweepConfig, numbers: Sequence[int], folder: SweepFolder, dry_run: bool) -> None:
    """Submit the units with these numbers, and print each command. Settings travel as arguments, never as script."""
    if not dry_run and not shutil.which("sbatch"):
        raise UserError("sbatch was not found. Submit from a SLURM login node, or use `sweep run` or --dry-run.")
    output = folder.path.absolute()
    # Jobs read this copy, so editing the config does not renumber the units under them.
    frozen = output / "configs" / f"{digest(config.to_toml())[:12]}.toml"
    if not dry_run:
        write_atomically(frozen, config.to_toml())
        (output / "logs").mkdir(exist_ok=True)
    slurm, jobs = config.slurm, list[str]()
    logs = str(output / "logs").replace("%", "%%")

    def send(script: str, options: list[str], **variables: str) -> None:
        # Each job waits for the one before, which also holds `concurrency` across arrays.
        waits_for = jobs if script == "sweep_report" or slurm.concurrency else []
        dependency = [f"--dependency=afterany:{':'.join(waits_for)}"] if waits_for else []
        path = bundled("slurm") / f"{script}.sbatch"
        command = [
            "sbatch",
            "--parsable",
            *_placement(slurm),
            *options,
            *dependency,
            str(path),
            str(frozen),
            str(output),
        ]
        variables |= {"TRACEFIT_PYTHON": sys.executable, "TRACEFIT_SETUP": slurm.setup}
        print(shlex.join(["env", *(f"{name}={value}" for name, value in variables.items()), *command]), flush=True)
        jobs.append(f"JOB{len(jobs) + 1}" if dry_run else _sbatch(command, variables, jobs))

    for chunk, members in groupby(numbers, key=lambda number: number // slurm.max_array_size):
        offset = chunk * slurm.max_array_size
        indices = _ranges([number - offset for number in members])
        at_once = f"%{slurm.concurrency}" if slurm.concurrency else ""
        options = [f"--array={indices}{at_once}", f"--output={logs}/slurm-%A_%a.out", *_resources(slurm)]
        send("sweep_array", options, TRACEFIT_OFFSET=str(offset))
    send("sweep_report", [f"--output={logs}/slurm-report-%j.out"])
    if not dry_run:
        say(f"Submitted the jobs {' '.join(jobs)}; the last writes the report. Their logs go to {output / 'logs'}.")


def _placement(slurm: SlurmConfig) -> list[str]:
    given = {"partition": slurm.partition, "account": slurm.account}
    return ["--export=ALL", *(f"--{name}={value}" for name, value in given.items() if value), *slurm.sbatch_options]


def _resources(slurm: SlurmConfig) -> list[str]:
    given = {
        "gres": slurm.gpus and f"gpu:{slurm.gpus}",
        "cpus-per-task": slurm.cpus,
        "mem": slurm.memory,
        "time": slurm.time,
    }
    return [f"--{name}={value}" for name, value in given.items() if value]


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), key=lambda at: at[1] - at[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _sbatch(command: list[str], variables: dict[str, str], earlier: list[str]) -> str:
    result = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True, check=False)
    job = re.search(r"^\d+", result.stdout, re.MULTILINE)
    if result.returncode or not job:
        queued = f" Already queued: {', '.join(earlier)}." if earlier else ""
        raise UserError(f"sbatch refused the job ({result.stderr.strip()}). Check the [slurm] settings.{queued}")
    return job[0]
