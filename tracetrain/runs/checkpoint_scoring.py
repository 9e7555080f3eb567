"""Scoring with a finished checkpoint. It runs as it did in training, and so gives the very same scores."""

import numpy as np

from tracedata.support.errors import UserError
from tracedata.pairs import Pairs, Texts
from tracerank.encoders.loading import longest_input
from tracerank.method import Fitted, Scorer
from tracerank.encoders.model_files import ModelFiles
from tracerank.rules import LIKELIER_CLASS
from tracerank.scored import ScoredPairs
from tracerank.vectors import Vectors
from tracetrain.cross_encoder.classifier import PairClassifier
from tracetrain.encoders import load_tokenizer, load_trained
from tracetrain.hardware import find_hardware
from tracetrain.options import Execution
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.recipe import RECIPE_FILE, Recipe, load_recipe
from tracetrain.runs.run_folder import read_rule
from tracetrain.cross_encoder.scoring import score_pairs
from tracetrain.stage_data import check_clusters


def load_checkpoint(files: ModelFiles, texts: Texts) -> Fitted:
    """A checkpoint without a recipe is taken for a pair classifier from elsewhere."""
    recipe = load_recipe(str(path)) if (path := files.folder / RECIPE_FILE).is_file() else None
    if not recipe or recipe.architecture == "classifier":
        return Fitted(_pair_scorer(files, texts, recipe.truncation if recipe else "longer"), LIKELIER_CLASS)
    from tracerank.encoders.sentence_encoder import encode, load_encoder

    check_clusters(texts, recipe)
    vectors = encode(load_encoder(files, recipe.max_length), texts)
    return Fitted(vector_scorer(recipe, vectors), read_rule(files.folder))


def vector_scorer(recipe: Recipe, vectors: Vectors) -> Scorer:
    if recipe.architecture != "clusters":
        return vectors.score
    from tracetrain.sentence.clusters import cluster_scorer

    return cluster_scorer(vectors, recipe.clusters)


def _pair_scorer(files: ModelFiles, texts: Texts, truncation: str) -> Scorer:
    hardware, model, tokenizer = find_hardware(Execution()), load_trained(files), load_tokenizer(files)
    tokens = PairTokens(tokenizer, texts, min(tokenizer.model_max_length, longest_input(model)), truncation)
    classifier = PairClassifier(model).to(hardware.device)

    def score(pairs: Pairs) -> ScoredPairs:
        scores = score_pairs(classifier, tokens, pairs, hardware, show_progress=True)
        if not np.isfinite(scores).all():
            raise UserError(f"{files.name} gives scores that are not numbers. Train it again at a lower rate.")
        return ScoredPairs(pairs, scores)

    return score
