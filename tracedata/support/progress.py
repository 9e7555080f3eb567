"""Progress on standard error."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm


def progress_bar(
    title: str, total: int, unit: str, show: bool, leave: bool = True, done: int = 0, **style: Any
) -> tqdm[NoReturn]:
    # A log file keeps every redraw, so it gets few, and no bar for a short wait.
    live = sys.stderr.isatty()
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=unit,
        disable=not show,
        leave=leave,
        mininterval=0.2 if live else 30,
        maxinterval=60,
        delay=0 if live or leave else 30,
        **style,
    )
