"""Where a model's files are, and which version they are. No network call is made for a cached model."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tracedata.support.errors import UserError
from tracedata.support.storage import cache_folder, digest, write_atomically

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SMALL_FILES = ("*.json", "*.txt", "*.model", "recipe.toml")
_MODULE = "[1-9]_*/"  # a sentence encoder's, such as 1_Pooling
_SAFE, _PICKLED = "model*.safetensors", "pytorch_model*.bin"
_ALLOW_PICKLE = "TRACEFIT_ALLOW_PICKLE"


@dataclass(frozen=True)
class ModelFiles:
    name: str  # as the user gave it
    folder: Path
    hub_name: str | None = None  # None for a local folder
    prefixes: tuple[str, ...] = ()  # the user's, in place of the model's prompts: one for all, or one for each side

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(self.settings("config.json"))

    def settings(self, name: str) -> Any:
        """One of its JSON files, which is empty if it is missing."""
        try:
            values = json.loads(path.read_bytes()) if (path := self.folder / name).is_file() else {}
            return list(values) if name == "modules.json" else dict(values)
        except ValueError, TypeError:
            raise UserError(f"{self.name}: {name} is damaged. Fetch the model again.") from None

    @cached_property
    def prompts(self) -> tuple[str, str]:
        """What goes before each source, which is the query, and before each target, which is the document."""
        if self.prefixes:
            return self.prefixes[0], self.prefixes[-1]
        saved = self.settings("config_sentence_transformers.json")
        return side_prompts(saved.get("prompts") or {}, saved.get("default_prompt_name"))

    @property
    def encoder_version(self) -> str:
        """All that its encodings depend on."""
        return digest(self.version, self.prompts) if any(self.prompts) else self.version

    @cached_property
    def version(self) -> str:
        """The hub's commit, or a hash of the folder's model files."""
        if self.hub_name:
            return self.folder.name
        patterns = _patterns(_SAFE, _PICKLED)
        paths = sorted({path for pattern in patterns for path in self.folder.glob(pattern)})
        return digest({path.relative_to(self.folder).as_posix(): _file_hash(path) for path in paths})

    def check_sentence_encoder(self) -> None:
        """Refuse a model that cannot give single texts their vectors, or whose modules are code of its own."""
        if any(name.endswith("ForSequenceClassification") for name in self.config.get("architectures") or ()):
            raise UserError(f"{self.name} is a pair classifier, not an encoder of single texts. Use it with --model.")
        try:
            types = [str(module["type"]) for module in self.settings("modules.json")]
        except TypeError, KeyError:
            raise UserError(f"{self.name}: modules.json is damaged. Fetch the model again.") from None
        if foreign := [name for name in types if not name.startswith("sentence_transformers.")]:
            raise UserError(f"{self.name} needs code of its own ({foreign[0]}), which is never run. Use another.")


def side_prompts(prompts: dict[str, Any], default: str | None) -> tuple[str, str]:
    """Of a sentence encoder's named prompts, the query's and the document's."""
    for_sources, for_targets = (
        next(filter(None, map(prompts.get, (*names, default or ""))), "")
        for names in (["query"], ["document", "passage", "corpus"])
    )
    return for_sources, for_targets


def find_model(name: str, only_to_encode: bool = False) -> ModelFiles:
    """`name` is a folder, a hub name, or a hub name followed by `@revision`."""
    if Path(name).exists():
        files = ModelFiles(name, Path(name))
    elif name.startswith((".", "/", "~")) or name.partition("@")[0].count("/") > 1:
        raise UserError(f"{name}: no such model folder. Check the path.")
    else:
        repository, _, revision = name.partition("@")
        files = ModelFiles(name, _snapshot(repository, revision or None, only_to_encode), repository)
    if not _holds_model(files.folder):
        raise UserError(f"{name} holds no config.json with weights. If it is an unfinished run, resume it first.")
    for path in (path for place in ("", _MODULE) for path in files.folder.glob(place + _PICKLED)):
        if not (allows_pickles() or any(path.parent.glob(_SAFE))):
            raise _only_pickles(name)
    return files


def find_sentence_encoder(name: str | None, prefixes: tuple[str, ...] = ()) -> ModelFiles:
    if len(prefixes) > 2:
        raise UserError("Give one prefix for every text, or two: the sources' and the targets'.")
    files = find_model(name or DEFAULT_ENCODER, only_to_encode=True)
    files.check_sentence_encoder()
    return replace(files, prefixes=prefixes)


def allows_pickles() -> bool:
    return os.environ.get(_ALLOW_PICKLE) == "1"


def forget_fetched(repository: str) -> None:
    """Make the next use of this name ask the hub for its latest commit."""
    if folder := _cached(repository, None):
        _fetched_mark(folder).unlink(missing_ok=True)


def _only_pickles(name: str) -> UserError:
    return UserError(
        f"{name} has no safetensors weights, and pickled .bin weights can run code. "
        f"Name a revision that has them, as NAME@REVISION; or if you trust it, set {_ALLOW_PICKLE}=1."
    )


def _patterns(*weights: str) -> list[str]:
    return [*_SMALL_FILES, *weights, *(_MODULE + name for name in ("*.json", *weights))]


def _holds_model(folder: Path) -> bool:
    has_weights = any(any(folder.glob(pattern)) for pattern in (_SAFE, _PICKLED))
    return has_weights and (folder / "config.json").is_file()


def _cached(repository: str, revision: str | None) -> Path | None:
    """By the cache's documented layout. The library's own look-up first imports its whole HTTP client."""
    from huggingface_hub.constants import HF_HUB_CACHE

    stored, revision = Path(HF_HUB_CACHE, "--".join(["models", *repository.split("/")])), revision or "main"
    commit = reference.read_text() if (reference := stored / "refs" / revision).is_file() else revision
    return next((path.parent for path in stored.glob("snapshots/*/config.json") if path.parent.name == commit), None)


def _snapshot(repository: str, revision: str | None, only_to_encode: bool) -> Path:
    import huggingface_hub as hub

    try:
        if (folder := _cached(repository, revision)) and _holds_model(folder):
            # Another library may have cached the weights without the pooling or the recipe.
            has_pooling = all((folder / name).is_file() for name in ("modules.json", "1_Pooling/config.json"))
            is_foreign = only_to_encode and has_pooling and not (folder / "recipe.toml").exists()
            is_whole = (_fetched_mark(folder).exists() or is_foreign) and _has_tokenizer(folder)
            if is_whole or not _hub_answers(repository):
                return folder
        for weights in (_SAFE, _PICKLED) if allows_pickles() else (_SAFE,):
            wanted = _patterns(weights)
            folder = Path(
                hub.snapshot_download(repository, revision=revision, allow_patterns=wanted, ignore_patterns="[!1-9]*/*")
            )
            if _holds_model(folder):
                break
    except Exception as error:  # the client raises its HTTP library's errors, which differ by version
        raise UserError(
            f"Cannot get the model '{repository}' ({type(error).__name__}). Check the name, the network "
            "and, for a private model, `hf auth login`; or give a folder that exists."
        ) from None
    assert folder
    if not _holds_model(folder) and (folder / "config.json").is_file() and not allows_pickles():
        raise _only_pickles(repository)
    write_atomically(_fetched_mark(folder), "")
    return folder


def _fetched_mark(folder: Path) -> Path:
    return cache_folder() / "fetched" / digest(str(folder))


def _hub_answers(repository: str) -> bool:
    import huggingface_hub as hub

    try:
        hub.model_info(repository, timeout=10)
    except Exception:
        return False
    return True


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
