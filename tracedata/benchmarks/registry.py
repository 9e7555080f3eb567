"""The public benchmarks: fetched from pinned commits on first use, checked and cached."""

import csv
import hashlib
import os
import tomllib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from tracedata.formats.document import Document, Item, Reference
from tracedata.formats.settings import Reading
from tracedata.support.errors import UserError, say
from tracedata.support.storage import cache_folder, write_atomically
from tracedata.support.text import MAX_FILE_BYTES, natural_order, read_text
from tracedata.workspace.assembly import assemble
from tracedata.workspace.inputs import read_inputs
from tracedata.workspace.layout import Layout, LevelLayout
from tracedata.workspace.levels import Workspace

_UPSTREAM = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Benchmark:
    name: str
    family: str  # data sets of one family share text, so they are held out together
    credit: str
    upstream: str  # owner/repository/commit/folder
    sha256: str
    sources: str
    targets: str
    links: str
    files: list[str]
    id_in_text: bool = False
    sort_by_id: bool = False  # the upstream copy has lost the document's order

    def load(self) -> Workspace:
        folder = self._fetch()
        sides, links = {"sources": folder / self.sources, "targets": folder / self.targets}, folder / self.links
        if self.id_in_text:
            documents = {path: _read_id_and_text_cells(path) for path in sides.values()}
            documents[links] = _read_bare_pairs(links)
        else:
            documents = read_inputs(list(sides.values()), [links], Reading())
        for path in sides.values() if self.sort_by_id else ():
            documents[path].items.sort(key=lambda item: natural_order(item.id))
        levels = [LevelLayout(name=name, files=[str(path)]) for name, path in sides.items()]
        return assemble(self.name, Layout(levels=levels, links=[str(links)], complete=True), documents)

    def _fetch(self) -> Path:
        folder = cache_folder() / "benchmarks" / f"{self.name}-{self.sha256[:8]}"
        cached = {name: (folder / name).read_bytes() for name in self.files if (folder / name).is_file()}
        if checksum(cached) == self.sha256:
            return folder
        say(f"Downloading {self.name} ({self.credit})")
        with ThreadPoolExecutor(8) as pool:
            contents = dict(zip(self.files, pool.map(self._download, self.files), strict=True))
        if checksum(contents) != self.sha256:
            raise UserError(f"The download of {self.name} has the wrong checksum and was discarded. Try again.")
        for name, content in contents.items():
            write_atomically(folder / name, content)
        return folder

    def _download(self, name: str) -> bytes:
        from http.client import HTTPException
        from urllib.request import urlopen

        server = os.environ.get("TRACEFIT_MIRROR") or _UPSTREAM
        url = f"{server.rstrip('/')}/{self.upstream}/{quote(name)}"
        try:
            with urlopen(url, timeout=30) as response:
                return bytes(response.read(MAX_FILE_BYTES))
        except (OSError, HTTPException, ValueError) as error:
            raise UserError(
                f"Cannot download {url} ({error}). Without a network, set TRACEFIT_DATA to a folder "
                f"that holds {self.name}/sources.csv, targets.csv and links.csv."
            ) from None


@cache
def benchmarks() -> dict[str, Benchmark]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Benchmark(name, **entry) for name, entry in entries.items()}


def checksum(contents: Mapping[str, bytes]) -> str:
    """The SHA-256 of what `sha256sum` prints for these files, in order of name."""
    lines = (f"{hashlib.sha256(contents[name]).hexdigest()}  {name}\n" for name in sorted(contents))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _numbered_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    rows = enumerate(csv.reader(read_text(path).splitlines()), start=1)
    return ((f"{path} row {number}", row) for number, row in rows if row)


def _read_id_and_text_cells(path: Path) -> Document:
    cells = ((place, row[0].partition(" ")) for place, row in _numbered_rows(path))
    return Document(path, [Item(id_, text.strip(), place) for place, (id_, _, text) in cells])


def _read_bare_pairs(path: Path) -> Document:
    # Where a space ends the id in its cell, a space inside an id of the answers is a slip.
    ends = ((place, [id_.replace(" ", "") for id_ in row]) for place, row in _numbered_rows(path))
    return Document(path, references=[Reference(source, target, place) for place, (source, target) in ends])
