"""The part of the trainers that writes checkpoints and publishes them."""

import tempfile
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import CommitInfo
from huggingface_hub.errors import HFValidationError

from tracedata.support.storage import write_atomically
from tracetrain.checkpoint import RECIPE_FILE, RULE_FILE, write_rule
from tracetrain.hub.card import Facts
from tracetrain.hub.push import Destination
from tracetrain.recipe import Recipe
from tracetrain.trainers.resuming import begin_checkpoint
from tracetrain.trainers.scoring import ScoringTrainer


class SavingTrainer(ScoringTrainer):
    hub_model_id: Any
    recipe: Recipe | None = None

    def save_model(self, output_dir: str | Path | None = None, _internal_call: bool = False) -> None:
        """A folder that the model's own library loads, and `tracefit suggest --model` too."""
        folder = Path(output_dir or str(self.args.output_dir))
        if _internal_call and self.is_in_train:
            self._save_for_resuming(folder)
            return
        self.write_checkpoint(folder)
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub("Model save")

    def write_checkpoint(self, folder: Path) -> None:
        """Every process must call this, and one writes."""
        rule = self.rule()
        if self.args.should_save:
            folder.mkdir(parents=True, exist_ok=True)
            for stale in (RECIPE_FILE, RULE_FILE):
                (folder / stale).unlink(missing_ok=True)
            self.link_model.save(folder)
            self._write_recipe(folder)
            if self.link_model.recipe.kind.fits_threshold:
                write_rule(folder, rule)
        self.accelerator.wait_for_everyone()

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Creates a private repository, or makes sure that an existing one is private and can be written to."""
        if self.is_world_process_zero():
            self.hub_model_id = self._destination(token, None, private).prepare()

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **kwargs: Any,
    ) -> CommitInfo | None:
        """Upload what `tracefit push` uploads, to `hub_model_id`: no texts, ids, scores, logs or local paths.

        The repository must be private, unless `private` or `hub_private_repo` is False. The call always blocks.
        """
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        with tempfile.TemporaryDirectory() as folder:
            self.write_checkpoint(Path(folder))
            if not self.is_world_process_zero():
                return None
            metrics = self.evaluated[1] if self.evaluated else None
            facts = Facts(
                _hub_name(self.link_model.transformer.name_or_path or ""), seed=self.args.seed, metrics=metrics
            )
            return self._destination(token, revision, private).upload(Path(folder), facts, commit_message)

    def _save_for_resuming(self, folder: Path) -> None:
        if self.args.should_save:
            begin_checkpoint(folder)
            self.link_model.save(folder, resumable=True)
            if not self.link_model.recipe.kind.fits_threshold:  # fitting one at every checkpoint would be slow
                self._write_recipe(folder)

    def _write_recipe(self, folder: Path) -> None:
        if self.recipe:
            base = {"model": self.link_model.transformer.name_or_path or "unnamed"}
            write_atomically(folder / RECIPE_FILE, self.recipe.model_copy(update=base).to_toml())

    def _destination(self, token: str | None, revision: str | None, private: bool | None) -> Destination:
        args = self.args
        repository = args.hub_model_id or Path(str(args.output_dir)).absolute().name
        public = (args.hub_private_repo if private is None else private) is False
        return Destination(repository, public, token or args.hub_token, revision or args.hub_revision)


def _hub_name(name: str) -> str | None:
    """Only a model that came from the hub is named in public."""
    try:
        is_fetched = isinstance(huggingface_hub.try_to_load_from_cache(name, "config.json"), str)
    except HFValidationError:
        return None
    return name if is_fetched and not Path(name).exists() else None
