"""Which files of a folder are the project's own text. Nothing is run, and no symbolic link is followed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tracedata.formats.code.ignoring import Rules, attribute_rules, given_rules, given_spec, ignore_rules, matches
from tracedata.formats.code.markers import find_markers
from tracedata.formats.code.syntax.languages import language_of
from tracedata.formats.document import Document, Unread
from tracedata.formats.own_output import starts_as_own_output
from tracedata.formats.settings import Reading

_TOOLS = frozenset(
    (".git", ".hg", ".svn", ".idea", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__")
)
_VENDORED = re.compile(
    r"vendor(?:ed)?|_vendor|(?:third|3rd)[_-]?party|node_modules|bower_components|site-packages", re.I
)
_VENDORED_AT_THE_TOP = ("external", "externals", "extern", "deps")  # further down, these name the project's own parts
_GENERATED = re.compile(r"_*generated(?:[_-]sources)?_*|CMakeFiles", re.I)
_BUILT_AT_THE_TOP = ("build", "dist")
_SIGNS_OF_A_BUILD = frozenset(("CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg", "project.assets.json", "maven-status"))
_GENERATED_FILE = re.compile(r".*(?:\.min\.js|\.bundle\.js|_pb2(?:_grpc)?\.py|\.pb\.\w+|\.(?:g|designer)\.cs)", re.I)
_SAYS_GENERATED = re.compile(
    rb"@generated\b|<auto-?generated|generated\b.{0,200}do not (?:edit|modify)|do not (?:edit|modify).{0,80}generated"
    rb"|this (?:file|code) (?:is|was|has been) (?:auto-?|automatically )?generated"
    rb"|\A\W*(?:auto-?|automatically )generated\b",
    re.I | re.DOTALL,
)
_HEADER = re.compile(rb'(?:[\s\xef\xbb\xbf]++|(?://|#|--)[^\n]*+|/\*.*?(?:\*/|\Z)|""".*?"""|<[!?][^>]*+>)+', re.DOTALL)
_HEADER_BYTES = 3000
# Records, data and test results may repeat a marker, but hold none of their own.
_TABLES = (".csv", ".tsv")
_RECORDS = (".patch", ".diff", ".orig", ".rej", ".log", ".json", ".jsonl", ".lock", ".map", "tracefit.toml")
_TEST_RESULTS = re.compile(rb"(?:<\?xml[^>]*>)?\s*<testsuites?\b")


def repository_of(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


class FileSearch:
    """What it leaves out is noted on the document."""

    def __init__(self, document: Document, reading: Reading) -> None:
        self._document, self._folder, self._named = document, document.path, reading.include
        self._include = given_spec(reading.include, "--include")
        self._exclude = given_rules(reading.exclude, "--exclude")

    def paths(self, with_tables: bool = False) -> Iterator[str]:
        """From the folder, with /, in a fixed order."""
        passed_over = _RECORDS if with_tables else _RECORDS + _TABLES
        waiting = [("", self._rules_from_above(), list[Rules]())]
        while waiting:
            prefix, ignored, foreign = waiting.pop()
            entries = sorted(self._entries(prefix), key=lambda entry: entry.name)
            names = {entry.name for entry in entries}
            if prefix and names & _SIGNS_OF_A_BUILD and not self._is_named(prefix):
                self._leave_out(prefix, "a build tool made it")
                continue
            if ".gitignore" in names:
                ignored = ignored + ignore_rules(self._folder / prefix, "", prefix)
            if ".gitattributes" in names:
                foreign = foreign + attribute_rules(self._folder / prefix, prefix)
            folders = []
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                path = prefix + entry.name + "/" * is_folder
                is_record = not is_folder and entry.name.endswith(passed_over)
                if entry.name in _TOOLS or is_record or matches(self._exclude, path):
                    continue
                if not is_folder and self._named and not self._include.match_file(path):
                    continue
                if reason := self._reason(entry, path, ignored, foreign):
                    if is_folder or language_of(path) or entry.is_symlink():
                        self._leave_out(path, reason)
                elif not entry.name.isprintable() and entry.name != entry.name.encode(errors="replace").decode():
                    shown = ascii(path)
                    self._document.unread.append(Unread(str(self._folder), "a name is not Unicode; rename it", shown))
                elif is_folder:
                    folders.append((path, ignored, foreign))
                elif entry.is_file(follow_symlinks=False):
                    yield path
            waiting += reversed(folders)

    def says_generated(self, path: str, content: bytes) -> bool:
        if not language_of(path) and (_TEST_RESULTS.match(content) or starts_as_own_output(content)):
            return True
        header = b"generated" in content[:_HEADER_BYTES].lower() and _HEADER.match(content, 0, _HEADER_BYTES)
        if not (header and _SAYS_GENERATED.search(header[0])) or self._is_named(path):
            return False
        if language_of(path) or find_markers(content.decode(errors="replace")):
            self._leave_out(path, "it says that it is generated")
        return True

    def _entries(self, prefix: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(place := f"{self._folder}/{prefix}"))
        except OSError as error:
            self._document.unread.append(Unread(place, f"it cannot be opened ({error.strerror}); --exclude it", prefix))
            return []

    def _reason(self, entry: os.DirEntry[str], path: str, ignored: list[Rules], foreign: list[Rules]) -> str:
        name, is_at_the_top = entry.name, path == f"{entry.name}/"
        if entry.is_symlink():
            return "it is a symbolic link"
        if matches(ignored, path):
            reason = ".gitignore lists it"
        elif matches(foreign, path):
            reason = ".gitattributes calls it vendored or generated"
        elif not path.endswith("/"):
            reason = "it is generated" if _GENERATED_FILE.fullmatch(name) else ""
        elif (_VENDORED.fullmatch(name) and "java/" not in path) or (is_at_the_top and name in _VENDORED_AT_THE_TOP):
            reason = "it is vendored"
        else:
            reason = (
                "it is generated" if _GENERATED.fullmatch(name) or (is_at_the_top and name in _BUILT_AT_THE_TOP) else ""
            )
        return "" if reason and self._is_named(path) else reason

    def _is_named(self, path: str) -> bool:
        """Whether an include pattern spells out its name, which overrules all that would leave it out."""
        name = path.rstrip("/").rpartition("/")[2]
        return any(name in pattern.split("/") for pattern in self._named)

    def _leave_out(self, path: str, reason: str) -> None:
        self._document.skipped.append(f"{self._folder / path.encode(errors='replace').decode()}: {reason}")

    def _rules_from_above(self) -> list[Rules]:
        folder, root = self._folder.resolve(), repository_of(self._folder)
        parents = [one for one in reversed(folder.parents) if root and one.is_relative_to(root)]
        rules = [rule for one in parents for rule in ignore_rules(one, f"{folder.relative_to(one).as_posix()}/", "")]
        return [] if matches(rules, "") else rules  # the user asked for this folder, though git ignores it
