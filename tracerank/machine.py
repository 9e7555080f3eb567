"""Which processor this is."""

import platform
import re
from pathlib import Path


def cpu_name() -> str:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.is_file() else None
    return named[1] if named else platform.processor() or platform.machine()
