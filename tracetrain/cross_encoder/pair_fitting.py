"""Fitting a classifier that reads a source and a target together."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from tracedata.examples import pair_examples
from tracedata.pairs import Pairs, Texts
from tracerank.encoders.model_files import ModelFiles
from tracerank.method import DivergedError, Task
from tracerank.rules import LIKELIER_CLASS, Rule
from tracerank.scored import ScoredPairs
from tracetrain.cross_encoder.classifier import PairClassifier
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.cross_encoder.scoring import score_pairs
from tracetrain.encoders import load_for_training, load_tokenizer, trained_weights
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.fitting import Fitting
from tracetrain.freezing import renew_head
from tracetrain.hardware import find_hardware
from tracetrain.losses import CrossEntropy
from tracetrain.options import Execution
from tracetrain.recipe import Recipe, Stage
from tracetrain.trainer import OneDeviceArguments, StageRun, StageTrainer

if TYPE_CHECKING:
    from tracetrain.lora import Lora


class PairFitting(Fitting):
    """Without a `frozen_cache` to share, each stage has one of its own."""

    def __init__(
        self,
        files: ModelFiles,
        recipe: Recipe,
        task: Task,
        execution: Execution,
        frozen_cache: FrozenCache | None = None,
    ) -> None:
        hardware = find_hardware(execution)
        super().__init__(
            files, load_for_training(files, task.seed, recipe.ranking_head), recipe, task, execution, hardware
        )
        self.tokenizer, self._shared_cache = load_tokenizer(files), frozen_cache
        self._tokens = cache(
            partial(PairTokens, self.tokenizer, max_length=recipe.max_length, truncation=recipe.truncation)
        )
        self._classifier = PairClassifier(self.model, fast_path=execution.fast_path)
        self._lora: Lora | None = None

    def rule(self) -> Rule:
        return LIKELIER_CLASS

    def weights(self, stages: Sequence[Stage]) -> bytes:
        return trained_weights(self._lora.merged_copy() if self._lora else self.model, stages)

    def save(self, folder: Path) -> None:
        self._merge_lora()
        self.tokenizer.model_max_length = self._recipe.max_length  # so that truncation cuts as training did
        self.tokenizer.save_pretrained(folder)
        self.model.save_pretrained(folder)

    def _trainer(self, run: StageRun) -> StageTrainer:
        stage, data = run.order.stage, run.order.data
        self._merge_lora()
        torch.manual_seed(run.order.seed)  # for a new head and for LoRA's matrices
        if stage.head == "two-layer":
            renew_head(self.model)
        frozen_cache = self._shared_cache or FrozenCache(self._execution.cache_gb)
        self._classifier = PairClassifier(self.model, stage, frozen_cache, self._execution.fast_path)
        if stage.tune == "lora":
            from tracetrain.lora import Lora

            self._lora = Lora(self.model, stage)
        tokens = self._tokens(data.texts)
        return StageTrainer(
            run,
            tokens.lengths(data.labels.pairs),
            model=self._classifier,
            args=OneDeviceArguments(**run.arguments(), ddp_find_unused_parameters=not self._classifier.is_packed),
            train_dataset=pair_examples(data.labels),
            data_collator=tokens.collate,
            compute_loss_func=CrossEntropy(run.class_weights, stage.focal_gamma),
        )

    def _score(self, texts: Texts, pairs: Pairs) -> ScoredPairs:
        classifier = self._classifier.to(self.hardware.device)
        scores = score_pairs(classifier, self._tokens(texts), pairs, self.hardware, self.show_progress)
        if not np.isfinite(scores).all():
            raise DivergedError("Training diverged: the scores are not numbers. Lower the learning rate.")
        return ScoredPairs(pairs, scores)

    def _merge_lora(self) -> None:
        if self._lora:
            self._lora.merge()
            self._lora = None
