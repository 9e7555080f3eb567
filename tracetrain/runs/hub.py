"""Publishing a checkpoint: weights, tokenizer, recipe and a card, and nothing else."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from jinja2 import Template

from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_atomically
from tracerank.encoders.model_files import forget_fetched
from tracerank.rules import LIKELIER_CLASS
from tracetrain.recipe import RECIPE_FILE, load_recipe
from tracetrain.runs.run_folder import METRICS_FILE, RULE_FILE, RUN_FILE, read_rule, read_run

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
_PATH_KEY = re.compile(r"(path|file|dir|folder)s?$")
_PATH_VALUE = re.compile(r"(?<![<\w])[/\\]\w|\w[/\\]\w")  # but not the token </s>
_LOCAL_MODEL = "unpublished"


def check_destination(repository: str, public: bool) -> None:
    """Refuse a push that could not succeed or would expose the model. Creates nothing."""
    with _hub_errors(repository):
        validate_repo_id(repository)
        if not get_token():
            raise UserError("Pushing needs a hub token. Run `hf auth login` or set HF_TOKEN.")
        api = HfApi()
        full_name = repository if "/" in repository else f"{api.whoami()['name']}/{repository}"
        try:
            _refuse_exposure(api, full_name, public)
        except RepositoryNotFoundError:
            return


def push(folder: Path, repository: str, public: bool = False) -> str:
    """Upload a finished run, and return the repository's address."""
    if not (folder / RUN_FILE).is_file() or not read_run(folder)["finished"]:
        raise UserError(f"{folder} holds no finished training run. Give the --output of one.")
    check_destination(repository, public)
    with _hub_errors(repository), tempfile.TemporaryDirectory() as temporary:
        api = HfApi()
        address = api.create_repo(repository, private=not public, exist_ok=True)
        # create_repo leaves an existing repository's visibility as it is.
        is_private = _refuse_exposure(api, address.repo_id, public)
        _stage_upload(folder, Path(temporary), address.repo_id)
        api.upload_folder(repo_id=address.repo_id, folder_path=temporary, commit_message="Upload with tracefit")
    for name in {repository, address.repo_id}:
        forget_fetched(name)
    say(f"Pushed to {address.repo_id}, which is {'private' if is_private else 'public'}.")
    return str(address)


def _refuse_exposure(api: HfApi, repository: str, public: bool) -> bool:
    is_private = bool(api.model_info(repository).private)
    if not is_private and not public:
        raise UserError(f"{repository} exists and is public. Choose another name, or pass --public.")
    return is_private


def _stage_upload(folder: Path, staging: Path, repository: str) -> None:
    for pattern in _SENT_AS_THEY_ARE:
        for path in folder.glob(pattern):
            (copy := staging / path.relative_to(folder)).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
    for pattern in _SENT_WITHOUT_PATHS:
        for path in folder.glob(pattern):
            settings = _without_paths(json.loads(path.read_bytes()))
            write_atomically(staging / path.relative_to(folder), json.dumps(settings, indent=2))
    run = read_run(folder)
    recipe = load_recipe(str(folder / RECIPE_FILE), model=run["base_model"] or _LOCAL_MODEL)
    if _PATH_VALUE.search(recipe.name):
        recipe = recipe.model_copy(update={"name": "custom"})
    (staging / RECIPE_FILE).write_text(recipe.to_toml(), encoding="utf-8")
    metrics = json.loads((folder / METRICS_FILE).read_bytes()) if run["identity"]["fold"] else None
    template = Template((Path(__file__).parent / "model_card.md.jinja").read_text("utf-8"), trim_blocks=True)
    rule = LIKELIER_CLASS if recipe.architecture == "classifier" else read_rule(folder)
    card = template.render(repository=repository, run=run, recipe=recipe, rule=rule, metrics=metrics)
    (staging / "README.md").write_text(card, encoding="utf-8")


def _without_paths(value: Any) -> Any:
    """Configs inherit keys from the base model, and those may say where it was kept."""
    if isinstance(value, list):
        return [_without_paths(item) for item in value if not _is_path(item)]
    if isinstance(value, dict):
        kept = (key for key in value if not (_PATH_KEY.search(key) or _is_path(key) or _is_path(value[key])))
        return {key: _without_paths(value[key]) for key in kept}
    return value


def _is_path(value: object) -> bool:
    return isinstance(value, str) and bool(_PATH_VALUE.search(value))


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # the client raises its HTTP library's errors, which differ by version
        raise UserError(f"Cannot push to {repository}: {error}") from None
