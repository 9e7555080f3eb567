"""Memory that a pass frees is kept for the next. Getting it back from the system takes a tenth of a CPU step."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # from malloc.h
_KEEPING = {_TRIM_THRESHOLD: 2**31 - 1, _MMAP_MAX: 0}  # also for blocks as large as the embeddings' gradient
# glibc raises its thresholds as large blocks are freed. These are the highest that it takes them to.
_USUAL = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25, _MMAP_MAX: 2**16}
# oneDNN compiles a kernel for each shape. Few come back, and by default a thousand stay scattered over the heap.
_KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


@contextmanager
def freed_memory_kept() -> Iterator[None]:
    libc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    unset = [name for name in _KERNEL_CACHES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "32"))
    if libc:
        _configure(libc, _KEEPING)
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
        if libc:
            _configure(libc, _USUAL)
            libc.malloc_trim(0)


def _configure(libc: ctypes.CDLL, settings: dict[int, int]) -> None:
    for setting, value in settings.items():
        libc.mallopt(setting, value)
