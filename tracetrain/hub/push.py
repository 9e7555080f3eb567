"""Publishing a checkpoint: weights, tokenizer, recipe and a card, and nothing else."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracerank.encoders.model_files import forget_fetched
from tracetrain.checkpoint import RECIPE_FILE, RULE_FILE, stored_recipe, stored_rule
from tracetrain.hub.card import Facts, model_card
from tracetrain.runs.run_folder import METRICS_FILE, RUN_FILE, read_run

_SENT_AS_THEY_ARE = (
    *("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
    *("sentencepiece.bpe.model", "spiece.model", "spm.model"),
    *("modules.json", "[1-9]_*/model.safetensors", RULE_FILE),
)
_SENT_WITHOUT_PATHS = (
    *("config.json", "tokenizer_config.json"),
    *("config_sentence_transformers.json", "sentence_bert_config.json", "[1-9]_*/config.json"),
)
# Left from an earlier model, any of these could be loaded in place of the new one, or change how it is read.
_REPLACED = (*_SENT_AS_THEY_ARE, *_SENT_WITHOUT_PATHS, RECIPE_FILE, "pytorch_model*", "adapter_*", "[1-9]_*/*")
_PATH_KEY = re.compile(r"(path|file|dir|folder)s?$")
_PATH_VALUE = re.compile(r"(?<![<\w])[/\\]\w|\w[/\\]\w")  # but not the token </s>
_LOCAL_MODEL = "unpublished"


@dataclass(frozen=True)
class Destination:
    """A repository on the hub. Unless `public`, it is created private, and refused if it exists and is not."""

    repository: str
    public: bool = False
    token: str | None = None
    revision: str | None = None

    def check(self) -> None:
        """Refuse a push that could not succeed or would expose the model. Creates nothing."""
        with self._api() as api, suppress(RepositoryNotFoundError):
            name = self.repository
            self._check_existing(api, name if "/" in name else f"{api.whoami()['name']}/{name}")

    def prepare(self) -> str:
        """Create the repository if need be, since only that shows whether the token may. Returns its full name."""
        self.check()
        with self._api() as api:
            name: str = api.create_repo(self.repository, private=not self.public, exist_ok=True).repo_id
            self._check_existing(api, name)  # create_repo leaves an existing repository's visibility as it is
            if self.revision and not self.revision.startswith("refs/pr/"):
                api.create_branch(name, branch=self.revision, exist_ok=True)
        return name

    def upload(self, folder: Path, facts: Facts, message: str | None = None) -> CommitInfo:
        name = self.prepare()
        with self._api() as api, tempfile.TemporaryDirectory() as staging:
            _stage_upload(folder, Path(staging), name, facts)
            commit = api.upload_folder(
                repo_id=name,
                folder_path=staging,
                revision=self.revision,
                commit_message=message or "Upload with tracefit",
                delete_patterns=list(_REPLACED),
            )
            say(f"Pushed to {name}, which is {'private' if api.model_info(name).private else 'public'}.")
        for known_as in {self.repository, name}:
            forget_fetched(known_as)
        return commit

    def _check_existing(self, api: HfApi, name: str) -> None:
        if not (api.model_info(name).private or self.public):
            raise UserError(
                f"{name} exists and is public. Choose another name, or pass --public (in Python, private=False)."
            )
        # A push's first request, which needs the right to write and changes nothing.
        api.preupload_lfs_files(name, [CommitOperationAdd("README.md", b"tracefit")])

    @contextmanager
    def _api(self) -> Iterator[HfApi]:
        if not (self.token or get_token()):
            raise UserError("Pushing needs a hub token. Run `hf auth login` or set HF_TOKEN.")
        try:
            validate_repo_id(self.repository)
            yield HfApi(token=self.token)
        except UserError:
            raise
        except Exception as error:  # the client raises its HTTP library's errors, which differ by version
            if getattr(getattr(error, "response", None), "status_code", None) in (401, 403):
                remedy = "Use a token with write access to it, or another name."
                raise UserError(f"This token may not write to {self.repository}. {remedy}") from None
            raise UserError(f"Cannot push to {self.repository}: {error}") from None


def push(folder: Path, destination: Destination) -> str:
    """Upload a finished run, or what a trainer has saved, and return the repository's address."""
    run = read_run(folder) if (folder / RUN_FILE).is_file() else None
    if not (run["finished"] if run else (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))):
        raise UserError(f"{folder} holds no finished training run. Give the --output of one.")
    facts = Facts()
    if run:
        seed, fold = run["identity"]["seed"], run["identity"]["fold"]
        metrics = json.loads((folder / METRICS_FILE).read_bytes()) if fold else None
        facts = Facts(run["base_model"], run["benchmark"], seed, fold, metrics)
    return str(destination.upload(folder, facts).repo_url)


def _stage_upload(folder: Path, staging: Path, repository: str, facts: Facts) -> None:
    for pattern in _SENT_AS_THEY_ARE:
        for path in folder.glob(pattern):
            (copy := staging / path.relative_to(folder)).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
    for pattern in _SENT_WITHOUT_PATHS:
        for path in folder.glob(pattern):
            settings = _without_paths(json.loads(path.read_bytes()))
            write_atomically(staging / path.relative_to(folder), json.dumps(settings, indent=2))
    if recipe := stored_recipe(folder):
        name = "custom" if _PATH_VALUE.search(recipe.name) else recipe.name
        recipe = recipe.model_copy(update={"name": name, "model": facts.base_model or _LOCAL_MODEL})
        (staging / RECIPE_FILE).write_text(recipe.to_toml(), encoding="utf-8")
    card = model_card(repository, facts, recipe, stored_rule(folder, recipe))
    (staging / "README.md").write_text(card, encoding="utf-8")


def _without_paths(value: Any) -> Any:
    """Configs inherit keys from the base model, and those may say where it was kept."""
    if isinstance(value, list):
        return [_without_paths(item) for item in value if not _is_path(item)]
    if isinstance(value, dict):
        kept = (key for key in value if not (_PATH_KEY.search(key) or _is_path(key) or _is_path(value[key])))
        # A prompt such as "code/test: " is no path, and the model scores differently without it.
        return {key: value[key] if key == "prompts" else _without_paths(value[key]) for key in kept}
    return value


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(_PATH_VALUE.search(value))
