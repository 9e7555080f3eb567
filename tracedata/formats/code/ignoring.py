"""Patterns as in a .gitignore, for a search that goes down folder by folder, as git's does."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from tracedata.support.errors import UserError


class Rules(NamedTuple):
    """The patterns of one file, whose paths may start from another folder than the level's."""

    patterns: list[tuple[re.Pattern[str], bool]]  # each with whether it leaves out or takes back, the last first
    above: str = ""  # the way from there down to the level's folder
    below: str = ""  # or from the level's folder down to there


def matches(rules: Sequence[Rules], path: str) -> bool:
    """The nearest file that has a say decides. A folder's path ends in /."""
    for patterns, above, below in reversed(rules):
        own = above + path[len(below) :]
        for pattern, leaves_out in patterns:
            if pattern.search(own):
                return leaves_out
    return False


def ignore_rules(folder: Path, above: str, below: str) -> list[Rules]:
    return [Rules(_compiled(_lines(folder / ".gitignore")), above, below)]


def attribute_rules(folder: Path, below: str) -> list[Rules]:
    found = (
        re.match(r"(\S++).*?\s(-?)linguist-(?:vendored|generated)(=false)?", one)
        for one in _lines(folder / ".gitattributes")
    )
    return [Rules(_compiled("!" * bool(one[2] or one[3]) + one[1] for one in found if one), "", below)]


def given_rules(patterns: Sequence[str], option: str) -> list[Rules]:
    given_spec(patterns, option)
    return [Rules(_compiled(patterns))]


def given_spec(patterns: Sequence[str], option: str) -> GitIgnoreSpec:
    """It also matches whatever lies in a folder that it names."""
    if wrong := [pattern for pattern in patterns if not _is_pattern(pattern)]:
        raise UserError(f"{option} '{wrong[0]}' is no pattern. Write it as in a .gitignore, such as 'src/**/*.c'.")
    return GitIgnoreSpec.from_lines(patterns)


def _compiled(lines: Iterable[str]) -> list[tuple[re.Pattern[str], bool]]:
    """Each matches only the file or folder that it names.

    The library's own match all below it too, and `src/**` matches `src/`, after which no `!src/a.c` would be seen.
    """
    inside = (re.sub(r"/\*\*(/?)\s*$", r"/**/*\1", line) for line in filter(_is_pattern, lines))
    patterns = reversed(GitIgnoreSpec.from_lines(inside).patterns)
    return [(re.compile(rf"(?:{one.regex.pattern})\Z"), bool(one.include)) for one in patterns if one.regex]


def _lines(path: Path) -> list[str]:
    is_there = path.is_file() and not path.is_symlink()
    return path.read_bytes().decode("utf-8-sig", "replace").splitlines() if is_there else []


def _is_pattern(line: str) -> bool:
    """Git passes over the others too."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError, re.error:
        return False
    return True
