"""Encoded texts on disk, by model and text.

Each batch is one file, written by rename, so processes need no lock. Any file may be deleted at any time.
Its name ends in its checksum, and one that no longer matches is encoded again.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import xxhash
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tracedata.support.errors import say
from tracedata.support.storage import cache_folder, write_atomically

type Floats = NDArray[np.float32]

_VERSION = 4
_MOST_BYTES = 2 * 2**30
_BY_PIECE = ("pieces", "counts", "states")


class EncodedText(NamedTuple):
    vector: Floats  # by the encoder's own pooling
    unread: float  # the share of its tokens that the encoder does not know
    pieces: NDArray[np.int32]  # the distinct token ids
    counts: NDArray[np.int32]
    states: NDArray[np.int8]  # the direction of each piece's mean state


class EncodingCache:
    def __init__(self, model_version: str, prompt: str) -> None:
        self._folder = cache_folder() / "encodings"
        self._prefix = f"{_VERSION}-{model_version}-{xxhash.xxh3_64_hexdigest(prompt.encode())}-"

    def read(self, texts: Sequence[str]) -> dict[str, EncodedText]:
        wanted, found = {_key(text): text for text in texts}, dict[str, EncodedText]()
        for path in sorted(self._folder.glob(f"{self._prefix}*")):
            with suppress(OSError, SafetensorError):
                found |= _take(path, wanted)
        return found

    def write(self, encoded: Mapping[str, EncodedText]) -> None:
        tensors: dict[str, np.ndarray] = {
            "keys": np.array([np.frombuffer(_key(text), np.uint8) for text in encoded]),
            "vectors": np.array([one.vector for one in encoded.values()]),
            "unread": np.array([one.unread for one in encoded.values()]),
            "ends": np.cumsum([0, *(len(one.pieces) for one in encoded.values())]),
            **{name: np.concatenate([getattr(one, name) for one in encoded.values()]) for name in _BY_PIECE},
        }
        content = safetensors.numpy.save(tensors)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the pieces tell which words a text has
            write_atomically(self._folder / f"{self._prefix}{xxhash.xxh3_128_hexdigest(content)}", content)
        except OSError as error:
            say(f"Encodings are not kept in {self._folder}: {error.strerror}.")
        with suppress(OSError):  # another process may be tidying too
            self._evict()

    def _evict(self) -> None:
        room = _MOST_BYTES
        for path in sorted(self._folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
            if (room := room - path.stat().st_size) < 0:
                path.unlink()


def _take(path: Path, wanted: dict[bytes, str]) -> dict[str, EncodedText]:
    """Those of `wanted` that the file holds, which are then wanted no more."""
    file: Any = safe_open(path, "numpy")
    keys = map(bytes, file.get_tensor("keys"))
    if not (rows := {key: row for row, key in enumerate(keys) if key in wanted}):
        return {}
    if not path.name.endswith(xxhash.xxh3_128_hexdigest(content := path.read_bytes())):
        path.unlink()
        return {}
    tensors = safetensors.numpy.load(content)
    vectors, unread, ends, *by_piece = (tensors[name] for name in ("vectors", "unread", "ends", *_BY_PIECE))
    with suppress(OSError):
        path.touch()
    return {
        wanted.pop(key): EncodedText(
            vectors[row], unread[row], *(values[ends[row] : ends[row + 1]] for values in by_piece)
        )
        for key, row in rows.items()
    }


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
