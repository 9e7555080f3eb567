"""Training by a recipe's architecture. Sentence Transformers is imported only for its own models."""

from typing import TYPE_CHECKING

from tracerank.method import Task
from tracerank.model_files import ModelFiles
from train.frozen_cache import FrozenCache
from train.options import Execution
from train.recipe import Recipe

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
