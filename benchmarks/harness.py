"""What the benchmark scripts share: options, timing a command, and made-up requirements."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence

TRACEFIT = [sys.executable, "-m", "tracefit"]
# A child's peak memory starts from its parent's, so a small process stands between.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as record:
    print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss, file=record)
"""


def parser_for(description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def timed(command: Sequence[object], may_fail: bool = False, **environment: str) -> tuple[float, float]:
    """Seconds and peak GB of a new process."""
    with tempfile.NamedTemporaryFile("r") as record:
        wrapped = [sys.executable, "-S", "-c", _STOPWATCH, record.name, *map(str, command)]
        subprocess.run(wrapped, stdout=subprocess.DEVNULL, env={**os.environ, **environment}, check=True)
        status, seconds, kilobytes = map(float, record.read().split())
    if status not in (0, may_fail):
        sys.exit(f"{command} failed")
    return seconds, kilobytes * 1024 / 1e9


def made_up_requirements(count: int) -> list[str]:
    """Distinct texts, each the start of one benchmark requirement and the end of another."""
    import random

    from tracedata.benchmarks.registry import benchmarks
    from tracedata.workspace.lookup import load_project

    real = [text.split() for name in benchmarks() for text in load_project(name).targets.texts]
    generator, texts = random.Random(0), {}
    while len(texts) < count:
        one, other = generator.sample(real, 2)
        texts[" ".join(one[: len(one) // 2 + 1] + other[len(other) // 2 :])] = None
    return list(texts)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
