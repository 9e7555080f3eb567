"""Where a model's files are, and which version they are. No network call is made for a cached model."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tracedata.errors import UserError
from tracedata.storage import digest

_SMALL_FILES = ("*.json", "*.txt", "*.model", "recipe.toml")
_WEIGHTS_BY_PREFERENCE = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class ModelFiles:
    name: str  # as the user gave it
    folder: Path
    hub_name: str | None = None  # None for a local folder

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (ValueError, TypeError):
            raise UserError(f"{self.name}: config.json is damaged. Fetch the model again.") from None

    @cached_property
    def version(self) -> str:
        """The hub's commit, or a hash of the folder's model files."""
        if self.hub_name:
            return self.folder.name
        patterns = (*_SMALL_FILES, *_WEIGHTS_BY_PREFERENCE)
        paths = sorted({path for pattern in patterns for path in self.folder.glob(pattern)})
        return digest({path.name: _file_hash(path) for path in paths})


def find_model(name: str) -> ModelFiles:
    """`name` is a folder, a hub name, or a hub name followed by `@revision`."""
    if Path(name).exists():
        files = ModelFiles(name, Path(name))
    elif name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise UserError(f"{name}: no such model folder. Check the path.")
    else:
        repository, _, revision = name.partition("@")
        files = ModelFiles(name, _snapshot(repository, revision or None), repository)
    if not _holds_model(files.folder):
        raise UserError(f"{name} holds no config.json with weights. If it is an unfinished run, resume it first.")
    return files


def _holds_model(folder: Path) -> bool:
    has_weights = any(any(folder.glob(pattern)) for pattern in _WEIGHTS_BY_PREFERENCE)
    return has_weights and (folder / "config.json").is_file()


def _snapshot(repository: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(cached, str) and _holds_model(folder := Path(cached).parent) and _has_tokenizer(folder):
            return folder
        for weights in _WEIGHTS_BY_PREFERENCE:
            folder = Path(
                hub.snapshot_download(
                    repository, revision=revision, allow_patterns=[*_SMALL_FILES, weights], ignore_patterns=["*/*"]
                )
            )
            if _holds_model(folder):
                break
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot get the model '{repository}' ({type(error).__name__}). Check the name, the network "
            "and, for a private model, `hf auth login`; or give a folder that exists."
        ) from None
    return folder


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
