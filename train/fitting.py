"""One model on its way through a recipe. Single runs and sweeps both train through this."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import TrainerCallback, TrainerState

from tracedata.errors import UserError
from tracedata.pairs import Labels, Pairs, Texts
from tracerank.method import DivergedError
from tracerank.model_files import ModelFiles
from tracerank.scored import ScoredPairs
from train.classifier import PairClassifier
from train.encoders import load_for_training, load_tokenizer, longest_input
from train.freezing import stage_parameters
from train.frozen_cache import FrozenCache
from train.hardware import find_hardware
from train.options import Execution
from train.pair_tokens import PairTokens
from train.recipe import Recipe
from train.scoring import score_pairs
from train.trainer import StageTrainer, derive_seed


class Fitting:
    """Building one checks that the recipe fits the model, before anything trains."""

    def __init__(
        self,
        files: ModelFiles,
        recipe: Recipe,
        texts: Texts,
        seed: int,
        execution: Execution,
        frozen_cache: FrozenCache | None = None,
    ) -> None:
        self.hardware = find_hardware(execution)
        self.model, self.tokenizer = load_for_training(files, seed), load_tokenizer(files)
        if recipe.max_length > (longest := longest_input(self.model)):
            raise UserError(f"{files.name} reads at most {longest} tokens. Lower max_length.")
        for stage in recipe.stages:
            stage_parameters(self.model, stage)
            execution.passes(stage.batch_size, recipe.max_length, self.hardware.processes, self.hardware.on_cpu)
        self._recipe, self._seed, self._execution = recipe, seed, execution
        self._tokens = PairTokens(self.tokenizer, texts, recipe.max_length)
        self._cache = frozen_cache or FrozenCache(execution.cache_gb)
        self._classifier = PairClassifier(self.model, fast_path=execution.fast_path)

    def trainer(self, index: int, labels: Labels, folder: Path, report_to: Sequence[str] = ()) -> StageTrainer:
        """Freeze the model for the stage at `index`, and return the Trainer that runs it."""
        stage = self._recipe.stages[index]
        self._classifier = PairClassifier(self.model, stage, self._cache, self._execution.fast_path)
        seed = derive_seed(self._seed, index)
        return StageTrainer(
            self._classifier, stage, self._tokens, labels, seed, self._execution, self.hardware, folder, report_to
        )

    def score(self, pairs: Pairs, show_progress: bool = False) -> ScoredPairs:
        classifier = self._classifier.to(self.hardware.device)
        scores = score_pairs(classifier, self._tokens, pairs, self.hardware, show_progress)
        if not np.isfinite(scores).all():
            raise DivergedError("Training diverged: the scores are not numbers. Lower the learning rate.")
        return ScoredPairs(pairs, scores)


class AfterEachEpoch(TrainerCallback):
    """Calls back with the number of epochs done."""

    def __init__(self, action: Callable[[int], None]) -> None:
        self._action = action

    def on_epoch_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._action(round(state.epoch))


@cache
def shared_cache(budget_gb: float) -> FrozenCache:
    """One cache for all the fits of a process."""
    return FrozenCache(budget_gb)


@contextmanager
def out_of_memory_as_memory_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(str(error).splitlines()[0]) from None
        raise
