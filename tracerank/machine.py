"""Which processors this process has."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def cpu_name() -> str:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.is_file() else None
    return named[1] if named else platform.processor() or platform.machine()


def usable_cores() -> int:
    """Physical cores, within what a scheduler or a container has granted."""
    import joblib

    return int(joblib.cpu_count(only_physical_cores=True))


def in_threads[Given, Made](work: Callable[[Given], Made], inputs: Iterable[Given]) -> Iterator[Made]:
    """`map` on as many threads as OMP_NUM_THREADS or the cores allow."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    pool = ThreadPoolExecutor((int(limit) if limit.isdecimal() else 0) or usable_cores())
    try:
        yield from pool.map(work, inputs)
    finally:
        pool.shutdown(cancel_futures=True)


def visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in listed.split(",") if gpu not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return query.stdout.split() if query.returncode == 0 else []
