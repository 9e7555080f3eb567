"""Local worker processes. A worker that dies costs one unit, and is replaced."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from filelock import Timeout
from tqdm import tqdm

from sweeps.configs.config import SweepConfig
from sweeps.plan import Sweep, Unit
from sweeps.store.folder import SweepFolder
from tracedata.support.errors import UserError, say
from tracedata.support.progress import progress_bar
from tracedata.support.startup import own_process
from tracerank.machine import usable_cores, visible_gpus

# Every unit gets as many, however many trials it has: a long search of cheap fits would swamp the estimate.
_TICKS = 10**6
_BAR = "{l_bar}{bar}| {elapsed} gone, about {remaining} left"


@dataclass
class _Worker:
    environment: dict[str, str]
    process: BaseProcess
    unit: Unit
    ticks: int = 0


def worker_environments(config: SweepConfig, workers: int | None, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Each worker's GPUs and share of the cores. By default there is a worker for each GPU."""
    size = config.processes_per_fit
    gpus = () if config.execution.cpu else gpus
    if 0 < len(gpus) < size:
        raise UserError(f"processes_per_fit is {size}, but there are {len(gpus)} GPU(s). Lower it.")
    sets = [",".join(gpus[start : start + size]) for start in range(0, len(gpus) - size + 1, size)]
    count = workers or len(sets) or 1
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(1, usable_cores() // (count * size)))
    devices = [{"CUDA_VISIBLE_DEVICES": sets[index % len(sets)]} if sets else {} for index in range(count)]
    return [{"OMP_NUM_THREADS": threads, **device} for device in devices]


def run_units(units: Sequence[Unit], steps: dict[str, int], folder: SweepFolder, count: int | None) -> None:
    config = units[0].sweep.config
    gpus = visible_gpus()
    count = min(len(worker_environments(config, count, gpus)), len(units))
    # A unit that another invocation holds goes to the back, and is waited for the second time.
    queue = deque((unit, False) for unit in units)
    workers: dict[Connection, _Worker] = {}

    def assign(environment: dict[str, str], pipe: Connection | None = None) -> None:
        unit, patient = queue.popleft()
        if pipe is None:
            pipe, process = _start(config, folder, environment)
        else:
            process = workers[pipe].process
        workers[pipe] = _Worker(environment, process, unit)
        with suppress(ConnectionError):  # a dead worker is noticed when it is read from
            pipe.send((unit.name, patient))

    try:
        with progress_bar("sweep", len(units) * _TICKS, "tick", show=True, smoothing=0, bar_format=_BAR) as bar:
            for environment in worker_environments(config, count, gpus):
                assign(environment)
            while workers:
                ready = wait(list(workers))
                pipe = next(pipe for pipe in workers if pipe in ready)
                worker, message = workers[pipe], _receive(pipe)
                if isinstance(message, Exception):
                    raise message
                if message == "step":
                    worker.ticks += (ticks := _TICKS // steps[worker.unit.name])
                    bar.update(ticks)
                    continue
                if message == "died":
                    worker.process.join()  # until then it may hold its locks
                if message == "busy":
                    queue.append((worker.unit, True))
                else:
                    bar.update(_TICKS - worker.ticks)
                    say(folder.describe(worker.unit.name))
                if message == "died" or not queue:
                    workers.pop(pipe).process.kill()
                if queue:
                    assign(worker.environment, pipe if pipe in workers else None)
    finally:
        for worker in workers.values():
            worker.process.kill()


def _receive(pipe: Connection) -> object:
    try:
        return pipe.recv()
    except EOFError, ConnectionError:
        return "died"


def _start(config: SweepConfig, folder: SweepFolder, environment: dict[str, str]) -> tuple[Connection, BaseProcess]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(config, folder, environment, theirs))
    process.start()
    theirs.close()
    return ours, process


def _serve(config: SweepConfig, folder: SweepFolder, environment: dict[str, str], pipe: Connection) -> None:
    own_process()
    os.environ.update(environment)  # before torch reads it
    tqdm.set_lock(threading.RLock())  # its own is a system semaphore, which a killed worker would leak
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    from sweeps.execution.worker import work_on

    try:
        units = {unit.name: unit for unit in Sweep(config).units}
        while isinstance(request := _receive(pipe), tuple):
            name, patient = request
            if name not in units:
                raise UserError("A data set, recipe or model changed while the sweep ran. Run it again.")
            try:
                work_on(units[name], folder, patient, lambda: pipe.send("step"))
                pipe.send("ended")
            except Timeout:
                pipe.send("busy")
    except (UserError, OSError) as error:
        pipe.send(error)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
