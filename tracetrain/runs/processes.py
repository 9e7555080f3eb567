"""Several processes on this machine for one fit.

`accelerate launch` would open its rendezvous to the whole network. These meet through a file, and talk over loopback.
"""

import multiprocessing
import os
import signal
import socket
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from torch.multiprocessing.spawn import ProcessException, spawn

from tracedata.support.errors import UserError
from tracetrain.hardware import leave_process_group


def run_in_processes(work: Callable[[bool], None], count: int) -> None:
    """`work` is told whether it runs in the main one."""
    errors, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as private:
        try:
            spawn(_join, (count, Path(private, "rendezvous").as_uri(), work, sender), count)
        except ProcessException:
            if errors.poll():
                raise errors.recv() from None
            raise


def _join(rank: int, count: int, rendezvous: str, work: Callable[[bool], None], errors: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # torch sends it when the parent dies, and a sweep's worker ignores it
    os.environ |= dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank))
    os.environ |= dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(count))
    os.environ |= dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), socket.if_indextoname(1))
    torch.distributed.init_process_group(init_method=rendezvous, rank=rank, world_size=count)
    try:
        work(rank == 0)
    except (MemoryError, OSError, UserError) as error:
        errors.send(error)
        raise
    leave_process_group()
