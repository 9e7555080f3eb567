"""Importing large libraries quickly."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_is_own_process = _may_freeze = False


def own_process() -> None:
    """Say that this process is one of tracefit's commands, and not a user's program that calls the library."""
    global _is_own_process, _may_freeze
    _is_own_process = _may_freeze = True
    atexit.register(_end_quickly)


def _end_quickly() -> None:
    """Python would search every object once more, which takes over a second once torch is loaded."""
    gc.freeze()
    if "triton" in sys.modules:  # which torch loads, and which would then list all that is not freed
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


@contextmanager
def without_gc() -> Iterator[None]:
    """For making many small objects that all stay. In a process of tracefit's own, they are never searched."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _is_own_process:
            gc.freeze()
        if was_enabled:
            gc.enable()


@contextmanager
def imports_without_gc() -> Iterator[None]:
    """Pause garbage collection. In a process of tracefit's own, what is first imported here stays exempt from it.

    Searching torch's and transformers' objects takes a quarter of their import, and every Trainer does it again.
    """
    global _may_freeze
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if _may_freeze:
            gc.freeze()
            _may_freeze = False
        gc.enable()
