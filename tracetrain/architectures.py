"""Training by a recipe's architecture. Sentence Transformers is imported only for its own models."""

from typing import TYPE_CHECKING

from tracerank.encoders.model_files import ModelFiles
from tracerank.method import Task
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.options import Execution
from tracetrain.recipe import Recipe

if TYPE_CHECKING:
    from tracetrain.fitting import Fitting


def start_fitting(
    files: ModelFiles, recipe: Recipe, task: Task, execution: Execution, frozen_cache: FrozenCache | None = None
) -> "Fitting":
    if recipe.architecture == "classifier":
        from tracetrain.cross_encoder.pair_fitting import PairFitting

        return PairFitting(files, recipe, task, execution, frozen_cache)
    from tracetrain.sentence.sentence_fitting import SentenceFitting

    return SentenceFitting(files, recipe, task, execution)
