"""Atomic writes, content hashes and the places where tracefit keeps files."""

import hashlib
import json
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from tracedata.support.errors import UserError

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: Path, content: bytes | bytearray | str) -> None:
    """A reader sees the old file or the whole new one, whenever the writer dies. Links and permissions stay."""
    content = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # such as /dev/stdout, which a rename would replace
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            with suppress(OSError):  # it is new, or its file system has no permissions
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def read_versioned_json(path: Path, known_format: int) -> dict[str, Any]:
    try:
        value: dict[str, Any] = json.loads(path.read_bytes())
        newer = value["format"] > known_format
    except ValueError, KeyError, TypeError:
        raise UserError(f"{path} is damaged or was not written by tracefit. Move it away.") from None
    if newer:
        raise UserError(f"{path} has format {value['format']}, from a newer tracefit. Upgrade to read it.")
    return value


def digest(*values: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def cache_folder() -> Path:
    return Path(os.environ.get("TRACEFIT_CACHE") or platformdirs.user_cache_dir("tracefit"))


def bundled(name: str) -> Path:
    """A top-level folder of the repository, or the wheel's copy of it."""
    root = Path(__file__).parents[2]
    installed = root / "tracefit_files" / name
    return installed if installed.is_dir() else root / name
