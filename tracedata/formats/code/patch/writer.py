"""The patch itself. Each changed file is read again, and a marker that would not give its link back is left out."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tracedata.formats.code.conventions import is_test_folder
from tracedata.formats.code.files import repository_of
from tracedata.formats.code.known_ids import KnownIds
from tracedata.formats.code.patch.diffs import git_diff
from tracedata.formats.code.patch.placing import Insertion, insertion, scope_of
from tracedata.formats.code.patch.styles import Styles
from tracedata.formats.code.reader import decoded
from tracedata.formats.code.scanning import Scan, Unit, scan_file
from tracedata.formats.document import Code, Item, Reference

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]*\Z")


class Patch(NamedTuple):
    content: bytes
    root: Path  # where to run `git apply`
    left_out: list[str]  # one note for each link that has no marker in it


class _Link(NamedTuple):
    requirement: Item
    item: Item
    code: Code


def marker_patch(
    links: Sequence[tuple[Item, Item]], imported: Sequence[Reference], base: Path, encoding: str | None = None
) -> Patch:
    """Each link is a requirement and a unit of code. Outside a git repository, paths start from `base`."""
    by_file: dict[tuple[Path, str], list[_Link]] = {}
    for requirement, item in links:
        if item.code:
            by_file.setdefault((item.code.folder, item.code.file), []).append(_Link(requirement, item, item.code))
    roots = {folder: _root(folder, base) for folder, _ in by_file}
    root, styles = next(iter(roots.values()), base), Styles(imported)
    diffs, left_out = [], []
    for (folder, file), wanted in sorted(by_file.items()):
        path = folder.resolve() / file
        if roots[folder] != root:
            missed = dict.fromkeys(range(len(wanted)), "it is in another repository; export its level with --level")
        else:
            old = path.read_bytes()
            new, missed = _Editor(folder, file, old, encoding).with_markers(wanted, styles)
            diffs += [git_diff(path.relative_to(root).as_posix(), old, new)] if new != old else []
        for at, reason in missed.items():
            left_out.append(f"{wanted[at].item.place}: no marker for '{wanted[at].requirement.id}', as {reason}")
    return Patch(b"".join(diffs), root, left_out)


def _root(folder: Path, base: Path) -> Path:
    folder, base = folder.resolve(), base.resolve()
    return repository_of(folder) or (base if folder.is_relative_to(base) else folder)


class _Editor:
    """One file. All of its bytes stay as they are."""

    def __init__(self, folder: Path, file: str, content: bytes, encoding: str | None) -> None:
        self._file, self._content, self._is_test = file, content, is_test_folder(folder.resolve())
        text, self._encoding = decoded(content, encoding)
        self._source, self._scan = text.encode(), scan_file(file, text, self._is_test)

    def with_markers(self, links: Sequence[_Link], styles: Styles) -> tuple[bytes, dict[int, str]]:
        """And by its position, why a link got none."""
        insertions, missed = {}, {}
        for at, link in enumerate(links):
            if link.requirement.id_is_generated:
                missed[at] = "the requirement has no id of its own"
            elif not (unit := self._unit(self._scan, link)):
                missed[at] = "the file has changed since it was read"
            elif wording := styles.wording(link.requirement, link.code, scope_of(unit)):
                insertions[at] = insertion(self._source, self._scan, unit, wording)
            else:
                missed[at] = "no form of marker can hold that id"
        while True:
            new = self._inserted(list(insertions.values()))
            scan = scan_file(self._file, decoded(new, self._encoding)[0], self._is_test)
            if not (failed := [at for at in insertions if not self._reads_back(scan, links[at])]):
                return new, missed
            for at in failed:
                missed[at] = "it would not be read back as this link"
                del insertions[at]

    def _unit(self, scan: Scan, link: _Link) -> Unit | None:
        wanted = link.item.id[len(self._file) + len("::") :], link.code.is_test, link.code.fingerprint
        return next((unit for unit in scan.units if (unit.name, unit.is_test, unit.fingerprint) == wanted), None)

    def _reads_back(self, scan: Scan, link: _Link) -> bool:
        names = dict.fromkeys((link.requirement.id, *link.requirement.keys), link.requirement)
        known, unit = KnownIds(names), self._unit(scan, link)
        holders = (
            scan.units[one.unit] for one in scan.mentions_with(known.sign) if names.keys() & set(known.named_by(one))
        )
        if unit is None:
            return False
        return unit in holders if unit.name else any(one.is_test == unit.is_test for one in holders)

    def _inserted(self, insertions: Sequence[Insertion]) -> bytes:
        marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        mark = next(filter(self._content.startswith, marks), b"")
        encoding = dict(zip(marks, ("utf-8", "utf-16-le", "utf-16-be"), strict=True)).get(mark, self._encoding)
        # Latin-1 gives back every byte, also those that the file's own code page lacks.
        carrier = encoding if mark or encoding == "utf-8" else "latin-1"
        errors = "surrogateescape" if carrier == "utf-8" else "surrogatepass"
        lines = _LINE.findall(self._content[len(mark) :].decode(carrier, errors))
        # From the end, so that each column still counts from the start of the line as it was.
        for offset, text in sorted(insertions, key=lambda one: one.offset)[::-1]:
            before = self._source[:offset]
            number, start = before.count(b"\n"), before[before.rfind(b"\n") + 1 :].decode()
            ends = (line[len(line.rstrip("\r\n")) :] for line in (lines[number], lines[0]))
            text = text.replace("\n", next(filter(None, ends), "\n"))
            column, text = (one.encode(encoding, "replace").decode(carrier) for one in (start, text))
            lines[number] = lines[number][: len(column)] + text + lines[number][len(column) :]
        return mark + "".join(lines).encode(carrier, errors)
