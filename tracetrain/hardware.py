"""The device, precision and processes that a fit really gets."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
import transformers
from accelerate.state import AcceleratorState, GradientState, PartialState
from accelerate.utils import broadcast_object_list, gather_object

from tracedata.support.errors import UserError, say
from tracerank.machine import usable_cores
from tracetrain.options import Execution


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    rank: int
    processes: int

    @property
    def on_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def from_main[T](self, value: T) -> T:
        """The main process's value, on every process. All of them wait here."""
        agreed: T = broadcast_object_list([value])[0] if self.processes > 1 else value
        return agreed

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Over the processes. All of them wait here."""
        return np.asarray(np.sum(gather_object([values]), axis=0)) if self.processes > 1 else values

    def say(self, message: str) -> None:
        """Once, however many processes there are."""
        if self.is_main:
            say(message)


def find_hardware(execution: Execution) -> Hardware:
    # Without CPU mode, each of several CPU processes believes that it is the only one.
    asked_for_cpu = execution.cpu or os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true"
    state = PartialState(cpu=asked_for_cpu or not torch.cuda.is_available())
    check_processes(state.num_processes)
    return Hardware(state.device, _precision(execution, state.device), state.process_index, state.num_processes)


def local_hardware() -> Hardware:
    """This process alone, in full precision."""
    return Hardware(torch.device("cuda" if torch.cuda.is_available() else "cpu"), "fp32", rank=0, processes=1)


def cpu_has_bf16() -> bool:
    """Without these instructions torch emulates bf16, which is much slower than fp32."""
    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def check_processes(joined: int) -> None:
    if (launched := int(os.environ.get("WORLD_SIZE", "1"))) != joined:
        raise UserError(
            f"WORLD_SIZE is {launched} but {joined} process(es) joined. Start several processes with "
            "`accelerate launch`, on a CPU with use_cpu=True in any TrainingArguments; or unset WORLD_SIZE."
        )


@contextmanager
def global_state_restored() -> Iterator[None]:
    """A Trainer seeds every generator, sets the library's verbosity and configures Accelerate for the whole process."""
    shared = [kind._shared_state for kind in (PartialState, AcceleratorState, GradientState)]
    accelerate, verbosity = list(map(dict, shared)), transformers.logging.get_verbosity()
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        transformers.logging.set_verbosity(verbosity)
        for state, before in zip(shared, accelerate, strict=True):
            state.clear()
            state.update(before)


def leave_process_group() -> None:
    """Call last. A process that exits while its group's threads are still at work aborts, and fails the job."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        PartialState().wait_for_everyone()
        PartialState().destroy_process_group()


def use_threads(threads: int | None) -> None:
    """`accelerate launch` expects a GPU and grants one thread, which would leave a CPU's other cores idle."""
    if threads is None and "ACCELERATE_MIXED_PRECISION" in os.environ and torch.get_num_threads() == 1:
        threads = usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    if threads:
        torch.set_num_threads(threads)


@contextmanager
def out_of_memory_as_memory_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(str(error).splitlines()[0]) from None
        raise


def _precision(execution: Execution, device: torch.device) -> str:
    launcher = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    if execution.precision != "auto":
        precision: str = execution.precision
    elif launcher != "no":
        precision = launcher
    elif device.type == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    else:
        precision = "bf16" if execution.bf16_on_cpu and cpu_has_bf16() else "fp32"
    if launcher not in ("no", precision):
        raise UserError(f"Accelerate is set to {launcher} but the precision is {precision}. Set only one.")
    if precision == "fp16" and device.type == "cpu":
        raise UserError("fp16 needs a GPU. Use fp32 or bf16.")
    return precision
