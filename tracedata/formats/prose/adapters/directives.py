"""Which directives of reStructuredText, MyST and AsciiDoc mark a requirement."""

import re
from collections.abc import Iterable

_NAMES = re.compile(r"(\w+[-_:])?(req|requirement|spec|specification|need|impl|test|story|feat|item)")


def marks_requirement(name: str, options: Iterable[tuple[str, str]]) -> bool:
    """sphinx-needs lets a project name its own, so any with an id counts, unless it only shows or changes one."""
    if (name.startswith("need") and name != "need") or name in ("grid-item", "tab-item"):
        return False
    return bool(_NAMES.fullmatch(name)) or any(option == "id" for option, _ in options)
