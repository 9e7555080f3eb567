"""The public benchmarks: fetched from pinned commits on first use, checked and cached."""

import csv
import hashlib
import os
import tomllib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from tracedata.coest import natural_order
from tracedata.errors import UserError, say
from tracedata.project import LinkRow, Project, RequirementRow
from tracedata.readers import read_project, read_requirements
from tracedata.storage import cache_folder, write_atomically
from tracedata.text import MAX_FILE_BYTES, read_text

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

    def load(self) -> Project:
        folder = self._fetch()
        paths = (folder / self.sources, folder / self.targets, folder / self.links)
        if self.id_in_text:
            return read_project(self.name, *paths, _read_id_and_text_cells, _read_bare_pairs)
        return read_project(self.name, *paths, _read_in_id_order if self.sort_by_id else read_requirements)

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


def _read_in_id_order(path: Path, left_out: list[str]) -> list[RequirementRow]:
    return sorted(read_requirements(path, left_out), key=lambda row: natural_order(row.id))


def _numbered_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    rows = enumerate(csv.reader(read_text(path).splitlines()), start=1)
    return ((f"{path} row {number}", row) for number, row in rows if row)


def _read_id_and_text_cells(path: Path, _left_out: list[str]) -> Iterator[RequirementRow]:
    for place, row in _numbered_rows(path):
        id_, _, text = row[0].partition(" ")
        yield RequirementRow(id_, text.strip(), place)


def _read_bare_pairs(path: Path, _left_out: list[str]) -> Iterator[LinkRow]:
    # Where a space ends the id in its cell, a space inside an id of the answers is a slip.
    for place, (source, target) in _numbered_rows(path):
        yield LinkRow(source.replace(" ", ""), target.replace(" ", ""), True, place)
