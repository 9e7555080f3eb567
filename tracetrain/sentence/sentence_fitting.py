"""Fitting an encoder that reads each text alone, on Sentence Transformers' trainer."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss

from tracedata.examples import pair_examples
from tracedata.pairs import Pairs, Texts, among
from tracerank.encoders.model_files import ModelFiles
from tracerank.encoders.sentence_encoder import encode, load_encoder, transformer_of
from tracerank.method import Task
from tracerank.rules import Rule, RuleSearch
from tracerank.scored import ScoredPairs
from tracetrain.fast.packed_sentences import use_packed_forward
from tracetrain.fitting import Fitting
from tracetrain.freezing import freeze
from tracetrain.hardware import find_hardware
from tracetrain.losses import SquaredError, contrastive_loss
from tracetrain.options import Execution
from tracetrain.recipe import Recipe
from tracetrain.runs.checkpoint_scoring import vector_scorer
from tracetrain.trainer import OneDeviceArguments, StageRun, StageTrainer


class _Arguments(OneDeviceArguments, SentenceTransformerTrainingArguments):
    pass


class _SentenceTrainer(StageTrainer, SentenceTransformerTrainer):
    def add_model_card_callback(self, default_args_dict: dict[str, Any]) -> None:
        """The library's card quotes training texts."""


class _InBatchLoss(torch.nn.Module):
    """A row's label holds the numbers of its source and its target."""

    def __init__(self, model: torch.nn.Module, links: Pairs) -> None:
        super().__init__()
        self.model, self._links = model, links

    def forward(self, features: list[dict[str, torch.Tensor]], labels: torch.Tensor) -> torch.Tensor:
        sources, targets = (self.model(side)["sentence_embedding"] for side in features)
        is_link = among(torch.cartesian_prod(*labels.T).view(-1, 2).cpu().numpy(), self._links)
        return contrastive_loss(sources, targets, torch.from_numpy(is_link).view(len(labels), -1).to(sources.device))


class SentenceFitting(Fitting):
    def __init__(self, files: ModelFiles, recipe: Recipe, task: Task, execution: Execution) -> None:
        hardware = find_hardware(execution)
        torch.manual_seed(task.seed)  # a pooler that the model lacks is drawn while loading
        self.encoder = load_encoder(files, recipe.max_length, str(hardware.device))
        super().__init__(files, transformer_of(self.encoder), recipe, task, execution, hardware)
        if execution.fast_path:
            use_packed_forward(self.model)

    def rule(self) -> Rule:
        return RuleSearch(self._recipe.cut, ("threshold",)).fit(self.validation_scores(), pooled=True)

    def save(self, folder: Path) -> None:
        self.encoder.save(str(folder), create_model_card=False)

    def _trainer(self, run: StageRun) -> StageTrainer:
        texts, labels = run.order.data.texts, run.order.data.labels
        self.encoder.requires_grad_(False)  # layers after the pooling are not a recipe's to train
        freeze(self.model, run.order.stage)
        contrastive = run.order.stage.loss == "contrastive"
        # Equal texts get one number, since the encoder cannot tell them apart.
        numbers = np.unique(np.array(texts.sources + texts.targets, dtype=object), return_inverse=True)[1]
        offset = np.array([0, len(texts.sources)])
        links = numbers[labels.links + offset]
        if self._recipe.architecture == "clusters":
            links = np.concatenate([links, links[:, ::-1], np.column_stack([numbers, numbers])])

        def with_texts(rows: dict[str, list[int]]) -> dict[str, Any]:
            sources, targets = (
                [side[at] for at in rows[key]] for side, key in ((texts.sources, "source"), (texts.targets, "target"))
            )
            ends = numbers[np.column_stack([rows["source"], rows["target"]]) + offset].tolist()
            return {"source": sources, "target": targets, "label": ends if contrastive else rows["label"]}

        sizes = [np.array(list(map(len, side))) for side in (texts.sources, texts.targets)]
        # This trainer averages over passes and processes, so each piece's sum is divided by the mean piece.
        error = SquaredError(run.class_weights, run.pairs_per_pass)
        loss = _InBatchLoss(self.encoder, links) if contrastive else CosineSimilarityLoss(self.encoder, error)
        return _SentenceTrainer(
            run,
            sizes[0][labels.pairs[:, 0]] + sizes[1][labels.pairs[:, 1]],
            model=self.encoder,
            args=_Arguments(**run.arguments(), ddp_find_unused_parameters=True, dataloader_drop_last=True),
            train_dataset=pair_examples(labels).with_transform(with_texts),
            loss=loss,
        )

    def _score(self, texts: Texts, pairs: Pairs) -> ScoredPairs:
        wrapper = vars(self.encoder).pop("forward", None)  # Accelerate's mixed precision
        try:
            return vector_scorer(self._recipe, encode(self.encoder, texts))(pairs)
        finally:
            if wrapper:
                self.encoder.forward = wrapper
