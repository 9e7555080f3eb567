"""Scanning many files, on every core where that pays."""

import os
import sys
from collections.abc import Iterator, Mapping
from itertools import repeat

from tracedata.formats.code.scanning import Scan, skim_file
from tracedata.support.progress import progress_bar

_WORTH_A_PROCESS = 500_000  # characters
_MOST_PROCESSES, _FILES_AT_ONCE = 8, 16


def skim_files(texts: Mapping[str, str], is_test: bool) -> list[Scan]:
    """`texts` are by path."""
    if not texts:
        return []
    scans = []
    with progress_bar("reading code", len(texts), "file", show=True, leave=False) as bar:
        for scan in _skimmed(texts, is_test):
            scans.append(scan)
            bar.update()
    return scans


def _skimmed(texts: Mapping[str, str], is_test: bool) -> Iterator[Scan]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Only by forking: a new interpreter would import from the working folder, and so could run the code being read.
    can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    cores = len(os.sched_getaffinity(0)) if can_fork else 1
    if (count := min(cores, _MOST_PROCESSES, sum(map(len, texts.values())) // _WORTH_A_PROCESS)) < 2:
        yield from map(skim_file, texts, texts.values(), repeat(is_test))
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"))
    try:
        yield from pool.map(skim_file, texts, texts.values(), repeat(is_test), chunksize=_FILES_AT_ONCE)
    finally:
        pool.shutdown(cancel_futures=True)
