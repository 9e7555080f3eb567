"""Scans of a folder's files, kept by content. They hold the code's words, so only their owner may read them."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from tracedata.formats.code.scanning import Scan
from tracedata.support.errors import say
from tracedata.support.storage import cache_folder, digest, write_atomically

_FORMAT = 1
_MOST_FOLDERS = 32


class ScanCache:
    """One file for each folder of code. It may be deleted at any time."""

    def __init__(self, folder: Path, *settings: object) -> None:
        self._path = cache_folder() / "code" / f"{digest(str(folder.resolve()), *settings)}.json"
        self._stored: dict[str, Any] = {}
        self.used: dict[str, Scan] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._path.read_bytes())
            if (stored["format"], stored["reader"]) == (_FORMAT, _reader_version()):
                self._stored = stored["scans"]

    @staticmethod
    def key(path: str, content: bytes) -> str:
        return f"{xxhash.xxh3_128_hexdigest(content)} {path}"

    def get(self, key: str) -> Scan | None:
        with suppress(KeyError, ValueError, TypeError):
            self.used[key] = Scan.of_json(self._stored[key])
        return self.used.get(key)

    def put(self, key: str, scan: Scan) -> None:
        self.used[key] = scan

    def save(self) -> None:
        """Only what was asked for is kept, so deleted code leaves the cache too."""
        if self.used.keys() == self._stored.keys():
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            write_atomically(
                self._path, json.dumps({"format": _FORMAT, "reader": _reader_version(), "scans": self.used})
            )
        except OSError as error:
            say(f"Parsed code is not kept in {self._path.parent}: {error.strerror}.")
        with suppress(OSError):  # another process may be tidying too
            for path in sorted(self._path.parent.glob("*.json"), key=lambda path: -path.stat().st_mtime)[
                _MOST_FOLDERS:
            ]:
                path.unlink()


@cache
def _reader_version() -> str:
    """Of this package's own source, so that no scan outlives the code that made it."""
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))
