"""Training and scoring by a recipe's architecture. Sentence Transformers is imported only for its own models."""

from typing import TYPE_CHECKING

import numpy as np

from tracedata.errors import UserError
from tracedata.pairs import Pairs, Texts
from tracerank.loading import longest_input
from tracerank.method import Fitted, Task
from tracerank.model_files import ModelFiles
from tracerank.rules import LIKELIER_CLASS
from tracerank.scored import ScoredPairs
from train.classifier import PairClassifier
from train.encoders import load_tokenizer, load_trained
from train.frozen_cache import FrozenCache
from train.hardware import find_hardware
from train.options import Execution
from train.pair_tokens import PairTokens
from train.recipe import RECIPE_FILE, Recipe, load_recipe
from train.run_folder import read_rule
from train.scoring import score_pairs
from train.stage_data import check_clusters

if TYPE_CHECKING:
    from train.fitting import Fitting


def start_fitting(
    files: ModelFiles, recipe: Recipe, task: Task, execution: Execution, frozen_cache: FrozenCache | None = None
) -> "Fitting":
    if recipe.architecture == "classifier":
        from train.pair_fitting import PairFitting

        return PairFitting(files, recipe, task, execution, frozen_cache)
    from train.sentence_fitting import SentenceFitting

    return SentenceFitting(files, recipe, task, execution)


def load_checkpoint(files: ModelFiles, texts: Texts) -> Fitted:
    """A checkpoint without a recipe is taken for a pair classifier from elsewhere."""
    recipe = load_recipe(str(path)) if (path := files.folder / RECIPE_FILE).is_file() else None
    if recipe and recipe.architecture != "classifier":
        from tracerank.sentence_encoder import pretrained_vectors
        from train.sentence_fitting import scorer_of

        check_clusters(texts, recipe)
        vectors = pretrained_vectors(files, recipe.max_length, texts)
        return Fitted(scorer_of(recipe, vectors), read_rule(files.folder))
    hardware, model, tokenizer = find_hardware(Execution()), load_trained(files), load_tokenizer(files)
    max_length = min(tokenizer.model_max_length, longest_input(model))
    tokens = PairTokens(tokenizer, texts, max_length, recipe.truncation if recipe else "longer")
    classifier = PairClassifier(model).to(hardware.device)

    def score(pairs: Pairs) -> ScoredPairs:
        scores = score_pairs(classifier, tokens, pairs, hardware, show_progress=True)
        if not np.isfinite(scores).all():
            raise UserError(f"{files.name} gives scores that are not numbers. Train it again at a lower rate.")
        return ScoredPairs(pairs, scores)

    return Fitted(score, LIKELIER_CLASS)
